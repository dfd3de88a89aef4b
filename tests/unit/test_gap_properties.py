"""Every way of counting and searching agrees with the plain reference over random runs of appends and queries."""

import math
import random

import pytest

from indexer.base import limits, run
from indexer.gaps import counting, dense, search, sparse
from tests.checks import check_gap_query
from tests.support import RandomStream


@pytest.fixture(params=["default", "dense", "tight", "small pieces", "small budget", "many threads"])
def way(request, monkeypatch):
    if request.param == "dense":
        monkeypatch.setattr(sparse, "cost", lambda *arguments: 1e12)
        monkeypatch.setattr(search, "_LOOSENESS_FOR_TIGHT_BOUNDS", math.inf)
        monkeypatch.setattr(dense, "_LARGEST_BLOCK", 32)
    if request.param == "tight":
        monkeypatch.setattr(search, "_LOOSENESS_FOR_TIGHT_BOUNDS", 1)
    if request.param == "small pieces":
        monkeypatch.setattr(counting, "_BYTES_PER_SYMBOL", limits.search_memory() // 30)
    if request.param == "small budget":
        monkeypatch.setattr(limits, "tracked_memory", lambda: 3000)
        monkeypatch.setattr(search, "_EXTENSIONS_AT_ONCE", 60)
    if request.param == "many threads":
        monkeypatch.setenv("INDEXER_THREADS", "3")
        monkeypatch.setattr(run, "_NANOSECONDS_PER_TASK", 8)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.usefixtures("way")
def test_gap_queries_match_the_reference(seed):
    rng = random.Random(seed)
    for _ in range(6):
        stream = RandomStream(rng)
        gaps = [(least := rng.randint(0, 3), least + rng.choice([0, 1, 2, 4, 9])) for _ in range(rng.randint(1, 2))]
        for _ in range(7):
            stream.feed()
            for _ in range(rng.randint(0, 2)):
                check_gap_query(stream, rng.choice(gaps))
