"""What the benchmarks and the fault run share: a real service, and a check that stops the run."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from indexer.api.service import Service, connect

INDEXER = (sys.executable, "-m", "indexer")


def require(condition: object, what: str) -> None:
    if not condition:
        raise SystemExit(f"Wrong: {what}")


def wait_for(condition: Callable[[], object], what: str, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        require(time.monotonic() < deadline, f"waited in vain for {what}")
        time.sleep(0.02)


@contextmanager
def running_service(folder: Path, *arguments: str, **environment: str) -> Iterator[Service]:
    """`indexer serve` on this data folder, with its messages in a file beside it."""
    command, log = [*INDEXER, "serve", "--data", str(folder), *arguments], folder.with_suffix(".log")
    with log.open("w") as messages, subprocess.Popen(command, env=os.environ | environment, stderr=messages) as serve:
        try:
            while "Ready" not in log.read_text():
                require(serve.poll() is None, f"the service did not start: {log.read_text()}")
                time.sleep(0.02)
            yield connect(data=folder)
        finally:
            serve.terminate()
