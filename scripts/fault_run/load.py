"""The producers, the feeder and the asker that use a service while it is broken, and the record of what they saw."""

import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from indexer import ServiceError
from indexer.api.service import Service
from scripts.fault_run import oracle
from scripts.fault_run.producer import KINDS, acknowledged
from scripts.running import INDEXER, require, wait_for

_PRODUCERS = [f"{stream}-{role}" for stream in KINDS for role in ("mortal", "steady")]


class Load:
    def __init__(self, service: Service, folder: Path, seed: int, url: str, lossy_url: str, workers: int) -> None:
        self._service, self._folder, self._seed, self._rng = service, folder, seed, random.Random(seed)
        self._file, self._lines = folder / "followed.txt", 0
        producer = [sys.executable, "-m", "scripts.fault_run.producer", lossy_url, str(folder), str(seed)]
        self._workers = [f"worker {number}" for number in range(workers)]
        self._commands = {
            **{name: [*producer, name] for name in _PRODUCERS},
            **{name: [*INDEXER, "worker", "--url", lossy_url] for name in self._workers},
            "feeder": [*INDEXER, "feed", "lines", str(self._file), "--follow", "--url", url],
        }
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._pauses: list[threading.Timer] = []
        self._finished = threading.Event()
        self._record = oracle.Record()

    def start(self) -> None:
        for name, kind in (KINDS | {"lines": "words"}).items():
            self._service.stream(name, kind)
        self._write_a_line()
        for name in self._commands:
            self._start(name)
        self._await_the_feeder()

    def _start(self, name: str) -> None:
        with (self._folder / f"{name}.log").open("a") as log:
            self._processes[name] = subprocess.Popen(self._commands[name], stderr=log)

    def _require_to_go_on(self, name: str) -> None:
        require(not self._processes[name].poll(), f"{name} gave up: {(self._folder / f'{name}.log').read_text()}")

    def _write_a_line(self) -> None:
        with self._file.open("a") as file:
            file.write(f"line {self._lines}\n")
        self._lines += 1

    def _await_the_feeder(self) -> None:
        def has_fed_all() -> bool:
            self._require_to_go_on("feeder")
            return bool(self._service.status()["streams"]["lines"]["acknowledged"] >= self._lines)

        wait_for(has_fed_all, "the feeder")

    def _acknowledged(self) -> dict[str, int]:
        return {name: acknowledged(self._folder, name) for name in _PRODUCERS}

    def await_progress(self) -> None:
        """Until each producer has had another batch acknowledged."""
        before = self._acknowledged()

        def all_have_moved() -> bool:
            for name in _PRODUCERS:
                self._require_to_go_on(name)
            return all(batches > before[name] for name, batches in self._acknowledged().items())

        wait_for(all_have_moved, "the producers")

    def await_answers(self) -> None:
        """Until each query has been answered a few more times."""
        wanted = len(self._record.answers) + 3 * len(oracle.QUERIES)

        def has_enough() -> bool:
            self.revive_workers()
            return len(self._record.answers) >= wanted

        wait_for(has_enough, "answers")

    def revive_workers(self) -> None:
        for name in self._workers:
            if self._processes[name].poll() is not None:
                self._start(name)

    def some_worker(self) -> int:
        while not (workers := self._service.status()["workers"]):
            self.revive_workers()
            time.sleep(0.2)
        return int(self._rng.choice(workers)["pid"])

    def kill(self, pid: int) -> None:
        _signal(pid, signal.SIGKILL)

    def pause(self, pid: int, seconds: float | None = None) -> None:
        _signal(pid, signal.SIGSTOP)
        seconds = seconds or self._rng.choice([0.2, 0.5, 1, 1, 6])
        self._pauses.append(threading.Timer(seconds, _signal, [pid, signal.SIGCONT]))
        self._pauses[-1].start()

    def await_pauses(self) -> None:
        for pause in self._pauses:
            pause.join()

    def kill_a_producer(self) -> None:
        name = self._rng.choice([name for name in _PRODUCERS if "mortal" in name])
        self._require_to_go_on(name)
        self._processes[name].kill()
        self._processes[name].wait()
        self._start(name)

    def pause_a_producer(self) -> None:
        self.pause(self._processes[self._rng.choice([*_PRODUCERS, "feeder"])].pid)

    @contextmanager
    def unsettled(self) -> Iterator[None]:
        """An answer from this time may reflect items that then vanish."""
        started = time.monotonic()
        yield
        self._record.unsettled.append((started, time.monotonic()))

    @contextmanager
    def rolling_back(self) -> Iterator[None]:
        """What is acknowledged inside may be lost."""
        before = self._acknowledged()
        with self.unsettled():
            yield
        for name, batches in self._acknowledged().items():
            self._record.forfeit.update((name, number) for number in range(before[name], batches + 1))

    def keep_asking(self) -> int:
        """It also writes the followed file. Returns the number of clear errors."""
        streams, errors = {name: self._service.stream(name) for name in KINDS}, 0
        while not self._finished.wait(0.1):
            self._write_a_line()
            for name, query in oracle.QUERIES:
                started, before = time.monotonic(), self._acknowledged()
                try:
                    answer = streams[name].ask(query)
                except ServiceError:
                    errors += 1
                else:
                    self._record.answers.append(oracle.Asked(name, query, started, time.monotonic(), before, answer))
        return errors

    def finish(self) -> None:
        """Let each producer finish its batch."""
        self.await_pauses()
        (self._folder / "stop").touch()
        for name in _PRODUCERS:
            self._processes[name].wait(120)
            self._require_to_go_on(name)
        self._finished.set()

    def check(self) -> str:
        self._write_a_line()  # the feeder learns of a rollback at its next batch
        self._await_the_feeder()
        self.some_worker()
        fed = [text for text, _ in oracle.stored_items(self._service.stream("lines"))]
        require(fed == [f"line {number}" for number in range(self._lines)], "the lines of the followed file")
        return oracle.check(self._service, self._seed, self._record, self._acknowledged())

    def clean_up(self) -> None:
        self._finished.set()
        self.await_pauses()
        for process in self._processes.values():
            process.kill()
            process.wait()


def _signal(pid: int, number: signal.Signals) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, number)
