"""Bounding connections. Uvicorn's own limit refuses requests, and leaves a connection that sends none alone."""

import asyncio
import resource

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from indexer.model.rows import to_json
from indexer.web.bounds import MAX_CONNECTIONS, MAX_HEAD_BYTES

_REFUSAL = to_json({"error": f"{MAX_CONNECTIONS:,} connections are open, which is the limit. Try again later."})
_REFUSAL_HEAD = (
    b"HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nRetry-After: 1\r\n"
    b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n" % len(_REFUSAL)
)


def allow_enough_files() -> None:
    """The usual soft limit of 1,024 would be met first, and connections to Redis would fail."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 4 * MAX_CONNECTIONS if hard == resource.RLIM_INFINITY else min(hard, 4 * MAX_CONNECTIONS)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


class Connection(HttpToolsProtocol):
    """It is closed once no request has been in progress for the keep-alive time, whatever trickles in."""

    _idle: asyncio.TimerHandle | None = None
    _head_bytes: int | None = None
    """None unless a request's head is arriving."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_request()
        if len(self.connections) > MAX_CONNECTIONS:
            self.connections.discard(self)
            transport.write(_REFUSAL_HEAD + _REFUSAL)
            transport.close()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._idle:
            self._idle.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._head_bytes is not None:
            self._head_bytes += len(data)
            if self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
                self.send_400_response("The URL and the headers are too long. Send a long query as a POST.")

    def on_message_begin(self) -> None:
        self._head_bytes = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._await_request()

    def _await_request(self) -> None:
        if self._idle:
            self._idle.cancel()
        self._idle = self.loop.call_later(self.timeout_keep_alive, self._close_if_idle)

    def _close_if_idle(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self.transport.close()
