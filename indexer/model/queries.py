"""The questions that can be asked, each validated once for every interface."""

import math
from dataclasses import dataclass, fields, replace
from datetime import timedelta
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import orjson

from indexer.base import limits, times
from indexer.base.errors import InputError, LimitError
from indexer.model.items import Item, checked_content
from indexer.model.kinds import KINDS

Number = float | str | Fraction | Decimal
SORTS = ("coverage", "support", "length")
ORDERS = ("breadth", "depth")
AXES = ("time", "position")


class Gap(NamedTuple):
    """Between `least` and `most` symbols lie between each two symbols of a pattern."""

    least: int
    most: int

    @property
    def width(self) -> int:
        return self.most - self.least + 1

    def span(self, length: int) -> int:
        """How far the last symbol of the widest occurrence lies from its first."""
        return (length - 1) * (self.most + 1)

    def __str__(self) -> str:
        return f"{self.least},{self.most}"


def whole_number(name: str, value: object, least: int = 1, most: int = 1 << 31) -> int:
    if isinstance(value, str) and value.strip().isdecimal() and len(value) < 20:
        value = int(value)
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name} is {value!r}. Give a whole number of at least {least}.")
    if int(value) > most:
        raise LimitError(f"{name} is {value}, and the limit is {most:,}. Give a smaller number.")
    return int(value)


def _exact(name: str, value: Number, least: int, most: int) -> Fraction:
    """The number as it is written, so that 3e-5 is 3/100000 and 1% is 1/100."""
    text = str(value).strip()
    try:
        if "/" in text:
            number = Fraction(text)
        elif abs((decimal := Decimal(text.removesuffix("%"))).adjusted()) <= 400:
            number = Fraction(decimal) / (100 if text.endswith("%") else 1)
        else:
            number = None
    except (InvalidOperation, ValueError, OverflowError, ZeroDivisionError):
        number = None
    if number is None or not least <= number <= most:
        upper = "100%" if text.endswith("%") else most
        raise InputError(f"{name} is {value!r}. Give a number from {least} to {upper}.")
    return number


def _gap(value: Any) -> Gap:
    parts = value.split(",") if isinstance(value, str) else value
    if not isinstance(parts, list | tuple) or len(parts) != 2:
        raise InputError(f"gap is {value!r}. Give the least and the most symbols to skip, such as 0,3.")
    gap = Gap(*(whole_number("A gap's bound", part, 0, limits.MAX_GAP) for part in parts))
    if gap.least > gap.most:
        raise InputError(f"The gap {gap} runs backwards. Write the smaller number first: {gap.most},{gap.least}.")
    return gap


def _choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} is {value!r}. Choose one of: {', '.join(choices)}.")


