"""Refusing a search that cannot fit, early and with a length at which it would."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from indexer.base.arrays import Array
from indexer.base.errors import LimitError
from indexer.base.run import Run
from indexer.gaps.search import Search, SearchFullError
from indexer.gaps.thresholds import Thresholds
from indexer.gaps.tracked import Tracked

_SECONDS_BEFORE_FORECAST = 1.5
_SAMPLE = 24
_SAFETY = 8
"""A forecast is rough, so it refuses only searches that it puts this many times past the limit."""


class TooManyPatternsError(LimitError):
    def __init__(self, search: Search, counts: Array) -> None:
        """`counts` are the search's patterns by length."""
        super().__init__(f"This search needs more than {search.limit:,} patterns, which is the limit.")
        self.limit = search.limit
        self.length = max(1, min(int(np.searchsorted(counts.cumsum(), search.limit // 3)), search.depth) - 1)
        """A max length at which it is expected to fit."""


@contextmanager
def guarded(search: Search, settled: Callable[[], Thresholds | None]) -> Iterator[None]:
    """Refuse the search when it is full or, once it has run a while and its thresholds are `settled`, bound to be."""
    run, due = search.run, time.monotonic() + _SECONDS_BEFORE_FORECAST
    other_watchers = list(run.watchers)

    def forecast(enough: int) -> Array:
        thresholds = settled()
        if thresholds is None:
            return np.zeros(search.depth + 1)
        return _sampled_counts(search, thresholds, Run(*other_watchers, threads=run.threads), enough)

    def watch(run: Run) -> None:
        nonlocal due
        if time.monotonic() > due and settled() is not None:
            due, counts = math.inf, forecast(_SAFETY * search.limit)
            if counts.sum() > _SAFETY * search.limit:
                raise TooManyPatternsError(search, counts)

    run.watchers.append(watch)
    try:
        yield
    except SearchFullError:
        held = np.bincount(search.tracked.lengths.values, minlength=search.depth + 1)[: search.depth + 1]
        raise TooManyPatternsError(search, np.maximum(held, forecast(search.limit))) from None
    finally:
        run.watchers.remove(watch)


def _sampled_counts(search: Search, thresholds: Thresholds, run: Run, enough: int) -> Array:
    """Estimate the patterns worth extending at each length, by following a random few of them down."""
    most: Array = np.array(search.offsets, float) * np.maximum(thresholds.gains, thresholds.scales)
    if most.sum() <= search.limit:
        return most  # the supports of one length sum to its offsets, so few can be large
    sample = Search(search.corpus, Tracked(search.tracked.gap), search.depth, run)
    sample.limit = 1 << 62  # it holds only the extensions of a few patterns of each length
    counts, random, weight, first = np.zeros(search.depth + 1), np.random.default_rng(0), 1.0, 0
    for length in range(1, search.depth):
        nodes, _ = sample.frontier(thresholds, first)
        counts[length] = weight * len(nodes)
        if not len(nodes) or counts.sum() > enough:
            break
        chosen = random.permutation(nodes)[:_SAMPLE]
        weight, first = counts[length] / len(chosen), len(sample.tracked)
        sample.extend(chosen, None)
    return counts
