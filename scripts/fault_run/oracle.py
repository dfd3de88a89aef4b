"""Judging a run. Only the order of the batches is taken from Redis; their items are made again from the seed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import groupby
from typing import Any, NamedTuple

from indexer import Index
from indexer.api.interface import Indexed
from indexer.api.service import Service
from indexer.api.stream import Stream
from indexer.model.queries import Gap, Patterns, Phrases, Query, Size
from indexer.model.results import Answer, Row
from indexer.store.batches import decode_batch
from indexer.store.segments import Segment
from scripts.fault_run.producer import KINDS, add_batch
from scripts.running import require

QUERIES: list[tuple[str, Query]] = [
    ("documents", Phrases(min_docs=3, limit=30)),
    ("sequences", Patterns(gap=Gap(1, 3), min_ratio=Fraction(1, 500), max_length=5, limit=30)),
]

BatchName = tuple[str, int]
"""A producer, and the number of one of its batches."""


class Asked(NamedTuple):
    stream: str
    query: Query
    started: float
    ended: float
    acknowledged: dict[str, int]
    """Each producer's batches, before it was asked."""
    answer: Answer[Any]


@dataclass
class Record:
    answers: list[Asked] = field(default_factory=list)
    unsettled: list[tuple[float, float]] = field(default_factory=list)
    forfeit: set[BatchName] = field(default_factory=set)
    """The batches that a rollback may have taken."""

    def is_settled(self, asked: Asked) -> bool:
        return not any(start <= asked.ended and asked.started <= end for start, end in self.unsettled)


def stored_items(stream: Stream) -> Iterator[tuple[Any, Any]]:
    """Each item's content and id. Nothing may be fed meanwhile."""
    stream.ask(Size())
    stored = stream.stored
    values: list[bytes | None] = [None]
    while None in values:  # merged away meanwhile
        values = [stored.segment(info.id) for info in stored.state().manifest.segments]
    for value in filter(None, values):
        for page in Segment.decode(value).placed_pages():
            batch = decode_batch(page.stored)
            yield from zip(batch.contents, batch.ids, strict=True)


def check(service: Service, seed: int, record: Record, acknowledged: dict[str, int]) -> str:
    items = lost = 0
    for name in KINDS:
        stream = service.stream(name)
        labels = (label.split() for label, _ in groupby(label for _, label in stored_items(stream)))
        batches = [(producer, int(number)) for producer, number in labels]
        sent = {(p, number) for p, count in acknowledged.items() if p.startswith(name) for number in range(count)}
        require(len(set(batches)) == len(batches) and sent >= set(batches), f"a batch of {name} too many")
        require(sent - set(batches) <= record.forfeit, f"lost {sorted(sent - set(batches) - record.forfeit)}")
        index = _replayed(name, seed, batches, record)
        require(_answers(stream) == _answers(index), f"the final {name}")
        status = service.status()["streams"][name]
        require((status["items"], status["pending"]) == (len(index), 0), f"the count of {name}")
        items, lost = items + len(index), lost + len(sent) - len(batches)
    compared = sum(map(record.is_settled, record.answers))
    return (
        f"{items:,} items kept, and {lost:,} batches taken by rollbacks; "
        f"{len(record.answers):,} answers up to date, {compared:,} of them compared row by row"
    )


def _replayed(name: str, seed: int, batches: list[BatchName], record: Record) -> Index:
    """Add the batches to a fresh index, and compare each answer on reaching its version."""
    answers, index = [asked for asked in record.answers if asked.stream == name], Index(KINDS[name])
    waiting, ends = defaultdict(list), {}
    for asked in filter(record.is_settled, answers):
        waiting[asked.answer.version.items].append(asked)
    waiting.pop(0, None)
    for batch in batches:
        add_batch(index, seed, *batch)
        ends[batch] = len(index)
        for asked in waiting.pop(len(index), []):
            require(list(asked.answer) == list(index.ask(asked.query)), f"an answer on {len(index)} {name}")
    require(not waiting, f"answers on {sorted(waiting)} {name}, which the stream never had")
    for asked in answers:
        needed = max(ends.get((producer, count - 1), 0) for producer, count in asked.acknowledged.items())
        require(asked.answer.version.items >= needed, f"an answer that lacks acknowledged {name}")
    return index


def _answers(index: Indexed) -> list[list[Row]]:
    phrases = [index.phrases(2), index.phrases(5, closed=True)]
    return [list(result) for result in (*phrases, index.patterns((1, 3), 0.002, 5), index.top((0, 2), 5, 4))]
