"""Every query through every interface, on a tiny input, a usual one and one ten times as large.

The inputs are generated here, apart from those of the other benchmarks, so that nothing was tuned to them.
"""

import json
import random
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np

from indexer import Index
from indexer.api.service import Service
from indexer.base.listening import listen, own_address
from indexer.model.queries import query_from_plain
from scripts.benchmarks.bench import Bench, duration, random_text, timed
from scripts.benchmarks.http import TOKEN, Connection
from scripts.running import INDEXER, require

_SCALES = {"tiny": 0.005, "usual": 1.0, "large": 10.0}
_DOCUMENTS, _BASES, _LINES = 20_000, 500_000, 100_000
_SOUGHT = {"words": "w1", "dna": "ACGT", "log": "parcel"}
_QUERIES: list[tuple[str, str, str, dict[str, Any]]] = [
    ("phrases, top 100", "words", "phrases", {"min_docs": 10, "limit": 100}),
    ("phrases, up to 250,000 rows", "words", "phrases", {"min_docs": 2, "closed": True, "limit": 250_000}),
    ("phrases in a window", "words", "phrases", {"min_docs": 3, "last": 2000, "limit": 100}),
    ("phrases with examples", "words", "phrases", {"min_docs": 5, "examples": 3, "limit": 100}),
    ("find", "words", "find", {"phrase": "w1 w2", "limit": 100}),
    ("patterns", "dna", "patterns", {"gap": "4,7", "min_ratio": 1e-4, "max_length": 9}),
    ("top", "dna", "top", {"gap": "2,4", "k": 20, "max_length": 8}),
    ("count", "dna", "count", {"gap": "0,9", "pattern": "GATTACA"}),
    ("templates", "log", "templates", {"limit": 100}),
    ("templates, where", "log", "templates", {"where": "depot=north", "limit": 100}),
    ("values", "log", "values", {"template": "parcel <*> weighed", "limit": 10}),
    ("find in the log", "log", "find", {"phrase": "van 77", "limit": 100}),
]


def run(bench: Bench) -> None:
    """Python and files start from the text. The stream is already indexed, and each query is new to it."""
    print("\n| Input | Work | Python | Command, on files | Command, on a stream | HTTP |\n" + "| --- " * 6 + "|")
    with listen("127.0.0.1", 0) as free:
        host, port = own_address(free)
    for size, scale in _SCALES.items():
        sized = replace(bench, scratch=bench.scratch / size)
        sized.scratch.mkdir()
        contents = {
            "words": _documents(int(_DOCUMENTS * scale)),
            "dna": [random_text("ACGT", [3, 2, 2, 3], int(_BASES * scale), 7)],
            "log": _lines(int(_LINES * scale)),
        }
        with (
            sized.service("--port", str(port), INDEXER_TOKEN=TOKEN) as service,
            closing(Connection(host, port)) as http,
        ):
            for kind, texts in contents.items():
                _add(sized, size, service, http, kind, texts)
            for work, kind, name, given in _QUERIES:
                _row(size, work, _ask_each_way(sized, http, kind, contents[kind], name, given))
            export = _command(sized, "export", "words-command", sized.scratch / "export")
            _row(size, "export the documents", [None, None, export, None])
        with sized.service():
            cold = _command(sized, "phrases", "--stream", "words-command", "--min-docs", 11, "--limit", 100)
            _row(size, "phrases, first after a restart", [None, None, cold, None])


def _documents(count: int) -> list[str]:
    rng = np.random.default_rng(7)
    clauses = [" ".join(f"w{word}" for word in rng.zipf(1.25, rng.integers(2, 9)) % 80_000) for _ in range(count * 3)]
    return [". ".join(clauses[clause] for clause in rng.integers(len(clauses), size=12)) for _ in range(count)]


def _lines(count: int) -> list[str]:
    rng = random.Random(7)
    events = ("INFO parcel {} weighed {}kg", "INFO parcel {} loaded on van {}", "WARN parcel {} is late by {}s")
    return [
        f"2026-05-04T{n * 24 // count:02}:{n * 1440 // count % 60:02}:{n % 60:02}Z "
        f"{rng.choice(events).format(rng.getrandbits(24), rng.randrange(100))} depot={rng.choice(('north', 'south'))}"
        for n in range(count)
    ]


def _add(bench: Bench, size: str, service: Service, http: Connection, kind: str, texts: list[str]) -> None:
    path = _file(bench, kind)
    path.write_text("".join(f"{text}\n" for text in texts))

    def post() -> None:
        for start in range(0, len(texts), 20_000):
            http.call(f"{kind}-http/items?kind={kind}", json.dumps(texts[start : start + 20_000]).encode())

    seconds: list[float | None] = [timed(lambda: Index(kind).add(texts))[0], None]
    for name, feed in (
        ("command", partial(_command, bench, "feed", f"{kind}-command", path, "--kind", kind)),
        ("http", post),
    ):
        seconds.append(timed(feed)[0])
        require(service.stream(f"{kind}-{name}").find(_SOUGHT[kind], limit=0).total, "the feed")
    things = "documents" if kind == "words" else "log lines"
    _row(size, f"add {len(texts[0]):,} bases" if kind == "dna" else f"add {len(texts):,} {things}", seconds)


def _ask_each_way(
    bench: Bench, http: Connection, kind: str, texts: list[str], name: str, given: dict[str, Any]
) -> list[float | None]:
    def in_python() -> int:
        index = Index(kind)
        index.add(texts)
        return len(list(index.ask(query_from_plain({"query": name} | given))))

    flags = [
        part
        for option, value in given.items()
        for part in ("-k" if option == "k" else f"--{option.replace('_', '-')}", value)
        if part is not True
    ]
    seconds, rows = timed(in_python)
    figures: list[float | None] = [seconds]
    for source in ([_file(bench, kind), "--kind", kind], ["--stream", f"{kind}-command"]):
        figures.append(_command(bench, name, *source, *flags))
        require(len((bench.scratch / "output").read_bytes().splitlines()) == rows, f"{name} from the command")
    ask: Callable[[], Any] = partial(http.call, f"{kind}-http/{name}?{urlencode(given)}")
    seconds, reply = timed(ask)
    require(len(reply["rows"]) == rows, f"{name} over HTTP")
    return [*figures, seconds]


def _file(bench: Bench, kind: str) -> Path:
    return bench.scratch / f"{kind}.txt"


def _command(bench: Bench, *arguments: Any) -> float:
    done = bench.process(*INDEXER, *arguments, "--data", bench.scratch / "service")
    require(done.status == 0, f"indexer {arguments[0]} failed")
    return done.seconds


def _row(size: str, work: str, figures: list[float | None]) -> None:
    print(f"| {size} | {work} | {' | '.join(duration(f) if f else '' for f in figures)} |", flush=True)
