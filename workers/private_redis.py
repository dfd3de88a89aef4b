"""The Redis that `indexer serve` runs in its data folder."""

import fcntl
import logging
import os
import shutil
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from indexer.base import limits
from indexer.base.errors import IndexerError, ServiceError
from indexer.store import roster
from indexer.store.connection import Store, StoreError
from indexer.store.disk import STARTING_SETTINGS, DiskKeeper, repair_files
from indexer.store.local import local_url, socket_path
from workers.child import Child

log = logging.getLogger(__name__)

_LOOK_SECONDS = 0.2


class PrivateRedis:
    def __init__(self, folder: Path, stopping: threading.Event) -> None:
        self._folder, self._stopping = folder, stopping
        self._store = Store(local_url(folder))
        self._disk = DiskKeeper(self._store, folder)
        self._child: Child | None = None
        self._stopped, self._restart_due = threading.Event(), 0.0

    def start(self, lock: int, max_memory: int | None) -> None:
        """Redis inherits the lock, so it is held for as long as any Redis writes to this folder."""
        deadline = time.monotonic() + 60
        while not try_lock(lock):  # a supervisor was killed and left its Redis behind
            with suppress(StoreError):
                self._store.shut_down()
            if time.monotonic() > deadline:
                raise ServiceError(f"An earlier redis-server still uses {self._folder}. Stop it, then try again.")
            time.sleep(0.05)
        self._lock, self._command = lock, _redis_command(self._folder, max_memory)
        child = self._launch()
        while not self._stopping.wait(0.02):
            if child.process.poll() is not None:
                raise ServiceError(f"Redis did not start. {self._last_words()}")
            with suppress(StoreError):
                self._store.ping()  # it fails while Redis is loading, when a look would do nothing
                self._disk.look()
                for worker in roster.everyone(self._store):  # each is of an earlier run, or will beat again
                    roster.forget(self._store, worker.name)
                self._store.check_durable()
                threading.Thread(target=self._keep_disk, daemon=True).start()
                return

    def revive(self) -> None:
        """Start it again if it has died, at most once a second."""
        if self._child and self._child.process.poll() is not None and time.monotonic() > self._restart_due:
            log.warning("Redis ended with status %d. Starting it again.", self._child.process.returncode)
            self._child.wait()
            self._launch()

    def stop(self) -> None:
        self._stopped.set()
        if self._child:
            self._child.process.terminate()
            self._child.wait()
        if socket_path(self._folder).parent != self._folder:
            shutil.rmtree(socket_path(self._folder).parent, ignore_errors=True)

    def _launch(self) -> Child:
        repair_files(self._folder)
        self._child = Child("Redis", self._command, (self._lock,))
        self._restart_due = time.monotonic() + 1
        return self._child

    def _keep_disk(self) -> None:
        while not self._stopped.wait(_LOOK_SECONDS):
            with suppress(StoreError, OSError):
                self._disk.look()

    def _last_words(self) -> str:
        if not shutil.disk_usage(self._folder).free:
            return f"The disk that holds {self._folder} is full. Free some space, or give another --data folder."
        path = self._folder / "redis.log"
        return f"The end of {path} says: {' '.join(path.read_text(errors='replace').strip().splitlines()[-2:])}"


def try_lock(file: int) -> bool:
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
        **STARTING_SETTINGS,
        "rdbcompression": "no",
        "maxmemory": max_memory or limits.redis_memory(),
        "maxmemory-policy": "noeviction",
    }
    return [redis_program(), *(part for name, value in settings.items() for part in (f"--{name}", str(value)))]
