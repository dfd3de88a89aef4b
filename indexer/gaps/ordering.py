"""Putting tracked patterns in order, and spelling them."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from indexer.base.arrays import Array, bounds_of
from indexer.base.compiled import kernel
from indexer.base.run import Run
from indexer.gaps.piece import EXACT_BELOW, Request
from indexer.gaps.tracked import ROOT, Tracked

_NANOSECONDS_PER_ROW = 4
_ROWS_IN_CACHE = 256
_CHOSEN, _ON_THE_WAY = 1, 2


class Rows(NamedTuple):
    """Patterns in the order of an answer."""

    nodes: Array
    bounds: Array
    """Where each starts when they are spelt end to end, and where the last one stops."""
    supports: Array

    @classmethod
    def of(cls, tracked: Tracked, nodes: Array) -> "Rows":
        return cls(nodes.astype(np.int32), bounds_of(tracked.lengths.values[nodes]), tracked.exact_supports(nodes))


class _Fields(NamedTuple):
    """A row's key holds its length times `sign`, its support inverted, and its index. So keys sort as rows should."""

    sign: int
    support_bits: int
    index_bits: int


def in_order(tracked: Tracked, chosen: Array, ranks: Array) -> Array:
    """The nodes of the mask `chosen`, each before its extensions, and siblings in order of their symbols' `ranks`."""
    size, cursors = len(tracked), np.zeros(len(ranks) + 1, np.uint32)
    tree = tracked.parents.values.view(np.uint32), tracked.symbols.values.view(np.uint32)
    places, taken, nodes = np.zeros(size, np.uint32), np.zeros(size, np.uint32), np.empty(size, np.uint32)
    count = _order(tree, ranks.view(np.uint32), chosen.astype(np.uint8), cursors, places, taken, nodes)
    return nodes[:count].view(np.int32)