def _flag(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise InputError(f"{name} is {value!r}. Give True or False.")
    return bool(value)


def typed_symbols(text: str) -> Item:
    """Symbols as a person types them: text, or a JSON array."""
    try:
        return orjson.loads(text) if text.lstrip().startswith("[") else text
    except orjson.JSONDecodeError:
        return text


def _symbols(value: Item) -> Item:
    return checked_content(KINDS["events"], value)


@dataclass(kw_only=True)
class Query:
    """What every query takes: a window and a limit on rows."""

    name: ClassVar[str]

    since: times.Moment | timedelta | None = None
    until: times.Moment | timedelta | None = None
    last: int | None = None
    limit: int | None = None

    def __post_init__(self) -> None:
        self.last = None if self.last is None else whole_number("last", self.last)
        self.limit = None if self.limit is None else whole_number("limit", self.limit, 0)
        for bound in (self.since, self.until):
            if bound is not None:
                times.resolve(bound, 0)

    @property
    def windowed(self) -> bool:
        return any(bound is not None for bound in (self.since, self.until, self.last))

    @property
    def slides(self) -> bool:
        """Whether its window counts back from now, so that time alone changes the answer."""
        return any(
            isinstance(bound, timedelta) or (isinstance(bound, str) and times.duration(bound) is not None)
            for bound in (self.since, self.until)
        )

    def at(self, now: float) -> Self:
        """The same query with its window's bounds as timestamps."""
        if self.since is None and self.until is None:
            return self
        since, until = (None if bound is None else times.resolve(bound, now) for bound in (self.since, self.until))
        if since is not None and until is not None and since > until:
            raise InputError("The window ends before it starts. Make `since` the earlier time and `until` the later.")
        return replace(self, since=since, until=until)

    def to_plain(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {"query": self.name} | {k: str(v) if isinstance(v, Fraction) else v for k, v in values.items()}


@dataclass(kw_only=True)
class MiningQuery(Query):
    """A query whose rows can carry evidence."""

    examples: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.examples = whole_number("examples", self.examples, 0, 1000)


@dataclass(kw_only=True)
class Phrases(MiningQuery):
    name = "phrases"

    min_docs: int | str
    closed: bool = False
    min_length: int = 1
    max_length: int | None = None
    sort: str = "coverage"
    contains: Item | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.min_docs, str) and self.min_docs.endswith("%"):
            _exact("min_docs", self.min_docs, 0, 1)
        else:
            self.min_docs = whole_number("min_docs (a count, or a percentage such as 1%)", self.min_docs)
        self.min_length = whole_number("min_length", self.min_length)
        if self.max_length is not None:
            self.max_length = whole_number("max_length", self.max_length, self.min_length)
        self.closed = _flag("closed", self.closed)
        _choice("sort", self.sort, SORTS)
        self.contains = None if self.contains is None else _symbols(self.contains)

    def threshold(self, records: int) -> int:
        """`min_docs` as a count; a percentage rounds up."""
        if isinstance(self.min_docs, int):
            return self.min_docs
        return max(1, math.ceil(_exact("min_docs", self.min_docs, 0, 1) * records))


@dataclass(kw_only=True)
class GapQuery(MiningQuery):
    """A search over gap patterns up to a length."""

    gap: Gap
    max_length: int
    min_ratio: Fraction = Fraction(0)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.gap = _gap(self.gap)
        self.max_length = whole_number("max_length", self.max_length, 1, limits.MAX_PATTERN_LENGTH)
        self.min_ratio = _exact("min_ratio", self.min_ratio or 0, 0, 1)


@dataclass(kw_only=True)
class Patterns(GapQuery):
    name = "patterns"

    maximal: bool = False
    order: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.maximal = _flag("maximal", self.maximal)
        if self.order is not None:
            _choice("order", self.order, ORDERS)


@dataclass(kw_only=True)
class Top(GapQuery):
    name = "top"

    k: int
    beam: Fraction | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.k = whole_number("k", self.k, 1, 1_000_000)
        self.beam = None if self.beam is None else _exact("beam", self.beam, 1, 1_000_000)


@dataclass(kw_only=True)
class Count(MiningQuery):
    name = "count"

    pattern: Item
    gap: Gap
    nettree: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.pattern = _symbols(self.pattern)
        self.gap, self.nettree = _gap(self.gap), _flag("nettree", self.nettree)


@dataclass(kw_only=True)
class Find(Query):
    name = "find"

    phrase: Item

    def __post_init__(self) -> None:
        super().__post_init__()
        self.phrase = _symbols(self.phrase)


@dataclass(kw_only=True)
class Size(Query):
    """No rows: only the version and the number of records."""

    name = "size"


@dataclass(kw_only=True)
class PhraseThresholds(Phrases):
    """How many phrases there are at each of a range of thresholds, `min_docs` among them."""

    name = "phrases/thresholds"

    min_docs: int | str = 2


@dataclass(kw_only=True)
class PhraseLengths(Phrases):
    """How many phrases there are of each length."""

    name = "phrases/lengths"


@dataclass(kw_only=True)
class PatternLengths(Patterns):
    """How many frequent gap patterns there are of each length."""

    name = "patterns/lengths"


@dataclass(kw_only=True)
class Timeline(Query):
    """The occurrences of a gap pattern, or without a `gap` of a phrase, in equal bins of time or position."""

    name = "timeline"

    pattern: Item
    gap: Gap | None = None
    over: str = "time"
    bins: int = 60

    def __post_init__(self) -> None:
        super().__post_init__()
        self.pattern = _symbols(self.pattern)
        self.gap = None if self.gap is None else _gap(self.gap)
        _choice("over", self.over, AXES)
        self.bins = whole_number("bins", self.bins, 1, 10_000)


PLOTS = (PhraseThresholds, PhraseLengths, PatternLengths, Timeline)

QUERIES: dict[str, type[Query]] = {query.name: query for query in (Phrases, Patterns, Top, Count, Find, Size, *PLOTS)}


def query_from_plain(plain: dict[str, Any]) -> Query:
    """The inverse of `Query.to_plain`."""
    return QUERIES[plain["query"]](**{name: value for name, value in plain.items() if name != "query"})
