"""Which workers are alive, and which of them a stream goes to. Routing is for speed only."""

from hashlib import blake2b
from typing import NamedTuple

import msgpack

from indexer.base.errors import NO_WORKER
from indexer.store import fitness, jobs, keys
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
    hindrance: str = ""
    """Why it cannot work, if it cannot."""
    silent: float = 0.0
    """Seconds since its last heartbeat."""

    def is_free_for(self, task: str) -> bool:
        return not self.hindrance and self.task in ("", task) and self.silent < ALIVE_SECONDS / 2


def indexing(stream_id: str) -> str:
    """The task of a worker that is indexing this stream."""
    return f"indexing {stream_id}"


def helping(stream_id: str) -> str:
    """The task of a worker that is counting slices of this stream."""
    return f"helping {stream_id}"


def beat(store: Store, worker: WorkerInfo) -> None:
    """A hindrance is sent only if there is one, since processes of format 1 know no such field."""
    description = [*worker[1:-2], *filter(None, [fitness.hindrance(store)])]
    store.script("beat", [keys.WORKERS], worker.name, msgpack.packb(description))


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
        worker = WorkerInfo(name.decode(), *msgpack.unpackb(description))
        workers.append(worker._replace(silent=seconds(now) - float(stamp)))
    return workers


def alive(store: Store) -> list[WorkerInfo]:
    return [worker for worker in everyone(store) if worker.silent < ALIVE_SECONDS]


def why_none_works(workers: list[WorkerInfo]) -> str:
    """Empty if one of these live workers can work."""
    if not workers:
        return NO_WORKER
    return f"No worker can work: {workers[0].hindrance}." if all(worker.hindrance for worker in workers) else ""


def ranked(workers: list[WorkerInfo], stream_id: str) -> list[WorkerInfo]:
    """Best first: by rendezvous hashing, except that workers who are busy otherwise, silent or hindered come last."""

    def rank(worker: WorkerInfo) -> tuple[bool, bool, bytes]:
        weight = blake2b(f"{stream_id} {worker.name}".encode(), digest_size=8).digest()
        is_away = worker.silent > ALIVE_SECONDS / 2 or bool(worker.hindrance)
        return is_away, not worker.is_free_for(indexing(stream_id)), weight

    return sorted(workers, key=rank)
