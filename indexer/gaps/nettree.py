"""Whole Nettrees in exact integers, one symbol at a time: for offsets, for display and for evidence."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from indexer.base.arrays import Array
from indexer.corpus.layout import Layout
from indexer.model.queries import Gap


class Nettree(NamedTuple):
    """A pattern's end positions in a layout, with their path counts."""

    positions: Array
    paths: Array


def parent_ranges(parents: Array, positions: Array, starts: Array, gap: Gap) -> tuple[Array, Array]:
    """For each position, the range of `parents` that reach it. `starts` are the starts of the pieces."""
    piece_starts = starts[np.searchsorted(starts, positions, side="right") - 1]
    lows = np.searchsorted(parents, np.maximum(positions - gap.most - 1, piece_starts))
    return lows, np.maximum(np.searchsorted(parents, positions - gap.least), lows)


def widened(paths: Array, factor: int) -> Array:
    """The counts as Python ints, if `factor` times their sum might not fit 64 bits."""
    if paths.dtype == object or paths.sum(dtype=np.float64) * factor < 2.0**62:
        return paths
    return paths.astype(object)


def window_sums(paths: Array, lows: Array, highs: Array) -> Array:
    sums = np.concatenate([[0], np.cumsum(widened(paths, 1))])
    window: Array = sums[highs] - sums[lows]
    return window


def nettrees(layout: Layout, pattern: Array, gap: Gap) -> Iterator[Nettree]:
    """The Nettree of each prefix of the pattern, shortest first."""
    tree = None
    for symbol in pattern.tolist():
        positions = np.flatnonzero(layout.symbols == symbol) if symbol >= 0 else np.empty(0, np.int64)
        if tree is None:
            tree = Nettree(positions, np.ones(len(positions), np.int64))
        else:
            lows, highs = parent_ranges(tree.positions, positions, layout.starts, gap)
            reached = highs > lows
            tree = Nettree(positions[reached], window_sums(tree.paths, lows[reached], highs[reached]))
        yield tree


def first_occurrences(layout: Layout, pattern: Array, gap: Gap, count: int) -> Array:
    """Rows of positions: one occurrence in each of the first `count` records, or else at the first ends."""
    *prefixes, whole = (tree.positions for tree in nettrees(layout, pattern, gap))
    repeats = ~layout.opens_record(whole)
    columns = [np.sort(whole[np.argsort(repeats, kind="stable")[:count]])]
    for parents in reversed(prefixes):
        _, highs = parent_ranges(parents, columns[-1], layout.starts, gap)
        columns.append(parents[highs - 1])
    return np.column_stack(columns[::-1])
