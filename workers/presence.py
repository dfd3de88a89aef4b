"""What a worker is doing, and the thread that tells the others."""

import math
import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from indexer.base import limits, machine
from indexer.store import roster
from indexer.store.connection import Store, StoreError
from indexer.store.roster import WorkerInfo
from indexer.store.tickets import Ticket
from workers.held import HeldStreams

_STEP_SECONDS = 0.1
_BUSY_AFTER_SECONDS = 0.2
"""Shorter jobs are worth waiting for, since this worker holds the stream."""
_BEAT_SECONDS = 1.0


class CalledOffError(Exception):
    """Nobody waits for this work any more, or the worker is stopping."""


class Task:
    def __init__(self, name: str) -> None:
        self.name = name
        self.started = self.moved = time.monotonic()
        """`moved` is when it last showed that it does not hang."""
        self.thread = threading.current_thread()

    @property
    def is_long(self) -> bool:
        return time.monotonic() - self.started > _BUSY_AFTER_SECONDS


class Presence:
    def __init__(self, store: Store, held: HeldStreams) -> None:
        self.name = secrets.token_hex(6)
        self.stopping = threading.Event()
        self.peers: list[WorkerInfo] = []
        """The other live workers, as last seen."""
        self.unreleased: list[Ticket] = []
        """Queries that this worker took and could not finish."""
        self._store, self._held, self._host = store, held, socket.gethostname()
        self._tasks: list[Task] = []
        self._announcing, self._announced = threading.Lock(), ""
        self._stirred = threading.Event()
        self._thread = threading.Thread(target=self._keep_beating, daemon=True)

    def start(self) -> None:
        self._store.retrying(lambda: roster.beat(self._store, self._describe()))
        self._thread.start()

    def stop(self) -> None:
        self.stopping.set()
        self._stirred.set()
        self._thread.join(2)
        with suppress(StoreError):
            self._release()
            roster.forget(self._store, self.name)

    @contextmanager
    def busy_with(self, name: str) -> Iterator[Task]:
        self._tasks.append(task := Task(name))
        self._stirred.set()
        try:
            yield task
        finally:
            self._tasks.remove(task)

    def finishing(self) -> None:
        """Be free before the answer is out, or the client's next query would make another worker load the stream."""
        for task in self._tasks.copy():
            if task.thread is threading.current_thread() and task.is_long:
                task.started = math.inf
                self._announce()

    def longest_stall(self) -> float:
        """Seconds for which a task has not moved."""
        return max((time.monotonic() - task.moved for task in self._tasks.copy()), default=0.0)

    def is_first_for(self, stream_id: str) -> bool:
        return roster.ranked([*self.peers, self._describe()], stream_id)[0].name == self.name

    def threads(self) -> int:
        """This worker's share of the machine's cores, among the workers on it that are busy now."""
        busy = 1 + sum(bool(peer.task) for peer in self.peers if peer.host == self._host)
        return max(1, min(limits.cores(), machine.cores() // busy))

    def has_idle_peer(self) -> bool:
        return any(peer.is_free_for("") for peer in self.peers)

    def free_peers(self, stream_id: str) -> list[WorkerInfo]:
        """The workers that could count slices of this stream now, each on cores that nobody else is using."""
        spare, free = machine.cores() - limits.cores(), []
        for peer in self.peers:
            spare -= peer.threads * (peer.host == self._host)
            if peer.is_free_for(roster.helping(stream_id)) and (peer.host != self._host or spare >= 0):
                free.append(peer)
        return free

    def _describe(self) -> WorkerInfo:
        oldest = [task.name for task in self._tasks.copy() if task.is_long][:1]
        return WorkerInfo(self.name, os.getpid(), self._host, limits.cores(), "".join(oldest), self._held.nbytes)

    def _announce(self) -> None:
        with self._announcing:
            roster.beat(self._store, worker := self._describe())
            self._announced = worker.task

    def _keep_beating(self) -> None:
        due = 0.0
        while not self.stopping.wait(_STEP_SECONDS):
            self._stirred.clear()
            with suppress(StoreError):  # the main thread reports on Redis
                if beating := self._describe().task != self._announced or time.monotonic() > due:
                    self._announce()
                    due = time.monotonic() + _BEAT_SECONDS
                if beating or self._tasks:
                    self.peers = [peer for peer in roster.alive(self._store) if peer.name != self.name]
                self._release()
                if not (self._tasks or self._announced or self.unreleased):
                    self._stirred.wait(due - time.monotonic() - _STEP_SECONDS)

    def _release(self) -> None:
        while self.unreleased:
            self.unreleased[0].release()
            del self.unreleased[0]
