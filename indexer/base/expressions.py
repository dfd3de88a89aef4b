"""Users' regular expressions, which may take only so much time."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from indexer.base.errors import InputError, LimitError, quoted

if TYPE_CHECKING:
    from regex import Match

_SPARE_SECONDS, _SECONDS_PER_CHARACTER = 1.0, 5e-6
_LOCKED_SECONDS = 0.005
"""A search that takes longer starts again without the interpreter lock, so that other threads can run."""


class Expression:
    """For one batch, on one thread. Each text earns it some time, so neither one text nor many can hold it up."""

    def __init__(self, what: str, pattern: object) -> None:
        import regex

        if not isinstance(pattern, str) or not pattern:
            raise InputError(f"{what} is {quoted(pattern)}. Give a regular expression, as text.")
        try:
            self._compiled = regex.compile(pattern)
        except (regex.error, OverflowError, RecursionError, ValueError) as error:
            raise InputError(f"{what} {pattern!r} is not a regular expression: {error}. Correct it.") from None
        self.pattern, self.groups = pattern, list(self._compiled.groupindex)
        self._what, self._seconds = what, _SPARE_SECONDS

    def search(self, text: str) -> "Match[str] | None":
        found: Match[str] | None = self._bounded(self._compiled.search, text)
        return found

    def sub(self, replacement: Callable[[Any], str], text: str) -> str:
        return str(self._bounded(self._compiled.sub, replacement, text))

    def _bounded(self, work: Callable[..., Any], *arguments: Any) -> Any:
        text, started = arguments[-1], time.thread_time()
        allowed = min(self._seconds, _SPARE_SECONDS) + (len(text) + 20) * _SECONDS_PER_CHARACTER
        try:
            try:
                outcome = work(*arguments, timeout=_LOCKED_SECONDS, concurrent=False)
            except TimeoutError:
                outcome = work(*arguments, timeout=allowed, concurrent=True)
        except TimeoutError:
            allowed = 0
        self._seconds = allowed - (time.thread_time() - started)
        if self._seconds <= 0:
            raise LimitError(
                f"{self._what} {self.pattern!r} takes too long on {quoted(text)}. "
                "Simplify it: a repeat within a repeat, as in (a+)+, is the usual cause."
            )
        return outcome
