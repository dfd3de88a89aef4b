"""A file is known again by its text, wherever it has gone, and no file is taken for another that is still there."""

import hashlib
import os
import random
import shutil
import socket
from itertools import islice

import msgpack
import pytest

from indexer.ingest.files.source import Source
from indexer.store import codec
from tests.reading import saved
from tests.service.feeding import append, compress, lines, rotate


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr("indexer.feed.feeder._FOLDER_SECONDS", 0)
    monkeypatch.setattr("indexer.feed.feeder._POLL_SECONDS", 0)
    monkeypatch.setattr("indexer.ingest.files.reading._PAUSE_SECONDS", 0)
    monkeypatch.setattr("indexer.ingest.files.finding._SETTLING_SECONDS", -1)


@pytest.fixture
def log(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs" / "app.log"


@pytest.mark.parametrize("count", [2, 100])
def test_a_renamed_folder(fed, tmp_path, log, count):
    append(log, 0, count)
    fed.feed_here(log)
    log = log.parent.rename(tmp_path / "renamed") / log.name
    assert "unchanged" in fed.feed_here(log)
    append(log, count, count + 1)
    rotate(log)
    append(log, count + 1, count + 2)
    fed.feed_here(log)
    assert fed.texts() == lines(0, count + 2)


def test_a_folder_that_is_renamed_within_a_followed_one(fed, tmp_path, log):
    append(log, 0, 2)
    with fed.feeder(tmp_path, follow=True) as steps:
        fed.reaches(2, steps)
        append(log.parent.rename(tmp_path / "renamed") / log.name, 2, 3)
        list(islice(steps, 20))
    fed.feed_here(tmp_path)
    assert fed.texts() == lines(0, 3)


@pytest.mark.parametrize("count", [2, 100])
@pytest.mark.parametrize("first", [0, 1])
def test_of_a_moved_file_and_its_copy_one_goes_on(fed, tmp_path, log, count, first):
    append(log, 0, count)
    fed.feed_here(log)
    both = [shutil.copy(log, log.with_name("app.log.2")), log.rename(log.with_name("app.log.1"))]
    for _ in range(2):
        fed.feed_here(both[first])
        fed.feed_here(both[1 - first])
    assert fed.texts() == lines(0, count) * 2


def test_a_long_file_and_its_copy_elsewhere_are_both_fed(fed, tmp_path, log):
    append(log, 0, 100)
    fed.feed_here(log)
    fed.feed_here(shutil.copy(log, tmp_path / "other.txt"))
    fed.feed_here(tmp_path)
    assert fed.texts() == lines(0, 100) * 2


def test_a_short_text_says_nothing_about_a_file_elsewhere(fed, tmp_path, log):
    fed.feed_here(saved(log.parent, log.name, "line a\n"))
    other = saved(tmp_path, log.name, "line a\nline b\n")
    log.unlink()
    fed.feed_here(other)
    assert fed.texts() == ["line a", "line a", "line b"]


def test_a_short_namesake_in_another_folder_that_reuses_the_inode(fed, tmp_path, log):
    os.utime(saved(log.parent, log.name, "line a\n"), (1, 1))
    fed.feed_here(log)
    (namesake := log.rename(tmp_path / log.name)).write_text("line a\n")
    fed.feed_here(namesake)
    assert fed.texts() == ["line a", "line a"]


def test_a_short_text_that_a_path_held_earlier_is_fed_again(fed, log):
    for text in ("line a\n", "line b\n", "line a\nline c\n"):
        fed.feed_here(saved(log.parent, log.name, text))
    assert fed.texts() == ["line a", "line b", "line a", "line c"]


def test_a_name_that_is_not_text(fed, log):
    append(odd := log.with_name(os.fsdecode(b"caf\xe9.log")), 0, 100)
    fed.feed_here(odd)
    fed.feed_here(shutil.copy(odd, log))
    assert fed.count() == 200
    fed.feed_here(log.parent)
    assert fed.count() == 200


def test_checkpoints_of_format_1(fed, tmp_path, log):
    stored, host = fed.service.client.stream(fed.name, "log").stored, socket.gethostname()
    for generation in range(2):
        append(log, 2 * generation, 2 * generation + 1)
        digest = hashlib.sha256(text := log.read_bytes()).digest()
        checkpoint = {"machine": host, "path": str(log), "generation": generation, "characters": len(text)}
        checkpoint |= {"digest": digest, "head": digest[:8], "inode": log.stat().st_ino, "saved": 1.0 + generation}
        checkpoint |= {"reading": {"file_key": "a", "format": "text"}, "records": None, "taken_by": ""}
        value = msgpack.packb([1, *msgpack.unpackb(codec.encode("checkpoint", checkpoint))[1:]])
        stored.store.redis.hset(stored.keys.sources, f"{host}:{log}#{generation}", value)
        append(log, 2 * generation + 1, 2 * generation + 2)
        rotate(log)
    append(log, 4, 5)
    fed.feed_here(log)
    fed.feed_here(log.parent.rename(tmp_path / "renamed") / "app.log")
    assert fed.texts() == lines(3, 5)
    fed.feed_here((tmp_path / "renamed").rename(log.parent))
    assert fed.texts() == lines(3, 5) + lines(1, 2)


@pytest.mark.parametrize("texts", ["equal and short", "equal and long", "with one long start"])
def test_each_of_many_files_is_opened_a_few_times(fed, tmp_path, log, monkeypatch, texts):
    opened, count = [], 150
    monkeypatch.setattr("indexer.ingest.files.finding.Source", lambda *given: opened.append(1) or Source(*given))
    for number in range(count):
        start = "" if texts == "equal and short" else "x" * 1100
        saved(log.parent, f"part-{number}", f"{start} line {number * (texts == 'with one long start')}\n")
    fed.feed_here(log.parent, kind="words")
    assert len(opened) <= 25 * count
    opened.clear()
    fed.feed_here(log.parent.rename(tmp_path / "renamed"), kind="words")
    assert len(opened) <= 4 * count
    assert fed.count() == count


@pytest.mark.parametrize("seed", range(24))
def test_random_moves_rotations_and_host_names_feed_each_line_once(fed, tmp_path, log, monkeypatch, seed):
    """The model is the list of the lines that were written. A copy beside its original counts as written."""
    rng, written = random.Random(seed), []
    whole_folder, truncate, follow = bool(seed & 1), bool(seed & 2), bool(seed & 4)

    def write(file):
        new = [f"line {len(written) + number} {'x' * 1024}" for number in range(rng.randint(1, 2))]
        with file.open("a") as opened:
            opened.writelines(f"{line}\n" for line in new)
        written.extend(new)

    write(log)
    write(other := tmp_path / "other.log")
    for turn in range(8):
        with fed.feeder(log.parent if whole_folder else log, other, follow=follow) as steps:
            list(islice(steps, 200))
        assert sorted(fed.texts()) == sorted(written)
        event = rng.choice(["folder", "host", "move", "compress", "copy", "nothing"])
        if event == "folder":
            log = log.parent.rename(tmp_path / f"logs{turn}") / log.name
        elif event == "host":
            name = rng.choice(["office", "home", f"job{turn}"])
            monkeypatch.setattr("socket.gethostname", lambda name=name: name)
        elif event == "move":
            write(other)
            other = other.rename(tmp_path / f"moved{turn}.log")
        elif event == "compress":
            write(other)
            compress(other, packed := tmp_path / f"archive{turn}.gz")
            fed.feed_here(packed)
            write(other)
        elif event == "copy":
            written.extend(other.read_text().splitlines())
            other = shutil.copy(other, tmp_path / f"copy{turn}.log")
            write(other)
        for _ in range(rng.randint(0, 3)):
            if rng.random() < 0.6:
                rotate(log, 4, truncate=truncate)
            write(log)
