"""RQ jobs: wake-ups that carry names and settings, never data, and may be lost or repeated."""

from typing import Any

import msgpack
from rq import Queue
from rq.worker_registration import REDIS_WORKER_KEYS, WORKERS_BY_QUEUE_KEY

from indexer.store import keys
from indexer.store.connection import Store

INDEX, ANSWER, ANSWER_APART, HELP = "index", "answer", "answer apart", "help"
"""The jobs that workers know."""

_SECONDS_TO_KEEP = 60


class MsgpackSerializer:
    """RQ falls back on pickle wherever it is not given this."""

    @staticmethod
    def dumps(value: Any, /) -> bytes:
        packed: bytes = msgpack.packb(value)
        return packed

    @staticmethod
    def loads(packed: bytes, /) -> Any:
        return msgpack.unpackb(packed)


def queue_of(store: Store, worker: str) -> Queue:
    return Queue(keys.queue(worker), connection=store.redis, serializer=MsgpackSerializer)


def enqueue(store: Store, worker: str, job: str, *arguments: Any, pipeline: Any = None) -> None:
    """Queue a job. With a `pipeline`, which must still be empty, the caller adds to it and executes it."""
    own = store.redis.pipeline() if pipeline is None else pipeline
    queue = queue_of(store, worker)
    created = queue.create_job(
        job, arguments, timeout=-1, result_ttl=0, ttl=_SECONDS_TO_KEEP, failure_ttl=_SECONDS_TO_KEEP, description=job
    )
    queue.enqueue_job(created, pipeline=own)
    if pipeline is None:
        own.execute()


def discard_queue(store: Store, worker: str) -> None:
    """Remove what a worker that is gone has left in RQ."""
    queue = queue_of(store, worker)
    started, failed = queue.started_job_registry, queue.failed_job_registry
    for job_id in started.get_job_ids(cleanup=False):
        store.redis.expire(queue.job_class.key_for(job_id), _SECONDS_TO_KEEP)
    registered = WORKERS_BY_QUEUE_KEY % queue.name
    for key in store.redis.smembers(registered):
        store.redis.srem(REDIS_WORKER_KEYS, key)
    store.redis.delete(started.key, failed.key, queue.intermediate_queue_key, registered)
    queue.delete()
