"""Answers: held as arrays, with rows built when they are read."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, NamedTuple, TypeVar, overload

import numpy as np

from indexer.base.arrays import Array
from indexer.base.times import to_datetime

Entry = TypeVar("Entry")

_ROWS_AT_ONCE = 8192


class Version(NamedTuple):
    """The state of a stream that an answer reflects."""

    stream_id: str
    items: int
    """Items ever added."""
    first_item: int
    """The first of them that is still kept."""


class Match(NamedTuple):
    """One occurrence, in its original text."""

    record: int
    """The record's number, from zero, in order of arrival."""
    key: str | None
    id: str | int | None
    time: datetime | None
    """None for a row that has none among rows that do."""
    position: int
    """Where the occurrence starts in its record, or in a sequence that was split, in symbols."""
    text: str
    spans: tuple[tuple[int, int], ...]
    """The character ranges of `text` that matched."""
    source: str | None
    """The name of its file."""
    row: int | None
    """The line on which its item starts in that file, or its row as a spreadsheet numbers it."""
    fields: dict[str, Any]


class Row(NamedTuple):
    pattern: tuple[str, ...]
    support: int
    ratio: float | None = None
    """For gap patterns: support over the offsets of this length."""
    lift: float | None = None
    """For gap patterns: ratio over the product of the symbols' frequencies."""
    examples: tuple[Match, ...] = ()


class Node(NamedTuple):
    """A node of an incomplete Nettree: `paths` occurrences end at this position of this record."""

    record: int
    position: int
    paths: int


class TemplateRow(NamedTuple):
    template: str
    id: str
    """A short digest of the template."""
    support: int
    share: float
    level: str | None
    """The most severe of its entries."""
    first_seen: datetime | None
    last_seen: datetime | None
    trend: tuple[int, ...]
    """Its entries in equal bins of time."""


class ValueRow(NamedTuple):
    slot: int | None
    """From 1."""
    field: str | None
    value: str | None
    """None in the list of fields."""
    support: int
    id: str | None
    """Of the slot's template."""


class Point(NamedTuple):
    """A point of a plot."""

    x: float
    y: int


PlainMatch = Sequence[Any]
"""A match's fields in order, with its time in seconds."""


def _moment(seconds: float) -> datetime | None:
    return to_datetime(seconds) if math.isfinite(seconds) else None


def _match(plain: PlainMatch) -> Match:
    record, key, label, time, position, text, spans, *origin = plain
    return Match(record, key, label, _moment(time), position, text, tuple((a, b) for a, b in spans), *origin)


@dataclass(kw_only=True, eq=False, repr=False)
class Answer(Sequence[Entry]):
    total: int
    """Rows before any limit."""
    kind: str = ""
    version: Version = Version("", 0, 0)  # noqa: RUF009 - immutable
    history: str = ""
    """Tells equal versions apart, if Redis went back to an earlier state and was fed other items."""
    records: int = 0
    """Records in the stream or its window."""
    exact: bool = True
    """False only for a beam search, which may miss patterns. Supports are always exact."""
    reached_max_length: bool = False
    notes: list[str] = field(default_factory=list)
    """What a person should know to read the answer."""

    def __post_init__(self) -> None:
        self.version = Version(*self.version)

    @property
    def complete(self) -> bool:
        """False if a limit cut rows off, or if longer patterns may lie past `max_length`."""
        return len(self) == self.total and not self.reached_max_length

    @abstractmethod
    def _rows(self, start: int, stop: int) -> list[Entry]: ...

    @overload
    def __getitem__(self, index: int) -> Entry: ...
    @overload
    def __getitem__(self, index: slice) -> list[Entry]: ...
    def __getitem__(self, index: int | slice) -> Entry | list[Entry]:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        row = range(len(self))[index]
        return self._rows(row, row + 1)[0]

    def __iter__(self) -> Iterator[Entry]:
        for start in range(0, len(self), _ROWS_AT_ONCE):
            yield from self._rows(start, min(start + _ROWS_AT_ONCE, len(self)))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} of {self.total:,} rows>"

    def to_plain(self) -> dict[str, Any]:
        return {"answer": type(self).__name__} | {part.name: getattr(self, part.name) for part in fields(self)}


