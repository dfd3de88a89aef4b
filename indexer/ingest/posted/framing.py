"""Cutting a body into records, so that a damaged record takes no other with it."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import orjson

from indexer.base.errors import InputError
from indexer.ingest.mapping import Damaged
from indexer.ingest.posted.bounds import MAX_RECORDS, check_count, check_json, check_marks, gathered
from indexer.model.members import parsed

_STARTS_AS_JSON = re.compile(rb'\s*+(?:\{\s*+["}]|\[\s*+(?:[^\[\]{}",\n]*+,\s*+)*+[\[\]{"])')
"""A log line such as `[Sun Dec 04] ...` does not."""
_LINE_OF_JSON = re.compile(rb'\n[ \t]*+(?:\{"|[\[{]\r?\n)')
_ANOTHER_ARRAY = re.compile(rb"[^\s,\[][ \t]*+[\r\n]++\[")
"""A line that starts an array, where the line before expects no element."""
_UNINDENTED_LINE = re.compile(rb"\n(?=[^\s\]}])")
_BETWEEN_OBJECTS = re.compile(rb"(?<=\})\s*+(,?)\s*+(?=\{)")
_FIRST_NAME = re.compile(rb'\{\s*+"[^"\\]{1,64}"\s*+:')
_TOKEN = re.compile(rb'"(?:[^"\\\n]++|\\.)*+"?|[\[\]{}]|[^\s,"\[\]{}][^\n,"\[\]{}]*+')
_NOT_UTF8 = "It is not UTF-8. Convert it before sending."


def undeclared_records(body: bytes) -> list[Any]:
    """Of a body that came without a type."""
    if _STARTS_AS_JSON.match(body):
        return json_records(body, by_line=False)
    if _LINE_OF_JSON.search(body):
        raise InputError("The body mixes text and JSON. Set Content-Type to text/plain or application/json.")
    return text_records(body)


def text_records(body: bytes) -> list[Any]:
    """The lines that are not blank."""
    for line_break in (b"\n", b"\r"):
        check_marks(body, line_break, MAX_RECORDS, "lines")
    return gathered(text for text in map(_text, body.splitlines()) if not isinstance(text, str) or text.strip())


def _text(line: bytes) -> str | Damaged:
    try:
        return line.decode()
    except UnicodeDecodeError:
        return Damaged(_NOT_UTF8)


def json_records(body: bytes, *, by_line: bool) -> list[Any]:
    """From an array, from values on lines of their own, or from objects that follow one another.

    An array of plain values is a batch if it is the whole body, and one record's symbols if it is a line.
    """
    body = body.strip()
    check_json(body)
    if not by_line and not isinstance(whole := _value(body), Damaged):
        return gathered(whole) if isinstance(whole, list) else [whole]
    is_one_array = not by_line and _is_array(body) and not _ANOTHER_ARRAY.search(body)
    values = gathered(_elements(body) if is_one_array else _lines(body))
    if values and all(isinstance(value, Damaged) for value in values):
        raise InputError(f"No record of the body can be read. The first: {values[0].reason}")
    if list not in set(map(type, values)):
        return values
    return gathered(record for value in values for record in (value if _is_batch(value) else [value]))


def _is_array(text: bytes) -> bool:
    return text.startswith(b"[") and (text.endswith(b"}]") or bool(_STARTS_AS_JSON.match(text)))


def _elements(array: bytes) -> Iterator[Any]:
    for frame in _frames(array[1:]):
        yield from _resumed(frame)


def _lines(body: bytes) -> Iterator[Any]:
    """A value may go on over lines that are indented."""
    pieces = _UNINDENTED_LINE.split(body, MAX_RECORDS) if body else []
    check_count(len(pieces), MAX_RECORDS, "records")
    for piece in pieces:
        try:
            yield parsed(piece)
        except orjson.JSONDecodeError:
            if piece.startswith(b"{"):
                yield from _objects(piece)
            elif _is_array(piece) and dict in map(type, elements := gathered(_elements(piece))):
                yield from elements
            else:
                yield _value(piece)


def _is_batch(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(part, dict | list) for part in value)


def _value(text: bytes) -> Any:
    try:
        return parsed(text)
    except orjson.JSONDecodeError as error:
        if isinstance(_text(text), Damaged):
            return Damaged(_NOT_UTF8)
        return Damaged(f"It is not valid JSON ({error.msg}). Correct it, or send plain lines as text/plain.")


def _objects(piece: bytes) -> Iterable[Any]:
    """What is not one value may be several objects with nothing between them."""
    try:  # a cut inside a string leaves that string open, so it cannot go unnoticed
        return gathered(map(parsed, piece.replace(b"}{", b"}\n{").split(b"\n", MAX_RECORDS + 1)))
    except orjson.JSONDecodeError:
        stray = Damaged("It lies between two JSON objects, and is none itself. Correct it.")
        return (value for frame in _frames(piece) for value in (_resumed(frame) if frame[:1] == b"{" else [stray]))


def _resumed(frame: bytes) -> Iterator[Any]:
    """An open quote or bracket runs on over the records that follow. They are told by starting as this one does.

    After a comma such a start may be a nested object's, so it counts only if the frame ran to the array's end.
    """
    yield (value := _value(frame))
    if isinstance(value, Damaged) and (start := _FIRST_NAME.match(frame)):
        text, ran_to_end = frame.removesuffix(b"]"), frame.endswith(b"]")
        gaps = [
            gap.span()
            for gap in _BETWEEN_OBJECTS.finditer(text)
            if (ran_to_end or not gap[1]) and text.startswith(start[0], gap.end())
        ]
        for (_, first), (stop, _) in pairwise([*gaps, (len(text), len(text))]):
            yield _value(text[first:stop])


def _frames(text: bytes) -> Iterator[bytes]:
    """The outermost values, told by their brackets and quotes alone."""
    depth = start = 0
    for token in _TOKEN.finditer(text):
        first = text[token.start()]
        if not depth:
            if first in b"]}":
                continue
            start = token.start()
        depth += (first in b"[{") - (first in b"]}")
        if not depth:
            yield text[start : token.end()]
    if depth:
        yield text[start:]
