"""Where in an entry the values behind its template's slots are written."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np

from indexer.logs.entries import original_offsets
from indexer.logs.fields import Span, Written, access_in, escapes_of
from indexer.logs.masking import completed
from indexer.logs.symbols import padded_outline
from indexer.model.kinds import MASK, MASKED, PADDING, Kind, spelt_message

_VALUE = re.compile(f"{MASKED}{PADDING}*")
_PIECE = re.compile(rf"{MASKED}{PADDING}*|[^\s{MASKED}]+")
_WORD = re.compile(r"\S+")


def values_in_slots(kind: Kind, entry: str, slots: Sequence[Span]) -> list[list[Written]]:
    """For each slot of the entry's spelt message, the values in it. An access log's is its path."""
    layers, outline = padded_outline(kind, entry)
    if access := access_in(layers):
        layers, found = layers[:-1], [[access.span("path")] if access["path"] else []]
    else:
        found = [[_unquoted(outline, *span) for span in spans] for spans in _spans_in(outline, slots)]
    escapes = escapes_of(layers) + outline.startswith("{")
    spans = iter(original_offsets(layers, np.array([span for some in found for span in some], np.int64)).tolist())
    return [[Written(tuple(next(spans)), escapes) for _ in some] for some in found]


def _spans_in(outline: str, slots: Sequence[Span]) -> list[list[Span]]:
    masked = completed(outline)
    written, found = _written(masked, slots), []
    end = max((stop for _, stop in written), default=0)
    values = [value.span() for value in _VALUE.finditer(completed(outline, joined=False), 0, end)]
    for start, stop in written:
        apart = _starting_within(values, start, stop)
        found.append(
            apart if apart and _VALUE.fullmatch(masked, start, stop) else _words_in(masked, start, stop, apart)
        )
    return found


def _unquoted(outline: str, start: int, stop: int) -> Span:
    """Masking may take a value's quotes along."""
    is_quoted = stop - start > 2 and outline[start] == outline[stop - 1] == '"'
    return start + is_quoted, stop - is_quoted


def _starting_within(spans: list[Span], start: int, stop: int) -> list[Span]:
    return spans[bisect_left(spans, (start,)) : bisect_left(spans, (stop,))]


def _words_in(masked: str, start: int, stop: int, values: list[Span]) -> list[Span]:
    """A slot that folding made may hold several words, and masked values beside them."""
    spans: list[Span] = []
    for word in _WORD.finditer(masked, start, stop):
        inner = _starting_within(values, *word.span())
        spans += inner if inner and _VALUE.fullmatch(word[0].rstrip(",;:")) else [word.span()]
    return spans or [(start, stop)]


def _written(masked: str, slots: Sequence[Span]) -> list[Span]:
    """From ranges of the spelt message to those of the masked one, which has the entry's own spacing."""
    pieces, spelt_starts, spelt_stops, at = list[Span](), [], [], 0
    end = max((stop for _, stop in slots), default=0)
    for piece in _PIECE.finditer(masked):
        if at > end:
            break
        if size := len(MASK) if piece[0][0] == MASKED else len(spelt_message(piece[0])):
            at += bool(pieces and any(map(str.isspace, masked[pieces[-1][1] : piece.start()])))
            pieces.append(piece.span())
            spelt_starts.append(at)
            spelt_stops.append(at := at + size)
    spans = []
    for start, stop in slots:
        first, last = bisect_right(spelt_starts, start) - 1, min(bisect_left(spelt_stops, stop), len(pieces) - 1)
        spans.append((pieces[first][0] + start - spelt_starts[first], pieces[last][1] - (spelt_stops[last] - stop)))
    return spans
