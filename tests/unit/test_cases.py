"""Small inputs with their right answers. Each stands for a kind of fault."""

import itertools
from fractions import Fraction

import pytest

from indexer import Index
from tests.support import index_of, spelt, supports

PRESIDENTS = [
    "From George Washington to George W. Bush are 43 Presidents",
    "Washington is the capital of the United States",
    "George Washington was the first President of the United States",
    "the President of the United States is George W. Bush",
]


def test_the_dimasp_papers_example():
    index = index_of("words", *PRESIDENTS[:3])
    assert spelt(index.phrases(2)) == {"george washington": 2, "of the united states": 2}
    index.add(PRESIDENTS[3:])
    expected = {"george washington": 2, "george w bush": 2, "is": 2, "president of the united states": 2}
    assert spelt(index.phrases(2)) == expected


@pytest.mark.parametrize(
    ("kind", "records", "min_docs", "expected"),
    [
        ("events", ["C A A B C", "A B C B", "C A B C", "A B B C A"], 2, {"A B C": 3, "C A": 3}),
        ("words", ["a a b c", "a d b", "e a f b"], 3, {"a": 3, "b": 3}),
        ("events", [["a_b", "c"], ["a", "b_c"]], 2, {}),
        ("events", [["a b", "c"], ["a", "b c"]], 2, {}),
        ("words", ["x1 start", "load start", "load stop"], 2, {"load": 2, "start": 2}),
        ("dna", ["NACG", "NACG"], 2, {"A C G": 2}),
        ("protein", ["MKXLV*", "mkxlv"], 2, {"M K": 2, "L V": 2}),
        ("words", ["x", "x"], 2, {"x": 2}),
    ],
)
def test_phrases_in_every_arrival_order(kind, records, min_docs, expected):
    for order in itertools.permutations(records):
        index = index_of(kind, *order)
        assert [spelt(index.phrases(min_docs)) for _ in range(3)] == [expected] * 3  # the last is the live view's


def test_ratios_are_over_the_offsets():
    index = index_of("dna", "AGCCCT")
    assert (index.count("AC", (1, 3)).support, index.count("AC", (1, 3)).ratio) == (3, 1 / 3)
    assert (index.count("GC", (1, 3)).support, index.count("GC", (1, 3)).ratio) == (2, 2 / 9)


def test_the_gap_papers_nettree():
    index = index_of("dna", "TTCCTCCGCG")
    counts = {pattern: index.count(pattern, (0, 3)).support for pattern in ("TC", "TCA", "TCT", "TCC", "TCG")}
    assert counts == {"TC": 8, "TCA": 0, "TCT": 4, "TCC": 15, "TCG": 9}
    assert index.count(["T", "C", "C"], (0, 3), nettree=True).nettree == [(0, 3, 2), (0, 5, 4), (0, 6, 6), (0, 8, 3)]


def test_a_frequent_pattern_may_have_an_infrequent_prefix():
    found = spelt(index_of("dna", "TCGGG").patterns((0, 3), 0.3, 3))
    assert found["T C G"] == 3
    assert "T C" not in found


def test_there_is_no_hidden_limit_on_span():
    assert index_of("dna", "A" + "C" * 11 + "T").count("AT", (9, 12)).support == 1


@pytest.mark.parametrize("chunk", [300, 7])
@pytest.mark.parametrize(("gap", "length", "longest"), [((9, 12), 22, 257285720899584), ((0, 9), 25, 168 * 10**24)])
def test_supports_are_exact_at_any_size(gap, length, longest, chunk):
    index = Index("dna")
    for start in range(0, 300, chunk):
        index.append("A" * min(chunk, 300 - start), key="run")
        result = index.patterns(gap, 0.5, length)
    assert (len(result), result[0].support, result[0].ratio, result.complete) == (length, longest, 1, False)
    assert index.top(gap, 1, length)[-1].support == longest
    counted = index.count("A" * length, gap, nettree=True)
    assert counted.support == sum(node.paths for node in counted.nettree) == longest


def test_a_gap_spans_an_unknown_symbol():
    result = index_of("dna", "ACNGT").patterns((0, 1), 0, 2)
    pairs = {row.pattern: (row.support, row.ratio) for row in result if len(row.pattern) == 2}
    assert pairs == dict.fromkeys([("A", "C"), ("C", "G"), ("G", "T")], (1, 1 / 3))


@pytest.mark.parametrize("ratio", [0.1, "0.1", "1e-1", "10%", Fraction(1, 10)])
def test_a_ratio_is_compared_as_it_is_written(ratio):
    index = index_of("chars", "a" * 27 + "bbb")  # 0.1 * 30 is a little over 3 in floating point
    assert spelt(index.patterns((0, 0), ratio, 1)) == {"a": 27, "b": 3}
    assert spelt(index.patterns((0, 0), "0.1000000000000000000001", 1)) == {"a": 27}


def test_a_percentage_rounds_up():
    index = index_of("words", *["a b"] * 7, *["a"] * 93)
    assert supports(index.phrases("7%")) == {("a", "b"): 7}
    assert supports(index.phrases("7.01%")) == {("a",): 100}


def test_one_record_points_to_what_can_be_asked_of_it():
    result = index_of("dna", "ACGTACGT").phrases(2)
    assert not result
    assert all(hint in " ".join(result.notes) for hint in ("only 1", "`split=`", "keys", '`gap="0,0"`'))


@pytest.mark.parametrize("records", [[], [""], ["", "NN"]])
@pytest.mark.parametrize("window", [{}, {"since": 4e9}])
def test_nothing_to_mine_gives_empty_answers(records, window):
    index = index_of("dna", *records)
    for _ in range(3):
        assert not index.phrases(1, examples=1, **window)
        assert not index.patterns((0, 2), 0, 3, maximal=True, **window)
        assert not index.top((0, 2), 2, 3, **window)
        assert not index.top((0, 2), 2, 3, beam=1, **window)
        assert not index.find("AC", **window)
        assert not index.find("A", **window)
        counted = index.count("AC", (0, 2), nettree=True, examples=1, **window)
        assert (counted.support, counted.ratio, counted.lift, counted.nettree) == (0, 0, 0, [])