@dataclass(kw_only=True, eq=False, repr=False)
class Result(Answer[Row]):
    """Phrases or gap patterns. Row i is `symbols[id] for id in ids[bounds[i]:bounds[i + 1]]`."""

    symbols: list[str]
    ids: Array
    bounds: Array
    supports: Array
    """Integers; an array of Python ints if any is too large for 64 bits."""
    offsets: list[int] | None = None
    """For gap patterns: the offsets of each length, from 0."""
    frequencies: Array | None = None
    """For gap patterns: each of `symbols`' share of the known positions."""
    scanned: int = 0
    """For gap patterns: symbols read for this answer, over all passes. Zero if tracked patterns sufficed."""
    examples: list[list[PlainMatch]] | None = None

    def __len__(self) -> int:
        return len(self.supports)

    def _rows(self, start: int, stop: int) -> list[Row]:
        bounds = self.bounds[start : stop + 1] - self.bounds[start]
        ids = self.ids[self.bounds[start] : self.bounds[stop]]
        spelled, cuts = tuple(map(self.symbols.__getitem__, ids.tolist())), bounds.tolist()
        patterns = [spelled[cuts[i] : cuts[i + 1]] for i in range(stop - start)]
        supports = self.supports[start:stop].tolist()
        ratios: Sequence[float | None] = [None] * len(patterns)
        lifts = ratios
        if self.offsets is not None and self.frequencies is not None:
            ratios = [s / (self.offsets[len(p)] or 1) for p, s in zip(patterns, supports, strict=True)]
            with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
                chance = np.multiply.reduceat(self.frequencies[ids], bounds[:-1])
                lifts = np.nan_to_num(np.array(ratios) / chance).tolist()
        examples: list[tuple[Match, ...]] = [()] * len(patterns)
        if self.examples is not None:
            examples = [tuple(map(_match, matches)) for matches in self.examples[start:stop]]
        return list(map(Row._make, zip(patterns, supports, ratios, lifts, examples, strict=True)))


@dataclass(kw_only=True, eq=False, repr=False)
class Counted(Result):
    """One gap pattern's count: a result of one row, whose fields can be read directly."""

    nodes: list[Array] | None = None
    """The Nettree's records, positions and path counts, if it was asked for."""

    @property
    def pattern(self) -> tuple[str, ...]:
        return self[0].pattern

    @property
    def support(self) -> int:
        return self[0].support

    @property
    def ratio(self) -> float | None:
        return self[0].ratio

    @property
    def lift(self) -> float | None:
        return self[0].lift

    @property
    def nettree(self) -> list[Node] | None:
        if self.nodes is None:
            return None
        return list(map(Node._make, zip(*(column.tolist() for column in self.nodes), strict=True)))


@dataclass(kw_only=True, eq=False, repr=False)
class Found(Answer[Match]):
    """The first occurrence of a phrase in each record that contains it; `total` counts those records."""

    matches: list[PlainMatch]
    occurrences: int = 0
    seen: list[float] | None = None
    """The earliest and the latest time of any occurrence, in seconds."""

    def __len__(self) -> int:
        return len(self.matches)

    def _rows(self, start: int, stop: int) -> list[Match]:
        return list(map(_match, self.matches[start:stop]))

    @property
    def first_seen(self) -> datetime | None:
        return to_datetime(self.seen[0]) if self.seen else None

    @property
    def last_seen(self) -> datetime | None:
        return to_datetime(self.seen[1]) if self.seen else None


@dataclass(kw_only=True, eq=False, repr=False)
class Plot(Answer[Point]):
    """Exact counts against a threshold, a length, a time or a position."""

    x: list[float] = field(default_factory=list)
    y: list[int] = field(default_factory=list)
    step: float | None = None
    """For a timeline: the width of a bin. Each starts at its `x`."""
    latest: float | None = None
    """For a stream's size: the latest time of any item."""

    def __len__(self) -> int:
        return len(self.x)

    def _rows(self, start: int, stop: int) -> list[Point]:
        return list(map(Point, self.x[start:stop], self.y[start:stop]))


@dataclass(kw_only=True, eq=False, repr=False)
class TemplateTable(Answer[TemplateRow]):
    table: list[list[Any]]
    """The rows' fields, without the share and with times in seconds."""
    entries: int
    """Those that are selected. The supports of all rows sum to it."""
    start: float
    step: float
    """Where the bins of the trends start, and their width, in seconds."""
    worst_hidden: str | None = None
    """The most severe level among the rows that the limit cut off."""

    def __len__(self) -> int:
        return len(self.table)

    def _rows(self, start: int, stop: int) -> list[TemplateRow]:
        return [
            TemplateRow(text, digest, support, support / self.entries, level, _moment(first), _moment(last), (*trend,))
            for text, digest, support, level, first, last, trend in self.table[start:stop]
        ]


@dataclass(kw_only=True, eq=False, repr=False)
class ValueTable(Answer[ValueRow]):
    table: list[list[Any]] = field(default_factory=list)
    slots: list[dict[str, Any]] = field(default_factory=list)
    """For the `field`, or each `slot` with its `template`, `id` and `mask` (which `<*>` it lies in, from 1): `support`,
    `distinct` values and, if all are quantities, their `median`, `p99` and `max` as they are written."""

    def __len__(self) -> int:
        return len(self.table)

    def _rows(self, start: int, stop: int) -> list[ValueRow]:
        return list(map(ValueRow._make, self.table[start:stop]))


def answer_from_plain(plain: dict[str, Any]) -> Answer[Any]:
    """The inverse of `Answer.to_plain`."""
    answers = {answer.__name__: answer for answer in (Result, Counted, Found, Plot, TemplateTable, ValueTable)}
    return answers[plain["answer"]](**{name: value for name, value in plain.items() if name != "answer"})
