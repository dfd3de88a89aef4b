"""Redis goes back to an earlier state and is fed anew, while workers and clients live on."""

import itertools

import pytest

from indexer import Index
from indexer.api.watching import Standing
from indexer.base.run import Run
from indexer.gaps import counting
from indexer.model.queries import Gap, Patterns, Phrases
from indexer.store import jobs
from indexer.store.boards import Board
from indexer.store.tickets import Ticket, cached_answer
from tests.service.feeding import append, lines
from tests.service.running import RunningService, wait_until
from tests.service.stepping import OnePeer, load, with_a_hook, work_on
from tests.support import spelt
from workers.crew import Coordinator, help_with
from workers.held import HeldStreams

PATTERNS = Patterns(gap=(0, 2), min_ratio=0.02, max_length=3)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with RunningService(tmp_path_factory.mktemp("bare"), "--workers", "0", "--port", "0") as running:
        yield running.client


def snapshot(stream):
    """Returns the function that puts the stream back as it is now."""
    redis, keys = stream.stored.store.redis, stream.stored.keys
    saved = [(key, value) for key in keys if (value := redis.dump(key))]

    def restore():
        pipeline = redis.pipeline().delete(*keys)
        for key, value in saved:
            pipeline.restore(key, 0, value)
        pipeline.execute()

    return restore


def indexed(stream, *texts):
    for text in texts:
        stream.add([text])
        work_on(stream.stored)


def fresh(*texts):
    index = Index()
    index.add(texts)
    return index


@pytest.mark.parametrize("again", [1, 2, 3])
def test_workers_and_watchers_answer_from_the_items_that_exist(shared_service, again):
    stream = shared_service.client.stream(f"rolled-back-{again}", "words")
    stream.add(["kept a b"])
    restore, watcher = snapshot(stream), Standing(stream, Phrases(min_docs=1))
    stream.add(["lost a b"] * 2)
    assert spelt(watcher.poll().answer)["lost a b"] == 2
    stream.ask(PATTERNS)
    restore()
    stream.add(["new b a"] * again)
    expected = fresh("kept a b", *["new b a"] * again)
    assert list(watcher.poll().answer) == list(expected.phrases(1))
    assert list(stream.ask(PATTERNS)) == list(expected.ask(PATTERNS))


def test_a_follower_feeds_again_what_was_lost(fed, tmp_path):
    append(log := tmp_path / "app.log", 0, 2)
    stream = fed.service.client.stream(fed.name, "log")
    with fed.process(log, "--follow"):
        wait_until(lambda: fed.count() == 2)
        restore = snapshot(stream)
        append(log, 2, 4)
        wait_until(lambda: fed.count() == 4)
        restore()
        append(log, 4, 5)
        wait_until(lambda: fed.count() == 5)
    assert fed.texts() == lines(0, 5)


def test_a_stream_in_memory_is_kept_while_it_is_part_of_the_history_and_no_longer(client):
    stream, memory = client.stream("followed", "words"), HeldStreams()

    def held():
        return memory.current(stream.stored, stream.stored.state(), Run())

    first = held()
    indexed(stream, *"abcdefghijklmnopqrst")
    assert held() is first
    restore = snapshot(stream)
    stream.configure(keep_items=18)
    work_on(stream.stored)
    assert held() is first
    restore()
    assert held().engine.answer(Phrases(min_docs=1), Run()).records == 20


def test_nothing_that_was_derived_from_lost_items_is_used(client, monkeypatch):
    stream = client.stream("derived", "words")
    indexed(stream, "kept a b")
    restore = snapshot(stream)
    indexed(stream, "lost a b")
    survivor, state = load(stream.stored), stream.stored.state()
    answer = survivor.engine.answer(PATTERNS, Run())
    restore()
    indexed(stream, "a b b")
    expected = list(fresh("kept a b", "a b b").ask(PATTERNS))

    Ticket(stream.stored).answer(PATTERNS, answer, state)
    assert cached_answer(stream.stored, PATTERNS) is None

    survivor.unsaved[Gap(0, 2)] = 0
    survivor.save_tracked()
    held = load(stream.stored)
    held.restore_tracked(Gap(0, 2))
    assert list(held.engine.answer(PATTERNS, Run())) == expected

    offers = []

    def wake(store, worker, job, name, stream_id, token):
        offers.append(token)
        help_with(Board(store, token), lambda: survivor, Run())

    monkeypatch.setattr(jobs, "enqueue", wake)
    monkeypatch.setattr(counting, "_NANOSECONDS_TO_SHARE", 1e-3)
    held = load(stream.stored)
    held.engine.whole.gaps.crew = Coordinator(held, OnePeer())
    assert list(held.engine.answer(PATTERNS, Run())) == expected
    assert offers


@pytest.mark.parametrize("again", [0, 6, 7])
@pytest.mark.parametrize("rival", [False, True])
def test_redis_may_go_back_at_any_step_of_a_commit(client, again, rival):
    """There are enough batches for the log to be read in several steps."""
    for step in itertools.count():
        stream = client.stream(name := f"commit-{again}-{rival}-{step}", "words")
        indexed(stream, "kept")
        restore, steps = snapshot(stream), itertools.count()
        for _ in range(6):
            stream.add(["lost"])

        def strike(steps=steps, step=step, stream=stream, restore=restore):
            if next(steps) == step:
                restore()
                for number in range(again):
                    indexed(stream, "new") if rival and not number else stream.add(["new"])

        work_on(with_a_hook(client, name, strike))
        if next(steps) <= step:
            break
        work_on(stream.stored)
        answer = load(stream.stored).engine.answer(Phrases(min_docs=1), Run())
        assert list(answer) == list(fresh("kept", *["new"] * again).phrases(1))
        assert stream.stored.state().backlog == 0
    assert step > 4
