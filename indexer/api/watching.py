"""Standing queries: asked again as the stream moves, and told as the differences between their answers."""

import time
from collections.abc import Hashable, Iterator
from typing import Any, Literal, NamedTuple, Protocol

from indexer.base.errors import InputError, ServiceError
from indexer.base.run import Run
from indexer.model.queries import WATCHABLE, Query, Size
from indexer.model.results import Answer, Row, TemplateRow
from indexer.model.rows import plain_row, plain_template

DEFAULT_INTERVAL = 0.5

_SHORTEST_INTERVAL, _LONGEST_INTERVAL = 0.01, 86_400

WatchedRow = Row | TemplateRow


class Askable(Protocol):
    def ask(self, query: Query, run: Run | None = None) -> Answer[Any]: ...


class Change(NamedTuple):
    """To replay it, remove its pattern or template if it left, and otherwise put its row under that."""

    event: Literal["entered", "left", "changed"]
    row: WatchedRow
    """As it is now, or as it last was if it left."""
    previous: int | None
    """Its support in the answer before."""
    items: int
    """Items ever added to the stream, as of this answer."""

    def to_plain(self) -> dict[str, Any]:
        row = plain_template(self.row) if isinstance(self.row, TemplateRow) else plain_row(self.row)
        return {"event": self.event} | row | {"previous": self.previous, "items": self.items}


class Update(NamedTuple):
    answer: Answer[WatchedRow]
    changes: list[Change]
    outage: ServiceError | None = None
    """Why this is still the answer from before."""

    @property
    def notes(self) -> list[str]:
        return [f"{self.outage} Still trying."] if self.outage else self.answer.notes


def watched_query(query: str | Query, parameters: dict[str, Any]) -> Query:
    name = query if isinstance(query, str) else query.name
    if name not in WATCHABLE:
        raise InputError(f"{name!r} cannot be watched. Choose one of: {', '.join(WATCHABLE)}.")
    if isinstance(query, Query) and parameters:
        raise InputError("Give either a query object, or a query's name with its parameters.")
    return WATCHABLE[name](**parameters) if isinstance(query, str) else query


class Standing:
    """Once it has had an answer it outlasts an outage, and then catches up with all that happened."""

    def __init__(self, asked: Askable, query: Query, interval: float | str = DEFAULT_INTERVAL) -> None:
        self._asked, self._query, self._interval = asked, query, _seconds(interval)
        self.due = 0.0
        """When to poll next, by `time.monotonic`."""
        self._latest: Update | None = None
        self._rows: dict[Hashable, WatchedRow] = {}

    def updates(self) -> Iterator[Update]:
        return filter(None, self.looks())

    def looks(self) -> Iterator[Update | None]:
        """None for each look that finds nothing new."""
        while True:
            yield self.poll()
            time.sleep(max(0, self.due - time.monotonic()))

    def poll(self, run: Run | None = None) -> Update | None:
        """What is new since the last call, if anything is."""
        latest = self._latest
        try:
            if latest and not latest.outage and self._is_current(latest.answer, run):
                return None
            answer = self._asked.ask(self._query, run)
        except ServiceError as error:
            if latest is None:
                raise
            self._latest = Update(latest.answer, [], error)
            return None if latest.outage else self._latest
        finally:
            self.due = time.monotonic() + self._interval
        self._latest = Update(answer, self._changes(answer))
        is_same = latest and not latest.outage and _totals(latest.answer) == _totals(answer)
        return None if is_same and not self._latest.changes else self._latest

    def _is_current(self, answer: Answer[WatchedRow], run: Run | None) -> bool:
        return not self._query.slides and _items_of(self._asked.ask(Size(), run)) == _items_of(answer)

    def _changes(self, answer: Answer[WatchedRow]) -> list[Change]:
        before, items = self._rows, answer.version.items
        self._rows = {identity(row): row for row in answer}
        changes = [Change("left", row, row.support, items) for key, row in before.items() if key not in self._rows]
        for key, row in self._rows.items():
            if (old := before.get(key)) is None:
                changes.append(Change("entered", row, None, items))
            elif _state(old) != _state(row):
                changes.append(Change("changed", row, old.support, items))
        return changes


def identity(row: WatchedRow) -> Hashable:
    """What makes it the same row in another answer."""
    return row.template if isinstance(row, TemplateRow) else row.pattern


def _state(row: WatchedRow) -> object:
    """A template's share and bins move with every other entry, so they are no news."""
    return (row.support, row.level) if isinstance(row, TemplateRow) else row


def _items_of(answer: Answer[Any]) -> tuple[object, ...]:
    return answer.version, answer.history


def _totals(answer: Answer[WatchedRow]) -> tuple[object, ...]:
    return answer.version, answer.records, answer.total


def _seconds(interval: float | str) -> float:
    try:
        if _SHORTEST_INTERVAL <= (seconds := float(interval)) <= _LONGEST_INTERVAL:
            return seconds
    except (TypeError, ValueError):
        pass
    raise InputError(f"`interval=` is {interval!r}. Give seconds, from {_SHORTEST_INTERVAL} to {_LONGEST_INTERVAL:,}.")
