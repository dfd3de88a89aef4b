"""Logs that are rotated again and again: no line is lost or doubled, and their checkpoints stay few."""

import os
import random
import shutil
from itertools import islice

import pytest

from indexer.api.producer import SourceMovedError
from tests.service.feeding import append, checkpoints, compress, keeping, lines, rotate


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr("indexer.feed.feeder._LATE_WRITER_SECONDS", 0)
    monkeypatch.setattr("indexer.feed.feeder._FOLDER_SECONDS", 0)
    monkeypatch.setattr("indexer.feed.feeder._POLL_SECONDS", 0.01)


@pytest.mark.parametrize("truncate", [False, True])
@pytest.mark.parametrize("whole_folder", [False, True])
def test_a_followed_log_keeps_few_checkpoints(fed, tmp_path, whole_folder, truncate):
    stream = keeping(fed, 1)
    append(log := tmp_path / "app.log", 0, 1)
    with fed.feeder(tmp_path if whole_folder else log, follow=True) as steps:
        for number in range(1, 12):
            fed.reaches(number, steps)
            assert checkpoints(stream) <= 7
            rotate(log, 4, truncate=truncate)
            append(log, number, number + 1)
        fed.reaches(12, steps)
    fed.feed_here(tmp_path)
    assert (fed.count(), fed.texts()) == (12, lines(11, 12))


@pytest.mark.parametrize("banner", ["", "the same long start\n" * 60])
def test_a_log_that_is_fed_now_and_then_keeps_few_checkpoints(fed, tmp_path, banner):
    stream, log = keeping(fed, 1), tmp_path / "app.log"
    for number in range(12):
        log.write_text(banner)
        append(log, number, number + 1)
        fed.feed_here(tmp_path)
        if not number:
            each = fed.count()
        assert checkpoints(stream) <= 6
        rotate(log, 4)
    fed.feed_here(tmp_path)
    assert fed.count() == 12 * each


def test_dated_logs_in_a_followed_folder_are_forgotten_once_deleted(fed, tmp_path):
    stream = keeping(fed, 1)
    with fed.feeder(tmp_path, follow=True) as steps:
        for day in range(1, 11):
            append(tmp_path / f"app-2024-03-{day:02}.log", day, day + 1)
            (tmp_path / f"app-2024-03-{day - 2:02}.log").unlink(missing_ok=True)
            fed.reaches(day, steps)
            assert checkpoints(stream) <= 5
    fed.feed_here(tmp_path)
    assert fed.count() == 10


@pytest.mark.parametrize("reason", ["its items are kept", "a copy cannot be read", "another feeder fed it"])
def test_a_file_that_is_out_of_sight_is_remembered(fed, tmp_path, reason):
    stream = keeping(fed, 0 if reason == "its items are kept" else 1)
    (folder := tmp_path / "logs").mkdir()
    log = folder / "app.log"
    for number in range(2):
        append(log, number, number + 1)
        fed.feed_here(folder)
        rotate(log)
    away = folder / "app.log.1"
    if reason == "another feeder fed it":
        append(away := folder / "app-2.log", 100, 101)
        fed.feed_here(away)
    elif reason == "a copy cannot be read":
        os.utime(broken := folder / "app.log.2.gz", (1, 1))
        broken.write_bytes(broken.read_bytes()[:20])
    content = away.read_bytes()
    away.unlink()
    for number in range(2, 6):
        append(log, number, number + 1)
        append(folder / "other.log", number + 10, number + 11)
        fed.feed_here(log, folder / "other.log")
        stream.phrases(1)
    before = fed.count()
    away.write_bytes(content)
    fed.feed_here(away)
    assert fed.count() == before


def test_a_feeder_that_slept_through_forgotten_generations_is_stopped(fed, tmp_path):
    stream = keeping(fed, 1)
    append(log := tmp_path / "app.log", 0, 1)
    fed.feed_here(log)
    with fed.feeder(log) as late:
        for number in range(1, 6):
            log.unlink()
            append(log, number, number + 1)
            fed.feed_here(log)
            stream.phrases(1)
        assert checkpoints(stream) < 6
        with pytest.raises(SourceMovedError):
            list(late)
    assert fed.count() == 6


