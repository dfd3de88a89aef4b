"""Standing queries, as server-sent events."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from indexer.api.watching import DEFAULT_INTERVAL, Standing
from indexer.base.errors import IndexerError, LimitError, StreamFullError
from indexer.base.run import Run
from indexer.model.queries import Query
from indexer.model.rows import to_json
from indexer.web.answers import Answers
from indexer.web.backend import Backend
from indexer.web.bounds import MAX_WATCHED_ROWS, MAX_WATCHES
from indexer.web.metrics import Metrics
from indexer.web.parameters import build_query, from_url
from indexer.web.wording import in_parameters, worded_summary

_KEEP_ALIVE_SECONDS = 15
_NAP_SECONDS = 0.1


class Watches:
    def __init__(self, backend: Backend, metrics: Metrics, answers: Answers) -> None:
        self._backend, self._answers = backend, answers
        self._open = 0
        metrics.watchers.set_function(lambda: self._open)

    async def watch(self, query_type: type[Query], request: Request) -> Any:
        """The reply is an ASGI application, so that it holds its place for exactly as long as it runs."""
        given = from_url(request, query_type)
        interval = given.pop("interval", DEFAULT_INTERVAL)
        query = build_query(query_type, given)
        if query.limit is None or query.limit > MAX_WATCHED_ROWS:
            query = replace(query, limit=MAX_WATCHED_ROWS + 1)
        stream = await to_thread.run_sync(self._backend.stream, request.path_params["name"])
        return partial(self._serve, request, Standing(stream, query, interval))

    async def _serve(self, request: Request, standing: Standing, scope: Scope, receive: Receive, send: Send) -> None:
        """The first answer comes before the headers, so that a refused query gets its own status."""
        if self._open >= MAX_WATCHES:
            raise StreamFullError(f"{MAX_WATCHES} event streams are open, which is the limit. Close one, or try later.")
        self._open += 1
        try:
            first = await self._look(request, standing)
            body = () if request.method == "HEAD" else self._body(request, standing, first)
            reply = StreamingResponse(body, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})
            await reply(scope, receive, send)
        finally:
            self._open -= 1

    async def _body(self, request: Request, standing: Standing, news: bytes) -> AsyncIterator[bytes]:
        while not self._backend.stopping:
            yield news or b": still here\n\n"
            try:
                news = await self._next_news(request, standing)
            except IndexerError as error:
                yield _event("error", {"error": in_parameters(str(error))})
                return

    async def _next_news(self, request: Request, standing: Standing) -> bytes:
        """Empty if it is time to show that the connection lives, or to stop."""
        quiet_until = time.monotonic() + _KEEP_ALIVE_SECONDS
        while not self._backend.stopping and (now := time.monotonic()) < quiet_until:
            if now < standing.due:
                await asyncio.sleep(min(_NAP_SECONDS, standing.due - now))
            elif news := await self._look(request, standing):
                return news
        return b""

    async def _look(self, request: Request, standing: Standing) -> bytes:
        return await self._answers.for_caller(request, lambda run: b"".join(_events(standing, run)))


def _events(standing: Standing, run: Run) -> Iterator[bytes]:
    if (update := standing.poll(run)) is None:
        return
    if len(update.answer) > MAX_WATCHED_ROWS:
        raise LimitError(f"An event stream follows at most {MAX_WATCHED_ROWS:,} rows. Give `limit=`, or ask for less.")
    if update.outage:
        yield _event("stalled", {"error": in_parameters(str(update.outage))})
    else:
        yield from (_event(change.event, change.to_plain()) for change in update.changes)
        yield _event("synced", worded_summary(update.answer))


def _event(name: str, data: dict[str, Any]) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (name.encode(), to_json({"event": name} | data))
