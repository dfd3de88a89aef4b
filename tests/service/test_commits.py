"""Commits and shared counts, driven step by step against a real Redis that has no workers."""

import gc
import itertools
import random
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import redis
from rq import SimpleWorker

from indexer import Index, StorageError
from indexer.base import limits
from indexer.base.expressions import Expression
from indexer.base.run import Run
from indexer.engine.engine import Engine
from indexer.gaps import counting
from indexer.model.queries import Patterns, Phrases, Templates
from indexer.store import jobs, roster
from indexer.store.boards import Board
from indexer.store.segments import Segment
from indexer.store.tickets import Ticket, cached_answer
from tests.service.running import RunningService
from tests.service.stepping import OnePeer, load, with_a_hook, work_on
from tests.support import spelt
from workers.crew import Coordinator, help_with
from workers.held import HeldStreams
from workers.jobs import Jobs
from workers.presence import Presence


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with RunningService(tmp_path_factory.mktemp("bare"), "--workers", "0") as running:
        yield running.client


@pytest.mark.parametrize("fault", ["crash", "rival"])
def test_a_commit_may_break_at_any_step(client, fault):
    """The work indexes a batch, expires an item and merges segments."""
    texts = [f"shared words {number % 3} and {number % 2}" for number in range(9)]
    expected = Index()
    expected.add(texts[1:])
    for step in itertools.count():
        stream = client.stream(name := f"{fault}-{step}", "words")
        for batch in (texts[:2], *([text] for text in texts[2:8])):
            stream.add(batch)
            work_on(stream.stored)
        stream.add(texts[8:])
        stream.configure(keep_items=8)
        steps = itertools.count()

        def strike(steps=steps, step=step, stored=stream.stored):
            if next(steps) == step:
                if fault == "crash":
                    raise redis.ConnectionError
                work_on(stored)

        try:
            work_on(with_a_hook(client, name, strike))
        except redis.ConnectionError:
            work_on(stream.stored)
        state = stream.stored.state()
        assert list(load(stream.stored).engine.answer(Phrases(min_docs=2), Run())) == list(expected.phrases(2))
        assert (state.manifest.through, state.manifest.first_item, state.backlog) == (9, 1, 0)
        assert client.store.redis.hlen(stream.stored.keys.segments) == len(state.manifest.segments) == 1
        if next(steps) <= step:
            break
    assert step > 20


def test_a_batch_that_cannot_be_read_is_set_aside(client):
    stream = client.stream("poisoned", "words")
    stream.add(["before"])
    stream.stored.append("foreign", 0, [(3, 100, b"not a batch")], ("", b"", b""))
    stream.add(["after"])
    work_on(stream.stored)
    status = client.status()["streams"]["poisoned"]
    assert (status["items"], status["pending"]) == (2, 0)
    assert [(batch["items"], batch["reason"][:25]) for batch in status["set_aside"]] == [
        (3, "A stored batch is damaged")
    ]
    assert client.store.redis.hvals(stream.stored.keys.set_aside) == [b"not a batch"]

    query = Phrases(min_docs=1)
    Ticket(stream.stored).answer(query, load(stream.stored).engine.answer(query, Run()), stream.stored.state())
    assert cached_answer(stream.stored, query)
    assert stream.retry(discard=True) == 3
    assert cached_answer(stream.stored, query) is None  # it would still say that items are left out
    assert client.status()["streams"]["poisoned"]["set_aside"] == []
    assert not client.store.redis.exists(stream.stored.keys.set_aside)


def test_a_batch_that_was_set_aside_can_be_indexed_later(client, monkeypatch):
    stream = client.stream("second-try", "words")
    stream.add(["x", "x"])
    with monkeypatch.context() as broken:
        broken.setattr(Segment, "build", None)
        work_on(stream.stored)
    assert (stream.retry(), stream.retry()) == (2, 0)
    work_on(stream.stored)
    assert spelt(load(stream.stored).engine.answer(Phrases(min_docs=2), Run())) == {"x": 2}


