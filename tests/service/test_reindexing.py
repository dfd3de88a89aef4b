"""Streams whose kind gets new rules, driven step by step against a real Redis that has no workers of its own."""

import io
import itertools
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from subprocess import PIPE

import numpy as np
import pytest
import redis

from indexer import Index, ServiceError, StorageError, connect
from indexer.base import limits
from indexer.base.run import Run
from indexer.gaps import counting
from indexer.model.kinds import KINDS
from indexer.model.queries import Gap, Patterns, Phrases
from indexer.store import jobs, roster
from indexer.store.boards import Board
from indexer.store.connection import Store
from indexer.store.segments import Segment
from indexer.store.tickets import Ticket, cached_answer
from tests.service.running import RunningService, wait_until
from tests.service.stepping import OnePeer, answers_of, load, with_a_hook, work_on
from tests.support import command_environment, spelt
from workers import indexing
from workers.crew import Coordinator, help_with
from workers.held import HeldStreams
from workers.indexing import Indexing, StaleStateError
from workers.jobs import Jobs
from workers.presence import Presence
from workers.worker import run_worker

OLD = KINDS["events"]
NEW = replace(OLD, fold=str.upper, rules=OLD.rules + 1)
"""No symbol of what `add` adds is the same under both, and some that differed become one."""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with RunningService(tmp_path_factory.mktemp("bare"), "--workers", "0", "--port", "0") as running:
        yield running.client


@pytest.fixture(autouse=True)
def new_rules(client, monkeypatch):
    monkeypatch.setitem(KINDS, "events", NEW)
    yield
    for name in client.streams():
        client.drop(name)


@contextmanager
def under(kind):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(KINDS, "events", kind)
        yield


def add(target, numbers):
    texts = [f"open {['view', 'View'][number % 2]} page{number % 3} leave" for number in numbers]
    keys = [[None, "a", None, "b"][number % 4] for number in numbers]
    target.add(texts, keys=keys, times=list(numbers), ids=list(numbers))


def old_stream(client, name, segments):
    """Four items a segment."""
    with under(OLD):
        stream = client.stream(name, "events")
        for first in range(0, 4 * segments, 4):
            add(stream, range(first, first + 4))
            Indexing(stream.stored, Run(), lambda segment, first_item: None).catch_up()
    return stream


def fresh_answers(numbers):
    index = Index("events")
    add(index, numbers)
    return answers_of(index.ask)


def held_answers(held):
    return answers_of(lambda query: held.engine.answer(query, Run()))


def one_step(stored):
    Indexing(stored, Run(), lambda segment, first_item: None).catch_up(should_pause=lambda: True)


def arrivals_of(stored):
    manifest = stored.state().manifest
    arrivals = np.concatenate([Segment.decode(stored.segment(info.id)).arrivals for info in manifest.segments])
    return arrivals[manifest.first_item - manifest.segments[0].first_item :].tolist()


@pytest.mark.parametrize("fault", ["crash", "rival", "rival's step", "append", "expiry"])
def test_reindexing_may_break_at_any_step(client, fault):
    """The work also indexes a pending batch, and cuts an outdated segment."""
    for step in itertools.count():
        stream = old_stream(client, name := f"step-{step}", 3)
        arrivals, steps, kept = arrivals_of(stream.stored), itertools.count(), [2, 14]
        add(stream, range(12, 14))
        stream.configure(keep_items=12)

        def strike(steps=steps, step=step, stream=stream, kept=kept):
            if next(steps) != step:
                return
            if fault == "crash":
                raise redis.ConnectionError
            if fault == "append":
                add(stream, [14])
                kept[:] = 3, 15
            if fault == "expiry":
                stream.configure(keep_items=8)
                kept[:] = 6, 14
            (work_on if fault == "rival" else one_step)(stream.stored)

        with suppress(redis.ConnectionError):
            work_on(with_a_hook(client, name, strike))
        work_on(stream.stored)
        state, held = stream.stored.state(), load(stream.stored)
        assert held_answers(held) == fresh_answers(range(*kept))
        assert (state.manifest.first_item, state.manifest.items, state.backlog, state.manifest.edition) == (*kept, 0, 1)
        assert arrivals_of(stream.stored)[: 12 - kept[0]] == arrivals[kept[0] :]
        assert client.store.redis.hlen(stream.stored.keys.segments) == len(state.manifest.segments)
        if next(steps) <= step:
            break
    assert step > 20


