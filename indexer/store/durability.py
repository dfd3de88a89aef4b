"""Whether a Redis keeps what it has taken, and what must be waited for until it does."""

import os
from typing import Any

from indexer.base.errors import ServiceError

FSYNC_SETTINGS = ("appendfsync", "no-appendfsync-on-rewrite")


def must_await_disk(address: str, info: dict[str, Any], settings: dict[str, str], is_kept: bool) -> bool:
    """Whether writes need WAITAOF. A Redis that could lose them even so is refused, unless the operator has opted in.

    `settings` is empty where CONFIG is barred. The append-only file of a Redis that `is_kept` by `indexer serve` is
    off only while appends are refused.
    """
    version = tuple(map(int, str(info["redis_version"]).split(".")[:2]))
    if version < (7, 0) or info.get("cluster_enabled"):
        raise ServiceError(f"Redis at {address} is too old, or is a cluster. Use one Redis 7 or later, or Valkey.")
    if os.environ.get("INDEXER_ALLOW_DATA_LOSS") == "1":
        return False
    fsync, pauses_fsync = (settings.get(name) for name in FSYNC_SETTINGS)
    syncs_before_replying = (fsync, pauses_fsync) == ("always", "no")
    faults = []
    if not info["aof_enabled"] and not is_kept:
        faults.append("it does not persist every write (set `appendonly yes` and `appendfsync always`)")
    elif version < (7, 2) and not settings:
        faults.append("it cannot show that writes reach the disk (allow CONFIG GET, or use Redis 7.2 or later)")
    elif fsync == "no" or (version < (7, 2) and not syncs_before_replying):
        faults.append(
            "it replies before a write is on disk (set `appendfsync always` and `no-appendfsync-on-rewrite no`)"
        )
    if info["maxmemory_policy"] != "noeviction":  # volatile policies too: an import's keys expire until it is whole
        faults.append("it can evict keys (set `maxmemory-policy noeviction`)")
    if faults:
        raise ServiceError(
            f"Redis at {address} could lose data: {', and '.join(faults)}. "
            "To use it anyway, set INDEXER_ALLOW_DATA_LOSS=1."
        )
    return not syncs_before_replying