def test_a_damaged_or_missing_segment_is_named(client):
    stream = client.stream("damaged", "words")
    stream.add(["some words"])
    work_on(stream.stored)
    [(segment, value)] = client.store.redis.hgetall(stream.stored.keys.segments).items()
    client.store.redis.hset(stream.stored.keys.segments, segment, value[:-9] + bytes(9))
    with pytest.raises(StorageError, match="segment is damaged"):
        load(stream.stored)
    client.store.redis.delete(stream.stored.keys.segments)
    with pytest.raises(StorageError, match="segment is missing"):
        load(stream.stored)


def test_a_stream_that_was_half_updated_in_memory_is_loaded_again(client, monkeypatch):
    stream, held, add = client.stream("half-updated", "words"), HeldStreams(), Engine.add

    def add_and_fail(engine, encoded, *rest):
        add(engine, encoded._replace(ids=encoded.ids * 0), *rest)
        raise MemoryError

    held.current(stream.stored, stream.stored.state(), Run())
    stream.add(["x y", "x y"])
    with monkeypatch.context() as broken, pytest.raises(MemoryError):
        broken.setattr(Engine, "add", add_and_fail)
        Jobs(client.store, Presence(client.store, held), held).index(stream.name, stream.stored.id)
    engine = held.current(stream.stored, stream.stored.state(), Run()).engine
    assert spelt(engine.answer(Phrases(min_docs=2), Run())) == {"x y": 2}


@pytest.mark.parametrize("query", [Phrases(min_docs=1).to_plain(), {}])
def test_a_worker_that_loses_redis_at_any_step_does_not_keep_the_query(client, query):
    """While a live worker holds a query, its client waits. The second query fails, and that is a reply too."""
    stream = client.stream("let-go", "words")
    stream.add(["x"])
    work_on(stream.stored)
    for step in itertools.count():
        steps, held, ticket = itertools.count(), HeldStreams(), Ticket(stream.stored)
        ticket.send("nobody", Phrases(min_docs=1))

        def strike(steps=steps, step=step):
            if next(steps) == step:
                raise redis.ConnectionError

        store, presence = with_a_hook(client, stream.name, strike).store, Presence(client.store, held)
        with suppress(redis.ConnectionError):
            Jobs(store, presence, held).answer(stream.name, stream.stored.id, ticket.token, query)
        for unreleased in presence.unreleased:
            unreleased.release()
        assert ticket.renew()[1] is None
        if next(steps) <= step:
            break
    roster.forget(client.store, "nobody")
    assert step >= 4


def test_a_killed_worker_leaves_nothing_that_does_not_expire(client):
    store = client.store
    SimpleWorker([jobs.queue_of(store, "killed")], connection=store.redis).register_birth()
    roster.forget(store, "killed")
    assert [key for key in store.redis.keys("rq:*") if store.redis.ttl(key) == -1] == []


@pytest.mark.parametrize("helper", ["counts", "dies with a slice", "never comes"])
@pytest.mark.parametrize(
    ("alphabet", "gap", "ratio", "length"), [(3, (1, 4), 0.004, 5), (40, (0, 1), 2e-4, 4), (1, (0, 9), 1, 19)]
)
def test_a_shared_count_is_exact_whatever_the_helper_does(client, monkeypatch, helper, alphabet, gap, ratio, length):
    rng, name = random.Random(3), f"shared-{alphabet}-{helper[:4]}"
    stream, expected, helped = client.stream(name, "events"), Index("events"), []
    for key in "abab":
        chunk = [f"e{int(alphabet ** rng.random())}" for _ in range(1500)]
        for target in (stream, expected):
            target.append(chunk, key)
    work_on(stream.stored)

    def wake(store, worker, job, name, stream_id, token):
        helped.append(token)
        if helper == "counts":
            help_with(Board(store, token), lambda: load(stream.stored), Run())
        elif helper == "dies with a slice" and len(helped) < 3:
            Board(store, token).claim()

    monkeypatch.setattr(jobs, "enqueue", wake)
    monkeypatch.setattr(counting, "_NANOSECONDS_TO_SHARE", 1e3)
    held = load(stream.stored)
    monkeypatch.setattr(limits, "tracked_memory", lambda: 1 if helper == "counts" else 1 << 26)
    held.engine.whole.gaps.crew = Coordinator(held, OnePeer())
    result = held.engine.answer(Patterns(gap=gap, min_ratio=ratio, max_length=length), Run())
    assert list(result) == list(expected.patterns(gap, ratio, length))
    assert helped
    assert not client.store.redis.keys("indexer:count:*")