@pytest.mark.parametrize("rotations", [2, 3])
def test_rotations_while_a_follower_was_held_up(fed, tmp_path, rotations):
    append(log := tmp_path / "app.log", 0, 1)
    with fed.feeder(log, follow=True) as steps:
        fed.reaches(1, steps)
        for number in range(1, rotations + 1):
            os.utime(log, (number, number))
            rotate(log, 4)
            append(log, number, number + 1)
        fed.reaches(rotations + 1, steps)
    fed.feed_here(tmp_path)
    assert fed.texts() == lines(0, rotations + 1)


def test_a_renamed_log_is_not_fed_again_beside_a_successor_that_repeats_it(fed, tmp_path):
    (log := tmp_path / "app.log").write_text("line a\n")
    fed.feed_here(tmp_path)
    rotate(log)
    log.write_text("line a\nline b\n")
    fed.feed_here(tmp_path)
    assert fed.texts() == ["line a", "line a", "line b"]


@pytest.mark.parametrize("follow", [False, True])
def test_an_older_copy_that_was_touched_is_no_missed_generation(fed, tmp_path, follow):
    append(log := tmp_path / "app.log", 0, 1)
    fed.feed_here(log)
    rotate(log)
    append(log, 1, 2)
    with fed.feeder(log, follow=follow) as steps:
        list(islice(steps, 3))
        fed.reaches(2, steps)
        os.utime(log, (1, 1))
        rotate(log)
        append(log, 2, 3)
        list(islice(steps, 20))
    fed.feed_here(log)
    assert fed.texts() == lines(0, 3)


@pytest.mark.parametrize("truncate", [False, True])
def test_a_folder_that_has_rotated_copies_when_following_starts(fed, tmp_path, truncate):
    append(tmp_path / "app.log.1", 0, 1)
    append(log := tmp_path / "app.log", 1, 2)
    with fed.feeder(tmp_path, follow=True) as steps:
        for number in range(2, 5):
            fed.reaches(number, steps)
            (tmp_path / "app.log.1").replace(tmp_path / "app.log.2")
            rotate(log, truncate=truncate)
            append(log, number, number + 1)
        fed.reaches(5, steps)
        list(islice(steps, 100))
    fed.feed_here(tmp_path)
    assert sorted(fed.texts()) == lines(0, 5)


@pytest.mark.parametrize("rotations", [1, 2])
def test_following_a_folder_starts_just_after_a_rotation(fed, tmp_path, rotations):
    append(log := tmp_path / "app.log", 0, 1)
    fed.feed_here(tmp_path)
    for number in range(1, rotations + 1):
        append(log, number, number + 1)
        if number == 2:
            os.utime((tmp_path / "app.log.1").rename(tmp_path / "app.log.2"), (1, 1))
        rotate(log)
    append(log, rotations + 1, rotations + 2)
    with fed.feeder(tmp_path, follow=True) as steps:
        fed.reaches(rotations + 2, steps)
        list(islice(steps, 200))
    assert sorted(fed.texts()) == lines(0, rotations + 2)


@pytest.mark.parametrize("how", ["renamed", "compressed", "copied"])
def test_a_log_that_is_rotated_into_another_folder(fed, tmp_path, how):
    append(log := tmp_path / "app.log", 0, 100)
    fed.feed_here(log)
    append(log, 100, 150)
    (tmp_path / "old").mkdir()
    copy = tmp_path / "old" / "app.log.1"
    {"renamed": os.rename, "compressed": compress, "copied": shutil.copy}[how](log, copy)
    log.write_text("")
    append(log, 150, 151)
    assert "may have been missed" in fed.feed(log)
    assert "Added 50 items" in fed.feed(copy)
    assert sorted(fed.texts()) == sorted(lines(0, 151))


def test_nothing_is_said_to_be_missed_when_the_copy_is_found(fed, tmp_path):
    append(log := tmp_path / "app.log", 0, 1)
    fed.feed_here(log)
    for number in (1, 2):
        rotate(log, truncate=True)
        fed.feed_here(log)  # while it is empty
        append(log, number, number + 1)
    said = fed.feed_here(log)
    assert "rotated" in said
    assert "missed" not in said
    assert fed.texts() == lines(0, 3)


