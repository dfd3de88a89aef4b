"""The methods that an in-process index and a stream of the service share."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import timedelta
from typing import Any, TypedDict, Unpack, cast

from indexer.api.watching import DEFAULT_INTERVAL, Change, Standing, watched_query
from indexer.base.run import Run
from indexer.base.times import Moment
from indexer.ingest.calls import make_batch
from indexer.ingest.notes import Notes
from indexer.model.checks import Number
from indexer.model.items import Batch, Item, Label
from indexer.model.kinds import Kind
from indexer.model.queries import Count, Find, Patterns, Phrases, Query, Size, Templates, Top, Values
from indexer.model.results import Answer, Counted, Found, Plot, Result, TemplateTable, ValueTable

log = logging.getLogger(__name__)


class Selection(TypedDict, total=False):
    """The items that a query is about. A time may be a duration back from now, such as "15m", or a time of day."""

    since: Moment | timedelta | None
    """Inclusive."""
    until: Moment | timedelta | None
    """Exclusive."""
    last: int | None
    """Only the latest so many items."""
    where: str | list[str] | None
    """Conditions on fields, such as "status>=500", which must all hold."""
    level: str | None
    """Only a log's entries of this level or above."""
    grep: str | None
    """Only items whose original text holds this text."""


def latest_time(ask: Callable[[Query], Answer[Any]]) -> float | None:
    return cast(Plot, ask(Size())).latest


class Indexed(ABC):
    def __init__(self, kind: Kind) -> None:
        self.kind, self._told = kind, set[str]()

    @abstractmethod
    def add_batch(self, batch: Batch, *, batch_id: str | None = None) -> bool:
        """Add items that `make_batch` has checked. False if this `batch_id` was already taken."""

    @abstractmethod
    def ask(self, query: Query, run: Run | None = None) -> Answer[Any]:
        """Answer a query object. The answer reflects every item that was added before."""

    def add(
        self,
        items: Iterable[Item],
        *,
        keys: Iterable[Label | None] | None = None,
        times: Iterable[Moment | None] | None = None,
        ids: Iterable[Label | None] | None = None,
        fields: Iterable[Mapping[str, Any] | None] | None = None,
        batch_id: str | None = None,
    ) -> None:
        """Add items: strings, lists of symbols, or a frame's rows. Each is a record of its own unless it has a key.

        `keys`, `times`, `ids` and `fields` hold one value for each item: for `fields`, a dict. A frame's other columns
        are fields too. If any item is refused, none is added.
        A call with a `batch_id` is safe to repeat: the service remembers the id for ten minutes.
        What was irregular about their times is logged, once for each sort.
        """
        self.add_batch(make_batch(self.kind, items, keys, times, ids, fields, notes := Notes()), batch_id=batch_id)
        for note in notes.untold(totals=False):
            if (sort := note.partition(":")[0]) not in self._told:
                self._told.add(sort)
                log.warning("%s", note)

    def append(self, item: Item, key: Label, *, time: Moment | None = None, id: Label | None = None) -> None:
        """Add a chunk to the end of the record with this key."""
        self.add([item], keys=[key], times=[time], ids=[id])

    def templates(self, *, limit: int | None = None, **selection: Unpack[Selection]) -> TemplateTable:
        """What is in a log, the commonest first. Each entry lies in exactly one template."""
        return cast(TemplateTable, self._ask(Templates, locals()))

    def values(
        self,
        template: str | None = None,
        *,
        of: str | None = None,
        limit: int | None = None,
        **selection: Unpack[Selection],
    ) -> ValueTable:
        """The values behind a template's slots, or `of` a field, with `limit` for each. With neither, the fields."""
        return cast(ValueTable, self._ask(Values, locals()))

    def phrases(
        self,
        min_docs: int | str,
        *,
        closed: bool = False,
        min_length: int = 1,
        max_length: int | None = None,
        sort: str = "coverage",
        contains: Item | None = None,
        limit: int | None = None,
        examples: int = 0,
        **selection: Unpack[Selection],
    ) -> Result:
        """The maximal, or `closed`, phrases that at least `min_docs` records (or a share, as "1%") contain."""
        return cast(Result, self._ask(Phrases, locals()))

    def patterns(
        self,
        gap: tuple[int, int] | str,
        min_ratio: Number,
        max_length: int,
        *,
        maximal: bool = False,
        order: str | None = None,
        limit: int | None = None,
        examples: int = 0,
        **selection: Unpack[Selection],
    ) -> Result:
        """The frequent gap patterns of up to `max_length` symbols, longest first."""
        return cast(Result, self._ask(Patterns, locals()))

    def top(
        self,
        gap: tuple[int, int] | str,
        k: int,
        max_length: int,
        *,
        min_ratio: Number | None = None,
        beam: Number | None = None,
        limit: int | None = None,
        examples: int = 0,
        **selection: Unpack[Selection],
    ) -> Result:
        """The `k` gap patterns of highest support for each length. Exact, unless a `beam` is given."""
        return cast(Result, self._ask(Top, locals()))

    def count(
        self,
        pattern: Item,
        gap: tuple[int, int] | str,
        *,
        nettree: bool = False,
        examples: int = 0,
        **selection: Unpack[Selection],
    ) -> Counted:
        """One gap pattern's support and, with `nettree`, its end positions and their path counts."""
        return cast(Counted, self._ask(Count, locals()))

    def find(
        self,
        phrase: Item | None = None,
        *,
        template: str | None = None,
        limit: int | None = None,
        **selection: Unpack[Selection],
    ) -> Found:
        """The records that contain a phrase, or an entry of a template, each with its first occurrence in context."""
        return cast(Found, self._ask(Find, locals()))

    def watch(self, query: str | Query, *, interval: float = DEFAULT_INTERVAL, **parameters: Any) -> Iterator[Change]:
        """Keep a query standing, as in `watch("phrases", min_docs=2)`, and yield what enters, leaves or changes.

        The rows of the first answer all enter. It looks again every `interval` seconds, and never ends.
        """
        standing = Standing(self, watched_query(query, parameters), interval)
        return (change for update in standing.updates() for change in update.changes)

    def _ask(self, query: type[Query], arguments: dict[str, Any]) -> Answer[Any]:
        """Ask with a method's own arguments, whose names are the query's fields."""
        named = {name: value for name, value in arguments.items() if name not in ("self", "selection")}
        return self.ask(query(**named, **arguments["selection"]))
