"""The names of the keys in Redis."""

from typing import NamedTuple

STREAMS = "indexer:streams"
"""Hash: each stream's name to its creation id."""

BACKLOG = "indexer:backlog"
"""The sum of all streams' backlogs: the memory that indexing them is expected to take."""

DISK = "indexer:disk"
"""The bytes of disk that Redis may count on, its files included. Only `indexer serve` sets it."""

CONFIRMATION = "indexer:confirmation"
"""Written so that there is a write to wait for."""

AGENDA = "indexer:agenda"
"""Sorted set: when each stream, by the key of its state, next needs a worker. An idle one is not in it."""

WORKERS = "indexer:workers"
"""Hash: each worker's name to its last heartbeat."""


class StreamKeys(NamedTuple):
    """They hold the creation id, so nothing of a dropped stream can show under its name."""

    state: str
    """Hash: settings, counters and the manifest. Scripts refuse to write once it is gone."""
    log: str
    """Stream: batches that are acknowledged and not yet indexed."""
    segments: str
    """Hash: segment id to segment."""
    senders: str
    """Hash: batch id to the highest sequence number taken under it."""
    sender_expiry: str
    """Sorted set: when each batch id may be forgotten."""
    sources: str
    """Hash: how far each file has been fed."""
    set_aside: str
    """Hash: log entry id to a batch that could not be indexed."""
    tracked: str
    """Hash: gap to Nettree state."""
    answers: str
    """Hash: answers for the present version, by query."""

    @classmethod
    def of(cls, stream_id: str) -> "StreamKeys":
        return cls(*(f"indexer:stream:{stream_id}:{field}" for field in cls._fields))


def ticket(token: str) -> str:
    """Hash: who works on a query and how far they are. It expires unless the client renews it."""
    return f"indexer:query:{token}"


def reply(token: str) -> str:
    """List: the answer to a query."""
    return f"indexer:query:{token}:reply"


def board(token: str) -> str:
    """Hash: a long count that is cut into slices, and how many of them have been claimed."""
    return f"indexer:count:{token}"


def board_results(token: str) -> str:
    """List: the slices that other workers have counted."""
    return f"indexer:count:{token}:results"


def queue(worker: str) -> str:
    """The name of a worker's RQ queue."""
    return f"indexer-{worker}"
