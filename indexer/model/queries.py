"""The questions that can be asked. Every interface takes its options from here, and its summary from the docstring."""

import math
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from indexer.base import limits, times
from indexer.base.errors import InputError
from indexer.model import checks
from indexer.model.checks import (
    CONDITIONS,
    COUNT_OR_PERCENTAGE,
    LEVEL,
    MOMENT,
    SHARE,
    SWITCH,
    SYMBOLS,
    TEXT,
    exact_number,
    number,
    one_of,
    whole,
    whole_number,
)
from indexer.model.conditions import Condition
from indexer.model.options import Declared, Option, option

if TYPE_CHECKING:
    from indexer.model.items import Item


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


def _checked_gap(name: str, value: Any) -> Gap:
    parts = value.split(",") if isinstance(value, str) else value
    if not isinstance(parts, list | tuple) or len(parts) != 2:
        raise InputError(f"{name} is {value!r}. Give the least and the most symbols to skip, such as 0,3.")
    gap = Gap(*(whole_number("A gap's bound", part, 0, limits.MAX_GAP) for part in parts))
    if gap.least > gap.most:
        raise InputError(f"The gap {gap} runs backwards. Write the smaller number first: {gap.most},{gap.least}.")
    return gap


_GAP = checks.Values(_checked_gap)
_GAP_HELP = "The least and the most symbols that lie between each two of the pattern, such as 0,3."
_PATTERN_LENGTH = whole(1, limits.MAX_PATTERN_LENGTH)
_PATTERN_LENGTH_HELP = "The longest pattern to look for."
_PATTERN_HELP = 'Its symbols, as "A T G" or as a JSON array.'
_MIN_DOCS_HELP = "The least records that must contain a phrase: 15, or 1%."
_DAY_SECONDS = 86_400
_TEMPLATE_HELP = "A template's id, or its text or a part of that."
_ROW_OPTIONS = ("limit", "examples", "sort")

WINDOW = ("since", "until", "last")
FILTERS = ("where", "level", "grep")
SELECTION = (*WINDOW, *FILTERS)


class Query(Declared):
    """What every query takes: a selection of items, and a limit on rows."""

    name: ClassVar[str]
    unused: ClassVar[tuple[str, ...]] = ()
    """Inherited options that have no effect on this query."""

    since: times.Moment | timedelta | None = option(
        MOMENT,
        "Only items from this time on: a duration back from now such as 15m, "
        "2027-01-02T15:00, or 18:05 for the latest such moment in the data.",
        default=None,
        metavar="TIME",
        label="Since",
    )
    until: times.Moment | timedelta | None = option(
        MOMENT, "Only items before this time.", default=None, metavar="TIME", label="Until"
    )
    last: int | None = option(
        whole(), "Only the latest so many items.", default=None, metavar="N", label="Latest items"
    )
    where: list[str] | None = option(
        CONDITIONS,
        "Only items whose fields meet this, such as status>=500 or host=a,b. Several must all hold.",
        default=None,
        metavar="CONDITION",
        label="Where",
    )
    level: str | None = option(
        LEVEL, "Only entries of this level or above, such as warn.", default=None, metavar="LEVEL", label="Level"
    )
    grep: str | None = option(
        TEXT, "Only items that hold this text, in this letter case.", default=None, metavar="TEXT", label="Holding"
    )
    limit: int | None = option(whole(0), "At most so many rows. Default: all.", default=None, metavar="N", label=None)

    @classmethod
    def offered(cls) -> dict[str, Option]:
        """The options that the front ends take."""
        return {name: declared for name, declared in cls.options.items() if name not in cls.unused}

    @property
    def conditions(self) -> list[Condition]:
        return [*map(Condition.read, self.where or ()), *([Condition("level", ">=", self.level)] if self.level else ())]

    @property
    def slides(self) -> bool:
        """Whether its window counts back from now, so that time alone changes the answer."""
        return any(
            isinstance(bound, timedelta) or (isinstance(bound, str) and times.duration(bound) is not None)
            for bound in (self.since, self.until)
        )

    def at(self, now: float, latest: Callable[[], float | None]) -> Self:
        """The same query with its window's bounds as timestamps. `latest` gives the time of the stream's last item."""
        if self.since is None and self.until is None:
            return self
        end = (latest() if times.is_time_of_day(self.since) or times.is_time_of_day(self.until) else None) or now
        since = None if self.since is None else times.resolve(self.since, now, end)
        end = end if since is None else since + _DAY_SECONDS  # a time of day is then the first after `since`
        until = None if self.until is None else times.resolve(self.until, now, end)
        if since is not None and until is not None and since > until:
            raise InputError("The window ends before it starts. Make `since=` the earlier time and `until=` the later.")
        return replace(self, since=since, until=until)

    def to_plain(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in self.options}
        return {"query": self.name} | {k: str(v) if isinstance(v, Fraction) else v for k, v in values.items()}


