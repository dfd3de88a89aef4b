"""Keeping tracked patterns current as symbols arrive and expire, at the cost of those symbols alone."""

import numpy as np

from indexer.base.arrays import Array
from indexer.base.run import Run
from indexer.corpus.corpus import Corpus
from indexer.gaps.counting import Assignment, Counter, Counts, Crew
from indexer.gaps.offsets import count_offsets
from indexer.gaps.ordering import request_for
from indexer.gaps.sparse import Growth
from indexer.gaps.tracked import ROOT, Tracked


def assignment_for(
    tracked: Tracked, nodes: Array, counter: Counter, growth: Growth | None = None
) -> tuple[Array, Assignment]:
    """The assignment of counting these nodes' extensions, and the nodes in the order of its rows."""
    alphabet = len(counter.corpus.vocabulary)
    nodes, request = request_for(tracked, nodes, alphabet)
    large = np.partition(tracked.supports.values[nodes], -len(nodes) // 16)[-len(nodes) // 16]
    return nodes, Assignment(request, float(large) * counter.gap.width / alphabet / tracked.counted, growth)


def catch_up(tracked: Tracked, corpus: Corpus, run: Run, crew: Crew | None) -> int:
    """Count the tracked patterns over what has arrived since. Returns the number of those symbols."""
    arrived = corpus.size - tracked.counted
    if arrived:
        run.progress = "counting new symbols"
        _add_range(tracked, Counter(corpus, tracked.gap, tracked.depth, tracked.tight, run, tracked.counted), 1, crew)
        tracked.counted = corpus.size
    return arrived


def expire(tracked: Tracked, corpus: Corpus, items: int, run: Run) -> bool:
    """Take out the occurrences that start in the first `items`. False if `tracked` must be discarded instead.

    They are those of the expired items with the heads of what remains of their records, less those of the heads.
    Tight bounds and wide supports hold rounding errors, which a subtraction would magnify.
    """
    bounds, records = corpus.bounds.values, corpus.records.values
    lengths = np.diff(bounds)
    gone = np.bincount(records[:items], lengths[:items], corpus.record_count)[records]
    near = (gone > 0) & (corpus.offsets.values - gone < tracked.gap.span(tracked.depth))
    heads = items + np.flatnonzero((near & (bounds[:-1] < tracked.counted))[items:])
    if tracked.tight or 2 * (bounds[items] + lengths[heads].sum()) > tracked.counted:
        return False
    for sign, part in ((1, heads), (-1, np.concatenate([np.arange(items), heads]))):
        if tracked.wide:
            return False
        _add_range(tracked, Counter(corpus.window(part), tracked.gap, tracked.depth, False, run), sign, None)
    tracked.counted -= int(bounds[items])
    tracked.keep(tracked.supports.values > 0)
    return True


def _add_range(tracked: Tracked, counter: Counter, sign: int, crew: Crew | None) -> None:
    alphabet = len(counter.corpus.vocabulary)

    def add(nodes: Array, counts: Counts) -> None:
        counts.extensions.supports[:] *= sign
        tracked.add(nodes, counts, alphabet)

    extended = np.flatnonzero(tracked.used.values)[1:]
    if len(extended):
        nodes, assignment = assignment_for(tracked, extended, counter)
        for counts in counter.count(assignment, crew):
            add(nodes, counts)
    for piece in counter.pieces():
        counter.run.tick()
        offsets = count_offsets(piece.layout, piece.gap, tracked.depth)
        tracked.offsets = [old + sign * new for old, new in zip(tracked.offsets, offsets, strict=True)]
        add(np.array([ROOT], np.int32), Counts(piece.singles(), {}))
