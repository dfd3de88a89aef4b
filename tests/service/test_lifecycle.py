"""Starting, stopping and restarting the service."""

import random
import signal
import subprocess
import sys

import pytest

from indexer import Index, ServiceError
from tests.service.running import is_running, wait_until
from tests.support import printed, run_indexer, spelt


def test_a_restart_keeps_answers_and_tracked_patterns(own_service):
    running, index = own_service(), Index("dna")
    sequence = "".join(random.Random(1).choices("ACGT", k=20_000))
    genome, run, news = (running.client.stream(*s) for s in (("genome", "dna"), ("run", "dna"), ("news", "words")))
    for target in (genome, index):
        target.append(sequence, key="one")
    run.add(["A" * 300])
    news.add(["to be or not", "not to be"])
    before = list(genome.patterns((1, 3), 0.002, 6))
    assert run.patterns((0, 9), 0.5, 25)[0].support == 168 * 10**24

    pids = [running.redis_pid(), *running.worker_pids()]
    assert running.stop() == 0
    assert not any(map(is_running, pids))
    running.start()

    # Each query differs from the one before the restart, so none is a cached answer.
    after = genome.patterns((1, 3), 0.002, 6, limit=10**6)
    assert (list(after), after.scanned) == (before, 0)
    longest = run.patterns((0, 9), 0.6, 25)
    assert (longest[0].support, longest.scanned) == (168 * 10**24, 0)
    assert spelt(news.phrases(2)) == {"to be": 2, "not": 2}
    for target in (genome, index):
        target.append("ACGTT", key="one")
    grown = genome.patterns((1, 3), 0.002, 6)
    assert (list(grown), grown.scanned) == (list(index.patterns((1, 3), 0.002, 6)), 5)


def test_without_a_service_the_error_says_how_to_start_one(tmp_path):
    for command in (["status"], ["phrases", "--stream", "any", "--min-docs", 2]):
        assert "indexer serve" in run_indexer(*command, "--data", tmp_path, status=1).stderr


def test_without_a_worker_items_wait_until_one_joins(own_service):
    running = own_service("--workers", "0")
    stream = running.client.stream("waiting", "words")
    stream.add(["x", "x"])
    with pytest.raises(ServiceError, match="indexer worker"):
        stream.phrases(2)
    assert '"pending":2' in running.run("status", "--format", "json", status=1).stdout

    command = [sys.executable, "-m", "indexer", "worker", "--url", running.client.store.address]
    with subprocess.Popen(command, env=running.environment) as worker:
        try:
            assert running.settled("waiting")["items"] == 2
            assert spelt(stream.phrases(2)) == {"x": 2}
        finally:
            worker.terminate()
    assert (worker.returncode, running.worker_pids()) == (0, [])


def test_a_folder_has_one_service_which_recovers_from_being_killed(own_service):
    running = own_service("--workers", "1")
    running.client.stream("kept", "words").add(["x", "x"])
    assert "already running" in running.run("serve", status=2).stderr

    pids = [running.redis_pid(), *running.worker_pids()]
    running.stop(signal.SIGKILL)
    running.start()
    assert spelt(running.client.stream("kept").phrases(2)) == {"x": 2}
    wait_until(lambda: not any(map(is_running, pids)))


def test_the_demo_prints_patterns_and_commands_that_work(own_service):
    running = own_service("--demo")
    shown = running.log.read_text()
    assert "said its board declared a quarterly dividend of" in shown
    assert "G A T C" in shown
    assert shown.index("Payment failed for order <*>") < shown.index("demo-news")
    assert "10.0.4.7" in running.run("values", "--stream", "demo-log", "--template", "Payment failed for").stdout
    assert "phrases --stream demo-news --min-docs 20" in shown
    assert printed(running.run("phrases", "--stream", "demo-news", "--min-docs", 20))
