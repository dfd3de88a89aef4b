"""The cache of compiled kernels."""

import subprocess
import sys

from numba.core import caching

from indexer.base.compiled import kernel
from tests.support import command_environment

KERNEL = """
from indexer.base.compiled import kernel
from package import helpers
from package.helpers import {record}, scaled

@kernel
def by_record(given: {record}):
    return given.size

@kernel
def by_helper(size):
    return later(size)

@kernel
def by_constant(size):
    return size + helpers.OFFSET

@kernel
def by_nothing(size):
    return size

@kernel
def later(size):
    return scaled(size)

print(by_record({record}(size=1, other=0)), by_helper(1), by_constant(1), by_nothing(1), end=", cached: ")
print(*(len(each._cache_hits) for each in (by_record, by_helper, by_constant, by_nothing)))
"""

HELPERS = """
from typing import NamedTuple
from indexer.base.compiled import inlined

OFFSET = {number}

class {record}(NamedTuple):
    {fields}

@inlined
def scaled(size):
    return size * {number}
"""


def test_a_kernel_is_compiled_again_exactly_when_what_it_uses_has_changed(tmp_path):
    def run(record, fields, number):
        (package / "kernels.py").write_text(KERNEL.format(record=record))
        (package / "helpers.py").write_text(HELPERS.format(record=record, fields=fields, number=number))
        command = [sys.executable, "-B", "-c", "import package.kernels"]
        done = subprocess.run(command, cwd=tmp_path, env=command_environment(), capture_output=True, text=True)
        return done.stdout or done.stderr

    (package := tmp_path / "package").mkdir()
    assert run("Before", "size: int; other: int", 2) == "1 2 3 1, cached: 0 0 0 0\n"
    assert run("Before", "other: int; size: int", 5) == "1 5 6 1, cached: 0 0 0 1\n"
    assert run("Renamed", "other: int; size: int", 5) == "1 5 6 1, cached: 0 0 0 0\n"


def test_kernels_run_where_they_cannot_be_saved(monkeypatch, caplog):
    def refuse(*arguments):
        raise OSError("No space left on device")

    monkeypatch.setattr(caching.FunctionCache, "save_overload", refuse)
    assert kernel(lambda size: 2 * size)(21) == 42
    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    assert kernel(lambda size: 3 * size)(21) == 63
    assert caplog.text.count("Set NUMBA_CACHE_DIR") == 1
