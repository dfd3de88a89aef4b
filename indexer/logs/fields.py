"""The fields that a log entry's own text holds."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import orjson

from indexer.logs.entries import LOGGER, Layer, carried_span, original_offsets, outside_brackets
from indexer.logs.stamps import LEVEL
from indexer.model.members import QUOTED, TIMES, object_in, plain_name

Span = tuple[int, int]

_INSIDE_QUOTES = r'(?:[^"\\]++|\\.)*+'
_find_access = re.compile(
    rf'(?:\S++ )??(?P<client>\S++) \S++ \S++ \[[^\]]*+\] "(?:(?P<method>[A-Z]++) (?P<path>[^\s"]++))?{_INSIDE_QUOTES}" '
    rf"(?P<status>\d{{3}}) (?:(?P<bytes>\d+)|-)"
    rf'(?: "(?:-|(?P<referer>{_INSIDE_QUOTES}))" "(?P<agent>{_INSIDE_QUOTES})")?'
).match
_find_writer = re.compile(r" (?:-|(?P<host>\S+)) +(?:-|(?P<program>[^\s\[:]+))").match
_find_marked_logger = re.compile(
    rf"""
    ^\| (?!{LEVEL}\|) ([A-Za-z][^|\s]*+) \|                   # the first of several between bars
  | (?<!\S) {LEVEL}: ([A-Za-z_][\w.$-]*+) :                   # Python's default
  | (?<!\S) ([A-Za-z][\w-]*+) \.{LEVEL}:                      # a channel
  | (?<!\S) ([A-Za-z_][\w.-]*+) \ ++-\ {LEVEL} \ ++-          # as Python's docs have it
    """,
    re.VERBOSE,
).search
_find_qualified_loggers = re.compile(rf"(?<![\w.$:/-])(?!{LEVEL}/)({LOGGER}|[A-Za-z_][\w$]*+(?=:\d+ +- ))").finditer
_PAIR = re.compile(rf'(?<![^\s,;(\[])([A-Za-z_][\w.-]*+)=(?:"({_INSIDE_QUOTES})"|([^\s,;)\]]++))|(?<!\\){QUOTED}')
_JSON_TOKEN = re.compile(rf'({QUOTED})\s*+:|{QUOTED}|[{{}}\[\]]|[^\s,"{{}}\[\]]++')


class Written(NamedTuple):
    """Where in an entry a value is written."""

    span: Span
    escapes: int
    """How many quoted strings lie around it, each of which has added its backslashes."""


def access_in(layers: list[Layer]) -> re.Match[str] | None:
    """The parts of an access log's entry, within its last layer."""
    return _find_access(layers[-1].text) if layers and layers[-1].header else None


def fields_in(layers: list[Layer], message: str) -> dict[str, Written]:
    """The level is not among them, since it has many spellings. An inner field comes before an outer one."""
    fields: dict[str, Written] = {}
    innermost = Layer(message, "", None if object_in(message) else [], None)
    for depth, layer in enumerate(layers if access_in(layers) else [*layers, innermost]):
        if found := {name: span for name, span in _fields_of(layer) if plain_name(name) != "level"}:
            spans = original_offsets(layers[:depth], np.array(list(found.values()))).tolist()
            escapes = escapes_of(layers[:depth])
            for (name, (start, _)), span in zip(found.items(), spans, strict=True):
                fields[name] = Written(tuple(span), escapes + (layer.text[start - 1 : start] == '"'))
    return fields


def escapes_of(layers: list[Layer]) -> int:
    return sum(layer.spans is None for layer in layers)


def unescaped(value: str, escapes: int) -> str:
    """As far as its backslashes are JSON's."""
    with suppress(orjson.JSONDecodeError):
        for _ in range(escapes if "\\" in value else 0):
            value = orjson.loads(f'"{value}"')
    return value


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


def _fields_of(layer: Layer) -> Iterator[tuple[str, Span]]:
    text, header = layer.text, layer.header
    if layer.spans is None:
        yield from _without_message_and_time(layer, dict(members_in(text)))
    elif layer.is_pairs:
        yield from _without_message_and_time(layer, _pairs_in(text))
    elif not layer.spans:
        yield from _pairs_in(text).items()
    elif header and (
        found := access_in([layer]) or (layer.carries and _find_writer(layer.own_text, header.end("after")))
    ):
        yield from ((name, found.span(name)) for name, value in found.groupdict().items() if value)
    elif logger := _logger_in(layer):
        yield "logger", logger


def _pairs_in(text: str) -> dict[str, Span]:
    return {pair[1]: pair.span(pair.lastindex or 0) for pair in _PAIR.finditer(text.partition("\n")[0]) if pair[1]}


def _without_message_and_time(layer: Layer, members: dict[str, Span]) -> Iterator[tuple[str, Span]]:
    """Of several that are named like a time, any may be a duration or another event's date, so all stay."""
    times = [name for name in members if plain_name(name) in TIMES]
    message = carried_span(layer) if layer.inner else None
    return ((name, span) for name, span in members.items() if span != message and times != [name])


def _logger_in(layer: Layer) -> Span | None:
    start = layer.header.start("after") if layer.header else 0
    text = outside_brackets(layer)[start:]
    found = _find_marked_logger(text) or next(reversed([*_find_qualified_loggers(text)]), None)
    return found and (start + found.start(found.lastindex or 0), start + found.end(found.lastindex or 0))
