"""Files that are half written, have a hole, or vanish."""

import os
import shutil
from itertools import islice

import pytest

from indexer.ingest.files import finding, source
from tests.reading import Read, saved
from tests.service.feeding import append, lines

HALVES = {
    "app.log": ("log", "line a\nline payment fai", "led for order\n"),
    "a.txt": ("words", "line a\nline payment fai", "led for order\n"),
    "a.csv": ("words", "id,text\n1,line a\n2,line payment fai", "led for order\n"),
    "a.jsonl": ("words", '{"text": "line a"}\n{"text": "line payment fai', 'led for order"}\n'),
}
WHOLE = ["line a", "line payment failed for order"]


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr("indexer.feed.feeder._FOLDER_SECONDS", 0)
    monkeypatch.setattr("indexer.feed.feeder._POLL_SECONDS", 0)
    monkeypatch.setattr("indexer.ingest.files.reading._PAUSE_SECONDS", 0)
    monkeypatch.setattr("indexer.ingest.files.source._WRITERS_SECONDS", 1e-9)


def add(path, text):
    with path.open("ab") as file:
        file.write(text.encode() if isinstance(text, str) else text)


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="only Linux shows who writes to a file")  # noqa: PTH112
@pytest.mark.parametrize("name", HALVES)
@pytest.mark.parametrize("follow", [False, True])
def test_half_a_line_waits_for_as_long_as_its_writer_has_the_file_open(fed, tmp_path, name, follow):
    kind, start, rest = HALVES[name]
    with (path := saved(tmp_path, name, start)).open("a") as writer:
        os.utime(path, (1, 1))
        with fed.feeder(path, kind=kind, follow=follow) as steps:
            list(islice(steps, 20))
        assert fed.texts() == WHOLE[:1]
        writer.write(rest)
    fed.feed_here(path, kind=kind)
    assert fed.texts() == WHOLE


@pytest.mark.parametrize("name", HALVES)
def test_half_a_line_of_a_file_that_grows_is_held_back_with_a_note(fed, tmp_path, name):
    kind, start, rest = HALVES[name]
    path = saved(tmp_path, name, "")
    if name in ("a.txt", "a.csv"):  # nothing else shows that these grow
        whole, _, start = start.rpartition("\n")
        add(path, whole + "\n")
        fed.feed_here(path, kind=kind)
    add(path, start)
    said = fed.feed(path, "--kind", kind)
    assert "held back" in said
    assert "unchanged" not in said
    add(path, rest)
    fed.feed_here(path, kind=kind)
    assert fed.texts() == WHOLE


def test_half_a_character_is_held_back_too(fed, tmp_path):
    fed.feed_here(path := saved(tmp_path, "a.txt", "line a\n"), kind="words")
    for part in (b"line caf\xc3", b"\xa9\n"):
        add(path, part)
        fed.feed_here(path, kind="words")
    assert fed.texts() == ["line a", "line café"]


@pytest.mark.parametrize("name", HALVES)
@pytest.mark.parametrize("follow", [False, True])
def test_an_old_file_without_its_last_line_break_loses_nothing(fed, tmp_path, name, follow):
    kind, start, rest = HALVES[name]
    os.utime(path := saved(tmp_path, name, start + rest.rstrip()), (1, 1))
    with fed.feeder(path, kind=kind, follow=follow) as steps:
        list(islice(steps, 20))
    assert fed.texts() == WHOLE
    add(path, "\n")
    fed.feed_here(path, kind=kind)
    assert fed.texts() == WHOLE


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl"])
def test_a_file_that_was_just_saved_without_its_last_line_break_is_fed_whole(fed, tmp_path, name):
    kind, start, rest = HALVES[name]
    assert "held back" not in fed.feed_here(saved(tmp_path, name, start + rest.rstrip()), kind=kind)
    assert fed.texts() == WHOLE


@pytest.mark.parametrize("name", ["app.log", "a.txt", "a.csv"])
def test_a_line_that_was_taken_as_complete_and_goes_on_is_fed_whole(fed, tmp_path, name):
    kind, start, rest = HALVES[name]
    os.utime(path := saved(tmp_path, name, start), (1, 1))
    fed.feed_here(path, kind=kind)
    add(path, rest)
    assert "went on" in fed.feed_here(path, kind=kind)
    fed.feed_here(path, kind=kind)
    assert fed.texts() == ["line a", "line payment fai", WHOLE[1]]


@pytest.mark.parametrize("hole", [1, 4096, 65_535, 65_536, 200_001])
@pytest.mark.parametrize("in_folder", [False, True])
def test_a_log_that_starts_with_nul_bytes(fed, tmp_path, hole, in_folder):
    append(log := saved(tmp_path, "syslog", bytes(hole)), 0, 50)
    named = tmp_path if in_folder else log
    read = Read(named)
    assert (read.kind, read.contents, read.notes) == ("log", lines(0, 50), "")
    assert Read(named, kind="words").contents == lines(0, 50)
    for _ in range(2):
        fed.feed_here(named)
    assert fed.texts() == lines(0, 50)


def test_following_a_writer_that_keeps_its_place_through_truncations(fed, tmp_path):
    with (log := tmp_path / "syslog").open("w", buffering=1) as writer, fed.feeder(log, follow=True) as steps:
        for start in range(0, 600, 200):
            writer.write("".join(f"{line}\n" for line in lines(start, start + 200)))
            list(islice(steps, 20))
            os.truncate(log, 0)
    assert fed.texts() == lines(0, 600)


@pytest.mark.parametrize("follow", [False, True])
@pytest.mark.parametrize("step", range(12))
def test_a_folder_that_vanishes_at_any_step(fed, tmp_path, monkeypatch, follow, step):
    """Each listing and each opening of something in it is a step."""
    calls = []

    def vanishing(function):
        def call(path, *arguments):
            calls.extend([path] if str(doomed) in str(path) else [])
            if len(calls) > step:
                shutil.rmtree(doomed, ignore_errors=True)
            return function(path, *arguments)

        return call

    doomed = tmp_path / "a"
    monkeypatch.setattr(finding, "Source", vanishing(source.Source))
    monkeypatch.setattr(finding, "_files_below", vanishing(finding._files_below))
    for name in ("a/x.log", "a/b/y.log"):
        saved(tmp_path, name, "other text\n")
    append(tmp_path / "z.log", 0, 1)
    with fed.feeder(tmp_path, follow=follow) as steps:
        list(islice(steps, 20))
        if follow:
            saved(tmp_path, "a/late.log", "other text\n")
            append(tmp_path / "zz.log", 1, 2)
            list(islice(steps, 20))
    assert fed.texts() == lines(0, 1 + follow)
