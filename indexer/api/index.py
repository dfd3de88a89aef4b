"""An index in the caller's own process, with no Redis."""

import secrets
import threading
import time
from collections.abc import Iterable
from functools import partial
from typing import Any

from indexer.api.interface import Indexed, latest_time
from indexer.base import limits
from indexer.base.errors import InputError
from indexer.base.run import Run
from indexer.corpus.originals import Page
from indexer.engine.engine import Engine
from indexer.ingest.symbols import indexed_symbols
from indexer.model.items import Batch
from indexer.model.kinds import kind_named
from indexer.model.queries import Query
from indexer.model.results import Answer
from indexer.model.texts import Texts
from indexer.store.batches import decode_batch, encode_batch

_SMALLEST_PART, _LARGEST_PART = 1 << 19, 16 << 20
"""Characters that one thread splits at once."""


class Index(Indexed):
    """Add items and ask at any time, from any thread.

    `masks` are regular expressions for more values to mask in logs. `layout` is one for a log's entries, with the
    named groups `time`, `level` and `message`.
    With `tracking=False`, nothing is spent on making later gap-pattern queries quicker.
    """

    def __init__(
        self,
        kind: str = "words",
        *,
        masks: Iterable[str] | None = None,
        layout: str | None = None,
        tracking: bool = True,
    ) -> None:
        super().__init__(kind_named(kind, masks, layout))
        self._engine = Engine(self.kind, secrets.token_hex(8), tracking=tracking)
        self._lock = threading.Lock()
        self._batch_ids: set[str] = set()
        self.keeps_text = True
        """Without the items' text there are no matches, fields or values."""

    @property
    def knows_levels(self) -> bool:
        """Whether this is a log in which some entry has had a level. Selecting by level then reads no text."""
        return self._engine.knows_levels

    def __len__(self) -> int:
        """The number of items."""
        return self._engine.item_count

    def add_batch(self, batch: Batch, *, batch_id: str | None = None) -> bool:
        share = int(batch.sizes.sum()) // limits.cores() + 1
        is_scanned = isinstance(batch.contents, Texts) and batch.contents.shapes
        parts = [batch] if is_scanned else list(batch.cut(min(max(share, _SMALLEST_PART), _LARGEST_PART)))
        encodings = Run().map(partial(indexed_symbols, self.kind), parts, brief=len(parts) <= 1)
        pages = list(map(self._page_of, parts))
        with self._lock:
            if batch_id in self._batch_ids:
                return False
            self._engine.whole.corpus.check_room(sum(len(encoded.ids) for encoded in encodings))
            now = time.time()
            for part, encoded, (page, size) in zip(parts, encodings, pages, strict=True):
                self._engine.add(encoded, part.keys, part.times_or(now), [(0, page)], size)
            if batch_id is not None:
                self._batch_ids.add(batch_id)
        return True

    def _page_of(self, part: Batch) -> tuple[Page, int]:
        """And its bytes. A large log is kept compressed."""
        if not self.keeps_text:
            return Page(_not_kept), 0
        if isinstance(part.contents, Texts):
            return Page(partial(decode_batch, stored := encode_batch(part))), len(stored)
        return Page(partial(part.part, 0, len(part))), int(part.sizes.sum())

    def ask(self, query: Query, run: Run | None = None) -> Answer[Any]:
        with self._lock:
            return self._engine.answer(
                query.at(time.time(), lambda: latest_time(partial(self._engine.answer, run=Run()))), run or Run()
            )


def _not_kept() -> Batch:
    raise InputError("This index keeps no text, so it has no matches, fields or values. Leave `keeps_text` set.")