class MiningQuery(Query):
    """A query whose rows can carry evidence."""

    examples: int = option(
        whole(0, 1000), "Show up to so many occurrences of each row in their text.", default=0, metavar="N", label=None
    )


class Templates(Query):
    """What is in a log: its messages, with slots for what varies."""

    name = "templates"


class Values(Query):
    """What stands behind a template's slots, or in a field. With neither named, the fields there are."""

    name = "values"

    template: str | None = option(TEXT, _TEMPLATE_HELP, default=None, metavar="ID|TEXT", label="Template")
    of: str | None = option(TEXT, "The field whose values to count.", default=None, metavar="FIELD", label="Field")
    limit: int | None = option(whole(0), "At most so many values of each slot.", default=None, metavar="N", label=None)


class Phrases(MiningQuery):
    """The maximal phrases that many records share."""

    name = "phrases"

    min_docs: int | str = option(COUNT_OR_PERCENTAGE, _MIN_DOCS_HELP, metavar="N", label="Min records")
    min_length: int = option(whole(), "Hide shorter phrases.", default=1, metavar="L", label="Min length")
    max_length: int | None = option(whole(), "Hide longer phrases.", default=None, metavar="L", label="Max length")
    contains: "Item | None" = option(
        SYMBOLS,
        "Only phrases that hold this word, or these symbols in a row, as text or as a JSON array.",
        default=None,
        metavar="WORD",
        label="Contains",
    )
    sort: str = option(
        one_of("coverage", "support", "length"),
        "The order of the rows. Coverage is length times support.",
        default="coverage",
        label="Sort by",
    )
    closed: bool = option(
        SWITCH,
        "Also show phrases that more records hold than any longer one around them.",
        default=False,
        label="Closed",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_length is not None:
            whole_number("`max_length=`", self.max_length, least=self.min_length)

    def threshold(self, records: int) -> int:
        """`min_docs` as a count; a percentage rounds up."""
        if isinstance(self.min_docs, int):
            return self.min_docs
        return max(1, math.ceil(exact_number("`min_docs=`", self.min_docs, 0, 1) * records))


class Patterns(MiningQuery):
    """The frequent patterns with a periodic gap."""

    name = "patterns"

    gap: Gap = option(_GAP, _GAP_HELP, metavar="M,N", label="Gap")
    min_ratio: Fraction = option(
        SHARE,
        "The least share of its length's offsets that a pattern needs, such as 3e-5.",
        metavar="R",
        label="Min ratio",
    )
    max_length: int = option(_PATTERN_LENGTH, _PATTERN_LENGTH_HELP, metavar="D", label="Max length")
    maximal: bool = option(
        SWITCH, "Hide patterns that are part of a longer frequent one.", default=False, label="Maximal only"
    )
    order: str | None = option(
        one_of("breadth", "depth"), "MAPB or MAPD. The answer is the same. Default: depth.", default=None, label=None
    )


class Top(MiningQuery):
    """The K gap patterns of highest support for each length."""

    name = "top"

    gap: Gap = option(_GAP, _GAP_HELP, metavar="M,N", label="Gap")
    k: int = option(whole(1, 1_000_000), "Patterns for each length.", metavar="K", label="K")
    max_length: int = option(_PATTERN_LENGTH, _PATTERN_LENGTH_HELP, metavar="D", label="Max length")
    min_ratio: Fraction | None = option(
        SHARE, "Only among the patterns that are frequent at this ratio.", default=None, metavar="R", label="Min ratio"
    )
    beam: Fraction | None = option(
        number(1, 1_000_000),
        "Extend only the best so many times K of each length: quicker, and approximate.",
        default=None,
        metavar="E",
        label="Beam",
    )


GapQuery = Patterns | Top
"""A search over gap patterns up to a length."""


class Count(MiningQuery):
    """The support of one gap pattern."""

    name = "count"

    pattern: "Item" = option(SYMBOLS, _PATTERN_HELP, metavar="TEXT", label="Pattern")
    gap: Gap = option(_GAP, _GAP_HELP, metavar="M,N", label="Gap")
    nettree: bool = option(SWITCH, "Also show its end positions and their path counts.", default=False, label=None)


class Find(Query):
    """The records that contain a phrase, or a template's entries, with context."""

    name = "find"

    phrase: "Item | None" = option(
        SYMBOLS,
        "Its text, or its symbols as a JSON array. A log is searched as it was written, and <*> is any one value.",
        default=None,
        metavar="TEXT",
        label="Phrase",
    )
    template: str | None = option(TEXT, _TEMPLATE_HELP, default=None, metavar="ID|TEXT", label="Template")

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.phrase is None) == (self.template is None):
            raise InputError("Give either `phrase=` or `template=`.")


