"""Plots agree with the answers that they sum up, and replayed changes give the current answer."""

import random
import sys
from collections import Counter
from itertools import islice

import pytest

from indexer import Index, InputError, ServiceError
from indexer.api.watching import Standing
from indexer.cli import live_table
from indexer.model.queries import (
    PatternLengths,
    Patterns,
    PhraseLengths,
    Phrases,
    PhraseThresholds,
    Templates,
    Timeline,
    Top,
)
from tests.support import RandomStream, index_of


@pytest.mark.parametrize("seed", range(25))
def test_plots_agree_with_answers(seed):
    stream = RandomStream(random.Random(seed))
    for _ in range(8):
        stream.feed()
    index, window = stream.index, stream.window()

    for threshold, total in index.ask(PhraseThresholds(min_docs=3, **window)):
        assert total == len(index.phrases(threshold, **window))
    phrases, patterns = index.phrases(2, **window), index.patterns((0, 2), 0.02, 4, **window)
    assert dict(index.ask(PhraseLengths(min_docs=2, **window))) == Counter(len(row.pattern) for row in phrases)
    by_length = index.ask(PatternLengths(gap=(0, 2), min_ratio=0.02, max_length=4, **window))
    assert dict(by_length) == Counter(len(row.pattern) for row in patterns)
    for over in ("time", "position"):
        for row in patterns[:3]:
            assert (
                sum(index.ask(Timeline(pattern=row.pattern, gap=(0, 2), over=over, bins=7, **window)).y) == row.support
            )
        for row in phrases[:3]:
            found = index.find(row.pattern, **window).occurrences
            assert sum(index.ask(Timeline(pattern=row.pattern, over=over, bins=7, **window)).y) == found


def test_a_timeline_puts_occurrences_where_they_end():
    index = Index("events")
    index.add(["a b a b", "c c c c", "c c a b"], times=[100, 115, 130])
    assert list(index.ask(Timeline(pattern="a b", bins=3))) == [(100, 2), (110, 0), (120, 1)]
    assert list(index.ask(Timeline(pattern="a b", gap="0,2", over="position", bins=3))) == [(0, 3), (4, 0), (8, 1)]
    assert list(index.ask(Timeline(pattern="a b", over="position", bins=2, since=110))) == [(4, 0), (8, 1)]
    assert index.ask(Timeline(pattern="never seen", bins=3)).y == [0, 0, 0]
    assert sum(index_of("dna", "A" * 300).ask(Timeline(pattern="A" * 25, gap="0,9", over="position")).y) == 168 * 10**24


def test_a_stray_time_stretches_a_timeline_only_if_it_is_a_match():
    index = Index("events")
    index.add(["a"] * 2001 + ["stray"], times=[*range(2001), 10**9])
    assert list(index.ask(Timeline(pattern="a", bins=2))) == [(0, 1000), (1000, 1001)]
    assert index.ask(Timeline(pattern="stray", bins=2)).y == [0, 1]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(
    "query",
    [Phrases(min_docs=2, last=6), Patterns(gap="0,1", min_ratio=0.1, max_length=3), Top(gap="1,2", k=2, max_length=3)],
    ids=lambda query: query.name,
)
def test_replaying_changes_gives_the_current_answer(seed, query):
    stream, rows = RandomStream(random.Random(seed)), {}
    standing = Standing(stream.index, query)
    for _ in range(12):
        stream.feed()
        for event, row, previous, _ in standing.poll().changes:
            old = rows.pop(row.pattern, None)
            assert (event == "entered", previous) == (old is None, old and old.support)
            if event != "left":
                assert row != old
                rows[row.pattern] = row
        assert set(rows.values()) == set(stream.index.ask(query))
        assert standing.poll() is None


def test_a_template_changes_only_with_its_support_or_its_level():
    index = Index("log")
    index.add(["INFO:root:cart saved", "INFO:root:disk slow"], times=[0, 10])
    standing = Standing(index, Templates(last=3))

    def changes():
        return [(event, row.template, row.support, row.level) for event, row, _, _ in standing.poll().changes]

    assert changes() == [("entered", "cart saved", 1, "info"), ("entered", "disk slow", 1, "info")]
    index.add(["INFO:root:link down"], times=[500])  # every share and every bin moves
    assert changes() == [("entered", "link down", 1, "info")]
    index.add(["INFO:root:link down", "ERROR:root:disk slow"], times=[501, 502])
    assert changes() == [
        ("left", "cart saved", 1, "info"),
        ("changed", "link down", 2, "info"),
        ("changed", "disk slow", 1, "error"),
    ]
    assert next(index.watch("templates", level="error")).row.template == "disk slow"


def test_watch_is_an_iterator_that_checks_its_query_at_once():
    index = index_of("words", "a b", "a c")
    changes = index.watch("phrases", min_docs=2, interval=0.01)
    assert next(changes).to_plain() == {
        "event": "entered",
        "pattern": ("a",),
        "support": 2,
        "previous": None,
        "items": 2,
    }
    index.add(["a b"])
    assert [(change.event, change.row.pattern) for change in islice(changes, 2)] == [
        ("left", ("a",)),
        ("entered", ("a", "b")),
    ]
    for wrong in ({"query": "find", "phrase": "a"}, {"query": "phrases", "min_docs": 2, "interval": 0}):
        with pytest.raises(InputError):
            index.watch(**wrong)


def test_a_sliding_window_moves_without_new_items(monkeypatch):
    index = index_of("words", "x", "x")
    standing = Standing(index, Phrases(min_docs=2, since="1h"))
    assert [change.event for change in standing.poll().changes] == ["entered"]
    monkeypatch.setattr("indexer.api.index.time.time", lambda: 1e11)
    assert [change.event for change in standing.poll().changes] == ["left"]


def test_an_outage_is_told_once_and_then_caught_up_on(monkeypatch):
    def away(query, run=None):
        raise ServiceError("away")

    index = index_of("words", "x", "x")
    standing = Standing(index, Phrases(min_docs=2))
    standing.poll()
    with monkeypatch.context() as patch:
        patch.setattr(index, "ask", away)
        assert (str(standing.poll().outage), standing.poll()) == ("away", None)
    index.add(["x"])
    assert [(change.event, change.row.support) for change in standing.poll().changes] == [("changed", 3)]


def test_the_mark_of_a_new_row_expires_while_the_stream_is_still(capsys, monkeypatch):
    index = Index(kind="words")
    standing = Standing(index, Phrases(min_docs=1))

    def looks():
        yield standing.poll()
        index.add(["fresh"])
        yield standing.poll()
        yield standing.poll()
        monkeypatch.setattr(live_table, "_NEW_SECONDS", 0)
        yield standing.poll()

    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    live_table.show("phrases", looks())
    rows = [line.removeprefix("\x1b[K") for line in capsys.readouterr().out.splitlines() if "fresh" in line]
    assert [row[0] for row in rows] == ["+", " "]
