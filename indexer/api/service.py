"""A connection to the service, and its streams as a whole."""

import os
from collections.abc import Iterable
from typing import Any, BinaryIO, NamedTuple

from indexer.api.stream import Stream
from indexer.base.errors import InputError, ServiceError, StorageError, UnknownStreamError
from indexer.model.kinds import kind_named
from indexer.store import disk, fitness, roster
from indexer.store.archive import import_stream
from indexer.store.connection import Store
from indexer.store.local import open_store
from indexer.store.streams import StoredStream, new_state

DEFAULT_TIMEOUT = 600.0


class Trouble(NamedTuple):
    """Why the service cannot do all of its work."""

    label: str
    message: str
    stops_queries: bool = True


def connect(
    url: str | None = None, *, data: str | os.PathLike[str] | None = None, timeout: float = DEFAULT_TIMEOUT
) -> "Service":
    """Reach the service at a Redis URL, or the local one that `indexer serve` runs in the folder `data`.

    Without either, INDEXER_URL or INDEXER_DATA is used, or else the default data folder.
    A query is given up after `timeout` seconds.
    """
    return Service(open_store(url, data), timeout)


class Service:
    """It may be shared between threads."""

    def __init__(self, store: Store, timeout: float) -> None:
        if not isinstance(timeout, int | float) or not timeout > 0:
            raise InputError(f"timeout is {timeout!r}. Give a number of seconds above zero.")
        self.store, self.timeout = store, timeout
        store.check_durable()

    def stream(
        self, name: str, kind: str | None = None, *, masks: Iterable[str] | None = None, layout: str | None = None
    ) -> Stream:
        """Open a stream. With a `kind`, it is created if there is none of this name.

        `masks` and `layout` are as for `Index`. They are fixed when the stream is created.
        """
        wanted = None if kind is None else kind_named(kind, masks, layout)

        def open_stream() -> Stream:
            try:
                stored = StoredStream.named(self.store, name)
            except UnknownStreamError:
                if wanted is None:
                    raise
                stored = StoredStream(self.store, name).publish(new_state(wanted.settings))
            return Stream(stored, stored.state().kind, self.timeout)

        stream = self.store.retrying(open_stream)
        if wanted is not None and wanted.name != stream.kind.name:
            raise InputError(
                f"The stream {name!r} is of the kind {stream.kind.name}, not {wanted.name}. "
                "Use that kind or another name, or drop the stream first."
            )
        asked, own = kind_named(stream.kind.name, masks, layout), stream.kind
        if asked.masks not in ((), own.masks) or asked.layout not in (None, own.layout):
            other = f"other masks: {', '.join(own.masks) or 'none'}"
            other = other if asked.layout in (None, own.layout) else f"another layout: {own.layout or 'none'}"
            raise InputError(
                f"The stream {name!r} has {other}. Masks and layout are fixed when it is created, "
                "so leave yours out, use another name, or drop the stream first."
            )
        return stream

    def streams(self) -> list[str]:
        return [stream.name for stream in self.store.retrying(lambda: StoredStream.every(self.store))]

    def drop(self, name: str) -> None:
        """Remove a stream and everything in it."""
        self.store.retrying(self.store.retrying(lambda: StoredStream.named(self.store, name)).drop)

    def import_stream(self, name: str, file: BinaryIO) -> Stream:
        """Create a stream from what `Stream.export` wrote. It appears only once the whole file has been checked."""
        with self.store.reporting():
            import_stream(self.store, name, file)
        return self.stream(name)

    def status(self) -> dict[str, Any]:
        """Redis, the live workers and every stream, as `indexer status --format json` prints them."""
        return self.store.retrying(self._status)

    def trouble(self, patience: float | None = None) -> Trouble | None:
        try:
            return self.store.retrying(self._trouble, patience, await_loading=False)
        except ServiceError as error:
            return Trouble("redis not ready", str(error))

    def _trouble(self) -> Trouble | None:
        self.store.check_primary()
        workers = roster.alive(self.store)
        if obstacle := roster.why_none_works(workers):
            return Trouble(_label_for(workers), obstacle)
        if disk.is_nearly_full(self.store):
            return Trouble("disk full", f"New items are refused: {disk.NEARLY_FULL}.", stops_queries=False)
        return None

    def _status(self) -> dict[str, Any]:
        return {
            "workers": [
                {
                    "pid": w.pid,
                    "host": w.host,
                    "hindrance": w.hindrance or None,
                    "name": w.name,
                    "threads": w.threads,
                    "busy": bool(w.task),
                    "memory": w.memory,
                }
                for w in roster.alive(self.store)
            ],
            "redis": self.store.status(),
            "streams": dict(_stream_statuses(StoredStream.every(self.store))),
        }


def _label_for(unfit: list[roster.WorkerInfo]) -> str:
    if not unfit:
        return "no worker"
    return "workers suspended" if unfit[0].hindrance == fitness.SUSPENDED else "workers lack permissions"


def _stream_statuses(streams: list[StoredStream]) -> Iterable[tuple[str, dict[str, Any]]]:
    for stream in streams:
        try:
            yield stream.name, _stream_status(stream)
        except UnknownStreamError:
            continue
        except StorageError as error:
            yield stream.name, {"items": 0, "pending": 0, "error": str(error)}


def _stream_status(stream: StoredStream) -> dict[str, Any]:
    state = stream.state()
    manifest = state.manifest
    return {
        "kind": state.settings["name"],
        "items": manifest.items - manifest.first_item,
        "pending": state.acknowledged - manifest.through,
        "reindexing": state.items_to_reindex,
        "acknowledged": state.acknowledged,
        "lag": stream.lag(state),
        "symbols": manifest.symbols,
        "bytes": state.backlog + sum(segment.size for segment in manifest.segments),
        "segments": len(manifest.segments),
        "keep_items": state.keep_items,
        "keep_seconds": state.keep_seconds,
        "set_aside": [batch._asdict() for batch in manifest.set_aside],
        "unindexed": [{"items": len(numbers), "reason": reason} for numbers, reason in manifest.unindexed],
    }
