"""One query's work on the tracked patterns: bring them up to date, then extend those that it needs."""

from functools import cached_property

import numpy as np

from indexer.base import limits
from indexer.base.arrays import Array
from indexer.base.compiled import kernel
from indexer.base.run import Run
from indexer.corpus.corpus import Corpus
from indexer.gaps import ordering
from indexer.gaps.counting import Counter, Crew, reachable_depth
from indexer.gaps.offsets import count_offsets
from indexer.gaps.sparse import Growth
from indexer.gaps.thresholds import Thresholds, promise
from indexer.gaps.tracked import PARTLY_EXTENDED, UNEXTENDED, Tracked
from indexer.gaps.updates import assignment_for, catch_up

_LOOSENESS_FOR_TIGHT_BOUNDS = 2
"""Tight bounds cost more to count. They are used once the loose bound overstates by this factor."""

_EXTENSIONS_AT_ONCE = 1 << 21


class SearchFullError(Exception):
    """The search holds more patterns than its memory allows."""


class Search:
    def __init__(self, corpus: Corpus, tracked: Tracked, max_length: int, run: Run, crew: Crew | None = None) -> None:
        """If anything here is interrupted, `tracked` must be discarded."""
        self.corpus, self.tracked, self.run, self._crew = corpus, tracked, run, crew
        self.alphabet = len(corpus.vocabulary)
        self.tracking = True
        """Whether to count for later queries too, as far as the budget allows."""
        self.depth = reachable_depth(tracked.gap, corpus, max_length)
        if not tracked.counted:
            tracked.offsets = [0] * (self.depth + 1)
        self.caught_up_on = catch_up(tracked, corpus, run, crew)
        tracked.queries += 1
        self.symbol_counts = tracked.symbol_counts(self.alphabet)
        self._counter = self._prepare_history()
        self.width = self._counter.gap.width
        self.offsets = tracked.offsets[: self.depth + 1]
        self.limit = limits.search_memory() // (3 * tracked.node_bytes)
        """Patterns that the search may hold. The rest of its memory goes to counting and to the answer."""

    @property
    def history_scanned(self) -> int:
        return self._counter.scanned

    @property
    def counts_densely(self) -> bool:
        return self._counter.was_dense

    @cached_property
    def _ranks(self) -> Array:
        return self.corpus.vocabulary.ranked(np.flatnonzero(self.symbol_counts))[1]

    def ranked(self, chosen: Array, *, longest_first: bool = False) -> ordering.Rows:
        """The nodes of the mask `chosen` by length, then by falling support, then in symbol order."""
        return ordering.ranked(self.tracked, chosen, self._ranks, self.run, longest_first=longest_first)

    def frontier(self, thresholds: Thresholds, first: int = 0) -> tuple[Array, Array]:
        """The patterns from node `first` on that are worth extending and not yet extended, with their promises.

        Those that are worth it and extended already are marked as used by this query.
        """
        tracked = self.tracked
        nodes, promises = np.empty(len(tracked) - first, np.int64), np.empty(len(tracked) - first)
        columns = tracked.lengths.values, tracked.supports.values, tracked.bounds.values, tracked.used.values
        count = _frontier(columns, first, thresholds, tracked.queries, nodes, promises)
        return nodes[:count], promises[:count]

    def expect(self, thresholds: Thresholds) -> tuple[float, float]:
        """Were the symbols independent: the size of a Nettree at the broadest length, and the patterns to track."""
        counts = self.symbol_counts
        variety = float(counts.sum() ** 2 / (counts @ counts)) if counts.any() else 1.0
        patterns, support, extensions = 1.0, 0.0, 0.0
        for length in range(1, self.depth):
            patterns = min(patterns * variety, self.offsets[length] + 1)
            support = self.offsets[length] / patterns
            promise = support * thresholds.gains[length]
            extensions += (
                patterns * min(promise, 1) * min(self.alphabet, max(support, support / (promise or 1)) * self.width)
            )
            if promise < 1:
                break
        return min(support, self.offsets[1] / variety), extensions

    def batch_size(self, nodes: Array) -> int:
        """How many of the first `nodes` can be extended at once within the memory budget."""
        extensions = np.minimum(self.tracked.supports.values[nodes] * self.width, self.alphabet).cumsum()
        return max(1, int(np.searchsorted(extensions, min(_EXTENSIONS_AT_ONCE, self.limit // 4))))

    def extend(self, nodes: Array, thresholds: Thresholds | None, *, grow: bool = False) -> None:
        """Count the extensions of these patterns over all history. Older nodes keep their numbers.

        With `grow`, the count may go on depth first below them. Once there are more patterns than can stay
        tracked, only the extensions that `thresholds` need are kept, or all if there are none.
        """
        tracked, first = self.tracked, len(self.tracked)
        keep_all = thresholds is None or (self.tracking and tracked.nbytes < limits.tracked_memory())
        stamp = tracked.queries if keep_all else PARTLY_EXTENDED
        self.run.progress = f"{first:,} patterns counted, now at length {tracked.lengths.values[nodes].max() + 1}"
        rows = min(_EXTENSIONS_AT_ONCE, self.limit // 4) if keep_all else max(self.limit - first, self.limit // 8)
        growth = Growth(thresholds, rows, keep_all, self.expect(thresholds)[0]) if thresholds and grow else None
        nodes, assignment = assignment_for(tracked, nodes, self._counter, growth)
        grown = []
        for counts in self._counter.count(assignment, self._crew):
            if counts.extensions.grown.any():
                grown.append(counts)
            else:
                tracked.add(nodes, counts, self.alphabet)
        added = slice(first, len(tracked))  # growth has left out what is not needed, and a plain count has not
        tracked.graft(nodes, grown, stamp, self.run)
        tracked.used.values[nodes] = stamp
        if thresholds and not keep_all:
            lengths, supports, bounds = (c.values[added] for c in (tracked.lengths, tracked.supports, tracked.bounds))
            wanted = np.ones(len(tracked), np.bool_)
            _mark_needed(lengths, supports, bounds, thresholds, wanted[added])
            if not wanted.all():
                tracked.keep(wanted)
        if len(tracked) > self.limit:
            raise SearchFullError

    def _prepare_history(self) -> Counter:
        """Fit the offsets and the bounds to this query's depth and to the stream as it is now."""
        tracked = self.tracked
        counter = Counter(self.corpus, tracked.gap, max(self.depth, tracked.depth), False, self.run)
        if self.depth > tracked.depth:
            offsets = [count_offsets(piece.layout, piece.gap, self.depth) for piece in counter.pieces()]
            tracked.offsets = [sum(counts) for counts in zip([0] * (self.depth + 1), *offsets, strict=True)]
            counter.scanned += self.corpus.size
        width, singles = counter.gap.width, tracked.offsets[1]
        factor = _LOOSENESS_FOR_TIGHT_BOUNDS
        tight = any(0 < factor * count < singles * width**steps for steps, count in enumerate(tracked.offsets[1:]))
        tracked.set_bounded_to(tracked.depth if tight else 0, width)
        history = Counter(self.corpus, tracked.gap, tracked.depth, tight, self.run)
        history.scanned = counter.scanned
        return history


@kernel
def _frontier(
    columns: tuple[Array, ...], first: int, thresholds: Thresholds, stamp: int, nodes: Array, promises: Array
) -> int:
    lengths, supports, bounds, used = columns
    count = 0
    for node in range(np.uint64(first), np.uint64(len(used))):
        share = promise(lengths[node], supports[node], bounds[node], thresholds.scales, thresholds.gains)
        used[node] = stamp if (share >= 1) & (used[node] > UNEXTENDED) else used[node]
        nodes[count], promises[count] = node, share
        count += (share >= 1) & (used[node] == UNEXTENDED)
    return count


@kernel
def _mark_needed(lengths: Array, supports: Array, bounds: Array, thresholds: Thresholds, needed: Array) -> None:
    for row in range(len(needed)):
        share = promise(lengths[row], supports[row], bounds[row], thresholds.scales, thresholds.gains)
        needed[row] = max(share, supports[row] * thresholds.scales[lengths[row]]) >= 1
