import gzip
import json
import os
import pty
import random
import resource
import shutil
import signal
import subprocess
from itertools import islice

import pytest

from indexer import InputError
from indexer.api.producer import SourceMovedError
from tests.reading import Read, saved
from tests.service.feeding import append, lines
from tests.support import spelt


def test_only_what_is_new_is_fed(fed, tmp_path):
    append(log := tmp_path / "app.log", 0, 3)
    assert "Added 3 items" in fed.feed(log)
    said = fed.feed(log.name, cwd=tmp_path)
    assert "Added 0 items" in said
    assert "unchanged" in said
    append(log, 3, 5)
    assert "Added 2 items" in fed.feed(log)
    assert "Added 5 items" in fed.feed(log, "--again")
    assert "Added 0 items" in fed.feed(log)
    assert fed.texts() == lines(0, 5) * 2


def test_a_rewritten_file_is_not_taken_for_one_that_grew(fed, tmp_path):
    append(log := tmp_path / "app.log", 0, 900)
    fed.feed_here(log)
    log.write_text(log.read_text().replace("line 450", "line 999"))
    append(log, 900, 901)
    assert "rewritten" in fed.feed(log)
    assert fed.texts() == lines(0, 900) + log.read_text().splitlines()


def test_a_feed_goes_on_within_an_envelope(fed, tmp_path, monkeypatch):
    monkeypatch.setattr("indexer.feed.feeder.FEEDING_BLOCK", 500)
    monkeypatch.setattr("indexer.ingest.formats.json_values._ENVELOPE_VIEW", 100)
    rows = [{"text": line} for line in lines(0, 60)]
    (path := tmp_path / "a.json").write_text(json.dumps({"data": {"items": rows, "count": 60}}, indent=1))
    with fed.feeder(path, kind="words") as steps:
        list(islice(steps, 2))
    assert 0 < fed.count() < 60
    fed.feed_here(path, kind="words")
    assert fed.texts() == lines(0, 60)


def test_a_copy_is_a_file_of_its_own(fed, tmp_path):
    append(tmp_path / "app.log", 0, 2)
    shutil.copy(tmp_path / "app.log", tmp_path / "app-2.log")
    fed.feed_here(tmp_path / "app.log", tmp_path / "app-2.log")
    fed.feed_here(tmp_path)
    assert fed.texts() == lines(0, 2) * 2


@pytest.mark.parametrize("whole_folder", [False, True])
def test_rotations_while_nothing_was_feeding(fed, tmp_path, whole_folder):
    append(log := tmp_path / "app.log", 0, 3)
    fed.feed_here(log)
    append(log, 3, 5)
    os.utime(saved(tmp_path, "app.log.2.gz", gzip.compress(log.read_bytes())), (1, 1))
    append(tmp_path / "app.log.1", 5, 7)
    log.unlink()
    append(log, 7, 9)
    fed.feed_here(tmp_path if whole_folder else log)
    fed.feed_here(tmp_path)
    assert fed.texts() == lines(0, 9)


RESUMED = {
    "a.log": ("log-events", {"split": 7}, "".join(f"10:00:00 step {'abc'[n % 3]}\n more\n" for n in range(60))),
    "b.log": ("log-events", {}, "".join(f"step {'abc'[n % 3]}\n" for n in range(150))),
    "a.fa": ("dna", {}, ">a\n" + "ACGTTGA\n" * 90 + ">b\n" + "GGAT" * 100),
    "a.csv": ("words", {"key_field": "k"}, "Title\nk;text\n" + "".join(f'{n % 4};"é {n}\nb"\n' for n in range(90))),
    "a.json": ("words", {"per_file": True}, json.dumps([{"text": f"a {n}"} for n in range(60)], indent=1)),
}


@pytest.mark.parametrize("name", RESUMED)
def test_a_feed_that_stops_after_any_batch_goes_on_with_the_same_records(fed, tmp_path, monkeypatch, name):
    monkeypatch.setattr("indexer.feed.feeder.FEEDING_BLOCK", 64)
    kind, options, content = RESUMED[name]
    path, rng, sent = saved(tmp_path, name, content), random.Random(0), []
    add_batch = type(fed.service.client.stream(fed.name, kind)).add_batch

    def recorded(stream, batch, **how):
        sent.extend(zip(batch.contents, batch.keys, strict=True))
        return add_batch(stream, batch, **how)

    monkeypatch.setattr("indexer.api.stream.Stream.add_batch", recorded)
    for _ in range(5):
        with fed.feeder(path, kind=kind, **options) as steps:
            list(islice(steps, rng.randint(1, 3)))
    stopped_at = len(sent)
    fed.feed_here(path, kind=kind, **options)
    records = {}
    for content, key in sent:
        records[key] = records.get(key, "") + content
    assert 0 < stopped_at < len(sent) == fed.count()
    assert list(records.values()) == list(map("".join, Read(path, kind=kind, **options).records))


