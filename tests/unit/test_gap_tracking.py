"""What tracked patterns save, what bounds them, and how hopeless searches are refused."""

import itertools
import math
import random
import re
from collections import Counter

import pytest

from indexer import Index, LimitError
from indexer.base.run import Run
from indexer.corpus.corpus import Corpus
from indexer.engine.scope import Scope
from indexer.gaps import dense, forecast, search
from indexer.ingest.symbols import encode
from indexer.model.kinds import KINDS
from indexer.model.queries import Patterns, Top
from tests import reference
from tests.support import index_of, supports


def bases(count, seed=0):
    return "".join(random.Random(seed).choices("AAACCGT", k=count))


def test_an_append_counts_only_its_chunk():
    index, records = Index("dna"), {key: bases(10_000, key) for key in range(3)}
    index.add(records.values(), keys=records)
    assert index.patterns((2, 4), 0.003, 6).scanned > 30_000
    for step in range(6):
        index.append(chunk := bases(10, 100 + step), key=step % 3)
        records[step % 3] += chunk
        result = index.patterns((2, 4), 0.003, 6)
        assert result.scanned == 10
    assert list(result) == list(index_of("dna", *records.values()).patterns((2, 4), 0.003, 6))


def test_only_a_wider_question_scans_history():
    index = index_of("dna", bases(20_000))
    for gap in ((2, 4), (0, 1)):
        index.patterns(gap, 0.02, 4)
    assert index.patterns((2, 4), 0.05, 4).scanned == index.patterns((0, 1), 0.02, 3).scanned == 0
    for ratio, length in ((0.001, 4), (0.001, 7)):
        wider, fresh = (source.patterns((2, 4), ratio, length) for source in (index, index_of("dna", bases(20_000))))
        assert list(wider) == list(fresh)
        assert 0 < wider.scanned < fresh.scanned


def test_top_k_is_incremental():
    index = Index("dna")
    index.append(bases(20_000), key="one")
    index.top((1, 3), 3, 5)
    index.append("ACGT", key="one")
    result = index.top((1, 3), 3, 5)
    assert (list(result), result.scanned) == (list(index_of("dna", bases(20_000) + "ACGT").top((1, 3), 3, 5)), 4)


def test_the_least_used_gap_is_dropped_first(monkeypatch):
    monkeypatch.setenv("INDEXER_TRACKED_MB", "1")
    index, gaps = index_of("dna", bases(5000)), [(least, least + 3) for least in range(8)]
    for gap in gaps:
        index.patterns(gap, 3e-4, 8)
        index.patterns(gaps[0], 3e-4, 8)
    assert [index.patterns(gap, 3e-4, 8).scanned > 0 for gap in (gaps[0], gaps[-1], gaps[1])] == [False, False, True]


@pytest.mark.parametrize("order", ["breadth", "depth"])
def test_many_blocks_threads_and_symbols_agree_with_the_reference(order):
    rng = random.Random(5)
    for alphabet, gap, length in ((3, (1, 5), 4), (21, (0, 6), 3), (40_000, (0, 1), 3)):
        records = [[f"s{int(alphabet ** rng.random())}" for _ in range(size)] for size in (9000, 40, 3000)]
        records.append([f"s{symbol}" for symbol in range(alphabet)])
        expected = reference.frequent(reference.gap_supports(records, gap, length), 2e-4)
        assert supports(index_of("events", *records).patterns(gap, 2e-4, length, order=order)) == expected


def test_sums_past_float32_and_float64_are_exact():
    text = bases(3000) + "A" * 150 + bases(3000, 1) + "AC" * 60
    index = index_of("dna", text)
    for row in (*index.patterns((0, 3), 1e-3, 16)[:6], *index.top((0, 20), 2, 15, beam=1)[-6:]):
        paths = Counter({position: 1 for position, base in enumerate(text) if base == row.pattern[0]})
        most = 3 if row.support < 1e14 else 20
        for symbol in row.pattern[1:]:
            positions = [position for position, base in enumerate(text) if base == symbol]
            paths = Counter({end: sum(paths[end - step] for step in range(1, most + 2)) for end in positions})
        assert row.support == paths.total()


