"""Answering phrase queries from the pair lists or the live view, whichever serves."""

import numpy as np

from indexer.base import limits
from indexer.base.arrays import Array
from indexer.base.errors import LimitError
from indexer.base.run import Run
from indexer.corpus.corpus import Corpus
from indexer.model.queries import Phrases
from indexer.model.results import Result
from indexer.phrases import pair_lists
from indexer.phrases.candidates import Candidates, select
from indexer.phrases.growth import grow
from indexer.phrases.live_view import BYTES_PER_SYMBOL, LiveView
from indexer.phrases.pair_lists import PairLists

_SCANS_PER_LISTING = 10
_QUICK_VIEW_SYMBOLS = 4_000_000
_GROWTHS_PER_VIEW = 7
"""An unchanging stream gets a view at its third question or, if that would be a long wait, after this many."""

_TURNOVER = 1 / 16
"""Where more than this share of a stream expires between questions, growth is quicker than keeping a view."""

_SMALLEST_PART = 1 << 14
"""Smaller lists are not kept apart. Their items are listed together when lists are next needed."""


class PhraseMiner:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._parts: list[PairLists] = []
        self._listed_items = 0
        """Items whose inner pairs are in the parts."""
        self._merged_items = 0
        """Items whose pairs, spanning ones too, are all in the first part."""
        self._view: LiveView | None = None
        self._view_outgrew_budget = False
        self._growths = 0
        self._first_grown_at = 0
        """The size of the stream when growth first served, less what has expired since."""
        self._turned_over = 0
        """Symbols of the records that expiry has touched since the last question."""

    @property
    def nbytes(self) -> int:
        lists = sum(column.nbytes for part in self._parts for column in part)
        return lists + (self._view.nbytes if self._view else 0)

    def take_over(self, older: "PhraseMiner", items: int, run: Run) -> None:
        """Keep up the view of `older`, whose corpus had this many more items at its start."""
        corpus, view, older._view = older._corpus, older._view, None
        if not (view or older._growths):
            return
        bounds, records = corpus.bounds.values, corpus.records.values
        touched = np.flatnonzero(records <= records[:items].max())  # records are numbered as they first appear
        turned_over = older._turned_over + int((bounds[touched + 1] - bounds[touched]).sum())
        if turned_over <= _TURNOVER * self._corpus.size:
            if view:
                view.expire(corpus, items, touched, run)
            self._view, self._view_outgrew_budget, self._turned_over = view, older._view_outgrew_budget, turned_over
            self._growths, self._first_grown_at = older._growths, older._first_grown_at - int(bounds[items])

    def adopt(self, lists: PairLists, first_item: int) -> None:
        """Take ready-made lists for the items from `first_item` on, in place of building them."""
        if len(lists.positions) < _SMALLEST_PART:
            return
        self._list_items(first_item)
        self._parts.append(lists)
        self._listed_items = self._corpus.item_count

    def pair_lists(self) -> PairLists:
        """The whole corpus's lists. Only items that are new since the last call are read."""
        items = self._corpus.item_count
        if self._merged_items < items or not self._parts:
            just_built = not self._parts
            self._list_items(items)
            spanning = pair_lists.spanning(self._corpus, self._merged_items)
            if not (just_built and self._parts) or len(spanning.keys):
                self._parts = [pair_lists.merge([*self._parts, spanning])]
            self._merged_items = items
        return self._parts[0]

    def lists_to_find(self, phrases: int) -> PairLists | None:
        """The lists, if they are current or would pay for themselves over so many searches."""
        current = self._parts and self._merged_items == self._corpus.item_count
        return self.pair_lists() if current or phrases > _SCANS_PER_LISTING else None

    def phrases(self, query: Phrases, required: Array | None, run: Run) -> Result:
        records = self._corpus.record_count
        min_docs = query.threshold(records)
        result = select(self._candidates(min_docs, query.closed, run), query, required, self._corpus.vocabulary)
        if min_docs > records:
            result.notes.append(
                f"Support counts records, and there {'is' if records == 1 else 'are'} only {records:,} here, "
                f"so no phrase can reach {min_docs:,}."
            )
        if min_docs > records == 1:
            result.notes.append(
                "To find what repeats within one record, cut it into several: with keys, or with `split=` where files "
                'are read. Or use `patterns` with `gap="0,0"`, which counts occurrences.'
            )
        return result

    def _list_items(self, stop: int) -> None:
        if self._listed_items < stop:
            corpus = self._corpus
            bounds = corpus.bounds.values[self._listed_items : stop + 1]
            self._parts.append(pair_lists.build(corpus.symbols.values, bounds, len(corpus.vocabulary)))
            self._listed_items = stop

    def _candidates(self, min_docs: int, closed: bool, run: Run) -> Candidates:
        """Growth serves a first question. The view pays once the stream is asked again and again."""
        corpus, self._turned_over = self._corpus, 0
        view, self._view = self._view, None
        expected = view.nbytes + (corpus.size - view.read_through) * BYTES_PER_SYMBOL if view else 0
        fits = (expected or corpus.size * BYTES_PER_SYMBOL) <= limits.live_view_memory()
        fits = fits and not self._view_outgrew_budget
        patience = 2 if corpus.size < _QUICK_VIEW_SYMBOLS else _GROWTHS_PER_VIEW
        if not self._growths:
            self._first_grown_at = corpus.size
        if not fits or not (view or self._growths >= patience or self._first_grown_at < corpus.size):
            self._growths += 1
            if grown := grow(corpus, self.pair_lists(), min_docs, closed, run, patient=not fits):
                return grown
            if not fits:
                raise LimitError(
                    "These records repeat themselves at such length that their phrases need the live view, which "
                    f"would take about {corpus.size * BYTES_PER_SYMBOL // limits.MB + 1:,} MB. "
                    "Raise INDEXER_VIEW_MB above that, or ask about a window."
                )
        view = view or LiveView()
        view.catch_up(corpus, run)
        candidates = view.look_up(min_docs, closed)
        self._view_outgrew_budget = view.nbytes > limits.live_view_memory()
        self._view = None if self._view_outgrew_budget else view
        return candidates
