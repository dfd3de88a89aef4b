"""The service as request handlers see it: quick to say that Redis is away, and with rates."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from indexer.api.service import DEFAULT_TIMEOUT, Service
from indexer.api.stream import Stream
from indexer.base.errors import UnknownStreamError
from indexer.store.connection import Store
from indexer.store.streams import StoredStream

Outcome = TypeVar("Outcome")

PATIENCE = 0.5
"""Seconds that a request waits for Redis or for room. After that, waiting is the caller's business."""

_OPEN_STREAMS = 1024
_RATE_SECONDS = 10


class Backend:
    """Its methods block, and may be called from any thread."""

    def __init__(self, store: Store) -> None:
        self.stopping = False
        self._store = store
        self._service: Service | None = None
        self._streams: dict[str, Stream] = {}
        self._samples: dict[str, deque[tuple[float, int]]] = {}
        """For each stream: when its acknowledged items were read, and how many there were."""
        self._sampling = threading.Lock()

    def service(self) -> Service:
        self._promptly(self._store.ping)
        self._service = self._service or Service(self._store, DEFAULT_TIMEOUT)
        return self._service

    def stream(self, name: str, kind: str | None = None, layout: str | None = None) -> Stream:
        """With a `kind`, it is created if there is none of this name."""
        if (held := self._streams.get(name)) and kind in (None, held.kind.name) and layout in (None, held.kind.layout):
            with suppress(UnknownStreamError):
                if self._promptly(lambda: StoredStream.named(self._store, name)).id == held.stored.id:
                    return held
        try:
            stream = self.service().stream(name, kind, layout=layout)
        except UnknownStreamError:
            raise UnknownStreamError(
                f"There is no stream {name!r}. Create it by posting items with ?kind=, such as ?kind=words."
            ) from None
        if len(self._streams) >= _OPEN_STREAMS:
            self._streams.clear()
        self._streams[name] = stream
        return stream

    def stream_ids(self) -> set[str]:
        return {stream.id for stream in self._promptly(lambda: StoredStream.every(self._store))}

    def status(self) -> dict[str, Any]:
        """As `Service.status`, with each stream's `rate`."""
        service = self.service()
        with self._sampling:
            status = service.status()
            self._samples = {name: self._samples.get(name, deque()) for name in status["streams"]}
            for name, stream in status["streams"].items():
                stream["rate"] = _rate(self._samples[name], time.monotonic(), stream.get("acknowledged", 0))
        return status

    def _promptly(self, action: Callable[[], Outcome]) -> Outcome:
        return self._store.retrying(action, PATIENCE, await_loading=False)


def _rate(samples: deque[tuple[float, int]], now: float, acknowledged: int) -> float | None:
    """Items a second since the newest sample that is old enough, or else the oldest. None at the first look."""
    if samples and acknowledged < samples[-1][1]:  # dropped and created again
        samples.clear()
    samples.append((now, acknowledged))
    while len(samples) > 1 and samples[1][0] <= now - _RATE_SECONDS:
        samples.popleft()
    then, before = samples[0]
    return (acknowledged - before) / (now - then) if now - then >= 0.5 else None
