"""The service: bulk feeding, one document at a time, and what it stores."""

import os
import subprocess
import sys
from functools import partial
from statistics import median

from rq import Queue

from indexer.api.service import Service
from scripts.baselines.phrases import maximal_phrases
from scripts.benchmarks.bench import Bench, duration, report, timed
from scripts.benchmarks.phrases import live_latency
from scripts.running import require


def run(bench: Bench) -> None:
    texts = bench.news()
    baseline, expected = timed(partial(maximal_phrases, texts, 15), 3)
    with bench.service() as service:
        feeds = [timed(partial(_feed_and_ask, service, f"bulk-{n}", texts)) for n in range(3)]
        require(feeds[0][1] == len(expected), "phrases through the service")
        work = "Feed all of Reuters through the service and get the first answer"
        report(work, median(seconds for seconds, _ in feeds), "phrases.py at 15", baseline)

        stream = service.stream("bulk-0")
        stored = sum(
            service.store.redis.memory_usage(key, samples=0) or 0
            for key in stream.stored.keys
            if key != stream.stored.keys.answers
        )
        report(
            "Memory a word: in Redis, with the text",
            f"{stored / service.status()['streams']['bulk-0']['symbols']:.1f} bytes",
        )

        round_trip, latency = _no_op_round_trip(service), live_latency(service.stream("live", "words"), texts)
        figure = f"{duration(latency)}, {latency / round_trip:.1f} round trips"
        report("Add one document and get the top 100 through the service, median", figure, "a no-op RQ job", round_trip)

        expiring = service.stream("expiring", "words")
        expiring.configure(keep_items=len(texts) - 1000)
        report("The same when each document makes the oldest expire", live_latency(expiring, texts))


def _feed_and_ask(service: Service, name: str, texts: list[str]) -> int:
    stream = service.stream(name, "words")
    stream.add(texts)
    return len(stream.phrases(15))


def _no_op_round_trip(service: Service) -> float:
    """From enqueueing to reading the result, with a stock SimpleWorker on the same Redis."""
    queue = Queue("no-op", connection=service.store.redis)
    script = (
        "import sys, redis, rq;"
        "rq.SimpleWorker('no-op', connection=redis.from_url(sys.argv[1])).work(logging_level='ERROR')"
    )
    with subprocess.Popen([sys.executable, "-c", script, service.store.address]) as worker:
        try:
            return timed(lambda: require(queue.enqueue(os.getpid).latest_result(timeout=10), "the no-op job"), 101)[0]
        finally:
            worker.kill()
