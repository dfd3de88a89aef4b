"""Several machines feed one stream from the same path, and one machine changes its host name."""

import gzip
import os
import shutil
from contextlib import contextmanager

import pytest

from indexer.api.producer import SourceMovedError
from tests.service.feeding import append, checkpoints, keeping, lines


@pytest.fixture
def rename_host(monkeypatch):
    return lambda name: monkeypatch.setattr("socket.gethostname", lambda: name)


@pytest.fixture
def on_machine(tmp_path, rename_host):
    """Gives a machine's log. Each has its own folder, which is at the same path while the machine is in use."""

    @contextmanager
    def use(name):
        rename_host(name)
        (own := tmp_path / name).mkdir(exist_ok=True)
        shared = own.rename(tmp_path / "logs")
        yield shared / "app.log"
        shared.rename(own)

    return use


@pytest.mark.parametrize("whole_folder", [False, True])
def test_two_machines_feed_their_own_logs_of_one_path(fed, on_machine, whole_folder):
    for turn in range(8):
        with on_machine(f"web-{turn % 2}") as log:
            append(log, 50 * turn, 50 * turn + 25)
            if turn in (3, 4):
                log.rename(log.with_name("app.log.1"))
            append(log, 50 * turn + 25, 50 * turn + 50)
            fed.feed_here(log.parent if whole_folder else log)
    assert fed.texts() == lines(0, 400)


def test_two_machines_whose_logs_open_with_the_same_line(fed, on_machine):
    for turn in range(4):
        with on_machine(f"web-{turn % 2}") as log:
            append(log, *((0, 1) if turn < 2 else (turn, turn + 1)))
            fed.feed_here(log)
    assert fed.texts() == lines(0, 1) * 2 + lines(2, 4)


@pytest.mark.parametrize("whole_folder", [False, True])
@pytest.mark.parametrize("meanwhile", ["grew", "was rotated", "was compressed", "was saved anew"])
def test_a_log_goes_on_under_each_new_host_name(fed, tmp_path, rename_host, meanwhile, whole_folder):
    log = tmp_path / "app.log"
    for turn, name in enumerate(["first", "second", "third", "first"]):
        rename_host(name)
        append(log, 50 * turn, 50 * turn + 40)
        fed.feed_here(tmp_path if whole_folder else log)
        append(log, 50 * turn + 40, 50 * turn + 50)
        if meanwhile == "was rotated":
            log.rename(log.with_name(f"app.log-2027010{turn}"))
        elif meanwhile == "was compressed":
            log.with_name(f"app.log-2027010{turn}.gz").write_bytes(gzip.compress(log.read_bytes()))
            log.unlink()
        elif meanwhile == "was saved anew":
            shutil.copy(log, tmp_path / "draft").replace(log)
    assert sorted(fed.texts()) == sorted(lines(0, 190))


def test_a_short_log_goes_on_in_the_same_record_under_a_new_host_name(fed, tmp_path, rename_host):
    for number, name in enumerate(["first", "second"]):
        rename_host(name)
        append(tmp_path / "app.log", number, number + 1)
        fed.feed_here(tmp_path / "app.log", kind="log-events")
    assert (fed.count(), fed.service.client.stream(fed.name).phrases(1).records) == (2, 1)


def test_a_host_name_that_returns_goes_on_from_what_was_fed_meanwhile(fed, tmp_path, rename_host):
    log = tmp_path / "app.log"
    for turn, name in enumerate(["office", "home", "office"]):
        rename_host(name)
        if name == "home":
            log.write_text("")
        append(log, 50 * turn, 50 * turn + 50)
        fed.feed_here(log)
    assert fed.texts() == lines(0, 150)


def test_of_two_machines_that_share_a_file_one_is_stopped(fed, tmp_path, rename_host):
    append(log := tmp_path / "app.log", 0, 1)
    rename_host("first")
    fed.feed_here(log)
    append(log, 1, 2)
    with fed.feeder(log) as late:
        rename_host("second")
        fed.feed_here(log)
        with pytest.raises(SourceMovedError):
            list(late)
    assert fed.texts() == lines(0, 2)


@pytest.mark.parametrize("whole_folder", [False, True])
def test_a_new_host_name_after_a_short_generation_and_missed_ones(fed, tmp_path, rename_host, whole_folder):
    log = tmp_path / "app.log"
    named = tmp_path if whole_folder else log
    rename_host("old")
    append(log, 0, 50)
    fed.feed_here(named)
    os.utime(log.rename(log.with_name("app.log-20270101")), (1, 1))
    append(log, 50, 52)
    fed.feed_here(named)
    for day, (start, stop) in enumerate([(52, 100), (100, 150)], 2):
        append(log, start, stop)
        (copy := log.with_name(f"app.log-2027010{day}.gz")).write_bytes(gzip.compress(log.read_bytes()))
        os.utime(copy, (day, day))
        log.unlink()
    append(log, 150, 160)
    rename_host("new")
    fed.feed_here(named)
    assert fed.texts() == lines(0, 160)


@pytest.mark.parametrize("first", ["original", "clone"])
def test_a_cloned_machine_and_its_original_each_go_on(fed, tmp_path, on_machine, first):
    with on_machine("original") as log:
        for start in (0, 50):
            append(log, start, start + 50)
            fed.feed_here(log.parent)
            log.rename(log.with_name(f"app.log-202701{start:02}"))
    shutil.copytree(tmp_path / "original", tmp_path / "clone")
    for turn, name in enumerate([first, "clone", "original", "clone", "original"], 2):
        with on_machine(name) as log:
            append(log, 50 * turn, 50 * turn + 50)
            fed.feed_here(log.parent)
    assert fed.texts() == lines(0, 350)


def test_a_clone_and_its_original_append_to_the_file_that_they_share_a_start_of(fed, tmp_path, on_machine):
    for turn, name in enumerate(["original", "clone", "clone", "original", "clone"]):
        with on_machine(name) as log:
            append(log, 50 * turn, 50 * turn + 50)
            fed.feed_here(log)
        if not turn:
            shutil.copytree(tmp_path / "original", tmp_path / "clone")
    assert fed.texts() == lines(0, 250)


def test_equal_files_at_different_paths_of_two_machines_are_both_fed(fed, on_machine):
    for name in ("web-0", "web-1"):
        with on_machine(name) as log:
            append(log.with_name(f"{name}x.log"), 0, 50)
            fed.feed_here(log.parent)
    assert fed.texts() == lines(0, 50) * 2


def test_a_machine_forgets_what_it_took_over_and_nothing_of_other_machines(fed, on_machine, rename_host):
    stream = keeping(fed, 1)
    with on_machine("quiet") as log:
        append(log, 0, 1)
        fed.feed_here(log)
    with on_machine("busy") as log:
        for number in range(1, 9):
            append(file := log.with_name(f"job{number}.log"), number, number + 1)
            for name in (f"old-{number}", "busy"):
                rename_host(name)
                fed.feed_here(file)
            file.unlink()
            assert checkpoints(stream) <= 8
    with on_machine("quiet") as log:
        fed.feed_here(log)
    assert fed.count() == 9


def test_a_new_host_name_for_every_run_leaves_two_checkpoints(fed, tmp_path, rename_host):
    for run in range(8):
        rename_host(f"job-{run}")
        append(tmp_path / "app.log", run, run + run % 3 // 2 + (not run))
        fed.feed_here(tmp_path / "app.log")
    assert (fed.count(), len(fed.service.client.stream(fed.name).stored.offsets())) == (3, 2)
