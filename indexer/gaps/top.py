"""The K patterns of highest support for each length: exactly, or by the paper's beam (MAPBOK)."""

import numpy as np

from indexer.base.arrays import Array
from indexer.gaps.forecast import guarded
from indexer.gaps.frequent import reaching
from indexer.gaps.search import Search
from indexer.gaps.thresholds import Thresholds
from indexer.gaps.tracked import ROOT, UNEXTENDED, Tracked

_SMALLEST_BATCH = 256
_BATCH_TO_GROW = 1 << 20
"""The thresholds have then stood for several rounds, so little is lost by going on depth first under them."""


def exact_top(search: Search, k: int, needed: list[int | None]) -> Array:
    """Extend the most promising patterns first, and raise each length's threshold as better ones appear.

    Batches are small while the thresholds climb, and grow once they have settled.
    """
    tracked, needed, batch, settled = search.tracked, list(needed), _SMALLEST_BATCH, None
    if np.count_nonzero(tracked.lengths.values == search.depth) < k:
        beam_top(search, k, k, needed)
    with guarded(search, lambda: settled):
        while True:
            before = list(needed)
            leaders = _raise_thresholds(tracked, np.flatnonzero(reaching(tracked, needed)), k, needed)
            climbing = any(8 * (new or 0) > 9 * (old or 0) for old, new in zip(before, needed, strict=True))
            thresholds = Thresholds.of(needed, search.width)
            settled, batch = (None, max(batch // 8, _SMALLEST_BATCH)) if climbing else (thresholds, 8 * batch)
            waiting, promises = search.frontier(thresholds)
            if not len(waiting):
                return _first_of_each_length(tracked, search.ranked(tracked.mask(leaders)).nodes, k)
            if len(waiting) > batch:
                waiting = waiting[np.argpartition(-promises, batch)[:batch]]
            elif search.counts_densely:  # patterns of one length share more of their halves
                lengths = tracked.lengths.values[waiting]
                waiting = waiting[lengths == lengths.min()]
            search.extend(waiting[: search.batch_size(waiting)], thresholds, grow=batch > _BATCH_TO_GROW)


def beam_top(search: Search, k: int, beam: int, needed: list[int | None]) -> Array:
    """Extend only the best `beam` patterns of each length. What else is tracked has no effect on the answer."""
    tracked, thresholds = search.tracked, Thresholds.of(needed, search.width)
    chosen, found = np.array([ROOT]), []
    for length in range(1, search.depth + 1):
        level = np.flatnonzero(tracked.mask(chosen)[tracked.parents.values] & (tracked.lengths.values == length))
        chosen = search.ranked(tracked.mask(_at_least_kth(tracked, level, beam))).nodes[:beam]
        found.append(chosen[:k][tracked.exact_supports(chosen[:k]) >= (needed[length] or 1)])
        chosen = chosen[tracked.supports.values[chosen] * thresholds.gains[length] >= 1]
        tracked.used.values[chosen[tracked.used.values[chosen] > UNEXTENDED]] = tracked.queries
        waiting = chosen[tracked.used.values[chosen] == UNEXTENDED]
        with guarded(search, lambda: None):
            while len(waiting):
                size = search.batch_size(waiting)
                search.extend(waiting[:size], None)
                waiting = waiting[size:]
    return np.concatenate(found)


def _levels(tracked: Tracked, nodes: Array) -> list[Array]:
    """The nodes, grouped by the lengths that occur among them."""
    lengths = tracked.lengths.values[nodes].astype(np.int16)
    order = np.argsort(lengths, kind="stable")
    return np.split(nodes[order], np.flatnonzero(np.diff(lengths[order])) + 1) if len(nodes) else []


def _at_least_kth(tracked: Tracked, nodes: Array, k: int) -> Array:
    """The k nodes of highest support, and those that tie with the last of them."""
    if len(nodes) <= k:
        return nodes
    supports = tracked.exact_supports(nodes)
    best: Array = nodes[supports >= np.partition(supports, -k)[-k]]
    return best


def _raise_thresholds(tracked: Tracked, nodes: Array, k: int, needed: list[int | None]) -> Array:
    """Raise `needed` to each length's k-th support among the nodes, and return those that still reach it."""
    levels = [_at_least_kth(tracked, level, k) for level in _levels(tracked, nodes)]
    for level in levels:
        if len(level) >= k:
            needed[tracked.lengths.values[level[0]]] = int(tracked.exact_supports(level).min())
    return np.concatenate([nodes[:0], *levels])


def _first_of_each_length(tracked: Tracked, nodes: Array, k: int) -> Array:
    return np.concatenate([nodes[:0], *(level[:k] for level in _levels(tracked, nodes))])
