"""The part of a stream that a query sees, with the miners over it."""

import numpy as np

from indexer.base.arrays import Array
from indexer.base.run import Run
from indexer.corpus.corpus import Corpus
from indexer.gaps.miner import GapMiner
from indexer.model.items import UNDATED
from indexer.model.queries import Query
from indexer.phrases.miner import PhraseMiner


class Scope:
    """A whole stream, or a window that holds only the stream's `items`."""

    def __init__(self, corpus: Corpus, items: Array | None = None, *, tracking: bool) -> None:
        self.corpus, self._items, self._tracking = corpus, items, tracking
        self.phrases = PhraseMiner(corpus)
        self.gaps = GapMiner(corpus, tracking=tracking)

    def stream_items(self, items: Array) -> Array:
        """The numbers that these items have in the whole stream."""
        return items if self._items is None else self._items[items]

    def without_first(self, items: int, run: Run) -> "Scope":
        """The whole stream once its first items have expired."""
        rest = Scope(self.corpus.without_first(items), tracking=self._tracking)
        rest.phrases.take_over(self.phrases, items, run)
        rest.gaps.take_over(self.gaps, items, run)
        return rest

    def window(self, query: Query, times: Array) -> "Scope":
        """The query's window of this stream, given each item's time. Among equal times, later arrivals are later."""
        if not query.windowed:
            return self
        inside = np.ones(len(times), np.bool_)
        if query.since is not None:
            inside &= times >= query.since
        if query.until is not None:
            inside &= (times < query.until) & (times != UNDATED)
        items = np.flatnonzero(inside)
        if query.last is not None and query.last < len(items):
            if not (times[1:] >= times[:-1]).all():
                items = items[np.argsort(times[items], kind="stable")]
            items = np.sort(items[-query.last :])
        return self if len(items) == len(times) else Scope(self.corpus.window(items), items, tracking=False)