def test_a_mask_that_would_run_for_ever_costs_only_the_entries_that_it_fails_on(client, monkeypatch):
    monkeypatch.setattr("indexer.base.expressions._SPARE_SECONDS", 0.03)
    monkeypatch.setattr("workers.indexing._SIFTING_SECONDS", 0)  # each batch is then a commit of its own
    stream, bad = client.stream("backtracking", "log-events", masks=["(a|aa)+$"]), "a" * 80 + "!"
    for batch in (["first"], ["up", bad, "down", "up"], [bad], [bad] * 11 + ["outnumbered"], ["last"]):
        stream.add(batch, keys=["one"] * len(batch))
    for _ in range(2):
        work_on(stream.stored)
        status, engine = client.status()["streams"][stream.name], load(stream.stored).engine
        assert [batch["items"] for batch in status["set_aside"]] == [1, 12]
        assert [(part["items"], "takes too long" in part["reason"]) for part in status["unindexed"]] == [(1, True)]
        [row] = engine.answer(Phrases(min_docs=1, examples=1), Run())
        assert (row.pattern, status["pending"]) == (("first", "up", "down", "up", "last"), 0)
        assert row.examples[0].text == f"first\nup\n{bad}\ndown\nup\nlast"
        assert [row.template for row in engine.answer(Templates(), Run())] == ["up", "down", "first", "last"]
        assert stream.retry() == 14


def test_other_threads_run_while_a_mask_backtracks():
    with ThreadPoolExecutor(1) as pool:
        masking, turns = pool.submit(Expression("The mask", "(a|aa)+$").search, "a" * 80 + "!"), 0
        while not masking.done():
            time.sleep(0.001)
            turns += 1
    assert "takes too long" in str(masking.exception())
    assert turns > 50


def test_a_stream_that_is_loaded_afresh_is_freed_at_once(client):
    stream, held = client.stream("reloaded", "words"), HeldStreams()
    stream.configure(keep_items=2)
    worker, engines = Jobs(client.store, Presence(client.store, held), held), []
    gc.disable()
    try:
        for number in range(3):
            stream.add([f"round {number}"] * 2)
            worker.reply(Ticket(stream.stored), stream.stored, Phrases(min_docs=2).to_plain(), Run())
            engines.append(weakref.ref(held.by_id[stream.stored.id].engine))
        assert [engine() is None for engine in engines] == [True, True, False]
    finally:
        gc.enable()


def test_a_worker_is_free_by_the_time_that_its_slow_answer_is_out(client, monkeypatch):
    stream, held, seen = client.stream("slowly", "words"), HeldStreams(), []
    presence = Presence(client.store, held)
    monkeypatch.setattr("workers.presence._BUSY_AFTER_SECONDS", -1)
    monkeypatch.setattr(Ticket, "answer", lambda *_: seen.extend(roster.everyone(client.store)))
    with presence.busy_with("answering"):
        Jobs(client.store, presence, held).reply(
            Ticket(stream.stored), stream.stored, Phrases(min_docs=2).to_plain(), Run()
        )
    roster.forget(client.store, presence.name)
    assert [worker.task for worker in seen if worker.name == presence.name] == [""]
