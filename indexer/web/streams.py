"""Looking at the service and after its streams. These handlers block, so the framework runs them on threads."""

from starlette.requests import Request
from starlette.responses import Response

from indexer.base.errors import ServiceError
from indexer.base.times import span
from indexer.model.checks import whole_number
from indexer.web.backend import Backend
from indexer.web.parameters import options
from indexer.web.replies import json_reply

SETTINGS = ("kind", "keep_items", "keep")


class Streams:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def health(self, request: Request) -> Response:
        """It needs no token, so it gives only a label."""
        try:
            trouble = self._backend.service().trouble(patience=0)
        except ServiceError:
            return json_reply({"status": "no redis"}, 503)
        return json_reply(
            {"status": trouble.label if trouble else "ok"}, 503 if trouble and trouble.stops_queries else 200
        )

    def status(self, request: Request) -> Response:
        return json_reply(self._backend.status())

    def every(self, request: Request) -> Response:
        return json_reply({"streams": self._backend.status()["streams"]})

    def one(self, request: Request) -> Response:
        stream = self._backend.stream(request.path_params["name"])
        if (status := self._backend.status()["streams"].get(stream.name)) is None:
            raise stream.stored.dropped()
        return json_reply(status)

    def configure(self, request: Request) -> Response:
        """The retention is read first, so that a refused one creates no stream."""
        given = options(request, SETTINGS)
        keep_items = whole_number("keep_items", given["keep_items"], 0) if "keep_items" in given else None
        keep = span("keep", given["keep"]) if "keep" in given else None
        stream = self._backend.stream(request.path_params["name"], given.get("kind"))
        if (keep_items, keep) != (None, None):
            stream.configure(keep_items=keep_items, keep=keep)
        return self.one(request)

    def drop(self, request: Request) -> Response:
        name = self._backend.stream(request.path_params["name"]).name
        self._backend.service().drop(name)
        return json_reply({"dropped": name})