def test_halfway_nothing_is_answered_or_merged_and_appends_are_indexed(client):
    stream = old_stream(client, "halfway", 9)
    assert client.status()["streams"]["halfway"]["reindexing"] == 36
    for done in range(1, 8):
        add(stream, [35 + done])
        work = Indexing(stream.stored, Run(), lambda segment, first_item: None)
        work.catch_up(should_pause=lambda: True)
        work.tidy()
        status = client.status()["streams"]["halfway"]
        assert (status["reindexing"], status["items"], status["pending"]) == (36 - 4 * done, 36 + done, 0)
        with pytest.raises(StaleStateError):
            load(stream.stored)
    with pytest.raises(ServiceError, match="being re-indexed, with 8 items to go"):
        connect(client.store.address, timeout=0.01).stream("halfway").phrases(2)

    stream.export(file := io.BytesIO())
    copy = client.import_stream("copy", io.BytesIO(file.getvalue()))
    for each in (stream, copy):
        work_on(each.stored)
        assert held_answers(load(each.stored)) == fresh_answers(range(43))


def test_a_query_shows_the_progress_and_loses_none_when_it_is_given_up(client):
    stream, shown = old_stream(client, "given-up", 3), []

    def give_up_after_a_step(run):
        if run.progress and run.progress not in shown:
            shown.append(run.progress)
            raise TimeoutError

    for _ in range(3):
        with pytest.raises(TimeoutError):
            Indexing(stream.stored, Run(give_up_after_a_step), lambda segment, first_item: None).catch_up()
    assert shown == [f"re-indexing, {items} items to go" for items in (12, 8, 4)]


def test_reindexing_in_the_background_gives_way_to_a_job(client):
    stream, held = old_stream(client, "polite", 3), HeldStreams()
    worker = Jobs(client.store, Presence(client.store, held), held)
    worker.to_index.add("another stream")
    worker.index(stream.name, stream.stored.id)
    assert stream.stored.state().items_to_reindex == 8
    worker.to_index.clear()
    worker.index(stream.name, stream.stored.id)
    assert stream.stored.state().items_to_reindex == 0


def test_nothing_that_was_derived_from_the_old_symbols_is_used(client, monkeypatch):
    stream, memory = old_stream(client, "derived", 3), HeldStreams()
    query = Patterns(gap=(0, 2), min_ratio=0.02, max_length=3)
    with under(OLD):
        old = memory.current(stream.stored, stream.stored.state(), Run())
        answer = old.engine.answer(query, Run())
        Ticket(stream.stored).answer(query, answer, stream.stored.state())
        old.unsaved[Gap(0, 2)] = 0
        old.save_tracked()
        coordinator = load(stream.stored)
    assert cached_answer(stream.stored, query)
    assert client.store.redis.exists(stream.stored.keys.tracked)

    work_on(stream.stored)
    old.unsaved[Gap(0, 2)] = 0
    old.save_tracked()
    assert cached_answer(stream.stored, query) is None
    assert not client.store.redis.exists(stream.stored.keys.tracked)
    new = memory.current(stream.stored, stream.stored.state(), Run())
    assert held_answers(new) == fresh_answers(range(12))
    assert new.engine.version != answer.version  # or a watcher would not ask again

    offers = []

    def wake(store, worker, job, name, stream_id, token):
        offers.append(token)
        help_with(Board(store, token), lambda: new, Run())

    monkeypatch.setattr(jobs, "enqueue", wake)
    monkeypatch.setattr(counting, "_NANOSECONDS_TO_SHARE", 1)
    coordinator.engine.whole.gaps.crew = Coordinator(coordinator, OnePeer())
    assert list(coordinator.engine.answer(query, Run())) == list(answer)
    assert offers


def test_a_worker_with_older_rules_refuses_the_stream_and_writes_nothing(client):
    """Even if it read the stream before the rules changed."""
    stream, held = old_stream(client, "newer", 3), HeldStreams()
    add(stream, [12])
    with under(OLD):
        overtaken = Indexing(stream.stored, Run(), lambda segment, first_item: None)
    one_step(stream.stored)
    add(stream, [13])
    before, ticket = stream.stored.state().fields, Ticket(stream.stored)
    with under(OLD):
        refusal = "version 2 of the rules for events, and a worker has only version 1. Upgrade"
        with pytest.raises(StorageError, match=refusal):
            overtaken.catch_up()
        worker = Jobs(client.store, Presence(client.store, held), held)
        worker.index(stream.name, stream.stored.id)
        ticket.send("nobody", Phrases(min_docs=1))
        worker.answer(stream.name, stream.stored.id, ticket.token, Phrases(min_docs=1).to_plain())
        with pytest.raises(StorageError, match=refusal):
            ticket.wait(1)
    roster.forget(client.store, "nobody")
    assert stream.stored.state().fields == before


