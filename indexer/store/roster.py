"""Which workers are alive, and which of them a stream goes to. Routing is for speed only."""

from hashlib import blake2b
from typing import NamedTuple

import msgpack

from indexer.store import jobs, keys
from indexer.store.connection import Store, seconds

ALIVE_SECONDS = 4.0
"""A worker that has not beaten for this long is routed around."""


class WorkerInfo(NamedTuple):
    name: str
    pid: int
    host: str
    threads: int
    task: str
    """What it has been busy with for more than a moment, or empty."""
    memory: int
    """Bytes of the streams that it holds."""
    silent: float = 0.0
    """Seconds since its last heartbeat."""

    def is_free_for(self, task: str) -> bool:
        return self.task in ("", task) and self.silent < ALIVE_SECONDS / 2


def indexing(stream_id: str) -> str:
    """The task of a worker that is indexing this stream."""
    return f"indexing {stream_id}"


def helping(stream_id: str) -> str:
    """The task of a worker that is counting slices of this stream."""
    return f"helping {stream_id}"


def beat(store: Store, worker: WorkerInfo) -> None:
    store.script("beat", [keys.WORKERS], worker.name, msgpack.packb(worker[1:-1]))


def check_writable(store: Store) -> None:
    """Fails while Redis refuses beats, as on a full disk."""
    store.redis.hdel(keys.WORKERS, "")


def forget(store: Store, name: str) -> None:
    jobs.discard_queue(store, name)
    store.redis.hdel(keys.WORKERS, name)


def everyone(store: Store) -> list[WorkerInfo]:
    """All workers on record, the silent ones too."""
    beats, now = store.redis.pipeline(transaction=False).hgetall(keys.WORKERS).time().execute()
    workers = []
    for name, value in sorted(beats.items()):
        stamp, _, description = value.partition(b" ")
        workers.append(WorkerInfo._make([name.decode(), *msgpack.unpackb(description), seconds(now) - float(stamp)]))
    return workers


def alive(store: Store) -> list[WorkerInfo]:
    return [worker for worker in everyone(store) if worker.silent < ALIVE_SECONDS]


def ranked(workers: list[WorkerInfo], stream_id: str) -> list[WorkerInfo]:
    """Best first: by rendezvous hashing, except that workers who are busy with other things, or silent, come last."""

    def rank(worker: WorkerInfo) -> tuple[bool, bool, bytes]:
        weight = blake2b(f"{stream_id} {worker.name}".encode(), digest_size=8).digest()
        return worker.silent > ALIVE_SECONDS / 2, not worker.is_free_for(indexing(stream_id)), weight

    return sorted(workers, key=rank)
