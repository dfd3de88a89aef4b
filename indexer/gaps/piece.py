"""A piece of a stream, made ready for counting."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from indexer.base.arrays import Array, bounds_of, ranges
from indexer.base.compiled import kernel
from indexer.corpus.layout import Layout
from indexer.model.queries import Gap

EXACT_BELOW = 2.0**53
"""A float64 sum of non-negative integers is exact if it comes out below this."""


class Request(NamedTuple):
    """Patterns whose one-symbol extensions are wanted: row i is `symbols[i, :lengths[i]]`.

    Rows that share a prefix are neighbours, and a prefix comes before the rows that extend it.
    """

    symbols: Array
    lengths: Array
    nodes: Array
    """For each row, about how many Nettree nodes per position it adds to the rows before it."""

    def rows(self, chosen: slice | Array) -> "Request":
        return Request(self.symbols[chosen], self.lengths[chosen], self.nodes[chosen])


class Extensions(NamedTuple):
    """Counted patterns, each one symbol longer than its parent. Those of one parent are neighbours."""

    parents: Array
    """A row of the request or, as `~row`, an earlier row of these."""
    symbols: Array
    supports: Array
    bounds: Array
    """Column k - 1 bounds the support of every extension to length k. No columns, if not asked for."""
    grown: Array
    """Whether the pattern's own extensions were counted too."""

    @classmethod
    def blank(cls, rows: int, bounded_to: int) -> "Extensions":
        integers = np.empty(rows, np.int32), np.empty(rows, np.int32)
        return cls(*integers, np.empty(rows), np.empty((rows, bounded_to)), np.empty(rows, np.bool_))


class Piece:
    """Only occurrences that end on a fresh position count, so counts add over consecutive pieces."""

    def __init__(self, layout: Layout, gap: Gap, alphabet: int, bounded_to: int) -> None:
        """`bounded_to` is the length up to which tight bounds are wanted, or 0."""
        self.layout, self.gap, self.alphabet, self.bounded_to = layout, gap, alphabet, bounded_to
        self.codes = np.empty(len(layout.symbols), np.uint16 if 2 * alphabet + 2 < 1 << 16 else np.uint32)
        """Twice the symbol, plus one in a tail. An unknown symbol is numbered `alphabet`."""
        counts = np.zeros(2 * alphabet + 2, np.int64)
        _encode(layout.symbols, layout.starts, layout.fresh, alphabet, self.codes, counts)
        self.fresh_counts = counts[0:-2:2]
        self.counts = self.fresh_counts + counts[1:-2:2]

    def __len__(self) -> int:
        return len(self.codes)

    def singles(self) -> Extensions:
        """The extensions of the empty pattern. Single symbols have no tight bounds."""
        symbols = np.flatnonzero(self.fresh_counts).astype(np.int32)
        supports = self.fresh_counts[symbols].astype(np.float64)
        bounds = np.zeros((len(symbols), self.bounded_to))
        return Extensions(np.zeros_like(symbols), symbols, supports, bounds, np.zeros(len(symbols), np.bool_))

    @cached_property
    def roots(self) -> tuple[Array, Array]:
        """Each symbol's Nettree, as bounds into nodes. A node is its position, plus its piece's end << 32."""
        bounds = bounds_of(self.counts)
        nodes = np.empty(bounds[-1], np.int64)
        _group_by_symbol(self.layout.symbols, self.layout.starts, self.layout.ends, bounds[:-1].copy(), nodes)
        return bounds, nodes

    @cached_property
    def room(self) -> tuple[Array, Array]:
        """A table, and each position's row in it. Column r is how many tuples of r more symbols start there.

        Unknown symbols are ignored, which can only raise a count. In a tail, the tuples that also end in
        the tail are left out, since an earlier piece has counted them.
        """
        layout, gap = self.layout, self.gap
        if not self.bounded_to:
            return np.empty((0, 0)), np.empty(0, np.int32)
        sizes, tails = layout.ends - layout.starts, layout.fresh - layout.starts
        distances = np.arange(min(gap.span(self.bounded_to) + 1, sizes.max()))
        table = np.ones((len(distances), self.bounded_to))
        for more in range(1, self.bounded_to):
            sums = np.concatenate([[0], np.cumsum(table[:, more - 1])])
            table[:, more] = sums[(distances - gap.least).clip(0)] - sums[(distances - gap.most - 1).clip(0)]

        rows = np.zeros(len(self), np.int32)
        inside, in_tail = ranges(layout.starts, sizes), ranges(layout.starts, tails)
        rows[inside] = np.minimum(np.repeat(layout.ends, sizes) - inside - 1, distances[-1])
        earlier = np.minimum(np.repeat(layout.fresh, tails) - in_tail - 1, distances[-1])
        gained = np.maximum(table[rows[in_tail]] - table[earlier], 0)
        rows[in_tail] = len(table) + np.arange(len(in_tail))
        return np.concatenate([table, gained]), rows


@kernel
def _encode(symbols: Array, starts: Array, fresh: Array, alphabet: int, codes: Array, counts: Array) -> None:
    for position in range(len(symbols)):
        codes[position] = 2 * (symbols[position] if symbols[position] >= 0 else alphabet)
    for piece in range(len(starts)):
        for position in range(starts[piece], fresh[piece]):
            codes[position] += 1
    for code in codes:
        counts[code] += 1


@kernel
def _group_by_symbol(symbols: Array, starts: Array, ends: Array, cursors: Array, nodes: Array) -> None:
    for piece in range(len(starts)):
        for position in range(starts[piece], ends[piece]):
            symbol = symbols[position]
            if symbol >= 0:
                nodes[cursors[symbol]] = ends[piece] << 32 | position
                cursors[symbol] += 1