def test_a_killed_feed_loses_and_doubles_nothing(fed, tmp_path):
    append(log := tmp_path / "app.log", 0, 300_000)
    for _ in range(3):
        before = fed.count()
        with fed.process(log):
            fed.reaches(min(before + 1, 300_000))
    fed.feed(log)
    stream = fed.service.client.stream(fed.name)
    assert spelt(stream.phrases(2)) == {"line <*>": 300_000}
    assert stream.find("line", last=1)[0].text == lines(299_999, 300_000)[0]


def test_a_corrected_file_goes_on_from_before_its_fault(fed, tmp_path, monkeypatch):
    monkeypatch.setattr("indexer.feed.feeder.FEEDING_BLOCK", 32)
    rows = "id,text\n" + "1,line a\n" * 20 + '2,"line b\n' + "3,line c\n" * 20
    with pytest.raises(InputError, match="line 22"):
        fed.feed_here(saved(tmp_path, "a.csv", rows), kind="words")
    fed.feed_here(saved(tmp_path, "a.csv", rows.replace('"', "")), kind="words")
    assert fed.texts() == ["line a"] * 20 + ["line b"] + ["line c"] * 20


def test_two_feeders_of_one_file_cannot_both_add_it(fed, tmp_path):
    append(log := tmp_path / "app.log", 0, 3)
    with fed.feeder(log) as late:
        fed.feed_here(log)
        with pytest.raises(SourceMovedError):
            list(late)
    assert fed.count() == 3


@pytest.mark.parametrize("whole_folder", [False, True])
def test_following_through_half_lines_rotation_and_truncation(fed, tmp_path, whole_folder):
    append(log := tmp_path / "app.log", 0, 2)
    with fed.feeder(tmp_path if whole_folder else log, follow=True) as steps, log.open("ab", buffering=0) as writer:
        fed.reaches(2, steps)
        writer.write(b"half a line \xc3")
        list(islice(steps, 12))
        assert fed.count() == 2
        writer.write(b"\xa9 \xff\n")
        fed.reaches(3, steps)

        log.rename(tmp_path / "app.log.1")
        list(islice(steps, 12))
        writer.write(b"line before reopening\n")
        append(log, 2, 4)
        fed.reaches(6, steps)
        writer.write(b"line of a late writer\n")
        fed.reaches(7, steps)

        append(log, 4, 5)
        shutil.copy(log, tmp_path / "app.log.2")
        log.write_text("")
        append(log, 5, 20)
        fed.reaches(23, steps)

        log.write_text("short line\n")
        fed.reaches(24, steps)
        list(islice(steps, 20))
    fed.feed_here(tmp_path)
    assert fed.texts() == [
        *lines(0, 2),
        *("half a line é \ufffd", "line before reopening"),
        *lines(2, 4),
        "line of a late writer",
        *lines(4, 20),
        "short line",
    ]


def test_a_followed_file_that_is_saved_anew_with_more_lines(fed, tmp_path):
    append(log := tmp_path / "app.log", 0, 2)
    with fed.feeder(log, follow=True) as steps:
        fed.reaches(2, steps)
        append(tmp_path / "draft", 0, 3)
        (tmp_path / "draft").replace(log)
        fed.reaches(3, steps)
    assert fed.texts() == lines(0, 3)


def test_a_successor_that_starts_like_the_rotated_file(fed, tmp_path):
    fed.feed_here(log := saved(tmp_path, "app.log", "line a\n"))
    log.rename(tmp_path / "app.log.1")
    fed.feed_here(saved(tmp_path, "app.log", "line a\nline b\n"))
    assert fed.texts() == ["line a", "line a", "line b"]


def test_another_log_with_a_numbered_name_is_no_missed_generation(fed, tmp_path):
    append(log := tmp_path / "worker.log", 0, 2)
    fed.feed_here(log)
    append(log, 2, 3)
    os.utime(log.rename(tmp_path / "worker.log.1"), (1, 1))
    append(tmp_path / "worker-2.log", 100, 103)
    append(log, 3, 4)
    fed.feed_here(log)
    assert fed.texts() == lines(0, 4)


def test_a_numbered_part_that_starts_like_a_deleted_one_is_fed_whole(fed, tmp_path):
    fed.feed_here(first := saved(tmp_path, "part-0001", "line a\n"), kind="words")
    first.unlink()
    fed.feed_here(second := saved(tmp_path, "part-0002", "line a\nline b\n"), kind="words")
    packed = saved(tmp_path, "part-0002.gz", gzip.compress(second.read_bytes()))
    second.unlink()
    fed.feed_here(packed, kind="words")
    assert fed.texts() == ["line a", "line a", "line b"]