@pytest.mark.parametrize("threads", ["1", "4"])
def test_nettrees_that_overflow_their_memory_are_counted_in_smaller_pieces(monkeypatch, threads):
    monkeypatch.setenv("INDEXER_SEARCH_MB", "16")
    monkeypatch.setenv("INDEXER_THREADS", threads)
    monkeypatch.setattr(dense, "_MAX_ALPHABET", 0)
    result = index_of("chars", "A" * 300_000).patterns((0, 9), 0.5, 12)
    assert [row.support for row in result] == [(600_000 - 11 * more) * 10**more // 2 for more in range(11, -1, -1)]


def test_a_very_wide_gap_costs_no_more_than_its_length():
    counted = index_of("dna", bases(400_000)).count("ATGCA", (0, 100_000), nettree=True)
    assert counted.support == sum(node.paths for node in counted.nettree) > 2**64


def test_short_records_are_pruned_by_the_tight_bound(monkeypatch):
    monkeypatch.setenv("INDEXER_SEARCH_MB", "32")  # the loose bound would need millions of patterns
    rng = random.Random(0)
    index = index_of("events", *(rng.choices("abcdefgh", k=12) for _ in range(2000)), ["z"] * 22)
    assert ("z",) * 20 in supports(index.patterns((0, 3), 0.01, 20))


@pytest.mark.parametrize("forecast_after", [0, 1e9])
def test_a_hopeless_search_is_refused_with_settings_that_work(monkeypatch, forecast_after):
    monkeypatch.setenv("INDEXER_SEARCH_MB", "8")
    monkeypatch.setattr(forecast, "_SECONDS_BEFORE_FORECAST", forecast_after)
    index = index_of("dna", bases(2000))
    with pytest.raises(LimitError) as refusal:
        index.patterns((0, 9), 1e-12, 30)
    length, ratio = re.search(r"`max_length=(\d+)`, or `min_ratio=([\d.e-]+)`", str(refusal.value)).groups()
    assert len(index.patterns((0, 9), 1e-12, int(length))) > 1000
    assert index.patterns((0, 9), ratio, 30)

    rng = random.Random(0)
    proteins = index_of("protein", *("".join(rng.choices("ACDEFGHIKL", k=150)) for _ in range(50)))
    with pytest.raises(LimitError, match=r"`beam=1\.5`"):
        proteins.top((9, 12), 10, 13)
    assert len(proteins.top((9, 12), 10, 13, beam=1.5)) == 130


def interrupted_after(ticks):
    counter = itertools.count()

    def watch(run):
        if next(counter) == ticks:
            raise KeyboardInterrupt

    return Run(watch)


def test_an_interrupted_query_leaves_later_answers_exact():
    for ticks in range(8):
        index = Index("dna")
        index.append(bases(3000), key="one")
        index.patterns((1, 3), 0.01, 4)
        index.append(bases(500, 1), key="one")
        with pytest.raises(KeyboardInterrupt):
            index.ask(Patterns(gap=(1, 3), min_ratio=1e-4, max_length=9, order="breadth"), interrupted_after(ticks))
        fresh = index_of("dna", bases(3000) + bases(500, 1))
        assert list(index.patterns((1, 3), 0.002, 5)) == list(fresh.patterns((1, 3), 0.002, 5))


@pytest.mark.parametrize("keys", [["one"], ["x", "y", None]])
def test_expiry_subtracts_instead_of_counting_again(keys, monkeypatch):
    monkeypatch.setattr(search, "_LOOSENESS_FOR_TIGHT_BOUNDS", math.inf)
    rng, scope, items, spared = random.Random(0), Scope(Corpus(), tracking=True), [], 0
    for step in range(80):
        items.append(("".join(rng.choices("AC" + "GNT"[step // 30], k=rng.choice([0, 2, 15]))), rng.choice(keys)))
        scope.corpus.extend(encode(KINDS["dna"], [items[-1][0]]), [items[-1][1]])
        if len(items) > 25:
            scope, items = scope.without_first(count := rng.randint(1, 2), Run()), items[count:]
        if rng.random() < 0.7:
            model = reference.Stream()
            model.items = [([None if base == "N" else base for base in text], key, 0) for text, key in items]
            counted = reference.gap_supports(model.records(), (0, 2), 4)
            result = scope.gaps.patterns(Patterns(gap=(0, 2), min_ratio=0.01, max_length=4), Run())
            assert supports(result) == reference.frequent(counted, 0.01)
            assert supports(scope.gaps.top(Top(gap=(0, 2), k=9, max_length=4), Run())) == dict(
                reference.top(counted, 9)
            )
            spared += step > 25 and result.scanned < scope.corpus.size
    assert spared > 15
