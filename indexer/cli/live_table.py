"""A standing query's answer, redrawn in place."""

import shutil
import sys
import time
from collections.abc import Hashable, Iterable
from itertools import chain, repeat

from indexer.api.watching import Update, identity
from indexer.cli import render
from indexer.cli.terminal import columns, printable
from indexer.cli.wording import in_flags
from indexer.model.results import TemplateTable

LINES_AROUND_ROWS = 6
"""The title, a blank line, the headers, the sum of the other rows, the totals and the cursor."""

_NEW_SECONDS = 10
_HOME, _CLEAR_LINE, _CLEAR_REST = "\x1b[H", "\x1b[K", "\x1b[J"
_NO_WRAP, _WRAP = "\x1b[?7l", "\x1b[?7h"


def show(title: str, looks: Iterable[Update | None]) -> None:
    """The last table stays on the screen. Without a terminal, tables follow one another.

    While the answer stands still, the screen is redrawn when a mark expires or its size changes.
    """
    entered: dict[Hashable, float] = {}
    update, drawn = None, None
    for number, news in enumerate(looks):
        now, size = time.monotonic(), shutil.get_terminal_size()
        entered = {key: at for key, at in entered.items() if now - at < _NEW_SECONDS}
        if news and number:
            entered |= {identity(change.row): now for change in news.changes if change.event == "entered"}
        update = news or update
        if update and sys.stdout.isatty() and (news or drawn != (size, len(entered))):
            drawn, height = (size, len(entered)), size.lines - 1
            text = "".join(f"{_CLEAR_LINE}{line}\n" for line in _lines(title, update, entered, height))
            scroll = "" if number else "\n" * height  # what was on the screen goes to the scrollback
            sys.stdout.write(f"{scroll}{_HOME}{_NO_WRAP}{text}{_WRAP}{_CLEAR_REST}")
        elif news:
            print(*_lines(title, news, entered, sys.maxsize), "", sep="\n")
        sys.stdout.flush()


def _lines(title: str, update: Update, entered: Iterable[Hashable], height: int) -> list[str]:
    answer, notes, new, width = update.answer, update.notes, set(entered), columns(sys.stdout)
    room = max(1, height - 4 - len(notes))
    rows = answer[:room]
    marks = chain(" ", ("+" if identity(row) in new else " " for row in rows), repeat(" "))
    lines = list(render.table(answer, width and width - 2))[: 1 + room] if rows else []
    table = [f"{mark} {line}" for mark, line in zip(marks, lines, strict=False)]
    nothing = "There is no entry yet." if isinstance(answer, TemplateTable) else "Nothing reaches this threshold yet."
    return [
        printable(f"{title}: {answer.records:,} records at {time.strftime('%H:%M:%S')}"),
        "",
        *(table or [nothing]),
        f"Showing {len(rows):,} of {answer.total:,} rows. + marks a new one. Ctrl-C stops.",
        *(printable(in_flags(note)) for note in notes),
    ]
