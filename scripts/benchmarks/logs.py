"""Logs: files mined and fed beside logfold, and a stream searched beside `zstdcat` and `grep`."""

import json
import shutil
import subprocess
import time
from functools import partial
from pathlib import Path
from statistics import median

from indexer.api.service import Service
from scripts.benchmarks.bench import Bench, report, timed
from scripts.benchmarks.log_files import RARE_ADDRESS, write_log
from scripts.running import INDEXER, require

_LINES = 8_000_000
_OTHER_LOGS = {"json": "JSON lines", "access": "an access log", "traces": "a log with stack traces"}


def run(bench: Bench) -> None:
    path = write_log(bench, "plain", _LINES)
    templates, logfold = _templates(bench, path, f"{_LINES:,} varied lines")
    phrases = bench.process(*INDEXER, "phrases", path, "--min-docs", 1000, repeats=3)
    require(phrases.status == 0, "phrases failed")
    report("`indexer phrases` on them", phrases.seconds, "`templates`", templates)
    with bench.service() as service:
        seconds = median(timed(partial(_feed, bench, service, path))[0] for _ in range(3))
        report("From that file to indexed in the service", seconds, "logfold only reading it", logfold)
        _search(service, path)
    path.unlink()
    for name, title in _OTHER_LOGS.items():
        _templates(bench, path := write_log(bench, name, _LINES), title)
        path.unlink()
    for lines in (100_000, 400_000):
        _templates(bench, write_log(bench, "distinct", lines), f"{lines:,} lines that all differ")


def _templates(bench: Bench, path: Path, title: str) -> tuple[float, float | None]:
    """Our seconds, and logfold's if it is on the PATH."""
    theirs = bench.process("logfold", "analyze", path, repeats=3) if shutil.which("logfold") else None
    require(theirs is None or theirs.status == 0, "logfold failed")
    ours = bench.process(*INDEXER, "templates", path, repeats=3)
    entries = sum(json.loads(row)["support"] for row in ours.output.read_text().splitlines())
    with path.open("rb") as lines:
        require(entries == sum(not line.startswith((b"\t", b"java.io")) for line in lines), "the number of entries")
    against = f"logfold, {theirs.megabytes:.0f} MB," if theirs else ""
    report(f"`indexer templates` on {title}: {ours.megabytes:.0f} MB", ours.seconds, against, theirs and theirs.seconds)
    return ours.seconds, theirs and theirs.seconds


def _feed(bench: Bench, service: Service, path: Path) -> None:
    """The whole command, and the wait until every item is indexed."""
    if "log" in service.streams():
        service.drop("log")
    require(bench.process(*INDEXER, "feed", "log", path, "--data", bench.scratch / "service").status == 0, "the feed")
    while (status := service.status()["streams"]["log"])["pending"]:
        time.sleep(0.01)
    require(status["items"] == _LINES + 1, "the number of entries fed")


def _search(service: Service, path: Path) -> None:
    """Each question has a limit of its own, so that no answer comes from the cache."""
    stream, limits = service.stream("log"), iter(range(10, 100))
    commonest = stream.templates()[0]
    words = max(commonest.template.split("<*>"), key=len)
    questions = {
        "`values` of the commonest template": (words, lambda: stream.values(commonest.id, limit=next(limits)).total),
        "`find` of a rare address": (RARE_ADDRESS, lambda: stream.find(RARE_ADDRESS, limit=next(limits)).total),
    }
    if has_zstd := shutil.which("zstd"):
        subprocess.check_call(["zstd", "-1", "-q", path])
    for title, (text, ask) in questions.items():
        grep = ["sh", "-c", 'zstdcat "$1" | grep -cF -- "$2"', "sh", f"{path}.zst", text]
        theirs = timed(partial(subprocess.check_output, grep), 3)[0] if has_zstd else None
        for when, repeats in (("first", 1), ("again", 3)):
            seconds, total = timed(ask, repeats)
            require(total > 0, title)
            report(f"{title} in that stream, {when}", seconds, "`zstdcat` and `grep`", theirs)
