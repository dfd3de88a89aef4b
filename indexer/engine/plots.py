"""The numbers behind the plots. They are worked out beside the miners, so that only the points travel."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from indexer.base import limits
from indexer.base.arrays import Array
from indexer.base.errors import LimitError
from indexer.base.run import Run
from indexer.corpus.corpus import Corpus
from indexer.engine.scope import Scope
from indexer.gaps.nettree import widened
from indexer.model.items import UNDATED
from indexer.model.queries import Gap, Phrases, Timeline
from indexer.model.results import Plot, Result
from indexer.phrases.find import candidate_records, occurrences

_THRESHOLDS = 24
_SHORTEST_BIN_SECONDS = 0.001
_STRAY_SHARE = 0.001


def by_threshold(query: Phrases, records: int, mine: Callable[[Phrases], Result], run: Run) -> Plot:
    """At thresholds that rise geometrically from 2, up to the first past which there is no phrase."""
    if not records:
        return Plot(total=0)
    asked = query.threshold(records)
    spread = np.geomspace(2, max(2, records), _THRESHOLDS).round().astype(int).tolist()
    totals = {}
    for threshold in sorted({asked, *spread}, reverse=True):
        run.progress = f"counting the phrases at {threshold:,}"
        run.tick()
        totals[threshold] = mine(replace(query, min_docs=threshold, limit=0)).total
    points = sorted(totals.items())
    while len(points) > 1 and points[-1][0] > asked and points[-1][1] == points[-2][1] == 0:
        points.pop()
    return Plot(total=len(points), x=[x for x, _ in points], y=[y for _, y in points])


def by_length(result: Result) -> Plot:
    """Lengths that no row has are left out."""
    lengths, counts = np.unique(np.diff(result.bounds), return_counts=True)
    return Plot(total=len(lengths), x=lengths.tolist(), y=counts.tolist(), reached_max_length=result.reached_max_length)


def timeline(query: Timeline, pattern: Array, scope: Scope, stream: Corpus, times: Array) -> Plot:
    """Each occurrence counts where its last symbol lies. Positions run through the stream in order of arrival."""
    if not scope.corpus.size:
        return Plot(total=0)
    items, places, paths = _ends(scope, pattern, query.gap)
    items, shown = scope.stream_items(items), scope.stream_items(np.arange(scope.corpus.item_count))
    if query.over == "time":
        return over_time(times[items], paths, times[shown], query.bins)
    bounds = stream.bounds.values
    low = int(bounds[shown[0]])
    size = int(bounds[shown[-1] + 1]) - low
    step = -(-size // query.bins)
    return _binned(bounds[items] + places, paths, low, step, -(-size // step))


def over_time(times: Array, paths: Array, shown: Array, bins: int) -> Plot:
    """`paths` occurrences at each of `times`, on an axis over the times that are `shown`."""
    is_dated, shown = times != UNDATED, shown[shown != UNDATED]
    if not len(shown):
        return Plot(total=0)
    low, span = _time_axis(shown, times[is_dated])
    bins = min(bins, int(span / _SHORTEST_BIN_SECONDS) + 1)
    return _binned(times[is_dated], paths[is_dated], low, max(span / bins, _SHORTEST_BIN_SECONDS), bins)


def _binned(values: Array, paths: Array, low: float, step: float, bins: int) -> Plot:
    paths = widened(paths, 1)
    counts = np.zeros(bins, paths.dtype)
    np.add.at(counts, np.minimum((values - low) // step, bins - 1).astype(np.int64), paths)
    return Plot(total=bins, x=[low + step * index for index in range(bins)], y=counts.tolist(), step=step)


def _time_axis(times: Array, matched: Array) -> tuple[float, float]:
    """Its start and its length. It covers every match, but not a few stray items that would squeeze all the others."""
    usual = np.concatenate([np.quantile(times, [_STRAY_SHARE, 1 - _STRAY_SHARE], method="nearest"), matched])
    covered = usual if 0 < 2 * np.ptp(usual) < np.ptp(times) else times
    return float(covered.min()), float(np.ptp(covered))


def _ends(scope: Scope, pattern: Array, gap: Gap | None) -> tuple[Array, Array, Array]:
    """The item and the place in it of each end position, with the occurrences that end there."""
    if gap is None:
        records = candidate_records(scope.corpus, scope.phrases.lists_to_find(1), pattern)
        layout, starts = occurrences(scope.corpus, records, pattern)
        return *layout.locate(starts + len(pattern) - 1), np.ones(len(starts), np.int64)
    if len(pattern) > limits.MAX_PATTERN_LENGTH:
        raise LimitError(f"A pattern has at most {limits.MAX_PATTERN_LENGTH:,} symbols. Plot a shorter one.")
    return scope.gaps.nettree(pattern, gap)
