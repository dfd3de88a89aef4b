"""When each stream next needs a worker. Every script that gives a stream work puts it on the agenda."""

import math

from indexer.store import keys
from indexer.store.connection import Store
from indexer.store.streams import State, StoredStream


class Agenda:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[bytes, StoredStream] = {}

    def streams(self) -> list[StoredStream]:
        """Those that are due now."""
        store = self._store
        due = store.redis.zrange(keys.AGENDA, 0, store.now(), byscore=True)
        if any(key not in self._known for key in due):
            self._known = {stream.keys.state.encode(): stream for stream in StoredStream.every(store)}
        return [self._known[key] for key in due if key in self._known]


def schedule(stream: StoredStream, seen: State, when: float) -> None:
    """Leave the stream alone until `when`, which may be infinite, unless it has changed since it was `seen`."""
    own, time = stream.keys, "" if math.isinf(when) else when
    stream.store.script("schedule", [own.state, own.sender_expiry, keys.AGENDA], seen.revision, seen.acknowledged, time)


def stream_ids(store: Store) -> set[str]:
    return {stream_id.decode() for stream_id in store.redis.hvals(keys.STREAMS)}
