"""The shortcuts of large logs change no answer."""

import math
import random
from collections import Counter

import numpy as np
import pytest

from indexer.base.run import Run
from indexer.engine.engine import Engine
from indexer.logs.quantities import spread
from indexer.logs.tallies import Tally
from indexer.model.items import Batch
from indexer.model.kinds import KINDS
from indexer.model.queries import Find
from indexer.store import segments
from indexer.store.segments import Segment
from tests.support import index_of

AROUND = [" ", " ", ":", ".", "x", "-", "é", "中", "\\n", "\\u003c", "\\u0020", "\\u00a0.", "\\u", "\x1b[31m", "7"]


def stored(pages):
    built = [Segment.build(KINDS["log"], Batch.of(page), np.zeros(len(page))) for page in pages]
    Segment.decode(Segment.merged(built).encode()).add_to(engine := Engine(KINDS["log"], "id"), 0)
    return engine


@pytest.fixture
def sieves_everywhere(monkeypatch):
    monkeypatch.setattr(segments, "_PAGE_BYTES", 1)
    monkeypatch.setattr("indexer.corpus.originals._SMALLEST_STRETCH", 1)


@pytest.mark.parametrize("seed", range(5))
def test_a_sieve_loses_no_match(sieves_everywhere, seed):
    rng = random.Random(seed)
    numbers = [f"10.0.{rng.randrange(300)}.1" for _ in range(20)] + [str(rng.getrandbits(n)) for n in range(20, 90, 4)]
    lines = ["".join(rng.choice(AROUND) + rng.choice(numbers) for _ in range(rng.randint(1, 2))) for _ in range(400)]
    engine, unsieved = stored([lines[n : n + 2] for n in range(0, 400, 2)]), index_of("log", *lines)
    totals = []
    for phrase in (before + number for number in numbers for before in ("", "x", "é", "<*> ")):
        found = engine.answer(Find(phrase=phrase, limit=None), Run())
        assert [match.record for match in found] == [match.record for match in unsieved.find(phrase, limit=None)]
        totals.append(found.total)
    assert sum(totals) > 100


def test_a_rare_address_opens_few_pages(sieves_everywhere, monkeypatch):
    opened, decode = [], segments.decode_batch
    monkeypatch.setattr(segments, "decode_batch", lambda page: opened.append(page) or decode(page))
    engine = stored([[f"from 10.{page}.{n}.1" for n in range(100)] for page in range(100)])
    assert engine.answer(Find(phrase="10.50.7.1"), Run()).total == 1
    assert len(set(opened)) < 10


@pytest.mark.parametrize("seed", range(20))
def test_tallies_are_counters(seed):
    rng = random.Random(seed)
    openings, limit = ["", "", "/a/long/common/start/"], rng.choice([None, 0, 1, 3, 20, 500])
    parts = [
        [rng.choice(openings) + "".join(rng.choices("ab\0é中", k=rng.randrange(4))) for _ in range(rng.randrange(60))]
        for _ in range(rng.randrange(4))
    ]
    expected = sorted(Counter(v for part in parts for v in part if v).items(), key=lambda pair: (-pair[1], pair[0]))
    assert Tally.joined([Tally.of(part) for part in parts]).most_common(limit) == expected[:limit]


@pytest.mark.parametrize("seed", range(10))
def test_the_spread_of_quantities(seed):
    rng, units = random.Random(seed), {"ms": 1, " s": 1000, "µs": 0.001}
    pairs = [(round(rng.uniform(-50, 900), 3), rng.choice(list(units))) for _ in range(rng.randint(1, 40))]
    drawn = sorted(rng.choices(pairs, k=300), key=lambda pair: pair[0] * units[pair[1]])
    written = [f"{number}{unit}" for number, unit in drawn]
    expected = {name: written[math.ceil(3 * share) - 1] for name, share in (("median", 50), ("p99", 99), ("max", 100))}
    assert spread(Tally.of(written)) == expected


@pytest.mark.parametrize("values", [["1", "x"], ["1ms", "2MB"], ["1", "2ms"], ["10.0.0.1"], ["1."], ["-"], ["9" * 31]])
def test_what_has_no_spread(values):
    assert spread(Tally.of(values)) == {}
