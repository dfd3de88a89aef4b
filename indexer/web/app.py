"""The routes."""

from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from indexer.base.errors import IndexerError
from indexer.model.queries import QUERIES, WATCHABLE
from indexer.web.answers import Answers
from indexer.web.backend import Backend
from indexer.web.bodies import Bodies
from indexer.web.forms import forms
from indexer.web.guard import Guard
from indexer.web.ingest import Ingest
from indexer.web.metrics import Metrics
from indexer.web.openapi import STREAM, description
from indexer.web.replies import error_reply, json_reply
from indexer.web.streams import Streams
from indexer.web.watches import Watches

_STATIC = Path(__file__).with_name("static")


def routes(backend: Backend, metrics: Metrics) -> list[Route]:
    """Those that the OpenAPI description covers."""
    bodies = Bodies()
    streams, ingest, answers = Streams(backend), Ingest(backend, metrics, bodies), Answers(backend, metrics, bodies)
    watches = Watches(backend, metrics, answers)
    return [
        *(Route(path, ingest.post, methods=["POST"]) for path in (f"{STREAM}/items", f"{STREAM}/v1/logs", "/v1/logs")),
        *(Route(f"{STREAM}/{name}", partial(answers.ask, q), methods=["GET", "POST"]) for name, q in QUERIES.items()),
        *(Route(f"{STREAM}/{name}/watch", partial(watches.watch, query)) for name, query in WATCHABLE.items()),
        Route(STREAM, streams.one),
        Route(STREAM, streams.configure, methods=["PUT"]),
        Route(STREAM, streams.drop, methods=["DELETE"]),
        Route("/v1/streams", streams.every),
        Route("/v1/status", streams.status),
        Route("/healthz", streams.health),
        Route("/metrics", metrics.scrape),
    ]


def create_app(backend: Backend, token: str) -> ASGIApp:
    metrics = Metrics(backend)

    async def refuse(request: Request, error: Exception) -> Response:
        reply = error_reply(request, error)
        metrics.errors.labels(reply.status_code).inc()
        return reply

    async def fail(request: Request, error: Exception) -> Response:
        return await refuse(request, IndexerError("The web server failed on this request. Its log has more."))

    async def hung_up(request: Request, error: Exception) -> Response:
        return Response(status_code=400)

    app = Starlette(
        routes=[
            *routes(backend, metrics),
            Route("/openapi.json", lambda request: json_reply(description())),
            Route("/", lambda request: FileResponse(_STATIC / "index.html")),
            Route("/static/forms.json", lambda request: json_reply(forms())),
            Mount("/static", StaticFiles(directory=_STATIC)),
        ],
        exception_handlers={IndexerError: refuse, HTTPException: refuse, ClientDisconnect: hung_up, Exception: fail},
    )
    return Guard(app, token, metrics)
