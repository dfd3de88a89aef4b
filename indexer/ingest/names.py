"""The names of fields: how they are compared, which are usual, and how a value is found by one."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

_MESSAGES = ("message", "msg", "content", "log", "event")
_SEQUENCES = ("sequence", "seq")
_TEXT_FIELDS = {
    "log": _MESSAGES,
    "log-events": _MESSAGES,
    "events": ("events", "event", "symbols", *_SEQUENCES),
    "dna": _SEQUENCES,
    "protein": _SEQUENCES,
}
_FIELD_DEPTH = 8


def usual_text_names(kind: str) -> list[str]:
    """The names that mark the field with the text, the likeliest first."""
    return ["text", *_TEXT_FIELDS.get(kind, ())]


@lru_cache(4096)
def plain_name(name: str) -> str:
    """Letter case, and spaces in place of underscores, do not tell fields apart."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def holds_name(names: Iterable[str], wanted: Iterable[str]) -> bool:
    return not set(map(plain_name, wanted)).isdisjoint(plain_name(name[:100]) for name in names)


def flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if isinstance(value, dict) and prefix.count(".") < _FIELD_DEPTH:
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def lookup(fields: Mapping[str, Any], name: str) -> Any:
    """A JSON object's field. `a.b` is the field `b` within `a`, unless a field has that very name."""
    if name in fields:
        return fields[name]
    for own, value in fields.items():
        if plain_name(own) == plain_name(name):
            return value
        if isinstance(value, dict) and name.startswith(f"{own}."):
            return lookup(value, name[len(own) + 1 :])
    return None


def present(wanted: Iterable[str], names: Iterable[str]) -> list[str]:
    """Those of `wanted` that are among `names`, spelt as they are there."""
    names = list(names)
    own = {plain_name(name): name for name in reversed(names)}
    return [name if name in names else own[plain_name(name)] for name in wanted if plain_name(name) in own]


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"{name!r:.60}" for name in list(names)[:40]) or "none"
