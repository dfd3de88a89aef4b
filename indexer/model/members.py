"""The members of a JSON object or a table's row: how their names compare, and which usually hold what."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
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
    for level in (members, *inner_objects(members)):
        for name in present(MESSAGES, tuple(level)):
            if type(message := level[name]) is str:
                return message
    return None


def inner_objects(members: dict[str, Any]) -> list[dict[str, Any]]:
    return [value for value in members.values() if type(value) is dict]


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
