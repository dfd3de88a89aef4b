"""Writing to a terminal. Users' text is shown there as text, and never acts on it."""

import re
import shutil
import sys
import time
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import TextIO

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_QUIET_SECONDS = 0.7


def printable(text: str) -> str:
    """The text with control characters written as escapes."""
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], text)


def say(message: str = "") -> None:
    """Everything but results goes to standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def columns(output: TextIO) -> int | None:
    """None unless it is a terminal."""
    return shutil.get_terminal_size().columns if output.isatty() else None


def fitted(text: str, width: int | None, *, keep_end: bool = False) -> str:
    """The printable text, with an ellipsis for what the width has no room for."""
    text = printable(text)
    if width is None or width_of(text) <= width:
        return text
    end = _start_of(text[::-1], width // 3)[::-1] if keep_end else ""
    return f"{_start_of(text, width - 1 - width_of(end))}…{end}"


def _start_of(text: str, width: int) -> str:
    return text[: bisect_right(list(accumulate(map(width_of, text))), width)]


def table_lines(headers: Sequence[str], rows: Sequence[Sequence[str]], right: Sequence[str] = ()) -> Iterator[str]:
    """Aligned lines. The columns named in `right` are aligned to the right; the last is never padded."""
    cells = [list(headers), *([printable(cell) for cell in row] for row in rows)]
    widths = [max(width_of(row[column]) for row in cells) for column in range(len(headers) - 1)]
    for row in cells:
        padded = []
        for header, cell, width in zip(headers, row, widths, strict=False):
            space = " " * (width - width_of(cell))
            padded.append(space + cell if header in right else cell + space)
        yield "  ".join([*padded, row[-1]]).rstrip()


class StatusLine:
    """One line of progress, shown only on a terminal and only once the work has taken a moment."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._due = self._started + _QUIET_SECONDS if sys.stderr.isatty() else float("inf")
        self._shown = False

    def show(self, text: str) -> None:
        if text and (now := time.monotonic()) >= self._due:
            line = printable(f"{text} ({now - self._started:.0f} s)")[: shutil.get_terminal_size().columns - 1]
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
            self._due, self._shown = now + 0.2, True

    def clear(self) -> None:
        if self._shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._shown = False


@contextmanager
def status_line() -> Iterator[StatusLine]:
    line = StatusLine()
    try:
        yield line
    finally:
        line.clear()
