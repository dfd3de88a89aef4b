"""One stream of the service."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any, BinaryIO, TypeVar

from indexer.api.asking import ask
from indexer.api.interface import Indexed
from indexer.api.producer import Producer, retry_set_aside
from indexer.base.errors import InputError, UnknownStreamError
from indexer.base.run import Run
from indexer.base.times import span
from indexer.model.checks import whole_number
from indexer.model.items import Batch
from indexer.model.kinds import Kind
from indexer.model.queries import Query
from indexer.model.results import Answer
from indexer.store.archive import export_stream
from indexer.store.streams import SourceMove, StoredStream

Outcome = TypeVar("Outcome")


class Stream(Indexed):
    """Once `add` or `append` returns, the items are stored, and every later query reflects them."""

    def __init__(self, stored: StoredStream, kind: Kind, timeout: float) -> None:
        super().__init__(kind)
        self.stored, self.timeout = stored, timeout
        self._producer = Producer(kind)

    @property
    def name(self) -> str:
        return self.stored.name

    def add_batch(
        self, batch: Batch, *, batch_id: str | None = None, move: SourceMove | None = None, patience: float = 30
    ) -> bool:
        """Store a batch whole or not at all, waiting up to `patience` seconds for room or for Redis.

        A `batch_id` that was seen in the last ten minutes adds nothing, and returns False.
        """
        return self._on_current(lambda stored: self._producer.send(stored, batch, batch_id, move, patience))

    def ask(self, query: Query, run: Run | None = None) -> Answer[Any]:
        self.stored.store.retrying(self.stored.store.check_primary)
        return self._on_current(lambda stored: ask(stored, query, self.timeout, run or Run()))

    def configure(self, *, keep_items: int | None = None, keep: str | float | timedelta | None = None) -> None:
        """Keep only the latest `keep_items` items, and only those that arrived within `keep`, such as "24h".

        None leaves a setting as it is, and 0 lifts it.
        """
        retention: dict[str, float] = {}
        if keep_items is not None:
            retention["keep_items"] = whole_number("keep_items", keep_items, 0)
        if keep is not None:
            retention["keep_seconds"] = span("keep", keep)
        if not retention:
            raise InputError("There is nothing to set. Give a number of items to keep, an age, or both.")
        self._on_current(lambda stored: stored.store.retrying(lambda: stored.configure(retention)))

    def retry(self, *, discard: bool = False) -> int:
        """Index again, or `discard`, the batches that were set aside. Returns the number of their items."""
        return self._on_current(lambda stored: retry_set_aside(stored, discard))

    def export(self, file: BinaryIO) -> None:
        """Write the whole stream to a binary file, which `Service.import_stream` reads."""
        store = self.stored.store
        with store.reporting():
            export_stream(StoredStream.named(store, self.name), file)

    def _on_current(self, action: Callable[[StoredStream], Outcome]) -> Outcome:
        """Follow the name to a stream that was dropped and created again, if it is of the same kind."""
        try:
            return action(self.stored)
        except UnknownStreamError:
            store = self.stored.store
            successor = store.retrying(lambda: StoredStream.named(store, self.name))
            if store.retrying(successor.state).settings != self.kind.settings:
                raise
            self.stored = successor
            return action(successor)
