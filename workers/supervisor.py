"""`indexer serve`: a private Redis, its workers and HTTP, restarted when they die and stopped in order."""

import http.client
import logging
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from indexer.base.errors import IndexerError, InputError
from indexer.base.listening import own_address
from indexer.store import roster
from indexer.store.connection import Store, StoreError
from indexer.store.local import local_url, socket_path
from workers.child import Child
from workers.private_redis import PrivateRedis, try_lock

log = logging.getLogger(__name__)

_SILENT_SECONDS = 30
"""A worker that has not beaten for this long is replaced."""
_STARTING_SECONDS = 900
"""The same before its first beat, since it may be compiling."""


class Supervisor:
    def __init__(self, folder: Path, stopping: threading.Event) -> None:
        self.folder, self.url, self.stopping = folder, local_url(folder), stopping
        self.store = Store(self.url)
        self._redis = PrivateRedis(folder, stopping)
        self._others: list[Child] = []
        self._workers: list[Child] = []

    @contextmanager
    def running(self, workers: int, max_memory: int | None, listener: socket.socket | None = None) -> Iterator[None]:
        """Inside, Redis, every worker and HTTP on `listener` answer, unless a stop was asked for first."""
        with ExitStack() as stack:
            for private in (self.folder, socket_path(self.folder).parent):
                private.mkdir(mode=0o700, parents=True, exist_ok=True)
            serve_lock, redis_lock = (
                stack.enter_context((self.folder / name).open("w")) for name in ("serve.lock", "redis.lock")
            )
            if not try_lock(serve_lock.fileno()):
                raise InputError(
                    f"`indexer serve` is already running in {self.folder}. Use that one, or give another --data folder."
                )
            stack.callback(self._stop_children)
            self._redis.start(redis_lock.fileno(), max_memory)
            self._workers = [self._start_command(f"Worker {number + 1}", "worker") for number in range(workers)]
            if listener:
                self._start_web(listener)
            self._await_workers(self._workers)
            yield

    def watch(self) -> None:
        """Keep the children alive until a stop is asked for."""
        threading.Thread(target=self._kill_silent_workers, daemon=True).start()  # Redis may keep it waiting
        while not self.stopping.wait(0.25):
            self._redis.revive()
            for child in self._others:
                child.revive()

    def _kill_silent_workers(self) -> None:
        """Only seconds in which a beat was possible count, so neither a sleeping machine nor Redis's trouble does."""
        left: dict[subprocess.Popen[bytes], int] = {child.process: _SILENT_SECONDS for child in self._workers}
        while not self.stopping.wait(1):
            left = {child.process: left.get(child.process, _STARTING_SECONDS) for child in self._workers}
            with suppress(StoreError):
                alive = {worker.pid for worker in roster.alive(self.store)}
                for process in left:
                    if process.pid not in alive:
                        roster.check_writable(self.store)
                    left[process] = _SILENT_SECONDS if process.pid in alive else left[process] - 1
                    if not left[process]:
                        log.warning("The worker %d has stopped beating, and is killed.", process.pid)
                        process.kill()

    def _start_command(self, label: str, *arguments: str, inherit: tuple[int, ...] = ()) -> Child:
        """Run an `indexer` command against this service, and keep it running."""
        command = [sys.executable, "-P", "-m", "indexer", *arguments, "--data", str(self.folder), "--supervised"]
        self._others.append(Child(label, command, inherit))
        return self._others[-1]

    def _start_web(self, listener: socket.socket) -> None:
        """The socket stays open here, so connections wait while the web process is started again."""
        child = self._start_command(
            "The web server", "web", "--socket", str(listener.fileno()), inherit=(listener.fileno(),)
        )
        while not self.stopping.is_set():
            if child.process.poll() is not None:
                raise IndexerError("The web server did not start. Its own message is above.")
            connection = http.client.HTTPConnection(*own_address(listener), timeout=0.5)
            with closing(connection), suppress(OSError, http.client.HTTPException):
                connection.request("HEAD", "/")
                connection.getresponse()
                return

    def _await_workers(self, workers: list[Child]) -> None:
        while not self.stopping.wait(0.05):
            alive = {worker.pid for worker in self.store.retrying(lambda: roster.alive(self.store))}
            if all(child.process.pid in alive for child in workers):
                return
            if any(child.process.poll() is not None for child in workers):
                raise IndexerError("A worker did not start. Its own message is above.")

    def _stop_children(self) -> None:
        for child in self._others:
            child.process.terminate()
        for child in self._others:
            child.wait()
        self._redis.stop()
