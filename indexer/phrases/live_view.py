"""The live view: phrases at any threshold by look-up, kept current by reading only what is new."""

import numpy as np

from indexer.base.arrays import Array
from indexer.base.compiled import kernel
from indexer.base.run import Run
from indexer.corpus.corpus import Corpus
from indexer.corpus.layout import lay_out
from indexer.phrases.automaton import DOCS, EXT, LENGTH, Automaton
from indexer.phrases.candidates import Candidates

BYTES_PER_SYMBOL = 64
"""What to expect of a view before it is built."""


class LiveView:
    """The automaton, and a ranking by support of its closed states that two records or more hold.

    A look-up reads the head of the ranking, and the states that changed since it was made.
    """

    def __init__(self) -> None:
        self.read_through = 0
        self._automaton = Automaton()
        self._ranking = np.empty((0, 4), np.int32)
        self._negated_docs = np.empty(0, np.int32)

    @property
    def nbytes(self) -> int:
        return self._automaton.nbytes + self._ranking.nbytes + self._negated_docs.nbytes

    def catch_up(self, corpus: Corpus, run: Run) -> None:
        """If this is interrupted, the view must be discarded."""
        if self.read_through < corpus.size:
            self._automaton.add(lay_out(corpus, self.read_through, tail=corpus.size), run)
            self.read_through = corpus.size

    def expire(self, corpus: Corpus, items: int, touched: Array, run: Run) -> None:
        """Forget the first `items`. `touched` are all items of their records. If interrupted, discard the view."""
        bounds = corpus.bounds.values
        read = touched[bounds[touched] < self.read_through]
        self._automaton.remove(lay_out(corpus.window(read)), run)
        self._automaton.add(lay_out(corpus.window(read[read >= items])), run)
        self.read_through = max(0, self.read_through - int(bounds[items]))

    def look_up(self, min_docs: int, closed: bool) -> Candidates:
        self._automaton.mend()
        states, changed = self._automaton.states.values, self._automaton.changed.values
        unranked = self._automaton.changes.values
        if len(unranked) > len(self._ranking) // 8 + 1024:
            self._rank(unranked)
            unranked = unranked[:0]
        if min_docs == 1:
            head, unranked = self._ranking[:0], np.arange(1, len(states), dtype=np.int32)
        else:
            head = self._ranking[: np.searchsorted(self._negated_docs, np.int32(-min(min_docs, 1 << 30)), "right")]
        rows = np.empty((len(head) + len(unranked) + 1, 4), np.int32)
        count = _gather(head, unranked, states, changed, min_docs, closed, rows)
        return Candidates(rows[:count], self._automaton.spell)

    def _rank(self, unranked: Array) -> None:
        states, changed = self._automaton.states.values, self._automaton.changed.values
        rows = np.empty((len(self._ranking) + len(unranked) + 1, 4), np.int32)
        rows = rows[: _gather(self._ranking, unranked, states, changed, 2, True, rows)]
        self._ranking = rows.take(np.argsort(-rows[:, 2], kind="stable"), axis=0)
        self._negated_docs = -self._ranking[:, 2]
        self._automaton.forget_changes()


@kernel
def _gather(
    ranked: Array, unranked: Array, states: Array, changed: Array, min_docs: int, closed: bool, rows: Array
) -> int:
    """Write (state, length, docs, ext) for each maximal or closed state, and return their number."""
    count = 0
    for row in range(len(ranked)):
        for field in range(4):
            rows[count, field] = ranked[row, field]
        count += (closed | (ranked[row, 3] < min_docs)) & (not changed[ranked[row, 0]])
    for state in unranked:
        docs, ext = states[state, DOCS], states[state, EXT]
        rows[count, 0], rows[count, 1], rows[count, 2], rows[count, 3] = (state, states[state, LENGTH], docs, ext)
        count += (docs >= min_docs) & (ext < (docs if closed else min_docs))
    return count
