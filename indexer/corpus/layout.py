"""Parts of a corpus laid out record by record, which is how the miners read them."""

from typing import NamedTuple

import numpy as np

from indexer.base.arrays import UNKNOWN, Array, bounds_of
from indexer.base.compiled import kernel
from indexer.corpus.corpus import Corpus


class Layout(NamedTuple):
    """Pieces end to end, with an UNKNOWN before and after each. Pieces of one record are neighbours.

    Piece i is `symbols[starts[i]:ends[i]]`. Its symbols before `fresh[i]` are its *tail*: context
    that was copied from before the part asked for.
    """

    symbols: Array
    starts: Array
    fresh: Array
    ends: Array
    records: Array
    items: Array
    """The items laid out, in order."""
    item_starts: Array
    """Where each of them starts."""

    def piece_at(self, positions: Array) -> Array:
        return self.starts.searchsorted(positions, side="right") - 1

    def opens_record(self, positions: Array) -> Array:
        """Which of these ascending positions are the first of their records."""
        opens: Array = np.diff(self.records[self.piece_at(positions)], prepend=-1) != 0
        return opens

    def locate(self, positions: Array) -> tuple[Array, Array]:
        """The item at each position, and the position within that item."""
        index = np.searchsorted(self.item_starts, positions, side="right") - 1
        return self.items[index], positions - self.item_starts[index]


def lay_out(corpus: Corpus, start: int = 0, stop: int | None = None, tail: int = 0) -> Layout:
    """The symbols that arrived at positions `start:stop`, each piece after up to `tail` earlier ones."""
    stop = corpus.size if stop is None else stop
    first, last = corpus.item_at(np.array([start, stop - 1])).tolist()
    return _lay_out(corpus, np.arange(first, last + 1), start, stop, tail)


def lay_out_records(corpus: Corpus, records: Array) -> Layout:
    """These records, whole."""
    return _lay_out(corpus, corpus.items_of(records), 0, corpus.size, 0)


def _lay_out(corpus: Corpus, items: Array, start: int, stop: int, tail: int) -> Layout:
    bounds, previous = corpus.bounds.values, corpus.previous.values
    items = items[np.argsort(corpus.records.values[items], kind="stable")]
    sources = np.maximum(bounds[items], start)
    lengths = np.minimum(bounds[items + 1], stop) - sources
    opens = np.ones(len(items), bool)
    opens[1:] = previous[items[1:]] != items[:-1]
    tails = np.minimum(corpus.offsets.values[items] + sources - bounds[items], tail) * opens
    item_ends = bounds_of(opens + tails + lengths)[1:]
    item_starts = item_ends - lengths

    symbols = np.empty(item_ends[-1] + 1 if len(items) else 1, np.int32)
    symbols[item_starts[opens] - tails[opens] - 1] = symbols[-1] = UNKNOWN
    _copy_items(corpus.symbols.values, bounds, previous, items, sources + lengths, tails + lengths, item_ends, symbols)
    fresh, records = item_starts[opens], corpus.records.values[items[opens]]
    return Layout(symbols, fresh - tails[opens], fresh, item_ends[np.roll(opens, -1)], records, items, item_starts)


@kernel
def _copy_items(
    source: Array, bounds: Array, previous: Array, items: Array, stops: Array, sizes: Array, ends: Array, out: Array
) -> None:
    """Copy the `sizes[i]` symbols of a piece that precede `stops[i]`, so that they end at `ends[i]`."""
    for i in range(len(items)):
        item, stop, wanted, end = items[i], stops[i], sizes[i], ends[i]
        while wanted:
            size = min(wanted, stop - bounds[item])
            part, target = source[stop - size : stop], out[end - size : end]
            for j in range(size):
                target[j] = part[j]
            wanted, end, item = wanted - size, end - size, previous[item]
            stop = bounds[item + 1]
