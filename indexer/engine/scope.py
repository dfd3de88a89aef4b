"""The part of a stream that a query sees, with the miners over it."""

from indexer.base.arrays import Array
from indexer.base.run import Run
from indexer.corpus.corpus import Corpus
from indexer.gaps.miner import GapMiner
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

    def window(self, items: Array) -> "Scope":
        return Scope(self.corpus.window(items), items, tracking=False)
