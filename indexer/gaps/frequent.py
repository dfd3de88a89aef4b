"""All frequent patterns, found breadth first (MAPB) or depth first (MAPD)."""

import numpy as np

from indexer.base.arrays import Array
from indexer.base.compiled import kernel
from indexer.gaps.forecast import guarded
from indexer.gaps.search import Search
from indexer.gaps.thresholds import Thresholds
from indexer.gaps.tracked import Tracked

_MARGIN = 0.9


def find_frequent(search: Search, needed: list[int | None], order: str | None) -> Array:
    """A mask of the frequent patterns.

    History is scanned only if a pattern that is not yet extended could lead to a frequent one. A scan then
    also extends those that reach `_MARGIN` times the threshold, so that small appends rarely cause another.
    """
    thresholds = Thresholds.of(needed, search.width)
    margin = _MARGIN if search.tracking else 1
    lowered = thresholds.lowered(margin)
    waiting, promises = search.frontier(lowered)
    if promises.max(initial=0) * margin >= 1:
        with guarded(search, lambda: thresholds):
            while len(waiting):
                queue = waiting if order == "breadth" else waiting[::-1]
                size, first = search.batch_size(queue), len(search.tracked)
                search.extend(queue[:size], lowered, grow=order != "breadth")
                rest = waiting[size:] if order == "breadth" else waiting[:-size]
                waiting = np.concatenate([rest, search.frontier(lowered, first)[0]])
    return reaching(search.tracked, needed)


def reaching(tracked: Tracked, needed: list[int | None]) -> Array:
    """A mask of the nodes whose support is at least what their length needs, compared exactly."""
    floors = np.full(tracked.depth + 1, np.inf)
    floors[: len(needed)] = [need or np.inf for need in needed]
    lengths, reached = tracked.lengths.values, np.empty(len(tracked), np.bool_)
    _mark_reaching(lengths, tracked.supports.values, floors, reached)
    for node, support in tracked.wide.items():
        reached[node] = floors[lengths[node]] < np.inf and support >= (needed[lengths[node]] or 0)
    return reached


def maximal_among(tracked: Tracked, frequent: Array) -> Array:
    """Those in the mask `frequent` that no longer one holds as a contiguous part.

    A part of a frequent pattern need not be frequent, so containment is followed through the others too.
    """
    parents, symbols, lengths = tracked.parents.values, tracked.symbols.values, tracked.lengths.values
    inside, kept = np.zeros(len(tracked), np.bool_), frequent.copy()
    _keep_prefixes(parents, kept)
    nodes = np.flatnonzero(kept)[1:]
    inside[parents[nodes]] = True
    keys = parents[nodes].astype(np.int64) << 32 | symbols[nodes]
    order = np.argsort(keys)
    suffixes = np.zeros(len(tracked), np.int64)
    _link_suffixes(
        nodes[np.argsort(lengths[nodes], kind="stable")], parents, symbols, keys[order], nodes[order], suffixes
    )
    inside[suffixes[nodes]] = True
    maximal: Array = frequent & ~inside
    return maximal


@kernel
def _mark_reaching(lengths: Array, supports: Array, floors: Array, reached: Array) -> None:
    for node in range(len(reached)):
        reached[node] = supports[node] >= floors[np.uint32(lengths[node])]


@kernel
def _keep_prefixes(parents: Array, kept: Array) -> None:
    for node in range(len(kept) - 1, -1, -1):
        kept[parents[node]] |= kept[node]


@kernel
def _link_suffixes(
    by_length: Array, parents: Array, symbols: Array, keys: Array, nodes: Array, suffixes: Array
) -> None:
    """Link each node to its longest proper suffix among `nodes`, as Aho and Corasick do."""
    for node in by_length:
        shorter = np.int64(parents[node])
        while shorter:
            shorter = suffixes[shorter]
            key = shorter << 32 | symbols[node]
            low, high = 0, len(keys)
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
            if low < len(keys) and keys[low] == key:
                suffixes[node] = nodes[low]
                break
