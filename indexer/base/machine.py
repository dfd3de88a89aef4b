"""The memory and the cores that this process may use: the machine's, or less in a container or a systemd unit."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath


@cache
def memory(root: Path = Path("/")) -> int:
    """In bytes."""
    allowed = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for group in _control_groups(root, "memory"):
        allowed += _numbers(group / "memory.max") + _numbers(group / "memory.limit_in_bytes")
    return min(allowed)


def cores(root: Path = Path("/")) -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([usable, *_cores_by_quota(root)])


@cache
def _cores_by_quota(root: Path) -> list[int]:
    quotas = [
        _numbers(group / "cpu.max") + _numbers(group / "cpu.cfs_quota_us") + _numbers(group / "cpu.cfs_period_us")
        for group in _control_groups(root, "cpu")
    ]
    return [math.ceil(quota[0] / quota[1]) for quota in quotas if len(quota) == 2]


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """This process's group and those above it, in cgroup v1 or v2. The limits of each of them apply.

    A container may be told its path on the host while only its own group is mounted, which is then the topmost.
    """
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                mount, own = root / "sys/fs/cgroup" / (controllers and controller), PurePosixPath(path.lstrip("/"))
                yield from (mount / group for group in (own, *own.parents))


def _numbers(file: Path) -> list[int]:
    """Without "max" and -1, which mean no limit."""
    try:
        return [int(word) for word in file.read_text().split() if word.isdecimal()]
    except OSError:
        return []