class Size(Query):
    """No rows: only the version and the number of records."""

    name = "size"
    unused = _ROW_OPTIONS


class PhraseThresholds(Phrases):
    """How many phrases there are at each of a range of thresholds, `min_docs` among them."""

    name = "phrases/thresholds"
    unused = _ROW_OPTIONS

    min_docs: int | str = option(COUNT_OR_PERCENTAGE, _MIN_DOCS_HELP, default=2, label=None)


class PhraseLengths(Phrases):
    """How many phrases there are of each length."""

    name = "phrases/lengths"
    unused = _ROW_OPTIONS


class PatternLengths(Patterns):
    """How many frequent gap patterns there are of each length."""

    name = "patterns/lengths"
    unused = _ROW_OPTIONS


class Timeline(Query):
    """The occurrences of a gap pattern, or without a `gap` of a phrase, in equal bins of time or position."""

    name = "timeline"
    unused = _ROW_OPTIONS

    pattern: "Item" = option(SYMBOLS, _PATTERN_HELP, label=None)
    gap: Gap | None = option(_GAP, _GAP_HELP, default=None, label=None)
    over: str = option(one_of("time", "position"), "What the bins divide.", default="time", label=None)
    bins: int = option(whole(1, 10_000), "The most bins.", default=60, label=None)


def _by_name(*queries: type[Query]) -> dict[str, type[Query]]:
    return {query.name: query for query in queries}


COMMANDS = _by_name(Templates, Values, Phrases, Patterns, Top, Count, Find)
"""Each is a command and a Python method."""
PLOTS = _by_name(Size, PhraseThresholds, PhraseLengths, PatternLengths, Timeline)
"""Their rows are points, which only HTTP offers."""
QUERIES = COMMANDS | PLOTS
WATCHABLE = _by_name(Templates, Phrases, Patterns, Top)


def query_from_plain(plain: dict[str, Any]) -> Query:
    """The inverse of `Query.to_plain`."""
    return QUERIES[plain["query"]](**{name: value for name, value in plain.items() if name != "query"})
