"""Answering a query in a process of its own. Nothing else tells whether it killed a worker or only outlived one."""

import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

import msgpack

from indexer.base.errors import LimitError
from indexer.base.run import Run
from workers.presence import CalledOffError

NO_REDIS = 75
"""The exit status of a process that could not reply."""

_TICK_SECONDS = 0.05


def reply_apart(arguments: list[Any], run: Run) -> None:
    """Have `workers.alone` reply. It is killed if the query is called off."""

    def await_end(process: subprocess.Popen[bytes]) -> None:
        while process.poll() is None and not run.stop[0]:
            time.sleep(_TICK_SECONDS)

    run.progress = "starting again, since a worker died"
    command = [sys.executable, "-P", "-m", "workers.alone"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as process:
        try:
            assert process.stdin
            with suppress(BrokenPipeError):
                process.stdin.write(msgpack.packb(arguments))
                process.stdin.flush()
            run.map(await_end, [process], brief=False)
        finally:
            process.kill()
    if (status := process.returncode) == NO_REDIS:
        raise CalledOffError
    if status:
        cause = signal.strsignal(-status) if status < 0 else f"status {status}"
        raise LimitError(
            f"A worker died on this query, and so did a process that ran it alone ({cause}). The usual cause is "
            "memory. Ask for less, lower INDEXER_SEARCH_MB and INDEXER_VIEW_MB, or give the workers more."
        )
