"""Where in an entry the values behind its template's slots are written."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np

from indexer.logs.entries import original_offsets
from indexer.logs.fields import Span, access_in
from indexer.logs.masking import completed
from indexer.logs.symbols import padded_outline
from indexer.model.kinds import MASK, MASKED, PADDING, Kind, spelt_message

_VALUE = re.compile(f"{MASKED}{PADDING}*")
_PIECE = re.compile(rf"{MASKED}{PADDING}*|[^\s{MASKED}]+")


def value_spans(kind: Kind, entry: str, slots: Sequence[Span]) -> list[list[Span]]:
    """For each slot of the entry's spelt message, the range of each value in it. An access log's is its path."""
    layers, outline = padded_outline(kind, entry)
    if access := access_in(layers):
        layers, found = layers[:-1], [[access.span("path")] if access["path"] else []]
    else:
        masked = completed(outline)
        values = [value.span() for value in _VALUE.finditer(completed(outline, joined=False))]
        starts, found = [start for start, _ in values], []
        for start, stop in _written(masked, slots):
            apart = values[bisect_left(starts, start) : bisect_left(starts, stop)]
            is_masked = _VALUE.fullmatch(masked, start, stop)
            found.append(apart if apart and is_masked else _words_in(masked, start, stop, apart))
    return [list(map(tuple, original_offsets(layers, np.array(spans, np.int64)).tolist())) for spans in found]


def _words_in(masked: str, start: int, stop: int, values: list[Span]) -> list[Span]:
    """A slot that folding made may hold several words, and masked values beside them."""
    spans: list[Span] = []
    for word in re.compile(r"\S+").finditer(masked, start, stop):
        inner = [value for value in values if word.start() <= value[0] < word.end()]
        spans += inner if inner and _VALUE.fullmatch(word[0].rstrip(",;:")) else [word.span()]
    return spans or [(start, stop)]


def _written(masked: str, slots: Sequence[Span]) -> list[Span]:
    """From ranges of the spelt message to those of the masked one, which has the entry's own spacing."""
    pieces, spelt_starts, spelt_stops, at = list[Span](), [], [], 0
    for piece in _PIECE.finditer(masked):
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