@pytest.mark.parametrize("whole_folder", [False, True])
@pytest.mark.parametrize("truncate", [False, True])
def test_a_copy_that_lacks_the_last_lines_that_were_fed(fed, tmp_path, monkeypatch, whole_folder, truncate):
    """They are written between the copying and the truncation, or to a file that was compressed and deleted."""
    monkeypatch.setattr("indexer.feed.feeder._LATE_WRITER_SECONDS", 3600)
    monkeypatch.setattr("indexer.ingest.files.finding._SETTLING_SECONDS", -1)
    append(log := tmp_path / "app.log", 0, 50)
    with fed.feeder(tmp_path if whole_folder else log, follow=True) as steps, log.open("a", buffering=1) as writer:
        fed.reaches(50, steps)
        list(islice(steps, 9))
        append(log, 50, 51)
        shutil.copy(log, tmp_path / "app.log.1") if truncate else compress(log, tmp_path / "app.log.1.gz")
        writer.write(f"{lines(51, 52)[0]}\n")
        fed.reaches(52, steps)
        log.write_text("")
        append(log, 52, 53)
        fed.reaches(53, steps)
        list(islice(steps, 30))
    fed.feed_here(tmp_path)
    assert fed.texts() == lines(0, 53)


@pytest.mark.parametrize("feeding", ["each file", "the folder", "following"])
def test_checkpoints_of_deleted_files_go_with_their_items(fed, tmp_path, feeding):
    stream, rng = keeping(fed, 10), random.Random(0)
    with fed.feeder(tmp_path, follow=True) as steps:
        for number in range(300 if feeding == "each file" else 40):
            append(file := tmp_path / f"{rng.randbytes(6).hex()}x", number, number + 1)
            os.utime(file, (1, 1))
            if feeding == "following":
                fed.reaches(number + 1, steps)
            else:
                fed.feed_here(file if feeding == "each file" else tmp_path)
            file.unlink()
            assert number % 5 or checkpoints(stream) <= 20
    assert fed.count() == number + 1


def test_a_follower_goes_on_after_another_feeder_forgot_its_deleted_file(fed, tmp_path):
    stream = keeping(fed, 1)
    append(log := tmp_path / "app.log", 0, 1)
    with fed.feeder(log, follow=True) as steps:
        fed.reaches(1, steps)
        log.unlink()
        list(islice(steps, 9))
        for number in range(1, 6):
            append(other := tmp_path / f"other{number}.log", number, number + 1)
            fed.feed_here(other)
            other.unlink()
            stream.phrases(1)
        assert not any(str(log) in source for source in stream.stored.offsets())
        append(log, 6, 7)
        fed.reaches(7, steps)


@pytest.mark.parametrize("seed", range(18))
def test_random_rotations_pauses_and_restarts_feed_each_line_once(fed, tmp_path, monkeypatch, seed):
    monkeypatch.setattr("indexer.ingest.files.reading._PAUSE_SECONDS", 0)
    monkeypatch.setattr("indexer.ingest.files.finding._SETTLING_SECONDS", -1)
    monkeypatch.setattr("indexer.feed.feeder._POLL_SECONDS", 0)
    monkeypatch.setattr("indexer.feed.feeder._LATE_WRITER_SECONDS", 3600 * (seed % 3 == 0))
    rng, stream, written = random.Random(seed), keeping(fed, 3), 1
    append(log := tmp_path / "app.log", 0, 1)
    named, truncate = tmp_path if seed & 1 else log, bool(seed & 2)
    for _ in range(4):
        with fed.feeder(named, follow=True) as steps:
            for _ in range(rng.randint(1, 3)):
                list(islice(steps, 100))
                assert fed.count() == written
                stream.phrases(1)
                for _ in range(rng.randint(1, 3)):
                    if rng.random() < 0.6:
                        rotate(log, 4, truncate=truncate)
                    append(log, written, written + 1)
                    written += 1
                list(islice(steps, rng.randint(0, 4)))
    fed.feed_here(named)
    assert fed.count() == written
    assert checkpoints(stream) <= 14
