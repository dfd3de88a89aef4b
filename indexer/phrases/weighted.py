"""The phrases of records that repeat, from one copy of each. The work follows their variety, and not their number."""

import numpy as np

from indexer.base.arrays import Array
from indexer.base.run import Run
from indexer.corpus.corpus import Corpus
from indexer.model.queries import Phrases
from indexer.model.results import Result
from indexer.phrases import pair_lists
from indexer.phrases.candidates import select
from indexer.phrases.growth import grow

_MOST_COVERAGE = 1 << 31


class WeightedRecords:
    """Item i of `distinct` stands for `weights[i]` records."""

    def __init__(self, distinct: Corpus, weights: Array) -> None:
        used = np.flatnonzero(weights)
        self._corpus, self._weights = distinct.window(used), weights[used].astype(np.int32)
        self.count = int(weights.sum())
        self._lists = pair_lists.build(
            self._corpus.symbols.values, self._corpus.bounds.values, len(distinct.vocabulary)
        )

    def phrases(self, query: Phrases, required: Array | None, run: Run) -> Result | None:
        """None where only the records themselves will do: there are too few or too many, or they are periodic."""
        corpus, min_docs = self._corpus, query.threshold(self.count)
        if min_docs > self.count or np.diff(corpus.bounds.values) @ self._weights >= _MOST_COVERAGE:
            return None
        grown = grow(corpus, self._lists, min_docs, query.closed, run, patient=False, weights=self._weights)
        return grown and select(grown, query, required, corpus.vocabulary)
