"""The level that a log entry's own text states."""

import re
from collections.abc import Iterator

from indexer.logs.entries import Layer, outside_brackets
from indexer.logs.stamps import LEVEL
from indexer.model.levels import severity
from indexer.model.members import LEVELS, flattened, object_in, plain_name

_LEVEL_MEMBERS = {*LEVELS, "lvl", "loglevel", "log_level", "severitytext", "severity_text", "priority", "s"}
_ANY_CASE = rf"(?i:{LEVEL}|information|verbose)"
_find_in_capitals = re.compile(rf"(?<![\w$])({LEVEL}|INF|WRN|DBG|FTL|VRB|LOG(?=:))(?![\w.$=]|-\w)").search
_find_in_any_case = re.compile(rf"(?<![\w.$/-])({_ANY_CASE})(?![\w.$/=-])").search
_find_in_brackets = re.compile(rf"\[ *+(?:\w*+:)?({_ANY_CASE}) *+\]").search
_find_letter = re.compile(r"^([IWEF])\d{4} | \d++ ([VDIWEF]) ").search
"""As in glog and logcat."""
_find_opening = re.compile(rf"\W{{0,3}}(?:({LEVEL})\b(?!=)|((?i:{LEVEL}))[:\]])").match
_find_pair = re.compile(r'(?<!\S)(?:level|lvl|severity)="?([A-Za-z]++)\b').search
"""A number there is as likely a battery's level."""
_find_priority = re.compile(r"<(\d{1,3})>").match


def severity_of(layers: list[Layer], message: str) -> int:
    """The innermost that a header or an envelope states, or else that with which the message opens."""
    for layer in reversed(layers):
        if level := _first_severity(_levels_in(layer)):
            return level
    if members := object_in(message):
        return _first_severity(_levels_among(members))
    return severity(_word_of(_find_opening(message) or _find_pair(message, 0, 2000)))


def _first_severity(levels: Iterator[object]) -> int:
    return next(filter(None, map(severity, levels)), 0)


def _word_of(found: re.Match[str] | None) -> str | None:
    return found[found.lastindex or 0] if found else None


def _levels_in(layer: Layer) -> Iterator[object]:
    """The surest first. A host, a program, a thread or a tag may be called anything."""
    if layer.spans is None:
        yield from _levels_among(object_in(layer.text) or {})
        return
    header = layer.own_text[: layer.header.end("after")] if layer.carries and layer.header else layer.own_text
    if layer.is_pairs:
        yield _word_of(_find_pair(layer.text))
    else:
        bare = outside_brackets(layer)[: len(header)]
        yield _word_of(_find_in_capitals(bare))
        yield _word_of(_find_in_brackets(header))
        yield _word_of(_find_in_any_case(bare))
        yield _word_of(_find_in_capitals(header))
        yield _word_of(_find_letter(header))
    yield (priority := _find_priority(header)) and int(priority[1]) % 8


def _levels_among(members: dict[str, object]) -> Iterator[object]:
    """A number counts only under the names whose numbers are known, and are part of an entry's shape."""
    for name, value in flattened(members):
        if plain_name(name) in _LEVEL_MEMBERS and (name in ("level", "PRIORITY") or str(value).isalpha()):
            yield value