def ranked(tracked: Tracked, chosen: Array, ranks: Array, run: Run, *, longest_first: bool = False) -> Rows:
    """The nodes of the mask `chosen` by length, then by falling support, then in symbol order."""
    nodes, most, sign = in_order(tracked, chosen, ranks), int(tracked.supports.values.max()), 1 - 2 * longest_first
    fields = _Fields(sign, most.bit_length(), len(nodes).bit_length())
    if most >= EXACT_BELOW or tracked.depth.bit_length() + fields.support_bits + fields.index_bits > 62:
        order = np.lexsort((-tracked.exact_supports(nodes), sign * tracked.lengths.values[nodes]))
        return Rows.of(tracked, nodes[order])

    keys, columns = np.empty(len(nodes), np.int64), (tracked.lengths.values, tracked.supports.values)
    run.spread(lambda cut: _pack(nodes, columns, fields, cut, keys), len(nodes), _NANOSECONDS_PER_ROW)
    parts = min(run.parts(len(nodes) * _NANOSECONDS_PER_ROW), run.threads())
    cuts = [len(nodes) * part // parts for part in range(parts + 1)]
    for start, stop in pairwise(cuts[:-1]):
        keys[start:].partition(stop - start)
    rows = Rows(np.empty_like(nodes), np.zeros(len(nodes) + 1, np.int64), keys)

    def sort_rows(cut: tuple[int, int]) -> None:
        keys[slice(*cut)].sort()
        _unpack(nodes, fields, cut, rows)

    run.map(sort_rows, list(pairwise(cuts)), brief=parts == 1)
    np.cumsum(rows.bounds, out=rows.bounds)
    return rows


def spell(tracked: Tracked, rows: Rows, alphabet: int, run: Run) -> Array:
    """The patterns' symbol ids end to end."""
    ids = np.empty(rows.bounds[-1], np.uint8 if alphabet <= 256 else np.int32)
    tree = tracked.parents.values.view(np.uint32), tracked.symbols.values

    def spell_rows(cut: tuple[int, int]) -> None:
        _spell(rows.nodes, tree, rows.bounds, cut, np.empty(_ROWS_IN_CACHE, np.uint32), ids)

    run.spread(spell_rows, len(rows.nodes), 4 * _NANOSECONDS_PER_ROW)
    return ids


def request_for(tracked: Tracked, nodes: Array, alphabet: int) -> tuple[Array, Request]:
    """The nodes in the order of a request for their extensions, and that request."""
    nodes = in_order(tracked, tracked.mask(nodes), np.arange(alphabet, dtype=np.int32))
    lengths = tracked.lengths.values[nodes]
    patterns, sizes = np.zeros((len(nodes), lengths.max()), np.int32), np.empty(len(nodes))
    tree = tracked.parents.values, tracked.symbols.values, tracked.supports.values
    path = np.zeros(lengths.max(), np.int32)
    _fill_request(nodes, lengths, tree, tracked.symbol_counts(alphabet), path, patterns, sizes)
    return nodes, Request(patterns, lengths, sizes / max(1, tracked.counted))


@kernel
def _order(
    tree: tuple[Array, Array], ranks: Array, marks: Array, cursors: Array, places: Array, taken: Array, nodes: Array
) -> int:
    """Write the chosen nodes in depth-first order, and return their number.

    A node's place follows from how many are chosen below its earlier siblings. Passes along the columns find that
    with none of the jumps and unforeseeable branches of a walk. `places` first holds the number chosen at or below.
    """
    parents, symbols = tree
    for node in range(len(marks) - 1, ROOT, -1):
        if marks[node]:
            taken[node] = marks[node] & _CHOSEN
            places[node] += taken[node]
            places[parents[node]] += places[node]
            marks[parents[node]] |= _ON_THE_WAY
            cursors[ranks[symbols[node]] + 1] += 1
    for rank in range(1, len(cursors)):
        cursors[rank] += cursors[rank - 1]
    for node in range(1, len(marks)):
        if marks[node]:
            rank = ranks[symbols[node]]
            nodes[cursors[rank]] = node
            cursors[rank] += 1
    for node in nodes[: cursors[-1]]:
        before = taken[parents[node]]
        taken[parents[node]], places[node] = before + places[node], before
    places[ROOT] = 0
    for node in range(1, len(marks)):
        if marks[node]:
            places[node] += places[parents[node]]
            if marks[node] & _CHOSEN:
                nodes[places[node]] = node
    return int(taken[ROOT])


@kernel
def _pack(nodes: Array, columns: tuple[Array, Array], fields: _Fields, cut: tuple[int, int], keys: Array) -> None:
    (lengths, supports), full = columns, (1 << fields.support_bits) - 1
    for row in range(np.uint64(cut[0]), np.uint64(cut[1])):
        node = np.uint32(nodes[row])
        key = fields.sign * lengths[node] << fields.support_bits | full - np.int64(supports[node])
        keys[row] = key << fields.index_bits | np.int64(row)


@kernel
def _unpack(nodes: Array, fields: _Fields, cut: tuple[int, int], rows: Rows) -> None:
    """Turn the keys in `rows.supports` into the supports. `rows.bounds` gets the lengths, from its second place on."""
    lengths, full = rows.bounds[1:], (1 << fields.support_bits) - 1
    for row in range(np.uint64(cut[0]), np.uint64(cut[1])):
        key, index = rows.supports[row] >> fields.index_bits, rows.supports[row] & (1 << fields.index_bits) - 1
        rows.nodes[row] = nodes[np.uint64(index)]
        lengths[row], rows.supports[row] = fields.sign * (key >> fields.support_bits), full - (key & full)


@kernel
def _spell(nodes: Array, tree: tuple[Array, Array], bounds: Array, cut: tuple[int, int], at: Array, ids: Array) -> None:
    """Neighbours of one length climb the tree together, so that they wait for memory together."""
    parents, symbols = tree
    first = cut[0]
    while first < cut[1]:
        length, count = bounds[first + 1] - bounds[first], 0
        while count < min(len(at), cut[1] - first) and bounds[first + count + 1] - bounds[first + count] == length:
            at[count], count = nodes[first + count], count + 1
        for level in range(length - 1, -1, -1):
            place = np.uint64(bounds[first] + level)
            for row in range(count):
                ids[place], at[row] = symbols[at[row]], parents[at[row]]
                place += np.uint64(length)
        first += count


@kernel
def _fill_request(
    nodes: Array,
    lengths: Array,
    tree: tuple[Array, ...],
    symbol_counts: Array,
    path: Array,
    patterns: Array,
    sizes: Array,
) -> None:
    """Spell each node, and estimate the Nettree sizes of those of its prefixes that the row before lacks."""
    parents, symbols, supports = tree
    for row in range(len(nodes)):
        node, level, size = nodes[row], lengths[row] - 1, 0.0
        while level >= 0 and path[level] != node:
            support, positions = supports[node], symbol_counts[symbols[node]]
            size += support * positions / (support + positions)
            path[level], patterns[row, level] = node, symbols[node]
            node, level = parents[node], level - 1
        for shared in range(level + 1):
            patterns[row, shared] = patterns[row - 1, shared]
        sizes[row] = size
