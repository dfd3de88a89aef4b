"""Kills, pauses and deafens the parts of a service while it is fed and asked, then compares it with a batch run."""

import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from indexer import Index, ServiceError
from indexer.api.interface import Indexed
from indexer.api.service import Service
from indexer.model.results import Row
from indexer.store.local import socket_path
from scripts.fault_run.producer import CHUNK, KINDS, acknowledged, add_batch
from scripts.fault_run.proxy import LossyProxy
from scripts.running import INDEXER, require, running_service

_PRODUCERS = [f"{stream}-{role}" for stream in KINDS for role in ("mortal", "steady")]
_FAULTS = (
    *("kill a worker", "pause a worker", "kill a producer", "pause a producer", "lose replies") * 2,
    *("kill Redis", "pause Redis"),
)


class FaultRun:
    def __init__(self, service: Service, folder: Path, seed: int) -> None:
        self.service, self.folder, self.seed, self.rng = service, folder, seed, random.Random(seed)
        self.proxy = LossyProxy(folder / "proxy.sock", socket_path(folder / "service"))
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.pauses: list[threading.Timer] = []
        self.finished = threading.Event()

    def start(self, name: str) -> None:
        """Start a producer, or the extra worker. Both reach Redis through the proxy."""
        arguments = [self.proxy.url, str(self.folder), str(self.seed), name]
        command = [sys.executable, "-m", "scripts.fault_run.producer", *arguments]
        if name == "worker":
            command = [*INDEXER, "worker", "--url", self.proxy.url]
        self.processes[name] = subprocess.Popen(command, stderr=subprocess.DEVNULL if name == "worker" else None)

    def inject(self, fault: str) -> bool:
        """False if there was nothing to hit just now."""
        if self.processes["worker"].poll() is not None:
            self.start("worker")
        action, _, target = fault.partition(" ")
        if action == "lose":
            self.proxy.replies_to_lose += 3
            return True
        if target == "a producer":
            name = self.rng.choice([name for name in _PRODUCERS if action == "pause" or "mortal" in name])
            pids = [self.processes[name].pid]
        else:
            status = self.service.status()
            pids = [status["redis"]["pid"]] if target == "Redis" else [worker["pid"] for worker in status["workers"]]
        if not pids:
            return False
        try:
            os.kill(pid := self.rng.choice(pids), signal.SIGKILL if action == "kill" else signal.SIGSTOP)
        except ProcessLookupError:
            return False
        if action == "pause":
            self.pauses.append(threading.Timer(self.rng.choice([0.2, 0.5, 1, 1, 6]), _resume, [pid]))
            self.pauses[-1].start()
        elif target == "a producer":
            self.processes[name].wait()
            self.start(name)
        return True

    def keep_asking(self) -> tuple[int, int]:
        """Each answer must count exactly the items of its version. Returns the answers, and the clear errors."""
        documents, sequences = map(self.service.stream, KINDS)
        answers = errors = 0
        while not self.finished.wait(0.05):
            try:
                before = self.service.status()["streams"]["documents"]["acknowledged"]
                found = documents.find("document", limit=0)
                require(before <= found.total == found.version.items, "the documents during the faults")
                mined = sequences.patterns((1, 3), 0.002, 5)
                singles = sum(row.support for row in mined if len(row.pattern) == 1)
                require(singles == CHUNK * mined.version.items, "the sequences during the faults")
                documents.phrases(3, limit=10)
                answers += 3
            except ServiceError:
                errors += 1
        return answers, errors

    def finish(self) -> None:
        """Let each producer finish its batch."""
        for pause in self.pauses:
            pause.join()
        self.proxy.replies_to_lose = 0
        (self.folder / "stop").touch()
        for name in _PRODUCERS:
            require(self.processes[name].wait(120) == 0, f"the producer {name} gave up")

    def compare(self) -> int:
        """Check every sort of answer against a batch run over the acknowledged items, and return their number."""
        items = 0
        for name, kind in KINDS.items():
            index = Index(kind)
            for producer in (producer for producer in _PRODUCERS if producer.startswith(name)):
                for number in range(acknowledged(self.folder, producer)):
                    add_batch(index, self.seed, producer, number)
            require(_answers(self.service.stream(name)) == _answers(index), f"the final {name}")
            status = self.service.status()["streams"][name]
            require((status["items"], status["pending"]) == (len(index), 0), f"the count of {name}")
            items += len(index)
        return items

    def clean_up(self) -> None:
        self.finished.set()
        for pause in self.pauses:
            pause.join()
        for process in self.processes.values():
            process.kill()
            process.wait()


def _resume(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGCONT)


def _answers(index: Indexed) -> list[list[Row]]:
    phrases = [index.phrases(2), index.phrases(5, closed=True)]
    return [list(result) for result in (*phrases, index.patterns((1, 3), 0.002, 5), index.top((0, 2), 5, 4))]


@click.command()
@click.option("--faults", default=200, show_default=True)
@click.option("--seed", default=1, show_default=True, help="Fixes the items and the order of faults.")
def main(faults: int, seed: int) -> None:
    """Exits 0 only if no acknowledged item was lost or counted twice."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        run = FaultRun(stack.enter_context(running_service(folder / "service")), folder, seed)
        pool = stack.enter_context(ThreadPoolExecutor(1))
        stack.callback(run.clean_up)
        for name, kind in KINDS.items():
            run.service.stream(name, kind)
        for name in (*_PRODUCERS, "worker"):
            run.start(name)
        asking, plan = pool.submit(run.keep_asking), random.Random(seed)
        order = [fault for _ in range(faults) for fault in plan.sample(_FAULTS, len(_FAULTS))][:faults]
        for fault in order:
            time.sleep(plan.uniform(0.2, 1))
            while not run.inject(fault):
                time.sleep(0.2)
        run.finish()
        run.finished.set()
        answers, errors = asking.result()
        items = run.compare()
    print(f"{faults} faults: " + ", ".join(f"{fault} {count}" for fault, count in sorted(Counter(order).items())))
    print(f"{run.proxy.lost} replies lost; {answers} answers meanwhile, and {errors} clear errors")
    print(f"{items:,} items acknowledged, none lost or counted twice")


main()
