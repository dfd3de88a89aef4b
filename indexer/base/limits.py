"""Stated limits and default budgets."""

import os

from indexer.base import machine
from indexer.base.errors import InputError

MB = 1 << 20

MAX_STREAM_SYMBOLS = 1_000_000_000
"""Positions, with a separator after each record, are 32-bit."""

MAX_ITEM_SIZE = 64 * MB
"""Characters in one item. Longer records arrive as chunks under one key."""

MAX_BATCH_BYTES = 256 * MB
"""Compressed bytes that one call adds to the service. Redis reads at most 1 GB in one command."""

MAX_GAP = 1_000_000
"""Keeps a window's sum of 32-bit residues exact in a float64."""

MAX_PATTERN_LENGTH = 1_000

MAX_PATH_DIGITS = 280
"""Path counts are steered by float64 estimates, so width ** (length - 1) must stay below 10 ** this."""

MAX_ANSWER_SYMBOLS = 200_000_000
"""Symbols over all rows of one answer."""


def _whole_setting(name: str, default: int) -> int:
    value = os.environ.get(name)
    if not value:
        return default
    if not value.isdecimal() or int(value) < 1:
        raise InputError(f"{name} is {value!r}. Set it to a whole number above zero, or unset it.")
    return int(value)


def _budget(name: str, most_mb: int, share: float) -> int:
    """By default so many megabytes, or this share of a small machine's or container's memory."""
    return _whole_setting(name, max(1, min(most_mb, int(machine.memory() * share) // MB))) * MB


def redis_memory() -> int:
    """The default `maxmemory` of a private Redis."""
    return machine.memory() // 4


def search_memory() -> int:
    """Bytes that one search for gap patterns may hold."""
    return _budget("INDEXER_SEARCH_MB", 1024, 1 / 8)


def tracked_memory() -> int:
    """Bytes of tracked gap patterns that a stream keeps between queries, over all gaps."""
    return _whole_setting("INDEXER_TRACKED_MB", 64) * MB


def live_view_memory() -> int:
    """Bytes that a stream's live view of phrases may take."""
    return _budget("INDEXER_VIEW_MB", 2048, 1 / 4)


def worker_memory() -> int:
    """Bytes of streams that a worker keeps in memory."""
    return _budget("INDEXER_WORKER_MB", 4096, 1 / 4)


def backlog_memory() -> int:
    """The weight, in bytes, of the batches that may wait in one stream before its producers must."""
    return _whole_setting("INDEXER_BACKLOG_MB", 256) * MB


def cores() -> int:
    """Threads that one process may keep busy."""
    return _whole_setting("INDEXER_THREADS", machine.cores())
