"""Getting a query answered, around workers that are busy or die."""

import time
from contextlib import suppress
from typing import Any

from indexer.api.interface import latest_time
from indexer.base.errors import ServiceError
from indexer.base.run import Run
from indexer.model.queries import Query
from indexer.model.results import Answer
from indexer.store import roster
from indexer.store.connection import StoreError
from indexer.store.streams import StoredStream
from indexer.store.tickets import Ticket, cached_answer

_POLL_SECONDS = 0.25
_RESEND_SECONDS = 3.0
"""A job may be lost, so one that nobody takes is sent again."""
_NO_WORKER_SECONDS = 2.0
_MOST_DEATHS = 5
"""After the first, the query runs in a process apart. So the others are not its doing."""


def ask(stream: StoredStream, query: Query, timeout: float, run: Run) -> Answer[Any]:
    store = stream.store
    if query.since is not None or query.until is not None:
        query = query.at(store.retrying(store.now), lambda: latest_time(lambda size: ask(stream, size, timeout, run)))
    if (cached := store.retrying(lambda: cached_answer(stream, query))) is not None:
        return cached
    asking, deadline = _Asking(stream, query), time.monotonic() + timeout
    try:
        while (answer := store.retrying(lambda: asking.step(run))) is None:
            run.tick()
            if time.monotonic() > deadline:
                raise ServiceError(f"The query was stopped after {timeout:g} s. {_remedy_for_timeout(stream)}")
    except BaseException:
        with suppress(StoreError):
            asking.ticket.abandon()
        raise
    return answer


def _remedy_for_timeout(stream: StoredStream) -> str:
    if items := stream.store.retrying(stream.state).items_to_reindex:
        return f"The stream is being re-indexed, with {items:,} items to go. That goes on, so ask again later."
    return "Ask for less, or raise the timeout."


class _Asking:
    def __init__(self, stream: StoredStream, query: Query) -> None:
        self.ticket = Ticket(stream)
        self._stream, self._query = stream, query
        self._sent_at: dict[str, float] = {}
        self._alone_since: float | None = None
        self._deaths = 0

    def step(self, run: Run) -> Answer[Any] | None:
        """See that a live worker has the query, then wait a moment for the answer."""
        holder = None
        if self._sent_at:
            is_open, holder, run.progress = self.ticket.renew()
            if not is_open:  # answered just now; or else the reply or the ticket was lost
                if (answer := self.ticket.wait(0.01)) is not None:
                    return answer
                self._sent_at.clear()
        workers = roster.ranked(roster.alive(self._stream.store), self._stream.id)
        if holder is not None and all(worker.name != holder for worker in workers):
            self._deaths += 1
            if self._deaths >= _MOST_DEATHS:
                raise ServiceError(f"{self._deaths} workers died while they had this query. See their logs.")
            self.ticket.release()
            holder = None
        now, obstacle = time.monotonic(), roster.why_none_works(workers)
        self._alone_since = (self._alone_since or now) if obstacle else None
        if self._alone_since and now - self._alone_since > _NO_WORKER_SECONDS:
            raise ServiceError(obstacle)
        if holder is None and workers:
            best, sent_at = workers[0].name, self._sent_at.get(workers[0].name)
            if sent_at is None or now - sent_at > _RESEND_SECONDS:
                self.ticket.send(best, self._query, apart=self._deaths > 0)
                self._sent_at[best] = now
        return self.ticket.wait(_POLL_SECONDS)
