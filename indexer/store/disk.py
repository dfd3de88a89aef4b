"""Looking after the files of a Redis on this machine, so that neither a full disk nor a power cut stops it.

With `appendfsync always`, Redis exits at a write that fails. So appends are refused early, the append-only file is
rewritten while there is room for that, and with no room left Redis runs from memory. The file then stays as it is, with
every acknowledged item.
"""

import logging
import os
import shutil
import time
from pathlib import Path
from typing import Any

from indexer.base.limits import MB
from indexer.store import keys
from indexer.store.connection import Store, script_named

log = logging.getLogger(__name__)

STARTING_SETTINGS = {
    "appendonly": "yes",
    # Until the keeper's first look, it takes no writes, and survives a failure to write that keys have expired.
    "min-replicas-to-write": 1,
    "appendfsync": "no",
    "auto-aof-rewrite-percentage": 0,  # Redis would start a rewrite that does not fit
    "shutdown-on-sigterm": "force",  # even while the file is being made again
}

NEARLY_FULL = "the disk is nearly full. Free some space, drop a stream, or set a retention (`indexer configure`)"

_LAST_ROOM = 1 * MB
_ROOM_FOR_QUERIES = 4 * MB
_ROOM_FOR_A_MERGE = 16 * MB
_GARBAGE_TO_IGNORE = 64 * MB
_CAPACITY_SECONDS = 60
"""The capacity expires, in case the folder goes to a Redis that has no keeper."""


class DiskKeeper:
    def __init__(self, store: Store, folder: Path) -> None:
        self._redis, self._folder = store.redis, folder
        self._run_id, self._capacity, self._renewal_due = "", 0, 0.0

    def look(self) -> None:
        """Call this a few times a second. Each look's changes reach Redis together, before any other client's write."""
        info = self._redis.info("server", "memory", "persistence")
        if info["loading"]:
            return
        changes, is_new = self._redis.pipeline(transaction=False), info["run_id"] != self._run_id
        capacity = self._plan(info, shutil.disk_usage(self._folder).free, changes)
        if is_new:
            changes.config_set("appendfsync", "always", "min-replicas-to-write", 0)
        if is_new or abs(capacity - self._capacity) > capacity / 64 or time.monotonic() > self._renewal_due:
            expiry = ("EX", _CAPACITY_SECONDS) if capacity else ()
            changes.eval(script_named("set_capacity")[0], 1, keys.DISK, capacity, *expiry)
            changes.execute()
            self._run_id, self._capacity = info["run_id"], capacity
            self._renewal_due = time.monotonic() + _CAPACITY_SECONDS / 3
        changes.execute()

    def _plan(self, info: dict[str, Any], free: int, changes: Any) -> int:
        """Add what must be done to `changes`. Returns the capacity, which is zero while appends would not be safe."""
        data = info["used_memory"]  # a rewritten file is smaller than that
        is_rewriting = info["aof_rewrite_in_progress"] or info["aof_rewrite_scheduled"]
        spare = free if is_rewriting else free - data
        if not info["aof_enabled"]:
            if spare > 2 * _LAST_ROOM:
                log.info("The disk has room again.")
                changes.config_set("appendonly", "yes")
            return 0
        if spare < _LAST_ROOM:
            log.warning(
                "The disk that holds %s is full. Queries go on, and new items are refused until %d MB are free.",
                self._folder,
                (data + _reserve(data)) // MB + 1,
            )
            changes.config_set("appendonly", "no")
            return 0
        if is_rewriting:  # after a full disk, nothing is safe until this has succeeded
            return self._capacity
        garbage, room = info["aof_current_size"] - data, spare - _reserve(data)
        if garbage > min(max(room, 0) / 2, max(data, _GARBAGE_TO_IGNORE)):
            changes.bgrewriteaof()
        return max(1, info["aof_current_size"] + free - _reserve(data))


def _reserve(data: int) -> int:
    return _ROOM_FOR_QUERIES + min(data, _ROOM_FOR_A_MERGE)


def is_nearly_full(store: Store) -> bool:
    """Whether even a small batch would be refused. Only a Redis that has a keeper can tell."""
    pipeline = store.redis.pipeline(transaction=False)
    capacity, info = pipeline.get(keys.DISK).info("memory", "persistence").execute()
    return capacity is not None and info.get("aof_current_size", 0) + info["used_memory"] + MB > int(capacity)


def repair_files(folder: Path) -> None:
    """While no Redis runs: remove unfinished rewrites, and the zeros that a power cut leaves after the last write.

    Nothing in their place was acknowledged, and Redis itself drops a command that they cut short.
    """
    for unfinished in (*folder.glob("temp-rewriteaof-*.aof"), *folder.glob("appendonlydir/temp-appendonly.aof.*")):
        unfinished.unlink()
    for path in folder.glob("appendonlydir/appendonly.aof.*.incr.aof"):
        if (size := _size_without_zeros(path)) == path.stat().st_size:
            continue
        copy = folder / f"{path.name}.{time.time_ns()}.damaged"
        try:
            shutil.copy(path, copy)
            log.warning("%s ended in zeros, as after a power cut. They are cut off. A copy is in %s.", path, copy)
        except OSError:
            copy.unlink(missing_ok=True)
            log.warning("%s ended in zeros, as after a power cut. They are cut off. There is no room for a copy.", path)
        os.truncate(path, size)


def _size_without_zeros(path: Path) -> int:
    with path.open("rb") as file:
        for start in reversed(range(0, path.stat().st_size, MB)):
            file.seek(start)
            if content := file.read(MB).rstrip(b"\0"):
                return start + len(content)
    return 0
