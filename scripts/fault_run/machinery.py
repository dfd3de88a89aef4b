"""Things to break, which the tests use too: Redis servers on loopback, a Sentinel, and a small disk."""

import os
import signal
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from indexer.store.connection import Store, StoreError
from scripts.running import wait_for
from workers.private_redis import redis_program

DURABLE = ("--appendonly", "yes", "--appendfsync", "always")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


class Server:
    """A Redis as an operator might run it. It answers on a port, and on a socket in its folder."""

    def __init__(self, folder: Path, *settings: str, program: str | None = None) -> None:
        folder.mkdir(exist_ok=True)
        self.folder, self.port, self.socket = folder, free_port(), folder / "redis.sock"
        self.url = f"redis://127.0.0.1:{self.port}"
        self.redis = Store(self.url).redis
        place = ("--dir", str(folder), "--bind", "127.0.0.1", "--port", str(self.port), "--unixsocket", "redis.sock")
        self._command = [program or redis_program(), *settings, *place]

    def start(self) -> "Server":
        self.process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        wait_for(self.info, "Redis to start")
        return self

    def info(self) -> dict[str, Any]:
        """Empty if it does not answer."""
        with suppress(StoreError):
            return dict(self.redis.info())
        return {}

    def follows(self, primary: "Server") -> bool:
        info = self.info()
        return (info.get("master_port"), info.get("master_link_status")) == (primary.port, "up")

    def kill(self, *error: object) -> None:
        self.process.kill()
        self.process.wait()

    __enter__, __exit__ = start, kill


@contextmanager
def replicated(folder: Path) -> Iterator[tuple[Server, Server]]:
    """A primary and its replica."""
    settings = (*DURABLE, "--save", "", "--repl-diskless-sync-delay", "0")
    with Server(folder / "one", *settings) as primary, Server(folder / "two", *settings) as replica:
        replica.redis.replicaof("127.0.0.1", primary.port)
        wait_for(lambda: replica.follows(primary), "the replica")
        yield primary, replica


class Watched:
    """A primary and its replica, under a Sentinel that is set to act within a second."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.primary, self.replica = stack.enter_context(replicated(folder))
        settings = folder / "sentinel.conf"
        settings.write_text(
            f"sentinel monitor main 127.0.0.1 {self.primary.port} 1\n"
            "sentinel down-after-milliseconds main 1000\n"
            "sentinel failover-timeout main 1500\n"
        )
        self.sentinel = stack.enter_context(Server(folder / "sentinel", str(settings), "--sentinel"))
        periods = ("info-period", 100, "ping-period", 100, "publish-period", 200, "tilt-period", 1000)
        self.sentinel.redis.execute_command("SENTINEL", "DEBUG", *periods)
        self.url = f"redis+sentinel://127.0.0.1:{self.sentinel.port}/main?replicas=1"

    def fail_over(self, how: str) -> None:
        """The primary is to "crash" or "hang", or is deposed "by hand" while it works. It comes back as the replica."""
        wait_for(self._is_settled, "the Sentinel to know the replica")
        old, new = self.primary, self.replica
        if how == "crash":
            old.kill()
        elif how == "hang":
            old.process.send_signal(signal.SIGSTOP)
        else:
            self.sentinel.redis.execute_command("SENTINEL", "FAILOVER", "main")
        wait_for(lambda: self.sentinel.redis.sentinel_master("main")["port"] == new.port, "the failover")
        if how == "crash":
            old.start()
        old.process.send_signal(signal.SIGCONT)
        wait_for(lambda: old.follows(new), "the old primary to follow the new one")
        self.primary, self.replica = new, old

    def _is_settled(self) -> bool:
        state, replicas = self.sentinel.redis.sentinel_master("main"), self.sentinel.redis.sentinel_slaves("main")
        if state["port"] == self.replica.port:  # on a busy machine, it may have failed over unasked
            self.primary, self.replica = self.replica, self.primary
        seen = [(replica["flags"], replica["master-link-status"]) for replica in replicas]
        return state["flags"] == "master" and seen == [("slave", "ok")] and self.replica.follows(self.primary)


@contextmanager
def small_disk(folder: Path, megabytes: int) -> Iterator[bool]:
    """Make a new folder a file system of its own. False where this user may not mount one."""
    folder.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", str(folder)]
    is_mounted = subprocess.run(command, capture_output=True).returncode == 0
    try:
        yield is_mounted
    finally:
        if is_mounted:
            subprocess.run(["umount", "--lazy", str(folder)], check=True)


def fill(disk: Path) -> None:
    """Take every free byte of a `small_disk`, as a neighbour might, for its file `filler`."""
    assert os.path.ismount(disk)
    with (disk / "filler").open("ab", buffering=0) as filler, suppress(OSError):
        while True:
            filler.write(bytes(1 << 20))


def last_append_only_file(data: Path) -> Path:
    manifest = (data / "appendonlydir" / "appendonly.aof.manifest").read_text()
    return data / "appendonlydir" / manifest.splitlines()[-1].split()[1]
