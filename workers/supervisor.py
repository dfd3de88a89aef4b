"""`indexer serve`: a private Redis, its workers and HTTP, restarted when they die and stopped in order."""

import fcntl
import http.client
import logging
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from indexer.base.errors import IndexerError, InputError, ServiceError
from indexer.base.listening import own_address
from indexer.store import roster
from indexer.store.connection import Store, StoreError
from indexer.store.local import local_url, socket_path

log = logging.getLogger(__name__)

_STOP_SECONDS = 15


class Child:
    """A process in a session of its own, so that Ctrl-C reaches only the supervisor.

    Its standard input is a pipe, which closes when the supervisor ends in any way.
    """

    def __init__(self, label: str, command: list[str], inherit: tuple[int, ...] = ()) -> None:
        self.label, self._command, self._inherit = label, command, inherit
        self._start()

    def _start(self) -> None:
        self._started = time.monotonic()
        self.process = subprocess.Popen(
            self._command, stdin=subprocess.PIPE, stdout=sys.stderr, start_new_session=True, pass_fds=self._inherit
        )

    def revive(self) -> None:
        """Start it again if it has died, at most once a second."""
        if self.process.poll() is not None and time.monotonic() > self._started + 1:
            log.warning("%s ended with status %d. Starting it again.", self.label, self.process.returncode)
            self.wait()
            self._start()

    def wait(self) -> None:
        try:
            self.process.communicate(timeout=_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


class Supervisor:
    def __init__(self, folder: Path, stopping: threading.Event) -> None:
        self.folder, self.url, self.stopping = folder, local_url(folder), stopping
        self.store = Store(self.url)
        self._redis: list[Child] = []
        self._others: list[Child] = []

    @contextmanager
    def running(self, workers: int, max_memory: int | None, listener: socket.socket | None = None) -> Iterator[None]:
        """Inside, Redis, every worker and HTTP on `listener` answer, unless a stop was asked for first."""
        with ExitStack() as stack:
            for private in (self.folder, socket_path(self.folder).parent):
                private.mkdir(mode=0o700, parents=True, exist_ok=True)
            serve_lock, redis_lock = (
                stack.enter_context((self.folder / name).open("w")) for name in ("serve.lock", "redis.lock")
            )
            if not _lock(serve_lock.fileno()):
                raise InputError(
                    f"`indexer serve` is already running in {self.folder}. Use that one, or give another --data folder."
                )
            stack.callback(self._stop_children)
            self._start_redis(redis_lock.fileno(), max_memory)
            started = [self._start_command(f"Worker {number + 1}", "worker") for number in range(workers)]
            if listener:
                self._start_web(listener)
            self._await_workers(started)
            yield

    def watch(self) -> None:
        """Keep the children alive until a stop is asked for."""
        while not self.stopping.wait(0.1):
            for child in (*self._redis, *self._others):
                child.revive()

    def _start_command(self, label: str, *arguments: str, inherit: tuple[int, ...] = ()) -> Child:
        """Run an `indexer` command against this service, and keep it running."""
        command = [sys.executable, "-P", "-m", "indexer", *arguments, "--data", str(self.folder), "--supervised"]
        self._others.append(Child(label, command, inherit))
        return self._others[-1]

    def _start_redis(self, lock: int, max_memory: int | None) -> None:
        """Redis inherits the lock, so it is held for as long as any Redis writes to this folder."""
        deadline = time.monotonic() + 60
        while not _lock(lock):  # a supervisor was killed and left its Redis behind
            with suppress(StoreError):
                self.store.shut_down()
            if time.monotonic() > deadline:
                raise ServiceError(f"An earlier redis-server still uses {self.folder}. Stop it, then try again.")
            time.sleep(0.05)
        child = Child("Redis", _redis_command(self.folder, max_memory), (lock,))
        self._redis.append(child)
        while not self.stopping.wait(0.02):
            if child.process.poll() is not None:
                last_words = (self.folder / "redis.log").read_text(errors="replace").strip().splitlines()[-2:]
                raise ServiceError(
                    f"Redis did not start. The end of {self.folder / 'redis.log'} says: {' '.join(last_words)}"
                )
            with suppress(StoreError):
                for worker in roster.everyone(self.store):  # each is of an earlier run, or will beat again
                    roster.forget(self.store, worker.name)
                self.store.check_durable()
                return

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
        for group in (self._others, self._redis):
            for child in group:
                child.process.terminate()
            for child in group:
                child.wait()
        if socket_path(self.folder).parent != self.folder:
            shutil.rmtree(socket_path(self.folder).parent, ignore_errors=True)


def _lock(file: int) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def redis_program() -> str:
    """On the PATH, or beside this Python, where `scripts/setup` may have put it."""
    path = os.pathsep.join([os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)])
    if program := shutil.which("redis-server", path=path) or shutil.which("valkey-server", path=path):
        return program
    raise IndexerError(
        "Neither redis-server nor valkey-server is on the PATH. Install one (Redis 7 or later), "
        "for instance with `apt install redis-server` or `brew install redis`."
    )


def _redis_command(folder: Path, max_memory: int | None) -> list[str]:
    (folder / "redis.log").touch()
    settings = {
        "port": 0,
        "unixsocket": socket_path(folder),
        "unixsocketperm": 600,
        "dir": folder,
        "logfile": "redis.log",
        "loglevel": "warning",
        "save": "",
        "appendonly": "yes",
        "appendfsync": "always",
        "rdbcompression": "no",
        "maxmemory": max_memory or os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 4,
        "maxmemory-policy": "noeviction",
    }
    return [redis_program(), *(part for name, value in settings.items() for part in (f"--{name}", str(value)))]
