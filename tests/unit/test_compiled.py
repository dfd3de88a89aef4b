"""The cache of compiled kernels."""

import subprocess
import sys

from tests.support import command_environment

MODULE = """
from typing import NamedTuple
from indexer.base.compiled import kernel

class {name}(NamedTuple):
    size: int

@kernel
def doubled(given):
    return 2 * given.size

def run():
    print(doubled({name}(21)), doubled.stats.cache_hits.total())
"""


def test_a_cache_from_before_an_upgrade_is_passed_over(tmp_path):
    def run():
        command = [sys.executable, "-B", "-c", "import upgraded; upgraded.run()"]
        done = subprocess.run(command, cwd=tmp_path, env=command_environment(), capture_output=True, text=True)
        return done.stdout or done.stderr

    for name in ("Before", "Afterwards"):
        (tmp_path / "upgraded.py").write_text(MODULE.format(name=name))
        assert run() == "42 0\n"
    assert run() == "42 1\n"
