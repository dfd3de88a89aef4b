"""DIMASP's pair lists, in columns: the positions of a stream, grouped by adjacent pair."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from indexer.base.arrays import Array, bounds_of
from indexer.base.compiled import kernel
from indexer.corpus.corpus import Corpus


class PairLists(NamedTuple):
    """List i is `positions[bounds[i]:bounds[i + 1]]`: where the pair `keys[i]` has its second symbol."""

    keys: Array
    bounds: Array
    records: Array
    """Each pair's record count. Items are counted apart, so it is an upper bound if records come in chunks."""
    positions: Array

    def rarest(self, phrase: Array) -> Array:
        """The positions of the phrase's rarest pair. The keys must be in order, as `merge` leaves them."""
        keys = pair_keys(phrase[:-1], phrase[1:])
        starts, stops = (self.bounds[np.searchsorted(self.keys, keys, side)] for side in ("left", "right"))
        rarest = np.argmin(stops - starts)
        return self.positions[starts[rarest] : stops[rarest]]

    def renumbered(self, table: Array, shift: int) -> "PairLists":
        """The same lists with their symbols looked up in `table` and their positions moved by `shift`."""
        keys = pair_keys(table[self.keys >> 32], table[self.keys & 0xFFFFFFFF])
        return PairLists(keys, self.bounds, self.records, self.positions + np.int32(shift))


def pair_keys(firsts: Array, seconds: Array) -> Array:
    keys: Array = firsts.astype(np.int64) << 32 | seconds
    return keys


def build(symbols: Array, bounds: Array, alphabet: int) -> PairLists:
    """The lists of the pairs within the items `symbols[bounds[i]:bounds[i + 1]]`."""
    size = int(bounds[-1] - bounds[0])
    cursors = np.zeros((2, alphabet + 1), np.int32)
    by_second, by_first = np.empty((size, 3), np.int32), np.empty((size, 3), np.int32)
    pairs = _sort_pairs(symbols, bounds, cursors, by_second, by_first)
    keys, starts, records = (np.empty(pairs, np.int64), np.empty(pairs + 1, np.int32), np.empty(pairs, np.int32))
    positions = np.empty(pairs, np.int32)
    lists = _cut_lists(by_first, cursors[0], keys, starts, records, positions)
    return PairLists(keys[:lists].copy(), starts[: lists + 1].copy(), records[:lists].copy(), positions)


def spanning(corpus: Corpus, first_item: int) -> PairLists:
    """The pairs that join each item from `first_item` on to the chunk before it in its record."""
    bounds, previous, symbols = corpus.bounds.values, corpus.previous.values, corpus.symbols.values
    continues = (corpus.offsets.values[first_item:] > 0) & (np.diff(bounds[first_item:]) > 0)
    items = first_item + np.flatnonzero(continues)
    before = previous[items]
    empty = np.flatnonzero(bounds[before] == bounds[before + 1])
    while len(empty):
        before[empty] = previous[before[empty]]
        empty = empty[bounds[before[empty]] == bounds[before[empty] + 1]]
    firsts, seconds = symbols[bounds[before + 1] - 1], symbols[bounds[items]]
    known = (firsts >= 0) & (seconds >= 0)
    count = int(known.sum())
    positions = bounds[items[known]].astype(np.int32)
    keys = pair_keys(firsts[known], seconds[known])
    return PairLists(keys, np.arange(count + 1, dtype=np.int32), np.ones(count, np.int32), positions)


def merge(parts: Sequence[PairLists]) -> PairLists:
    """One list for each pair, in key order, holding the parts' positions one part after another."""
    keys = np.concatenate([part.keys for part in parts])
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    places = bounds_of(np.concatenate([np.diff(part.bounds) for part in parts])[order])
    targets = np.empty(len(keys), np.int64)
    targets[order] = places[:-1]
    positions = np.empty(places[-1], np.int32)
    for part, first in zip(parts, bounds_of(np.array([len(part.keys) for part in parts])), strict=False):
        _copy_lists(part.positions, part.bounds, targets[first:], positions)
    cuts = np.append(np.flatnonzero(np.diff(keys, prepend=-1)), len(keys))
    records = np.diff(bounds_of(np.concatenate([part.records for part in parts])[order])[cuts])
    return PairLists(keys[cuts[:-1]], places[cuts].astype(np.int32), records.astype(np.int32), positions)


@kernel
def _sort_pairs(symbols: Array, bounds: Array, cursors: Array, by_second: Array, by_first: Array) -> int:
    """Counting-sort the pairs into rows of (position, item, second symbol), and return their number.

    `cursors[0, s]` is left at the end of the rows whose first symbol is s.
    """
    for item in range(len(bounds) - 1):
        for position in range(bounds[item] + 1, bounds[item + 1]):
            first, second = symbols[position - 1], symbols[position]
            if first >= 0 and second >= 0:
                cursors[0, first + 1] += 1
                cursors[1, second + 1] += 1
    alphabet = cursors.shape[1] - 1
    for symbol in range(alphabet):
        cursors[0, symbol + 1] += cursors[0, symbol]
        cursors[1, symbol + 1] += cursors[1, symbol]
    for item in range(len(bounds) - 1):
        for position in range(bounds[item] + 1, bounds[item + 1]):
            first, second = symbols[position - 1], symbols[position]
            if first >= 0 and second >= 0:
                row = cursors[1, second]
                by_second[row, 0], by_second[row, 1], by_second[row, 2] = position, item, first
                cursors[1, second] = row + 1
    pairs = 0
    for second in range(alphabet):
        for source in range(pairs, cursors[1, second]):
            row = cursors[0, by_second[source, 2]]
            by_first[row, 0], by_first[row, 1], by_first[row, 2] = (by_second[source, 0], by_second[source, 1], second)
            cursors[0, by_second[source, 2]] = row + 1
        pairs = cursors[1, second]
    return pairs


@kernel
def _cut_lists(rows: Array, ends: Array, keys: Array, starts: Array, records: Array, positions: Array) -> int:
    """Cut sorted rows where the pair changes, and return the number of lists."""
    lists = start = count = 0
    for first in range(len(ends) - 1):
        second = item = -1
        for row in range(start, ends[first]):
            opens = rows[row, 2] != second
            starts[lists], lists = row, lists + opens
            count = (0 if opens else count) + (opens | (rows[row, 1] != item))
            positions[row], item, second = rows[row, 0], rows[row, 1], rows[row, 2]
            keys[lists - 1], records[lists - 1] = first << 32 | second, count
        start = ends[first]
    starts[lists] = start
    return lists


@kernel
def _copy_lists(positions: Array, bounds: Array, targets: Array, out: Array) -> None:
    for index in range(len(bounds) - 1):
        shift = targets[index] - bounds[index]
        for source in range(bounds[index], bounds[index + 1]):
            out[source + shift] = positions[source]
