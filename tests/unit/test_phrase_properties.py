"""Growth and the live view agree with the plain reference over random runs of add, append and query."""

import math
import random

import pytest

from indexer.base.run import Run
from indexer.corpus.corpus import Corpus
from indexer.engine.scope import Scope
from indexer.ingest.symbols import encode
from indexer.model.kinds import KINDS
from indexer.model.queries import Phrases
from indexer.phrases import miner
from indexer.phrases.growth import grow
from tests import reference
from tests.checks import check_phrases
from tests.support import RandomStream, supports


@pytest.fixture(params=["growth", "view", "both"])
def way(request, monkeypatch):
    if request.param == "growth":
        monkeypatch.setattr(miner, "BYTES_PER_SYMBOL", 1 << 40)
    if request.param == "view":
        monkeypatch.setattr(miner, "grow", lambda *arguments, patient: None)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.usefixtures("way")
def test_phrases_match_the_reference(seed):
    rng = random.Random(seed)
    for _ in range(12):
        stream = RandomStream(rng)
        for _ in range(8):
            stream.feed()
            for _ in range(rng.randint(0, 2)):
                check_phrases(stream)


@pytest.mark.parametrize("seed", range(10))
def test_find_and_examples_match_the_reference(seed):
    rng = random.Random(seed)
    for _ in range(10):
        stream = RandomStream(rng)
        for _ in range(4):
            stream.feed()
            window = stream.window()
            expected = reference.phrase_supports(stream.model.records(**window))
            for phrase in rng.sample(sorted(expected), min(4, len(expected))):
                found = stream.index.find(phrase, **window)
                assert found.total == len({match.record for match in found}) == expected[phrase]
                for match in found:
                    [(start, stop)] = match.spans
                    text = match.text[start:stop]
                    assert tuple(text.split() if stream.kind in ("events", "words") else text) == phrase
            for row in stream.index.phrases(2, examples=3, limit=3, **window):
                assert row.examples == tuple(stream.index.find(row.pattern, limit=3, **window))


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.usefixtures("way")
def test_phrases_after_expiry_match_the_reference(seed, monkeypatch):
    monkeypatch.setattr(miner, "_TURNOVER", math.inf)
    rng, scope, items = random.Random(seed), Scope(Corpus(), tracking=True), []
    keys, letters = rng.choice([[None], [None, None, "x", "y"], list("uvwxyz")]), rng.choice(["AC", "ACGN"])
    for _ in range(100):
        items.append(("".join(rng.choices(letters, k=rng.choice([0, 1, 4, 9]))), rng.choice(keys)))
        scope.corpus.extend(encode(KINDS["dna"], [items[-1][0]]), [items[-1][1]])
        if len(items) > 8 and rng.random() < 0.6:
            scope, items = scope.without_first(count := rng.choice([1, 1, 2, 8]), Run()), items[count:]
        if rng.random() < 0.5:
            model, min_docs, closed = reference.Stream(), rng.randint(1, 4), rng.random() < 0.4
            model.items = [([None if base == "N" else base for base in text], key, 0) for text, key in items]
            result = scope.phrases.phrases(Phrases(min_docs=min_docs, closed=closed), None, Run())
            assert supports(result) == reference.phrases(model.records(), min_docs, closed)


def test_a_stream_under_retention_is_not_mined_again(monkeypatch):
    rng, scope, grown = random.Random(0), Scope(Corpus(), tracking=True), []
    monkeypatch.setattr(miner, "grow", lambda *arguments, patient: grown.append(1) or grow(*arguments, patient=patient))
    texts = [" ".join(rng.choices("abcdefghijkl", k=30)) for _ in range(900)]
    scope.corpus.extend(encode(KINDS["words"], texts[:800]), [None] * 800)
    for first in range(10, 101, 10):
        scope.corpus.extend(encode(KINDS["words"], texts[first + 790 : first + 800]), [None] * 10)
        scope = scope.without_first(10, Run())
        result = scope.phrases.phrases(Phrases(min_docs=3), None, Run())
    assert len(grown) == 1
    assert supports(result) == reference.phrases([text.split() for text in texts[100:]], 3)
