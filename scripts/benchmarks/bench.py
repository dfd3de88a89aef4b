"""What all benchmarks share: inputs, timing and reporting."""

import gzip
import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple, TypeVar

import numpy as np

from indexer.api.service import Service
from scripts.running import require, running_service

Outcome = TypeVar("Outcome")

BASELINES = Path(__file__).resolve().parents[1] / "baselines"

_SEQUENCE_LENGTHS = {"AL158070": 167_005, "AB038490": 131_892, "BA000025": 2_229_817}


def timed(work: Callable[[], Outcome], repeats: int = 1) -> tuple[float, Outcome]:
    """The median seconds, and the last outcome."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        outcome = work()
        seconds.append(time.perf_counter() - started)
    return median(seconds), outcome


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def report(work: str, ours: float | str, against: str = "", theirs: float | None = None) -> None:
    """One row. `ours` is seconds, or a figure of another sort."""
    ratio = f"{theirs / ours:,.1f}x" if theirs and not isinstance(ours, str) else ""
    figure = ours if isinstance(ours, str) else duration(ours)
    print(f"| {work} | {figure} | {against}{f' {duration(theirs)}' if theirs else ''} | {ratio} |", flush=True)


class Process(NamedTuple):
    seconds: float
    megabytes: float
    """Peak resident memory."""
    status: int
    output: Path


@dataclass(frozen=True)
class Bench:
    data: Path | None
    scratch: Path

    def process(self, *command: Any, repeats: int = 1) -> Process:
        """Run a command with its output to a file. A small launcher keeps this process's memory out of the peak."""
        output = self.scratch / "output"
        launcher = (
            "import resource, subprocess, sys, time; started = time.perf_counter();"
            "status = subprocess.call(sys.argv[2:], stdout=open(sys.argv[1], 'w'), stderr=subprocess.DEVNULL);"
            "print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, status)"
        )
        launch = [sys.executable, "-S", "-c", launcher, str(output), *map(str, command)]
        runs = [subprocess.check_output(launch).split() for _ in range(repeats)]
        peak = int(runs[-1][1]) / (1 << 20 if sys.platform == "darwin" else 1 << 10)
        return Process(median(float(run[0]) for run in runs), peak, int(runs[-1][2]), output)

    def mapd(
        self, text: str, gap: tuple[int, int], ratio: float, length: int, repeats: int = 1
    ) -> tuple[float, dict[str, int]]:
        """The C baseline's seconds and patterns. Each character of `text` is a symbol, and a Latin-1 byte."""
        program, sequence = self.scratch / "mapd", self.scratch / "sequence"
        if not program.exists():
            subprocess.check_call(["cc", "-O3", "-march=native", "-o", program, BASELINES / "mapd.c"])
        sequence.write_text(text, encoding="latin-1")
        run = self.process(program, sequence, *gap, ratio, length, repeats=repeats)
        require(run.status == 0, "mapd.c refused its input")
        rows = (line.split("\t") for line in run.output.read_text(encoding="latin-1").split("\n")[:-1])
        return run.seconds, {pattern: int(support) for pattern, support in rows}

    def fasta(self, name: str) -> list[str]:
        assert self.data is not None
        path = next(self.data.glob(f"dna/{name}.fa*"))
        text = gzip.decompress(path.read_bytes()).decode() if path.suffix == ".gz" else path.read_text()
        return ["".join(entry.split("\n")[1:]).upper() for entry in text.split("\n>")]

    def dna(self, name: str) -> str:
        if self.data:
            return self.fasta(name)[0]
        return random_text("ATCG", [0.29, 0.29, 0.21, 0.21], _SEQUENCE_LENGTHS[name])

    def proteins(self) -> list[str]:
        if self.data:
            return self.fasta("globins630")
        text = random_text("ALKVGSHDFETNPIQRYMWC", 1 / np.arange(5, 25), 630 * 145)
        return [text[start : start + 145] for start in range(0, len(text), 145)]

    def event_records(self, name: str) -> list[str]:
        if self.data:
            return (self.data / "events" / f"{name}.txt").read_text().splitlines()
        rng, usual = (
            np.random.default_rng(0),
            ["5", "5", "22", "11", "9", "11", "9", "26", "26", "26", "23", "23", "21", "21"],
        )
        return [" ".join(usual[:9] + ["4", "3"] * (int(rng.zipf(2.5)) % 100) + usual[9:]) for _ in range(5000)]

    def news_file(self) -> Path:
        """Reuters, or as many words in generated documents."""
        if self.data:
            return self.data / "text" / "reuters.jsonl.gz"
        path = self.scratch / "news.jsonl.gz"
        if not path.exists():
            rng = np.random.default_rng(0)
            clauses = [" ".join(f"w{word % 50_000}" for word in rng.zipf(1.2, 5)) for _ in range(200_000)]
            texts = (" ".join(clauses[c % len(clauses)] for c in rng.zipf(1.08, 27)) for _ in range(21_578))
            path.write_bytes(gzip.compress("".join(json.dumps({"text": t}) + "\n" for t in texts).encode(), 1))
        return path

    def news(self) -> list[str]:
        with gzip.open(self.news_file(), "rt", encoding="utf-8") as lines:
            return [json.loads(line)["text"] for line in lines]

    def service(self, *arguments: str, **environment: str) -> AbstractContextManager[Service]:
        """A running `indexer serve` on the folder `scratch / "service"`."""
        return running_service(self.scratch / "service", *arguments, **environment)


def random_text(letters: str, weights: Sequence[float] | Any, size: int, seed: int = 0) -> str:
    codes = np.frombuffer(letters.encode("latin-1"), np.uint8)
    return (
        np.random.default_rng(seed)
        .choice(codes, size, p=np.divide(weights, np.sum(weights)))
        .tobytes()
        .decode("latin-1")
    )
