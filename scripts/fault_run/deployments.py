"""Two ways to run the service, each with the faults that can befall it."""

import os
import shutil
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from indexer import ServiceError, connect
from indexer.store.local import local_url, socket_path
from scripts.fault_run.load import Load
from scripts.fault_run.machinery import Watched, fill, last_append_only_file, small_disk
from scripts.fault_run.proxy import LossyProxy
from scripts.running import running_service, wait_for

Fault = tuple[str, Callable[[], None]]

_DISK_MEGABYTES = 512


def _faults_of_processes(load: Load) -> list[Fault]:
    return [
        ("kill a worker", lambda: load.kill(load.some_worker())),
        ("pause a worker", lambda: load.pause(load.some_worker())),
        ("kill a producer", load.kill_a_producer),
        ("pause a producer", load.pause_a_producer),
    ]


class Served:
    """Producers and one more worker reach its Redis through a proxy."""

    title = "indexer serve"

    def __init__(self, folder: Path, seed: int, stack: ExitStack) -> None:
        self._folder, self._disk, self._data = folder, folder / "disk", folder / "service"
        self._has_small_disk = stack.enter_context(small_disk(self._disk, _DISK_MEGABYTES))
        if not self._has_small_disk:
            print("This user may not mount a small disk, so none is filled. See --help.", file=sys.stderr)
        (self._disk / "data").mkdir()
        self._data.symlink_to(self._disk / "data")  # so that the log beside it is not on the small disk
        self._service = stack.enter_context(running_service(self._data, "--port", "0"))
        self._proxy = LossyProxy(folder / "proxy.sock", socket_path(self._data))
        self.load = Load(self._service, folder, seed, local_url(self._data), self._proxy.url, workers=1)

    def faults(self) -> list[Fault]:
        return [
            *_faults_of_processes(self.load),
            ("lose replies", partial(self._proxy.lose, 3)),
            ("kill Redis", lambda: self.load.kill(self._redis_pid())),
            ("pause Redis", lambda: self.load.pause(self._redis_pid())),
            ("cut the power", self._cut_the_power),
            ("roll Redis back", self._roll_back),
            *([("fill the disk", self._fill_the_disk)] if self._has_small_disk else []),
        ]

    def _redis_pid(self) -> int:
        """Asking waits for the end of any pause."""
        store = self._service.store
        return int(store.retrying(store.status, 60)["pid"])

    @contextmanager
    def _redis_stopped(self, then: signal.Signals) -> Iterator[None]:
        self.load.await_pauses()
        os.kill(pid := self._redis_pid(), signal.SIGSTOP)
        time.sleep(0.1)  # a write that has begun goes on
        try:
            yield
        finally:
            os.kill(pid, then)

    def _cut_the_power(self) -> None:
        with self._redis_stopped(signal.SIGKILL), last_append_only_file(self._data).open("ab") as file:
            file.write(bytes(4096))

    def _roll_back(self) -> None:
        """A worker sleeps until the streams have grown past their old lengths, so that no count can tell."""
        files, snapshot = self._data / "appendonlydir", self._folder / "snapshot"
        self.load.await_progress()
        with self.load.rolling_back():
            with self._redis_stopped(signal.SIGCONT):
                shutil.copytree(files, snapshot)
            time.sleep(0.5)
            sleeper = self.load.some_worker()
            with self._redis_stopped(signal.SIGKILL):
                self.load.pause(sleeper, 3)
                shutil.rmtree(files)
                shutil.move(snapshot, files)

    def _fill_the_disk(self) -> None:
        fill(self._disk)
        wait_for(self._answers_on_a_full_disk, "an answer on a full disk")
        time.sleep(1)
        (self._disk / "filler").unlink()
        self.load.await_progress()

    def _answers_on_a_full_disk(self) -> bool:
        fill(self._disk)  # a rewrite may have made room
        with suppress(ServiceError):
            if (trouble := self._service.trouble()) and trouble.label == "disk full":
                self._service.stream("documents").find(f"unasked{time.time_ns()}")
                return True
        return False


class Replicated:
    title = "Sentinel and a replica"

    def __init__(self, folder: Path, seed: int, stack: ExitStack) -> None:
        self._watched = Watched(folder, stack)
        url = self._watched.url
        self.load = Load(connect(url), folder, seed, url, url, workers=2)

    def faults(self) -> list[Fault]:
        ways = ("crash", "hang", "by hand")
        return [
            *((f"fail over ({how})", partial(self._fail_over, how)) for how in ways),
            *_faults_of_processes(self.load),
        ]

    def _fail_over(self, how: str) -> None:
        with self.load.unsettled():
            self._watched.fail_over(how)
        self.load.await_progress()
        self.load.await_answers()
