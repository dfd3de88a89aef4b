"""The fields that a log entry's own text holds."""

import re
from collections.abc import Iterator

import numpy as np
import orjson

from indexer.logs.entries import LOGGER, Layer, original_offsets
from indexer.logs.stamps import LEVEL
from indexer.model.levels import severity
from indexer.model.members import LEVELS, MESSAGES, QUOTED, TIMES, flattened, object_in, plain_name

Span = tuple[int, int]

_INSIDE_QUOTES = r'(?:[^"\\]|\\.)*+'
_find_access = re.compile(
    rf'(?:\S+ )??(?P<client>\S+) \S+ \S+ \[[^\]]*\] "(?:(?P<method>[A-Z]+) (?P<path>[^\s"]+))?{_INSIDE_QUOTES}" '
    rf"(?P<status>\d{{3}}) (?:(?P<bytes>\d+)|-)"
    rf'(?: "(?:-|(?P<referer>{_INSIDE_QUOTES}))" "(?P<agent>{_INSIDE_QUOTES})")?'
).match
_find_writer = re.compile(r" (?:-|(?P<host>\S+)) +(?:-|(?P<program>[^\s\[:]+))").match
_find_logger = re.compile(
    rf"\|(?P<first>[A-Za-z][^|\s]*)\||(?<![\w.$\[/-])(?P<named>{LOGGER}|[A-Za-z_][\w$]*(?=:\d+ +- ))(?![^\[]*\])"
).finditer
_PAIR = re.compile(rf'(?<![^\s,;(\[])([A-Za-z_][\w.-]*+)=(?:"({_INSIDE_QUOTES})"|([^\s,;)\]]++))|{QUOTED}')
_JSON_TOKEN = re.compile(rf'({QUOTED})\s*:|{QUOTED}|[{{}}\[\]]|[^\s,"{{}}\[\]]++')
_LEVEL_MEMBERS = {*LEVELS, "lvl", "loglevel", "log_level", "severitytext", "severity_text", "priority", "s"}
_NO_FIELDS = {*MESSAGES, *TIMES, "level"}
_LEVELS_IN_HEADERS = [
    re.compile(pattern)
    for pattern in (
        rf"(?<![\w$/])({LEVEL}|INF|WRN|DBG|FTL|VRB|LOG(?=:))(?![\w.$/=])",
        rf"(?i)(?<![\w.$/-])({LEVEL}|information|verbose)(?![\w.$/=-])",
        r"^([IWEF])\d{4} ",
        r" \d+ ([VDIWEF]) ",
    )
]
_find_level_in_message = re.compile(rf"\W{{0,3}}(?:({LEVEL})\b(?!=)|((?i:{LEVEL}))[:\]])").match
_find_level_pair = re.compile(r'(?<!\S)(?:level|lvl|severity)="?(\w+)').search
_find_priority = re.compile(r"<(\d{1,3})>").match


def severity_of(layers: list[Layer], message: str) -> int:
    """The innermost that a header or an envelope states, or else that with which the message opens."""
    for layer in reversed(layers):
        if level := next(filter(None, map(severity, _levels_in(layer))), 0):
            return level
    if members := object_in(message):
        return next(filter(None, map(severity, _levels_among(members))), 0)
    found = _find_level_in_message(message) or _find_level_pair(message, 0, 2000)
    return severity(found[found.lastindex or 0]) if found else 0


def access_in(layers: list[Layer]) -> re.Match[str] | None:
    """The parts of an access log's entry, within its last layer."""
    return _find_access(layers[-1].text) if layers and layers[-1].header else None


def fields_in(layers: list[Layer], message: str) -> dict[str, Span]:
    """Where in the entry the value of each is written. The level is not among them, since it has many spellings."""
    fields: dict[str, Span] = {}
    innermost = Layer(message, message, None if object_in(message) else [], None)
    for depth, layer in enumerate([*layers, *[innermost] * (not access_in(layers))]):
        if found := {name: span for name, span in _fields_of(layer) if plain_name(name) not in _NO_FIELDS}:
            spans = original_offsets(layers[:depth], np.array(list(found.values()))).tolist()
            fields.update(zip(found, map(tuple, spans), strict=True))
    return fields


def members_in(document: str) -> Iterator[tuple[str, Span]]:
    """Each member of a JSON object that is neither null nor an object, with the names around it, less its quotes."""
    path: list[str] = []
    name, depth, start = "", 0, 0
    for token in _JSON_TOKEN.finditer(document):
        first = token[0][0]
        if depth or first == "[":
            start, depth = start if depth else token.start(), depth + (first == "[") - (first == "]")
            if not depth:
                yield ".".join([*path[1:], name]), (start, token.end())
        elif token[1]:
            name = orjson.loads(token[1]) if "\\" in token[1] else token[1][1:-1]
        elif first in "{}":
            path = [*path, name] if first == "{" else path[:-1]
        elif token[0] not in ("null", "NaN"):
            yield ".".join([*path[1:], name]), (token.start() + (first == '"'), token.end() - (first == '"'))


def _levels_in(layer: Layer) -> Iterator[object]:
    if layer.spans is None:
        yield from _levels_among(object_in(layer.text) or {})
        return
    header = layer.text[: layer.spans[-1][0]]
    if layer.is_pairs:
        yield (pair := _find_level_pair(layer.text)) and pair[1]
    else:
        yield from (found[1] for pattern in _LEVELS_IN_HEADERS if (found := pattern.search(header)))
    yield (priority := _find_priority(header)) and int(priority[1]) % 8


def _levels_among(members: dict[str, object]) -> Iterator[object]:
    """A number counts only under the names whose numbers are known, and are part of an entry's shape."""
    for name, value in flattened(members):
        if plain_name(name) in _LEVEL_MEMBERS and (name in ("level", "PRIORITY") or str(value).isalpha()):
            yield value


def _fields_of(layer: Layer) -> Iterator[tuple[str, Span]]:
    text, header = layer.text, layer.header
    if layer.spans is None:
        yield from members_in(text)
    elif layer.is_pairs or not layer.spans:
        pairs = _PAIR.finditer(text.partition("\n")[0])
        yield from ((pair[1], pair.span(pair.lastindex or 0)) for pair in pairs if pair[1])
    elif header:
        end = layer.spans[-1][0]
        if found := access_in([layer]) or (layer.carries and _find_writer(text, header.end("after"), end)):
            yield from ((name, found.span(name)) for name, value in found.groupdict().items() if value)
        elif loggers := list(_find_logger(text, header.end("after"), min(end, header.end("after") + 1000))):
            yield "logger", loggers[-1].span(loggers[-1].lastgroup or 0)