def fold_but_fail_on_page1(symbols):
    if "page1" in symbols:
        raise ValueError("no rule for this")
    return symbols.upper()


def test_an_item_that_the_new_rules_cannot_index_is_kept(client):
    stream = old_stream(client, "unindexed", 3)
    with under(replace(NEW, fold=fold_but_fail_on_page1)):
        work_on(stream.stored)
        assert spelt(load(stream.stored).engine.answer(Phrases(min_docs=1, last=3), Run())) == {
            "OPEN VIEW PAGE0 LEAVE": 1,
            "OPEN VIEW PAGE2 LEAVE": 1,
        }
        assert stream.stored.state().manifest.left_out == 4
        stream.configure(keep_items=10)
        work_on(stream.stored)
    status = client.status()["streams"]["unindexed"]
    assert (status["items"], status["reindexing"]) == (10, 0)
    assert status["unindexed"] == [{"items": items, "reason": "ValueError: no rule for this"} for items in (2, 1)]

    memory = HeldStreams()
    memory.current(stream.stored, stream.stored.state(), Run())
    assert (stream.retry(), stream.retry()) == (3, 0)
    work_on(stream.stored)
    assert held_answers(memory.current(stream.stored, stream.stored.state(), Run())) == fresh_answers(range(2, 12))


@pytest.mark.parametrize("kept", [32, 27, 16, 13])
def test_a_segment_of_many_pages_is_cut_and_rebuilt(client, monkeypatch, kept):
    monkeypatch.setattr("indexer.store.segments._PAGE_BYTES", 1)
    stream = old_stream(client, "pages", 8)
    with under(OLD):
        work_on(stream.stored)
    [merged] = stream.stored.state().manifest.segments
    assert len(Segment.decode(stream.stored.segment(merged.id)).pages) == 8
    stream.configure(keep_items=kept)
    with under(replace(NEW, fold=fold_but_fail_on_page1)):
        work_on(stream.stored)
    [unindexed] = stream.stored.state().manifest.unindexed
    assert unindexed.numbers.tolist() == [number for number in range(32 - kept, 32) if number % 3 == 1]
    stream.retry()
    work_on(stream.stored)
    assert held_answers(load(stream.stored)) == fresh_answers(range(32 - kept, 32))


def test_new_rules_do_not_take_a_stream_past_its_limit_of_symbols(client, monkeypatch):
    """Each of three segments would grow from 16 symbols to 84."""
    stream = old_stream(client, "too-many", 3)
    monkeypatch.setitem(KINDS, "events", replace(NEW, role=KINDS["chars"].role))
    with monkeypatch.context() as limited:
        limited.setattr(limits, "MAX_STREAM_SYMBOLS", 110)
        work_on(stream.stored)
        assert load(stream.stored).engine.corpus.size == 84
    assert [part["items"] for part in client.status()["streams"]["too-many"]["unindexed"]] == [4, 4]
    assert stream.retry() == 8
    work_on(stream.stored)
    assert held_answers(load(stream.stored)) == fresh_answers(range(12))


def run_worker_with_new_rules(url, lives_for):
    """A real worker. It prints a line for each segment that it rebuilds, and is killed before it commits the last."""
    rebuilt, count = indexing.rebuilt, itertools.count(1)

    def rebuilt_until_killed(*arguments):
        outcome = rebuilt(*arguments)
        print("rebuilt", flush=True)
        if next(count) == lives_for:
            signal.raise_signal(signal.SIGKILL)
        return outcome

    KINDS["events"], indexing.rebuilt = NEW, rebuilt_until_killed
    run_worker(Store(url))


def test_a_worker_that_is_killed_halfway_loses_only_its_last_step(client):
    stream = old_stream(client, "killed", 6)

    def start_worker(lives_for):
        call = f"from {__name__} import run_worker_with_new_rules as run; run({client.store.address!r}, {lives_for})"
        root = Path(__file__).parents[2]
        return subprocess.Popen([sys.executable, "-c", call], cwd=root, env=command_environment(), stdout=PIPE)

    first = start_worker(4)
    try:
        assert first.communicate(timeout=300)[0].count(b"rebuilt") == 4
    finally:
        first.kill()
    assert client.status()["streams"]["killed"]["reindexing"] == 12
    add(stream, range(24, 26))
    second = start_worker(None)
    try:
        wait_until(lambda: any(worker["pid"] == second.pid for worker in client.status()["workers"]), 300)
        assert answers_of(stream.ask) == fresh_answers(range(26))
    finally:
        second.terminate()
    assert second.communicate(timeout=60)[0].count(b"rebuilt") == 3
