"""Logs: how well entries are grouped into events, and how fast a file is indexed, beside Drain3."""

import csv
import gzip
import random
import re
import time
import uuid
from collections import Counter
from collections.abc import Hashable, Sequence
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from drain3 import TemplateMiner
from drain3.template_miner_config import TemplateMinerConfig

from indexer.api.service import Service
from indexer.ingest.symbols import encode
from indexer.model.kinds import KINDS
from scripts.benchmarks.bench import Bench, report, timed
from scripts.running import INDEXER, require

_LINES = 1_000_000
_LONG_NUMBER = re.compile(r"(?<![\d:,.-])\d{7,}(?![\d:-])|(?<=blk_-)\d+")
_TEMPLATES = (
    "Accepted connection from {ip} port {n}",
    "Request {id} took {n}ms",
    "Request {id} failed with status {n}",
    "Wrote {n} bytes to /var/data/part-{n}",
    "Session opened for user {name}",
    "Moved {name} to the waiting list",
    "Cache is warm",
)


class Sample(NamedTuple):
    """One system's lines, their messages and their true events."""

    name: str
    lines: list[str]
    messages: list[str]
    events: list[str]


def run(bench: Bench) -> None:
    samples = _loghub(bench.data) if bench.data else [_generated()]
    for title, column in (("messages", "messages"), ("raw lines", "lines")):
        ours = [_accuracy(_our_events(getattr(sample, column)), sample.events) for sample in samples]
        theirs = mean(_accuracy(_drain(getattr(sample, column)), sample.events) for sample in samples)
        worst, name = min(zip(ours, (sample.name for sample in samples), strict=True))
        figure = f"{mean(ours):.3f} (lowest: {name}, {worst:.3f})"
        report(f"Mean grouping accuracy on the {title} of {len(samples)} systems", figure, f"Drain3 {theirs:.3f}")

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


def _accuracy(groups: Sequence[Hashable], events: Sequence[str]) -> float:
    """The share of lines whose group holds exactly the lines of their true event."""
    found, true, both = Counter(groups), Counter(events), Counter(zip(groups, events, strict=True))
    return sum(size for (group, event), size in both.items() if found[group] == true[event] == size) / len(events)


def _our_events(lines: list[str]) -> list[int]:
    events: list[int] = encode(KINDS["log-events"], list(lines)).ids.tolist()
    return events


def _drain(lines: list[str]) -> list[int]:
    miner = TemplateMiner(config=TemplateMinerConfig())
    return [miner.add_log_message(line)["cluster_id"] for line in lines]


def _drain_file(path: Path) -> int:
    return len(_drain(path.read_text().splitlines()))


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


def _loghub(data: Path) -> list[Sample]:
    samples = []
    for labels in sorted(data.glob("logs/*_2k.csv.gz")):
        with gzip.open(labels, "rt", encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        name = labels.name.removesuffix("_2k.csv.gz")
        lines = labels.with_name(f"{name}_2k.log").read_text().splitlines()
        samples.append(Sample(name, lines, [row["Content"] for row in rows], [row["EventId"] for row in rows]))
    return samples


def _generated() -> Sample:
    rng, start = random.Random(0), datetime(2024, 1, 1)
    events = rng.choices(_TEMPLATES, k=20_000)
    messages = [
        event.format(
            ip=f"10.0.{rng.randrange(256)}.{rng.randrange(256)}",
            n=rng.randrange(60_000),
            id=uuid.UUID(int=rng.getrandbits(128)),
            name=rng.choice(["ann", "bob", "eve"]),
        )
        for event in events
    ]
    lines = [f"{start + timedelta(seconds=n / 7)} INFO [main] shop.Server: {text}" for n, text in enumerate(messages)]
    return Sample("generated", lines, messages, events)
