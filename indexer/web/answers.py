"""Answering queries. One that nobody waits for is abandoned."""

import asyncio
import time
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, TypeVar

import orjson
from anyio import CapacityLimiter, to_thread
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from indexer.base.errors import InputError, ServiceError
from indexer.base.run import Run
from indexer.ingest.posted.bounds import check_json
from indexer.model.queries import Query
from indexer.model.results import Answer
from indexer.model.rows import plain_rows, to_json
from indexer.web.backend import Backend
from indexer.web.bodies import Bodies, decompressed
from indexer.web.metrics import Metrics
from indexer.web.parameters import build_query, from_url
from indexer.web.replies import JSON
from indexer.web.wording import worded_summary

Outcome = TypeVar("Outcome")

_THREADS = 128
"""They mostly wait for a worker."""
_ROWS_AT_ONCE = 4096


class Answers:
    def __init__(self, backend: Backend, metrics: Metrics, bodies: Bodies) -> None:
        self._backend, self._metrics, self._bodies = backend, metrics, bodies
        self._threads = CapacityLimiter(_THREADS)

    async def ask(self, query_type: type[Query], request: Request) -> Response:
        given = from_url(request, query_type)
        if request.method == "POST":
            async with self._bodies.held(request) as body:
                given |= await to_thread.run_sync(_posted, body, request)
        query = build_query(query_type, given)

        def answer(run: Run) -> Response:
            started = time.perf_counter()
            found = self._backend.stream(request.path_params["name"]).ask(query, run)
            self._metrics.query_seconds.labels(query.name).observe(time.perf_counter() - started)
            if len(found) > _ROWS_AT_ONCE:
                return StreamingResponse(_json_parts(found), media_type=JSON)
            return Response(b"".join(_json_parts(found)), media_type=JSON)

        return await self.for_caller(request, answer)

    async def for_caller(self, request: Request, work: Callable[[Run], Outcome]) -> Outcome:
        """Do blocking work on a thread, for as long as the caller stays and the server runs."""

        async def hung_up() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass

        def check(run: Run) -> None:
            if gone.done() or self._backend.stopping:
                raise ServiceError("The query was abandoned, because the server is stopping. Ask again later.")

        gone = asyncio.create_task(hung_up())
        try:
            return await to_thread.run_sync(work, Run(check), limiter=self._threads)
        finally:
            gone.cancel()


def _posted(body: bytes, request: Request) -> dict[str, Any]:
    """Parameters in a JSON body, for a phrase that is too long for a URL."""
    check_json(body := decompressed(body, request))
    try:
        given = orjson.loads(body or b"{}")
    except orjson.JSONDecodeError:
        given = None
    if not isinstance(given, dict):
        raise InputError('The body is not a JSON object. Send the parameters as one, such as {"min_docs": 2}.')
    return given


def _json_parts(answer: Answer[Any]) -> Iterator[bytes]:
    yield to_json(worded_summary(answer))[:-1] + b',"rows":['
    rows, comma = plain_rows(answer), b""
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        yield comma + to_json(some)[1:-1]
        comma = b","
    yield b"]}"
