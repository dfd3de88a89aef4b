"""A worker's background thread: it beats, and it sweeps for work that no job announced."""

import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from indexer.base import limits
from indexer.base.errors import StorageError, UnknownStreamError
from indexer.store import roster
from indexer.store.connection import Store, StoreError
from indexer.store.roster import WorkerInfo
from indexer.store.streams import StoredStream
from indexer.store.tickets import Ticket
from workers.held import HeldStreams
from workers.indexing import has_work

_STEP_SECONDS = 0.1
_BUSY_AFTER_SECONDS = 0.2
"""Shorter jobs are worth waiting for, since this worker holds the stream."""
_BEAT_SECONDS = 1.0
_FORGET_AFTER_SECONDS = 30.0


class Presence:
    def __init__(self, store: Store, held: HeldStreams) -> None:
        self.name = secrets.token_hex(6)
        self.stopping = threading.Event()
        self.peers: list[WorkerInfo] = []
        """The other live workers, as last seen."""
        self.backlogged: list[StoredStream] = []
        """Streams in which the sweep found work. The worker does it between jobs, since a full Redis takes no job."""
        self.unreleased: list[Ticket] = []
        """Queries that this worker took and could not finish."""
        self._store, self._held, self._host = store, held, socket.gethostname()
        self._task, self._task_started = "", 0.0
        self._threads = [
            threading.Thread(target=loop, daemon=True) for loop in (self._keep_beating, self._keep_sweeping)
        ]

    def start(self) -> None:
        self._store.retrying(lambda: roster.beat(self._store, self._describe()))
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self.stopping.set()
        for thread in self._threads:
            thread.join(2)
        with suppress(StoreError):
            roster.forget(self._store, self.name)

    @contextmanager
    def busy_with(self, task: str) -> Iterator[None]:
        self._task_started, self._task = time.monotonic(), task
        try:
            yield
        finally:
            self._task = ""

    def threads(self) -> int:
        """This worker's share of the machine's cores, among the workers on it that are busy now."""
        busy = 1 + sum(bool(peer.task) for peer in self.peers if peer.host == self._host)
        return max(1, min(limits.cores(), limits.machine_cores() // busy))

    def free_peers(self, stream_id: str) -> list[WorkerInfo]:
        """The workers that could count slices of this stream now, each on cores that nobody else is using."""
        spare, free = limits.machine_cores() - limits.cores(), []
        for peer in self.peers:
            spare -= peer.threads * (peer.host == self._host)
            available = peer.task in ("", roster.helping(stream_id)) and peer.silent < roster.ALIVE_SECONDS / 2
            if available and (peer.host != self._host or spare >= 0):
                free.append(peer)
        return free

    def _describe(self) -> WorkerInfo:
        task = self._task if time.monotonic() - self._task_started > _BUSY_AFTER_SECONDS else ""
        return WorkerInfo(self.name, os.getpid(), self._host, limits.cores(), task, self._held.nbytes)

    def _keep_beating(self) -> None:
        announced, due = "", 0.0
        while not self.stopping.wait(_STEP_SECONDS):
            with suppress(StoreError):  # the main thread reports on Redis
                worker = self._describe()
                if beating := worker.task != announced or time.monotonic() > due:
                    roster.beat(self._store, worker)
                    announced, due = worker.task, time.monotonic() + _BEAT_SECONDS
                if beating or self._task:
                    self.peers = [peer for peer in roster.alive(self._store) if peer.name != self.name]
                while self.unreleased:
                    self.unreleased[0].release()
                    del self.unreleased[0]

    def _keep_sweeping(self) -> None:
        while not self.stopping.wait(_BEAT_SECONDS):
            with suppress(StoreError):
                self._sweep()

    def _sweep(self) -> None:
        store = self._store
        for worker in roster.everyone(store):
            if worker.silent > _FORGET_AFTER_SECONDS and worker.name != self.name:
                roster.forget(store, worker.name)
        workers, backlogged = [*self.peers, self._describe()], []
        for stream in StoredStream.every(store):
            if roster.ranked(workers, stream.id)[0].name == self.name:
                with suppress(UnknownStreamError, StorageError):
                    state = stream.state_to_work_on()
                    stream.forget_old_batch_ids()
                    if has_work(state):
                        backlogged.append(stream)
        self.backlogged = backlogged
