"""One stream in memory, and the answers to its queries. Both `Index` and the workers are built on it."""

from collections.abc import Iterator
from typing import Any

from indexer.base.arrays import Array
from indexer.base.run import Run
from indexer.corpus.corpus import Corpus
from indexer.corpus.encoding import Encoded
from indexer.corpus.originals import Originals, Page
from indexer.engine.answering import Answering
from indexer.engine.scope import Scope
from indexer.ingest.symbols import symbols_of
from indexer.model.kinds import MASK, Kind
from indexer.model.queries import Query
from indexer.model.results import Answer, Version
from indexer.phrases.pair_lists import PairLists


class Engine:
    def __init__(self, kind: Kind, stream_id: str, *, first_item: int = 0, tracking: bool = True) -> None:
        self.kind, self.originals = kind, Originals()
        self.whole = Scope(Corpus(), tracking=tracking)
        self._stream_id, self._first_item = stream_id, first_item
        self.history = ""

    @property
    def corpus(self) -> Corpus:
        return self.whole.corpus

    @property
    def nbytes(self) -> int:
        return self.corpus.nbytes + self.originals.nbytes + self.whole.phrases.nbytes + self.whole.gaps.nbytes

    @property
    def version(self) -> Version:
        return Version(self._stream_id, self._first_item + self.corpus.item_count, self._first_item)

    def add(
        self,
        encoded: Encoded,
        keys: list[str | None],
        times: Array,
        pages: list[tuple[int, Page]],
        page_bytes: int,
        lists: PairLists | None = None,
    ) -> None:
        """Add items, with their pair lists if those are already built."""
        first_item, first_position = self.corpus.item_count, self.corpus.size
        table = self.corpus.extend(encoded, keys)
        self.originals.extend(times, pages, page_bytes)
        if lists is not None:
            self.whole.phrases.adopt(lists.renumbered(table, first_position), first_item)

    def expire(self, first_item: int, run: Run) -> None:
        """Forget the items before this one. What is left answers as a fresh index of it would."""
        if count := first_item - self._first_item:
            self.whole = self.whole.without_first(count, run)
            self.originals.expire(count)
            self._first_item = first_item

    def answer(self, query: Query, run: Run) -> Answer[Any]:
        """The query's window must already be resolved to timestamps."""
        scope = self.whole.window(query, self.originals.times.values)
        answer = Answering(self.kind, self.corpus, self.originals, scope, run).answer(query)
        answer.kind, answer.version, answer.records = self.kind.name, self.version, scope.corpus.record_count
        answer.history = self.history
        if self.kind.is_log:
            answer.notes += self._masking_notes(query)
        if not scope.corpus.item_count:
            answer.notes = ["No item lies in this window." if self.corpus.item_count else "There are no items."]
        return answer

    def _masking_notes(self, query: Query) -> Iterator[str]:
        for asked in query.sought:
            symbols = " ".join(symbols_of(self.kind, asked))
            if symbols.count(MASK) > str(asked).count(MASK):
                yield f"Values in logs are masked, so this asks for {symbols!r}, where {MASK} stands for any value."
