"""HTTP: bulk ingest beside `indexer feed`, query latency beside the Python client, and a crowd of clients."""

import secrets
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from itertools import count, cycle
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import orjson

from indexer.api.service import Service
from indexer.base.listening import listen, own_address
from scripts.benchmarks.bench import Bench, duration, report, timed
from scripts.running import require

_BATCH_BYTES = 10_000_000
_COPIES = 4
"""Of the news, so that the start of `feed`'s process counts for little."""
_CLIENTS, _CROWD_SECONDS = 50, 60
TOKEN = secrets.token_hex(16)


class Connection(HTTPConnection):
    def call(self, path: str, body: bytes | None = None, media: str = "application/json") -> Any:
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": media}
        self.request("GET" if body is None else "POST", f"/v1/streams/{path}", body, headers)
        reply = self.getresponse()
        content = reply.read()
        require(reply.status == 200, f"{path} was answered with {reply.status} {content[:200]!r}")
        return orjson.loads(content)


def run(bench: Bench) -> None:
    texts = bench.news()
    with listen("127.0.0.1", 0) as free:
        host, port = own_address(free)
    with bench.service("--port", str(port), INDEXER_TOKEN=TOKEN) as service, closing(Connection(host, port)) as http:
        _bulk(bench, service, http, texts * _COPIES)
        _latency(service, http, texts)
        _crowd(service, host, port, texts)


def _bulk(bench: Bench, service: Service, http: Connection, texts: list[str]) -> None:
    """Both read the same file, and are timed until the last item is acknowledged."""
    path, empty = bench.scratch / "items.jsonl", bench.scratch / "one.jsonl"
    path.write_bytes(b"".join(orjson.dumps({"text": text}) + b"\n" for text in texts))
    empty.write_text('{"text": "one"}\n')

    def feed(file: Path) -> float:
        command = [sys.executable, "-m", "indexer", "feed", "bulk", file, "--kind", "words"]
        done = bench.process(*command, "--data", bench.scratch / "service")
        require(done.status == 0, "feed failed")
        return done.seconds

    def post() -> None:
        for batch in _batches(path):
            http.call("bulk/items?kind=words", batch, "application/x-ndjson")

    def checked(seconds: float, items: int) -> float:
        records = service.stream("bulk").phrases(items, limit=0).records
        require(records == items, f"{records:,} records in place of {items:,}")
        service.drop("bulk")
        return seconds

    starts, feeds, posts = [], [], []
    for _ in range(3):
        starts.append(checked(feed(empty), 1))
        feeds.append(checked(feed(path), len(texts)))
        posts.append(checked(timed(post)[0], len(texts)))
    work = f"Post {path.stat().st_size / 1e6:.0f} MB of news as NDJSON, in batches of 10 MB"
    report(work, median(posts), "`indexer feed`, less its start-up", median(feeds) - median(starts))


def _batches(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while batch := file.read(_BATCH_BYTES) + file.readline():
            yield batch


def _latency(service: Service, http: Connection, texts: list[str]) -> None:
    stream, more = service.stream("asked", "words"), cycle(texts)
    stream.add(texts)
    ask_python, ask_http = partial(stream.phrases, 15, limit=100), "asked/phrases?min_docs=15&limit=100"

    def live_python() -> object:
        stream.add([next(more)])
        return list(ask_python())

    def live_http() -> object:
        http.call("asked/items", orjson.dumps([next(more)]))
        return http.call(ask_http)

    timed(live_python, 5)  # until the live view is built
    ours, theirs = timed(live_http, 101)[0], timed(live_python, 101)[0]
    report("Add one document and get the top 100 over HTTP, median", ours, "the Python client", theirs)
    (ours, reply), (theirs, rows) = timed(partial(http.call, ask_http), 201), timed(lambda: list(ask_python()), 201)
    require([row["support"] for row in reply["rows"]] == [row.support for row in rows], "phrases over HTTP")
    report("Get the same top 100 again over HTTP, median", ours, "the Python client", theirs)
    service.drop("asked")


def _crowd(service: Service, host: str, port: int, texts: list[str]) -> None:
    """Each client posts ten items with its own word in them, asks for that word or for phrases, and goes on."""
    deadline = time.monotonic() + _CROWD_SECONDS

    def client(number: int) -> list[float]:
        waits, word, name = [], f"client_{number}", f"crowd-{number % 5}"
        with closing(Connection(host, port)) as http:
            for turn in count(1):
                items = [f"{word} {texts[(number * 400 + turn * 10 + n) % len(texts)][:200]}" for n in range(10)]
                require(http.call(f"{name}/items?kind=words", orjson.dumps(items))["accepted"] == 10, "a receipt")
                question = f"find?phrase={word}&limit=1" if turn % 2 else "phrases?min_docs=15&limit=20"
                seconds, reply = timed(partial(http.call, f"{name}/{question}"))
                require(not turn % 2 or reply["total"] == 10 * turn, "a client's own items")
                waits.append(seconds)
                if time.monotonic() > deadline:
                    break
        require(service.stream(name).find(word, limit=0).total == 10 * len(waits), "a client's items in the end")
        return waits

    with ThreadPoolExecutor(_CLIENTS) as pool:
        waits = [wait for own in pool.map(client, range(_CLIENTS)) for wait in own]
    crowded = {name: status for name, status in service.status()["streams"].items() if name.startswith("crowd-")}
    require(sum(status["items"] for status in crowded.values()) == 10 * len(waits), "the crowd's items")
    report(
        f"{_CLIENTS} clients post and ask for {_CROWD_SECONDS} s, with no error and every item counted once",
        f"{2 * len(waits):,} requests; queries {duration(median(waits))} median, "
        f"{duration(quantiles(waits, n=100)[-1])} at 99%",
    )
    for name in crowded:
        service.drop(name)
