"""Warnings that a caller can cause, and so must not be able to flood the log with."""

import logging
import time

log = logging.getLogger(__name__)

_QUIET_SECONDS = 10


class OccasionalWarning:
    def __init__(self) -> None:
        self._quiet_until = 0.0

    def give(self, message: str) -> None:
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + _QUIET_SECONDS
            log.warning("%s", message)
