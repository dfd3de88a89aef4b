"""Logs: how fast a file is indexed, beside Drain3."""

import random
import re
import time
from functools import partial
from pathlib import Path
from statistics import median

from indexer.api.service import Service
from scripts.benchmarks.bench import Bench, report, timed
from scripts.benchmarks.templates import Sample, drain_clusters, samples_of
from scripts.running import INDEXER, require

_LINES = 1_000_000
_LONG_NUMBER = re.compile(r"(?<![\d:,.-])\d{7,}(?![\d:-])|(?<=blk_-)\d+")


def run(bench: Bench) -> None:
    samples = samples_of(bench)
    folder = bench.scratch / "logs"
    paths = _write_logs(samples, folder)
    parsed = [timed(partial(_drain_file, path)) for path in paths]
    lines = sum(count for _, count in parsed)
    drain = lines * median(seconds / count for seconds, count in parsed)  # it is very slow on a few systems
    with bench.service() as service:
        for kind in ("log-events", "log"):
            runs = [timed(partial(_feed, bench, service, f"{kind}-{n}", kind, folder)) for n in range(3)]
            require(all(items == lines for _, items in runs), "the number of log entries")
            seconds = median(seconds for seconds, _ in runs)
            work = f"{lines:,} raw lines from files to indexed, as {kind}: {lines / seconds:,.0f} a second"
            report(work, seconds, "Drain3 parsing them at its median rate", drain)


def _drain_file(path: Path) -> int:
    return len(drain_clusters(path.read_text().splitlines()))


def _feed(bench: Bench, service: Service, name: str, kind: str, folder: Path) -> int:
    """The whole command, and the wait until every item is indexed. Returns their number."""
    fed = bench.process(*INDEXER, "feed", name, folder, "--kind", kind, "--data", bench.scratch / "service")
    require(fed.status == 0, "the feed failed")
    while (status := service.status()["streams"][name])["pending"]:
        time.sleep(0.01)
    items: int = status["items"]
    service.drop(name)
    return items


def _write_logs(samples: list[Sample], folder: Path) -> list[Path]:
    """Each system's sample, over and over, with new values for its long numbers."""
    folder.mkdir()
    rng = random.Random(0)
    for sample in samples:
        text = "\n".join(sample.lines) + "\n"
        with (folder / f"{sample.name}.log").open("w") as file:
            for _ in range(_LINES // len(samples) // len(sample.lines)):
                file.write(_LONG_NUMBER.sub(lambda number: str(rng.randrange(10 ** len(number[0]))), text))
    return sorted(folder.iterdir())
