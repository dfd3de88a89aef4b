"""The service under load: more workers, dead workers, single appends, retention, restarts and bad neighbours."""

import os
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from indexer.api.service import Service
from indexer.api.stream import Stream
from indexer.base.errors import ServiceError
from indexer.store import roster
from scripts.benchmarks.bench import Bench, duration, report, timed
from scripts.benchmarks.gaps import PAPER
from scripts.running import require

_SINGLE_APPENDS = 100_000
_SLOW_QUERIES, _SLOW_SECONDS = 16, 12
_IDLE_STREAMS, _IDLE_SECONDS = 1000, 30
_LINE_CHARACTERS = 59_000_000


def run(bench: Bench) -> None:
    _scale_out(bench)
    _single_appends(bench)
    with bench.service() as service:
        _retention(service, bench.news())
        _recovery(service)
    _beside_slow_queries(bench)
    _idle_streams(bench)
    for kind in ("words", "log"):
        _long_line(bench, kind)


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


def _beside_slow_queries(bench: Bench) -> None:
    def ask_slowly(width: int) -> None:
        with suppress(ServiceError):
            genome.patterns((0, 20 + width), 1e-6, 10)

    with bench.service("--workers", "1") as service, ThreadPoolExecutor(_SLOW_QUERIES) as pool:
        genome, other = service.stream("slow", "dna"), service.stream("beside", "dna")
        genome.append("".join(random.Random(0).choices("ACGT", k=3_000_000)), key="one")
        genome.find("GATTACA")
        genome.timeout, waits = _SLOW_SECONDS, {genome: list[float](), other: []}
        slow = [pool.submit(ask_slowly, width) for width in range(_SLOW_QUERIES)]
        while not any(query.done() for query in slow):
            for stream, seconds in waits.items():
                stream.add(["GATTACA" * 5])
                elapsed, found = timed(partial(stream.find, "GATTACA" * 5, limit=1))
                seconds.append(elapsed)
                require(found.total == len(seconds), "a small query beside slow ones")
            time.sleep(0.1)
    for place, seconds in zip(("their stream", "another stream"), waits.values(), strict=True):
        figure = f"median {duration(sorted(seconds)[len(seconds) // 2])}, worst {duration(max(seconds))}"
        report(f"Finding a new item in {place}, beside {_SLOW_QUERIES} slow queries on one worker", figure)


def _idle_streams(bench: Bench) -> None:
    def spent() -> tuple[float, int]:
        stats = [_process_file(pid, "stat").read_text().rpartition(")")[2].split() for pid in pids]
        ticks = sum(int(fields[11]) + int(fields[12]) for fields in stats)
        return ticks / os.sysconf("SC_CLK_TCK"), service.store.redis.info("stats")["total_commands_processed"]

    with bench.service() as service:
        for number in range(_IDLE_STREAMS):
            stream = service.stream(f"idle-{number}", "words")
            stream.configure(keep="24h")
            stream.add(["nothing more to say"])
            stream.phrases(1)
        _settle(service)
        serve = subprocess.check_output(["ps", "-o", "ppid=", "-p", str(service.status()["redis"]["pid"])]).strip()
        pids = [int(serve), *map(int, subprocess.check_output(["pgrep", "-P", serve]).split())]
        before = spent()
        time.sleep(_IDLE_SECONDS)
        cores, commands = ((after - earlier) / _IDLE_SECONDS for earlier, after in zip(before, spent(), strict=True))
        for name in service.streams():
            if name.startswith("idle-"):
                service.drop(name)
    figure = f"{cores:.2%} of a core, {commands:.0f} Redis commands a second"
    report(f"The whole service with {_IDLE_STREAMS:,} idle streams", figure)


def _long_line(bench: Bench, kind: str) -> None:
    def megabytes(field: str) -> int:
        return int(_process_file(pid, "status").read_text().partition(f"{field}:")[2].split()[0]) >> 10

    text = " ".join(" ".join(bench.news()[:2000]).split())
    line = (text * (_LINE_CHARACTERS // len(text) + 1))[:_LINE_CHARACTERS] + " and a needle ends it"
    with bench.service("--workers", "1") as service, ThreadPoolExecutor(1) as pool:
        stream, pid, silence = service.stream("line", kind), service.status()["workers"][0]["pid"], 0.0
        stream.add([line])
        loading = pool.submit(stream.find, "unheardof")
        while not loading.done():
            silence = max(silence, *(worker.silent for worker in roster.everyone(service.store)))
            time.sleep(0.05)
        _process_file(pid, "clear_refs").write_text("5")  # the peak starts again
        resident = megabytes("VmRSS")
        seconds, found = timed(partial(stream.find, "needle ends it"))
        require(found.total == 1, "the end of a long line")
        more = megabytes("VmHWM") - resident
        service.drop("line")
    name = f"one {_LINE_CHARACTERS // 10**6} MB line of `{kind}`"
    report(f"Longest time between a worker's beats, indexing {name}", duration(silence))
    report(f"Finding the last words of {name}", f"{duration(seconds)}, and {more} MB more memory")


def _process_file(pid: int, name: str) -> Path:
    return Path("/proc", str(pid), name)


def _settle(service: Service) -> None:
    """Wait until nothing is pending, and the workers have had time to tidy up."""
    while any(stream["pending"] for stream in service.status()["streams"].values()):
        time.sleep(0.1)
    time.sleep(1.5)
