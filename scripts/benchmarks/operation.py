"""The service under load: more workers, dead workers, single appends, retention and restarts."""

import os
import signal
import subprocess
import time
from functools import partial

from indexer.api.service import Service
from indexer.api.stream import Stream
from scripts.benchmarks.bench import Bench, duration, report, timed
from scripts.benchmarks.gaps import PAPER
from scripts.running import require

_SINGLE_APPENDS = 100_000


def run(bench: Bench) -> None:
    _scale_out(bench)
    _single_appends(bench)
    with bench.service() as service:
        _retention(service, bench.news())
        _recovery(service)


def _scale_out(bench: Bench) -> None:
    sequence, seconds, answers = bench.dna("BA000025"), {}, []
    for workers in (1, 2):
        with bench.service("--workers", str(workers), INDEXER_THREADS="1") as service:
            runs = []
            for _ in range(5):
                stream = service.stream("genome", "dna")
                stream.append(sequence, key="one")
                _settle(service)
                runs.append(timed(partial(stream.patterns, *PAPER)))
                service.drop("genome")
            seconds[workers] = sorted(elapsed for elapsed, _ in runs)[2]
            answers.append(list(runs[0][1]))
    require(answers[0] == answers[1], "the shared count")
    report("BA000025 on two one-thread workers", seconds[2], "one such worker", seconds[1])


def _single_appends(bench: Bench) -> None:
    lines = [line for text in bench.news() for line in text.split("\n")][:_SINGLE_APPENDS]
    with bench.service() as service:
        service.stream("bulk", "words").add(lines)
        single = service.stream("single", "words")
        seconds = sum(timed(partial(single.add, [line]))[0] for line in lines)
        report(
            "One producer, one line a call, each on disk before the next", f"{len(lines) / seconds:,.0f} calls a second"
        )
        _settle(service)
        stored = service.status()["streams"]["single"]["bytes"]
        report(
            "Stored for each of those lines",
            f"{stored / len(lines):.0f} bytes, for {len(''.join(lines)) / len(lines):.0f} of text",
        )
    cold: dict[str, list[float]] = {"bulk": [], "single": []}
    for min_docs in (15, 16, 17):
        with bench.service("--workers", "1") as service:
            for name in sorted(cold, reverse=min_docs == 16):
                cold[name].append(timed(partial(service.stream(name).phrases, min_docs))[0])
    work = f"First answer after a restart, from {len(lines):,} single appends"
    report(work, sorted(cold["single"])[1], "from one bulk feed", sorted(cold["bulk"])[1])


def _retention(service: Service, texts: list[str]) -> None:
    """Each round feeds as much as is kept, in words that no earlier round used."""
    stream, kept, sizes, waits = service.stream("kept", "words"), 10_000, [], []
    stream.configure(keep_items=kept)
    for round_number in range(11):
        for start in range(0, kept, 1000):
            stream.add([text.replace(" ", f"{round_number} ") for text in texts[start : start + 1000]])
            waits.append(timed(partial(stream.phrases, 15, limit=10))[0])
        _settle(service)
        status = service.status()
        resident = sum(
            int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(w["pid"])])) for w in status["workers"]
        )
        sizes.append((status["streams"]["kept"]["bytes"] / 2**20, resident / 2**10))
    for place, name in enumerate(("Redis", "the workers")):
        figure = f"{sizes[1][place]:.0f} MB after twice the retained amount, {sizes[-1][place]:.0f} MB after 11 times"
        report(f"Memory in {name}, keeping {kept:,} documents", figure)
    report("Phrases after each 1,000 more documents under that retention, median", sorted(waits)[len(waits) // 2])


def _recovery(service: Service) -> None:
    stream: Stream = service.stream("kept")
    for worker in service.status()["workers"]:
        os.kill(worker["pid"], signal.SIGKILL)
    report("From killing every worker to the next answer", duration(timed(partial(stream.phrases, 16, limit=10))[0]))


def _settle(service: Service) -> None:
    """Wait until nothing is pending, and the workers have had time to tidy up."""
    while any(stream["pending"] for stream in service.status()["streams"].values()):
        time.sleep(0.1)
    time.sleep(1.5)
