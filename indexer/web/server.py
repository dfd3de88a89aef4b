"""Running the application until a signal stops it."""

import logging
import socket
from types import FrameType

import uvicorn

from indexer.base.errors import ServiceError
from indexer.store.connection import Store
from indexer.web.app import create_app
from indexer.web.backend import Backend
from indexer.web.connections import Connection, allow_enough_files

log = logging.getLogger(__name__)

_GRACE_SECONDS = 3
_KEEP_ALIVE_SECONDS = 120
"""Longer than shippers keep an idle connection, so that they are the ones who close it."""


def run_server(store: Store, token: str, listener: socket.socket) -> None:
    allow_enough_files()
    backend = Backend(store)
    try:
        backend.service()
    except ServiceError as error:
        log.warning("%s Until then, requests are answered with 503.", error)

    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            """Queries and event streams end at once. Batches that are being stored get time to finish."""
            backend.stopping = self.should_exit = True

    config = uvicorn.Config(
        create_app(backend, token),
        log_config=None,
        access_log=False,
        server_header=False,
        lifespan="off",
        http=Connection,
        ws="none",
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    Server(config).run([listener])
