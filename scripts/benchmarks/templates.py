"""Templates: how well they group the entries of labelled logs into events, beside Drain3."""

import csv
import gzip
import random
import uuid
from collections import Counter
from collections.abc import Hashable, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from drain3 import TemplateMiner
from drain3.template_miner_config import TemplateMinerConfig

from indexer.base.arrays import bounds_of
from indexer.ingest.symbols import encode
from indexer.logs.templates import templates_of
from indexer.model.kinds import KINDS
from scripts.benchmarks.bench import Bench, report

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
    samples = samples_of(bench)
    for title, column in (("messages", "messages"), ("raw lines", "lines")):
        ours = [accuracy(our_templates(getattr(sample, column)), sample.events) for sample in samples]
        theirs = mean(accuracy(drain_clusters(getattr(sample, column)), sample.events) for sample in samples)
        worst, name = min(zip(ours, (sample.name for sample in samples), strict=True))
        figure = f"{mean(ours):.3f} (lowest: {name}, {worst:.3f})"
        report(f"Mean grouping accuracy on the {title} of {len(samples)} systems", figure, f"Drain3 {theirs:.3f}")


def accuracy(groups: Sequence[Hashable], events: Sequence[str]) -> float:
    """The share of lines whose group holds exactly the lines of their true event."""
    found, true, both = Counter(groups), Counter(events), Counter(zip(groups, events, strict=True))
    return sum(size for (group, event), size in both.items() if found[group] == true[event] == size) / len(events)


def our_templates(lines: list[str]) -> list[str]:
    """The template of each line. An empty message has no symbol."""
    encoded = encode(KINDS["log-events"], list(lines))
    templates = templates_of(encoded.symbols)
    rows = zip(bounds_of(encoded.lengths)[:-1], encoded.lengths, strict=True)
    return [templates[encoded.ids[at]].text if length else "" for at, length in rows]


def drain_clusters(lines: list[str]) -> list[int]:
    miner = TemplateMiner(config=TemplateMinerConfig())
    return [miner.add_log_message(line)["cluster_id"] for line in lines]


def samples_of(bench: Bench) -> list[Sample]:
    return loghub(bench.data) if bench.data else [_generated()]


def loghub(data: Path) -> list[Sample]:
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
