"""The Redis that `indexer serve` runs in its data folder."""

import fcntl
import os
import shutil
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from indexer.base.errors import IndexerError, ServiceError
from indexer.store import roster
from indexer.store.connection import Store, StoreError
from indexer.store.local import local_url, socket_path
from workers.child import Child


class PrivateRedis:
    def __init__(self, folder: Path, stopping: threading.Event) -> None:
        self._folder, self._stopping = folder, stopping
        self._store = Store(local_url(folder))
        self._child: Child | None = None

    def start(self, lock: int, max_memory: int | None) -> None:
        """Redis inherits the lock, so it is held for as long as any Redis writes to this folder."""
        deadline = time.monotonic() + 60
        while not try_lock(lock):  # a supervisor was killed and left its Redis behind
            with suppress(StoreError):
                self._store.shut_down()
            if time.monotonic() > deadline:
                raise ServiceError(f"An earlier redis-server still uses {self._folder}. Stop it, then try again.")
            time.sleep(0.05)
        self._child = Child("Redis", _redis_command(self._folder, max_memory), (lock,))
        while not self._stopping.wait(0.02):
            if self._child.process.poll() is not None:
                last_words = (self._folder / "redis.log").read_text(errors="replace").strip().splitlines()[-2:]
                raise ServiceError(
                    f"Redis did not start. The end of {self._folder / 'redis.log'} says: {' '.join(last_words)}"
                )
            with suppress(StoreError):
                for worker in roster.everyone(self._store):  # each is of an earlier run, or will beat again
                    roster.forget(self._store, worker.name)
                self._store.check_durable()
                return

    def revive(self) -> None:
        if self._child:
            self._child.revive()

    def stop(self) -> None:
        if self._child:
            self._child.process.terminate()
            self._child.wait()
        if socket_path(self._folder).parent != self._folder:
            shutil.rmtree(socket_path(self._folder).parent, ignore_errors=True)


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
        "appendonly": "yes",
        "appendfsync": "always",
        "rdbcompression": "no",
        "maxmemory": max_memory or os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 4,
        "maxmemory-policy": "noeviction",
    }
    return [redis_program(), *(part for name, value in settings.items() for part in (f"--{name}", str(value)))]
