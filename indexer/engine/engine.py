"""One stream in memory, and the answers to its queries. Both `Index` and the workers are built on it."""

from typing import Any

from indexer.base.arrays import Array
from indexer.base.run import Run
from indexer.corpus.corpus import Corpus
from indexer.corpus.encoding import Encoded
from indexer.corpus.originals import Originals, Page
from indexer.engine.answering import Answering
from indexer.engine.log import Log
from indexer.engine.scope import Scope
from indexer.model.kinds import Kind
from indexer.model.queries import Query
from indexer.model.results import Answer, Version
from indexer.phrases.pair_lists import PairLists


class Engine:
    def __init__(self, kind: Kind, stream_id: str, *, first_item: int = 0, tracking: bool = True) -> None:
        self.kind, self.originals = kind, Originals()
        self._whole = Scope(Corpus(), tracking=tracking)
        self._log = Log(kind, tracking=tracking) if kind.is_log else None
        self._stream_id, self._first_item = stream_id, first_item
        self.history = ""

    @property
    def whole(self) -> Scope:
        """For a log, as far as queries have needed its symbols."""
        return self._log.views.whole if self._log else self._whole

    @property
    def corpus(self) -> Corpus:
        """The symbols of every item."""
        return (self._log.whole() if self._log else self._whole).corpus

    @property
    def item_count(self) -> int:
        return self.originals.times.size

    @property
    def knows_levels(self) -> bool:
        return bool(self._log and self._log.levels.values.any())

    @property
    def nbytes(self) -> int:
        parts = (self.whole.corpus, self.originals, self.whole.phrases, self.whole.gaps)
        return sum(part.nbytes for part in parts) + (self._log.nbytes if self._log else 0)

    @property
    def version(self) -> Version:
        return Version(self._stream_id, self._first_item + self.item_count, self._first_item)

    def add(
        self,
        encoded: Encoded,
        keys: list[str | None],
        times: Array,
        pages: list[tuple[int, Page]],
        page_bytes: int,
        lists: PairLists | None = None,
    ) -> None:
        """Add items as `indexed_symbols` gives them, with their pair lists if those are already built."""
        if self._log:
            self._log.extend(encoded, keys)
        else:
            first_item, first_position = self.item_count, self.corpus.size
            table = self.corpus.extend(encoded, keys)
            if lists is not None:
                self._whole.phrases.adopt(lists.renumbered(table, first_position), first_item)
        self.originals.extend(times, pages, page_bytes)

    def expire(self, first_item: int, run: Run) -> None:
        """Forget the items before this one. What is left answers as a fresh index of it would."""
        if count := first_item - self._first_item:
            if self._log:
                self._log.expire(count, run)
            else:
                self._whole = self._whole.without_first(count, run)
            self.originals.expire(count)
            self._first_item = first_item

    def answer(self, query: Query, run: Run) -> Answer[Any]:
        """The query's window must already be resolved to timestamps."""
        answer = Answering(self.kind, self._log or self._whole, self.originals, query, run).answer()
        answer.kind, answer.version, answer.history = self.kind.name, self.version, self.history
        return answer
