"""What the readers of all formats share."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, ClassVar

import numpy as np

from indexer.base import limits
from indexer.base.arrays import Array
from indexer.base.errors import InputError, LimitError
from indexer.ingest.mapping import BAD, TOO_LONG, Incoming, items_of
from indexer.ingest.notes import Notes
from indexer.ingest.options import ReadOptions
from indexer.ingest.text_field import text_field
from indexer.ingest.timing import AMBIGUOUS, set_undated
from indexer.model.items import Batch
from indexer.model.kinds import Kind
from indexer.model.members import own_text_names


class Next(Enum):
    """What follows the text that a reader is given."""

    MORE = 1
    PAUSE = 2
    """Nothing for now. Whole lines must not wait any longer."""
    END = 3


@dataclass
class Place:
    """Where in its file a reader stands."""

    name: str
    line: int = 1
    """The number of the line on which the unread text starts."""

    @property
    def source(self) -> str:
        """The name as text, whatever bytes it holds."""
        return os.fsencode(self.name).decode(errors="backslashreplace")

    def at(self, lines: int) -> str:
        return f"{self.name}, line {self.line + lines:,}"

    def error(self, lines: int, problem: object) -> InputError:
        """`lines` line breaks lie before the fault in the unread text."""
        return (LimitError if isinstance(problem, LimitError) else InputError)(f"{self.at(lines)}: {problem}")


class Reader(ABC):
    """Takes items off the start of a text. What it leaves is offered again, with whatever follows it.

    All that it must remember is in `state`, as plain values, so that another process can go on from there.
    """

    is_quick = False
    """It took the last text with no Python string for each item, so it can do with larger ones."""

    has_fields: ClassVar[bool] = False

    def __init__(self, kind: Kind, options: ReadOptions, notes: Notes, place: Place, state: dict[str, Any]) -> None:
        self.kind, self.options, self.notes, self.place, self.state = kind, options, notes, place, state

    @abstractmethod
    def take(self, text: str, then: Next) -> tuple[Batch, int]:
        """The items, and how many characters they used up."""

    def text_names(self) -> Sequence[str]:
        return [self.options.field] if self.options.field else own_text_names(self.kind.name)

    def whole_lines(self, text: str, then: Next) -> tuple[list[str], int]:
        """The lines that are known to be complete, and how many characters they take."""
        lines = text.split("\n")
        last = lines.pop()
        if last and then is Next.END:
            return [*lines, last], len(text)
        return lines, len(text) - len(last)

    def filled_lines(self, text: str, then: Next) -> tuple[list[str], Sequence[int], int]:
        """The complete lines that are not blank, their indexes among all, and how many characters they take."""
        lines, used = self.whole_lines(text, then)
        indexes = [index for index, line in enumerate(lines) if line.strip()]
        return lines if len(indexes) == len(lines) else [lines[index] for index in indexes], indexes, used

    def choose_field(self, rows: list[Any]) -> None:
        """The first rows show which field holds the text."""
        if "fields" not in self.state and rows:
            self.state["fields"] = {"text": text_field(rows, self.kind, self.options, self.notes, self.place.name)}

    def items(self, records: Incoming, lines: Sequence[int]) -> Batch:
        """A file stops at a bad record. `lines` are those on which the records start, within the unread text."""
        options = replace(self.options, field=self.state.get("fields", {}).get("text") or self.options.field)
        batch, found = items_of(records, self.kind, options, self.state)
        for trouble in (BAD, TOO_LONG, *[AMBIGUOUS] * (not self.kind.is_log)):
            for index, reason in found.get(trouble, ()):
                raise self.place.error(lines[index], too_long() if trouble is TOO_LONG else reason)
        found.tell(self.notes, lambda index: self.place.at(lines[index]))
        set_undated(batch, self.state)
        return self.placed(batch, np.array(lines, np.int64)[batch.rows])

    def placed(self, batch: Batch, lines: Sequence[int] | Array) -> Batch:
        batch.sources[:], batch.rows[:] = [self.place.source] * len(batch), np.add(lines, self.place.line)
        return batch


def too_long() -> LimitError:
    return LimitError(
        f"a line, row or JSON value runs on for more than {limits.MAX_ITEM_SIZE:,} characters, which is the limit. "
        "Break it up, or look for a quote that is never closed."
    )
