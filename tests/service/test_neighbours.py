"""Queries that are slow, that hang and that kill, and streams that do nothing."""

import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from indexer import LimitError, connect
from indexer.model.queries import Find
from indexer.store import keys
from indexer.store.tickets import Ticket
from tests.service.running import RunningService, is_running, wait_until
from tests.support import spelt


class Hooked(RunningService):
    """See hooks/sitecustomize.py."""

    def __init__(self, folder, *arguments, **environment):
        here = Path(__file__).parent
        path = os.pathsep.join([str(here / "hooks"), str(here.parents[1])])
        super().__init__(folder / "data", "--port", "0", *arguments, PYTHONPATH=path, HOOKS=str(folder), **environment)
        self.hooks, self.gate = folder, folder / "closed"

    def stream(self, name, *texts):
        stream = connect(data=self.folder, timeout=60).stream(name, "words")
        stream.add(texts)
        return stream

    def reached(self, word):
        """The processes that have begun to find this word."""
        return {int(path.name.partition("-")[2]) for path in self.hooks.glob(f"{word}-*")}

    def progress(self):
        redis = self.client.store.redis
        return [redis.hget(key, "progress") for key in redis.keys(keys.ticket("?" * 24))]


@pytest.fixture(scope="module")
def lone(tmp_path_factory):
    with Hooked(tmp_path_factory.mktemp("lone"), "--workers", "1") as running:
        yield running


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    with Hooked(tmp_path_factory.mktemp("pair")) as running:
        yield running


@pytest.fixture
def asking():
    """Starts a query that lasts until the test opens the gate."""
    with ThreadPoolExecutor(16) as pool:
        gates = []

        def ask(running, stream, limit=1):
            gates.append(running.gate)
            running.gate.touch()
            return pool.submit(stream.find, "gate", limit=limit)

        yield ask
        for gate in gates:
            gate.unlink(missing_ok=True)


def test_small_queries_and_indexing_go_on_beside_any_number_of_slow_queries(lone, asking):
    shared = lone.stream("shared", "gate a", "a")
    slow = [asking(lone, shared, limit) for limit in range(1, 13)]
    wait_until(lambda: lone.progress().count(b"waiting for other queries") >= 8)
    for count, stream in [(3, shared), (1, lone.stream("other")), (4, shared)]:
        stream.add([f"a new{count}"])
        assert lone.settled(stream.name)["items"] == count
        assert (stream.find("a").total, stream.find(f"new{count}").total) == (count, 1)
    assert not any(query.done() for query in slow)

    lone.gate.unlink()
    answers = [query.result() for query in slow]
    assert {answer.total for answer in answers} == {1}
    assert (2, 2) in {(answer.records, answer.version.items) for answer in answers}  # new items left it undisturbed
    assert spelt(shared.phrases(4)) == {"a": 4}


def test_idle_streams_cost_redis_nothing_and_still_expire(lone):
    redis, streams = lone.client.store.redis, [lone.client.stream(f"idle-{number}", "words") for number in range(100)]
    (ageing := lone.stream("ageing", "soon gone")).configure(keep="2s")
    streams[0].add(["here to stay"])
    wait_until(lambda: not redis.zcount(keys.AGENDA, 0, 0))

    def commands():
        return redis.info("stats")["total_commands_processed"]

    before, started = commands(), time.monotonic()
    time.sleep(1.5)
    assert (commands() - before) / (time.monotonic() - started) < 50
    wait_until(lambda: not ageing.stored.state().manifest.segments)


def test_a_batch_is_found_without_a_job_and_its_id_is_forgotten_in_time(lone, monkeypatch):
    monkeypatch.setattr("indexer.api.producer._wake_worker", lambda stream: None)
    monkeypatch.setattr("indexer.store.streams.BATCH_ID_SECONDS", 2)
    own, redis = lone.stream("unannounced", "x").stored.keys, lone.client.store.redis
    assert lone.settled("unannounced")["items"] == 1
    wait_until(lambda: redis.zscore(keys.AGENDA, own.state) is None)
    assert not redis.exists(own.senders)


def test_a_slow_query_that_waits_goes_to_a_worker_that_falls_idle(pair, asking):
    stream, (first, second) = pair.stream("handed-over", "gate"), pair.worker_pids()
    os.kill(second, signal.SIGSTOP)
    try:
        slow = [asking(pair, stream, limit) for limit in (1, 2)]
        wait_until(lambda: b"waiting for other queries" in pair.progress())
        assert pair.reached("gate") == {first}
    finally:
        os.kill(second, signal.SIGCONT)
    wait_until(lambda: pair.reached("gate") == {first, second})
    pair.gate.unlink()
    assert [query.result().total for query in slow] == [1, 1]


def test_a_query_kills_one_worker_at_most_and_those_that_die_with_it_are_answered(lone, asking):
    stream, before = lone.stream("poisoned", "gate"), set(lone.worker_pids())
    innocent = asking(lone, stream)
    wait_until(lambda: any(holder is not None for holder in lone.progress()))
    with pytest.raises(LimitError, match=r"A worker died on this query.*Killed.*memory"):
        stream.find("poison")
    lone.gate.unlink()
    assert innocent.result().total == 1
    assert before < lone.reached("poison")
    assert lone.log.read_text().count("Starting it again") == 1


@pytest.mark.parametrize(("word", "setting"), [("hang", {"HUNG_SECONDS": "3"}), ("freeze", {"SILENT_SECONDS": "1"})])
def test_a_worker_that_is_stuck_is_replaced_and_none_outlives_serve(tmp_path, word, setting):
    def get_stuck(word):
        stream = running.stream("stuck")
        Ticket(stream.stored).send(running.client.status()["workers"][0]["name"], Find(phrase=word))

    with Hooked(tmp_path, "--workers", "1", **setting) as running:
        [first] = running.worker_pids()
        get_stuck(word)
        [second] = wait_until(lambda: (pids := running.worker_pids()) and first not in pids and pids)
        assert not is_running(first)
        if sys.platform == "linux":
            get_stuck("freeze")
            wait_until(lambda: second in running.reached("freeze"))
            running.process.kill()
            running.client.store.shut_down()
            wait_until(lambda: not is_running(second), 2)
