"""Sizes follow the limits of the process's control groups."""

import pytest

from indexer.base import limits, machine

GB = 1 << 30
LIMITED = {
    "a container, v2": ("0::/", {"memory.max": GB, "cpu.max": "150000 100000"}),
    "a unit in a slice, v2": (
        "0::/a.slice/b.service",
        {
            "a.slice/memory.max": GB,
            "a.slice/cpu.max": "max 100000",
            "a.slice/b.service/memory.max": "max",
            "a.slice/b.service/cpu.max": "100000 50000",
        },
    ),
    "a container that is told its path on the host, v1": (
        "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n2:cpuset:/\n0::/",
        {"memory/memory.limit_in_bytes": GB, "cpu/cpu.cfs_quota_us": 200000, "cpu/cpu.cfs_period_us": 100000},
    ),
}
UNLIMITED = {
    "v2": ("0::/", {"memory.max": "max", "cpu.max": "max 100000"}),
    "v1": (
        "4:memory:/\n3:cpu:/",
        {"memory/memory.limit_in_bytes": 2**63 - 4096, "cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000},
    ),
    "none": ("", {}),
}


@pytest.mark.parametrize("case", [*LIMITED, *UNLIMITED])
def test_memory_and_cores(tmp_path, monkeypatch, case):
    groups, settings = (LIMITED | UNLIMITED)[case]
    files = {"proc/self/cgroup": groups} | {f"sys/fs/cgroup/{name}": value for name, value in settings.items()}
    for name, value in files.items() if groups else ():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{value}\n")
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: range(64), raising=False)
    monkeypatch.setattr("os.sysconf", {"SC_PHYS_PAGES": 256, "SC_PAGE_SIZE": GB}.get)
    assert (machine.memory(tmp_path), machine.cores(tmp_path)) == ((GB, 2) if case in LIMITED else (256 * GB, 64))


@pytest.mark.parametrize(("memory", "megabytes"), [(GB, [256, 256, 256, 128]), (64 * GB, [16384, 4096, 2048, 1024])])
def test_default_budgets_fit_the_memory(monkeypatch, memory, megabytes):
    monkeypatch.setattr(machine, "memory", lambda: memory)
    budgets = limits.redis_memory, limits.worker_memory, limits.live_view_memory, limits.search_memory
    assert [budget() // limits.MB for budget in budgets] == megabytes
