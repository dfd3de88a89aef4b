"""A query's passage through Redis: its ticket, its reply and the cache of answers."""

import secrets
from hashlib import blake2b
from typing import Any

import msgpack

from indexer.base import errors
from indexer.model.queries import Query
from indexer.model.results import Answer, Result, answer_from_plain
from indexer.store import codec, jobs, keys
from indexer.store.streams import State, StoredStream

_TICKET_SECONDS = 5
"""A query whose client has been silent this long is abandoned."""
_REPLY_SECONDS = 60
_CACHED_ANSWERS = 16
_LARGEST_CACHED_ANSWER = 1 << 20


def digest(query: Query) -> str:
    """It covers the format, so that no release finds the answers that another has cached."""
    return blake2b(msgpack.packb([codec.FORMAT_VERSION, query.to_plain()]), digest_size=16).hexdigest()


def cached_answer(stream: StoredStream, query: Query) -> Answer[Any] | None:
    """Every append and every change of retention empties the cache, so what it holds is current."""
    value = stream.store.redis.hget(stream.keys.answers, digest(query))
    answer = None if value is None else _opened(value)
    if isinstance(answer, Result):
        answer.scanned = 0
    return answer


def _opened(value: bytes) -> Answer[Any]:
    plain = codec.decode("answer", value)
    if "error" in plain:
        raise errors.BY_NAME.get(plain["error"], errors.IndexerError)(plain["message"])
    return answer_from_plain(plain)


class Ticket:
    """At most one worker holds a ticket at a time. The client may hand it to another."""

    def __init__(self, stream: StoredStream, token: str | None = None) -> None:
        self._stream, self._store, self.token = stream, stream.store, token or secrets.token_hex(12)
        self._key, self._reply = keys.ticket(self.token), keys.reply(self.token)

    def send(self, worker: str, query: Query, apart: bool = False) -> None:
        """Offer the query to a worker, perhaps to be run in a process `apart`. Whoever else holds it keeps it."""
        pipeline, stream = self._store.redis.pipeline(), self._stream
        arguments = stream.name, stream.id, self.token, query.to_plain()
        jobs.enqueue(self._store, worker, jobs.ANSWER_APART if apart else jobs.ANSWER, *arguments, pipeline=pipeline)
        pipeline.hset(self._key, "open", 1).expire(self._key, _TICKET_SECONDS).execute()

    def wait(self, seconds: float) -> Answer[Any] | None:
        """The answer, or None if there is none yet. A worker's error is raised."""
        popped = self._store.redis.blpop([self._reply], seconds)
        return None if popped is None else _opened(popped[1])

    def renew(self) -> tuple[bool, str | None, str]:
        """Keep the query alive. Returns whether it is still open, the worker that holds it, and its progress."""
        pipeline = self._store.redis.pipeline(transaction=False)
        is_open, (worker, progress) = (
            pipeline.expire(self._key, _TICKET_SECONDS).hmget(self._key, "worker", "progress").execute()
        )
        return bool(is_open), worker and worker.decode(), (progress or b"").decode()

    def release(self) -> None:
        """Let another worker take the query."""
        self._store.redis.hdel(self._key, "worker")

    def abandon(self) -> None:
        self._store.redis.delete(self._key, self._reply)

    def claim(self, worker: str, progress: str = "") -> bool:
        """Take or keep the query. False if it is abandoned, answered, or another worker's."""
        return bool(self._store.script("claim", [self._key], worker, progress))

    def answer(self, query: Query, answer: Answer[Any], state: State) -> None:
        """Reply. An answer that time alone can outdate is not cached."""
        value = codec.encode("answer", answer.to_plain())
        cacheable = len(value) <= _LARGEST_CACHED_ANSWER and not state.keep_seconds
        self._send_back(value, digest(query) if cacheable else "", state.manifest.through, state.revision)

    def fail(self, error: errors.IndexerError) -> None:
        self._send_back(codec.encode("answer", {"error": type(error).__name__, "message": str(error)}), "", 0, 0)

    def _send_back(self, value: bytes, *version: str | int) -> None:
        own = self._stream.keys
        self._store.script(
            "reply", [self._key, self._reply, own.state, own.answers], value, _REPLY_SECONDS, *version, _CACHED_ANSWERS
        )
