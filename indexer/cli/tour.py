"""What `indexer serve --demo` shows on the terminal."""

import shlex
import shutil
import sys
import threading
from dataclasses import replace
from pathlib import Path

from indexer.api.service import Service
from indexer.cli import demo, render
from indexer.cli.terminal import columns, say

PAGE = "?stream=demo-log"
"""Where the dashboard opens."""


def start(service: Service, data: str | None, stopping: threading.Event) -> None:
    """Fill the sample streams, print what they hold, and keep them moving."""
    program, folder = shlex.quote(_program()), f" --data {shlex.quote(data)}" if data else ""
    demo.seed(service)
    for sample in demo.SAMPLES:
        say(f"$ indexer {sample.command} --stream {sample.name} --limit 8")
        answer = service.stream(sample.name).ask(replace(sample.query, limit=8))
        for line in render.table(answer, columns(sys.stderr)):
            say(line)
        say()
    say("Try these in another terminal:")
    for command in (
        "status",
        "watch templates --stream demo-log --since 1m",
        "values --stream demo-log --template 'Payment failed for'",
        "find --stream demo-log --phrase 203.0.113.9 --limit 5",
        "phrases --stream demo-news --min-docs 20",
        "watch phrases --stream demo-news --min-docs 20 --since 1m",
        "find --stream demo-news --phrase 'subject to approval' --limit 5",
        "count --stream demo-genome --gap 9,10 --pattern 'G A T C'",
        "feed mine YOUR_FILE",
    ):
        say(f"  {program} {command}{folder}")
    say()
    threading.Thread(target=demo.keep_moving, args=(service, stopping), daemon=True).start()


def _program() -> str:
    """How to run this command from another shell."""
    own = Path(sys.executable).with_name("indexer")
    return "indexer" if shutil.which("indexer") == str(own) or not own.exists() else str(own)