def test_a_dated_copy_in_a_followed_folder_is_not_fed_again(fed, tmp_path, monkeypatch):
    monkeypatch.setattr("indexer.feed.feeder._FOLDER_SECONDS", 0)
    append(log := tmp_path / "app.log", 0, 3)
    with fed.feeder(tmp_path, follow=True) as steps:
        fed.reaches(3, steps)
        copy = saved(tmp_path, "app.2024-03-14.log", "")
        list(islice(steps, 6))
        shutil.copy(log, copy)
        list(islice(steps, 12))
        log.write_text("")
        append(log, 3, 4)
        fed.reaches(4, steps)
        append(tmp_path / "app-2.log", 4, 5)
        fed.reaches(5, steps)
    assert fed.texts() == lines(0, 5)


def test_a_half_written_archive_does_not_stop_following(fed, tmp_path, monkeypatch):
    monkeypatch.setattr("indexer.feed.feeder._FOLDER_SECONDS", 0)
    monkeypatch.setattr("indexer.ingest.files.finding._SETTLING_SECONDS", 3600)
    append(tmp_path / "app.log", 0, 2)
    packed = gzip.compress("\n".join(lines(2, 4)).encode())
    with fed.feeder(tmp_path, follow=True) as steps:
        fed.reaches(2, steps)
        saved(tmp_path, "other.log.gz", packed[:20])
        list(islice(steps, 6))
        os.utime(saved(tmp_path, "other.log.gz", packed), (1, 1))
        fed.reaches(4, steps)
    assert fed.texts() == lines(0, 4)


def test_a_refused_file_leaves_no_stream(fed, tmp_path):
    said = fed.feed(saved(tmp_path, "a.csv", "title,body\nbig news,it is so\n"), status=2)
    assert said.count("\n") == 1
    assert fed.name not in fed.service.client.streams()


def test_new_files_in_a_followed_folder(fed, tmp_path):
    with fed.feeder(tmp_path, follow=True) as steps:
        next(steps)
        append(tmp_path / "app.log", 0, 1)
        fed.reaches(1, steps)
        append(tmp_path / "app-2.log", 1, 2)
        fed.reaches(2, steps)
        (tmp_path / "app.log").unlink()
        list(islice(steps, 9))
        append(tmp_path / "app.log", 2, 3)
        fed.reaches(3, steps)
    assert fed.texts() == lines(0, 3)


def test_following_shows_progress_on_a_terminal_and_ends_on_ctrl_c(fed, tmp_path):
    (log := tmp_path / "app.log").touch()
    screen, terminal = pty.openpty()
    with fed.process(log, "--follow", stderr=terminal) as process:
        os.close(terminal)
        append(log, 0, 2)
        shown = b""
        while b"fed 2 items" not in shown:
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 0
    os.close(screen)
    assert fed.texts() == lines(0, 2)


@pytest.mark.parametrize("kind", ["log", "words"])
def test_a_slow_pipe_delivers_each_line_while_it_is_open(fed, kind):
    with fed.process("-", "--kind", kind, stdin=subprocess.PIPE, bufsize=0) as process:
        for count, data in enumerate([b"a\n", b"line one\nline t", b"wo\n"], 1):
            process.stdin.write(data)
            fed.reaches(count)
        process.stdin.close()
        assert process.wait(20) == 0
    assert fed.texts() == ["line one", "line two"]


def test_following_a_pipe_ends_with_it(fed):
    fed.feed("-", "--follow", "--kind", "log", input="line a\nline b")
    assert fed.texts() == ["line a", "line b"]


def test_a_stream_keeps_its_masks(fed, tmp_path):
    client, log = fed.service.client, saved(tmp_path, "app.log", "2024-03-14T15:09:26Z INFO ann took 3ms\n")
    fed.feed(log, "--kind", "log-events", "--mask", "ann|bob")
    client.stream(fed.name, "log-events").add([line := '{"time": "2024-03-14T15:09:27Z", "msg": "bob took 4 s"}'])
    stream = client.stream(fed.name, masks=["ann|bob"])
    assert spelt(stream.phrases(2)) == {"<*> took <*>": 2}
    assert [
        match.text for match in stream.find(["<*> took <*>"], since="2024-03-14T15:09:27Z", until="2024-04-01")
    ] == [line]
    assert "has other masks: ann|bob" in fed.feed(log, "--mask", "eve", status=2)


def test_following_more_files_than_the_soft_limit_on_open_files(fed, tmp_path):
    for number in range(60):
        append(tmp_path / f"service-{number}x.log", number, number + 1)
    limit = (40, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    with fed.process(tmp_path, "--follow", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, limit)):
        fed.reaches(60)
    assert sorted(fed.texts()) == sorted(lines(0, 60))
