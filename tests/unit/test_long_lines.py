"""One very long line is worked on in parts, which bounds both memory and the hold on the interpreter lock."""

import json
import random
import tracemalloc

import pytest

from indexer import Index
from indexer.logs import masking
from indexer.model.kinds import PADDING

WRAPPED = {
    "words": "{}",
    "chars": "{}",
    "log": "2024-01-01 10:00:00 INFO {}",
}


@pytest.fixture
def small_parts(monkeypatch):
    def use(size):
        monkeypatch.setattr("indexer.corpus.scanner._CHARACTERS_PER_PART", size)
        for module in ("masking", "forms"):
            monkeypatch.setattr(f"indexer.logs.{module}.LONGEST_PART", size)

    return use


def phrases(kind):
    """In a log, text is sought as it was written, and a list among the symbols."""
    return ["the needle"] if kind == "chars" else ["the needle", ["the", "needle"]]


def shown(match):
    return [match.text[start:stop] for start, stop in match.spans]


@pytest.mark.parametrize("kind", ["words", "chars", "log", "json"])
def test_a_match_is_marked_wherever_the_cuts_fall(small_parts, kind):
    rng = random.Random(0)
    for size in range(48, 88):
        small_parts(size)
        filler = ["e\u0301te\u0301", "日本", '"so"', "a\\b", "😀", "took 12ms", "a" * 70, " " * 70]
        before, after = (" ".join(rng.choices(filler, k=rng.randint(0, 30))) for _ in range(2))
        text = f"{before} and the needle {after}"
        index = Index("log" if kind == "json" else kind)
        index.add([json.dumps({"msg": WRAPPED["log"].format(text)}) if kind == "json" else WRAPPED[kind].format(text)])
        for phrase in phrases(kind):
            found = index.find(phrase)
            assert (found.occurrences, [shown(match) for match in found]) == (1, [["the needle"]])


def test_a_long_event_is_marked_whole(small_parts):
    small_parts(16)
    index, event = Index("log-events"), "the cache was filled after some tries, and then emptied"
    index.add([WRAPPED["log"].format(event) + " " * 40])
    assert [shown(match) for match in index.find([event])] == [[event]]


@pytest.mark.parametrize("kind", ["words", "log"])
def test_find_takes_a_small_multiple_of_the_line(small_parts, monkeypatch, kind):
    def completed(outline, joined, whole=masking._completed):
        assert len(outline.replace(PADDING, "")) <= 4096
        return whole(outline, joined)

    small_parts(4096)
    monkeypatch.setattr(masking, "_completed", completed)
    index, line = Index(kind), WRAPPED[kind].format("déjà vu after 12ms, " * 15_000 + "the needle")
    index.add([line])
    index.find(["déjà"])
    tracemalloc.start()
    try:
        for phrase in phrases(kind):
            assert [shown(match) for match in index.find(phrase)] == [["the needle"]]
        assert tracemalloc.get_traced_memory()[1] < 8 * len(line)
    finally:
        tracemalloc.stop()
