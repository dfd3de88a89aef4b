"""A process that `indexer serve` starts, and starts again when it dies."""

import logging
import subprocess
import sys
import time

log = logging.getLogger(__name__)

_STOP_SECONDS = 15


class Child:
    """A process in a session of its own, so that Ctrl-C reaches only the supervisor.

    Its standard input is a pipe, which closes when the supervisor ends in any way.
    """

    def __init__(self, label: str, command: list[str], inherit: tuple[int, ...] = ()) -> None:
        self.label, self._command, self._inherit = label, command, inherit
        self._start()

    def _start(self) -> None:
        self._started = time.monotonic()
        self.process = subprocess.Popen(
            self._command, stdin=subprocess.PIPE, stdout=sys.stderr, start_new_session=True, pass_fds=self._inherit
        )

    def revive(self) -> None:
        """Start it again if it has died, at most once a second."""
        if self.process.poll() is not None and time.monotonic() > self._started + 1:
            log.warning("%s ended with status %d. Starting it again.", self.label, self.process.returncode)
            self.wait()
            self._start()

    def wait(self) -> None:
        try:
            self.process.communicate(timeout=_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
