"""The members of a JSON object or a table's row: how their names compare, and which usually hold what."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import orjson

from indexer.base.errors import quoted

MESSAGES = ("message", "msg", "@message", "@m", "@mt", "log", "event", "text", "short_message", "body", "content")
TIMES = (
    *("time", "timestamp", "@timestamp", "@t", "ts", "t", "datetime", "asctime", "__realtime_timestamp"),
    *("created_at", "created", "date_time", "date_and_time", "date"),
)
LEVELS = ("level", "severity", "levelname", "log.level", "@l")
"""Each is in order of preference."""

QUOTED = r'"(?:[^"\\]++|\\.)*+"'

_SHIPPED = ("message", "msg", "content", "log", "event")
_SEQUENCES = ("sequence", "seq")
_OWN_TEXTS = {
    "log": _SHIPPED,
    "log-events": _SHIPPED,
    "events": ("events", "event", "symbols", *_SEQUENCES),
    "dna": _SEQUENCES,
    "protein": _SEQUENCES,
}
_DEPTH = 8
_NOT_A_NUMBER = re.compile(rf"({QUOTED}?)|NaN|-?Infinity")


class Objects:
    """The members of each record of a batch. Those of a record that is no object are empty."""

    def __init__(self, members: list[dict[str, Any]]) -> None:
        self.members = members
        self.names: set[str] = set().union(*filter(None, members))

    @classmethod
    def among(cls, records: list[Any], *, in_text: bool) -> "Objects":
        """With `in_text`, a string may hold one."""
        nothing: dict[str, Any] = {}
        if set(map(type, records)) <= {str} and not (in_text and "{" in {text[:1] for text in records}):
            return cls([nothing] * len(records))
        if in_text:
            records = [object_in(each) if type(each) is str else each for each in records]
        return cls([each if type(each) is dict else nothing for each in records])

    def named(self, name: str, absent: Any = None) -> list[Any]:
        return [each[name] if name in each else lookup(each, name, absent) for each in self.members]

    def spellings(self, wanted: Sequence[str]) -> list[str]:
        """The names that some object has for these, the likeliest first."""
        ranks = {plain_name(name): rank for rank, name in enumerate(wanted)}
        return sorted(
            (n for n in self.names if plain_name(n) in ranks), key=lambda n: (ranks[plain_name(n)], n != n.lower(), n)
        )

    def first_of(self, wanted: Sequence[str], absent: Any = None) -> list[Any]:
        """Each object's first of these members that is neither null nor an object. Empty if no object has any."""
        values: list[Any] = []
        for name in self.spellings(wanted):
            if not values:
                values = [each.get(name, absent) for each in self.members]
            else:
                pairs = zip(values, self.members, strict=True)
                values = [each.get(name, v) if v is absent or v is None or type(v) is dict else v for v, each in pairs]
        return values


def own_text_names(kind: str) -> tuple[str, ...]:
    """The names that plainly mark the text of this kind."""
    return "text", *_OWN_TEXTS.get(kind, ())


def text_names(kind: str) -> tuple[str, ...]:
    """With those that shippers use, whatever the kind."""
    return tuple(dict.fromkeys((*own_text_names(kind), *_SHIPPED)))


def parsed(text: str | bytes) -> Any:
    """A JSON value. NaN and Infinity, as Python writes them, are null."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        text = text if isinstance(text, str) else text.decode(errors="surrogateescape")
        if "NaN" not in text and "Infinity" not in text:
            raise
        return orjson.loads(_NOT_A_NUMBER.sub(lambda found: found[1] or "null", text))


def object_in(entry: str) -> dict[str, Any] | None:
    """The members of an entry that is a JSON object."""
    try:
        return parsed(entry) if entry[:1] == "{" else None
    except orjson.JSONDecodeError:
        return None


def message_in(members: dict[str, Any]) -> str | None:
    """A log entry's message, at the top or one level down."""
    if type(message := members.get(MESSAGES[0])) is str:
        return message
    for level in chain([members], inner_objects(members)):
        for name in present(MESSAGES, tuple(level)):
            if type(message := level[name]) is str:
                return message
    return None


def inner_objects(members: dict[str, Any]) -> Iterator[dict[str, Any]]:
    return (value for value in members.values() if type(value) is dict)


@lru_cache(4096)
def plain_name(name: str) -> str:
    """Letter case, and spaces in place of underscores, do not tell members apart."""
    return re.sub(r"[\s_-]+", "_", name[:100].strip().casefold())


@lru_cache(1024)
def present(wanted: tuple[str, ...], names: tuple[str, ...]) -> list[str]:
    """Those of `wanted` that are among `names`, spelt as they are there."""
    own = {plain_name(name): name for name in reversed(names)}
    return [name if name in names else own[plain_name(name)] for name in wanted if plain_name(name) in own]


def holds_name(names: Iterable[str], wanted: Iterable[str]) -> bool:
    return not set(map(plain_name, wanted)).isdisjoint(map(plain_name, names))


def flattened(members: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in members.items():
        if isinstance(value, dict) and prefix.count(".") < _DEPTH:
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def lookup(members: Mapping[str, Any], name: str, absent: Any = None) -> Any:
    """`a.b` is the member `b` within `a`, unless a member has that very name."""
    if name in members:
        return members[name]
    for own, value in members.items():
        if plain_name(own) == plain_name(name):
            return value
        if isinstance(value, dict) and name.startswith(f"{own}."):
            return lookup(value, name[len(own) + 1 :], absent)
    return absent


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"{quoted(name)}" for name in list(names)[:40]) or "none"
