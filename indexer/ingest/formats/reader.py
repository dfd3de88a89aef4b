"""What the readers of all formats share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, ClassVar

from indexer.base import limits
from indexer.base.errors import InputError, LimitError
from indexer.ingest.notes import Notes
from indexer.ingest.options import ReadOptions
from indexer.model.items import Batch
from indexer.model.kinds import Kind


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

    def at(self, lines: int) -> str:
        return f"{self.name}, line {self.line + lines:,}"

    def error(self, lines: int, problem: object) -> InputError:
        """`lines` line breaks lie before the fault in the unread text."""
        return (LimitError if isinstance(problem, LimitError) else InputError)(f"{self.at(lines)}: {problem}")


class Reader(ABC):
    """Takes items off the start of a text. What it leaves is offered again, with whatever follows it.

    All that it must remember is in `state`, as plain values, so that another process can go on from there.
    """

    has_fields: ClassVar[bool] = False

    def __init__(self, kind: Kind, options: ReadOptions, notes: Notes, place: Place, state: dict[str, Any]) -> None:
        self.kind, self.options, self.notes, self.place, self.state = kind, options, notes, place, state

    @abstractmethod
    def take(self, text: str, then: Next) -> tuple[Batch, int]:
        """The items, and how many characters they used up."""

    def whole_lines(self, text: str, then: Next) -> tuple[list[str], int]:
        """The lines that are known to be complete, and how many characters they take."""
        lines = text.split("\n")
        last = lines.pop()
        if last and then is Next.END:
            return [*lines, last], len(text)
        return lines, len(text) - len(last)

    def checked_sizes(self, batch: Batch, line_of: Callable[[int], int]) -> Batch:
        if len(batch) and batch.sizes.max() - 16 > limits.MAX_ITEM_SIZE:
            raise self.place.error(line_of(int(batch.sizes.argmax())), too_long())
        return batch

    def set_keys(self, batch: Batch, values: Sequence[Any] | None, line_of: Callable[[int], int]) -> None:
        """Key the items by `values`, which come from --key-field, or else by --key-regex."""
        if pattern := self.options.key_pattern:
            matches = [pattern.search(text if isinstance(text, str) else " ".join(text)) for text in batch.contents]
            values = [match and next(filter(None, match.groups()), match[0]) for match in matches]
        if values is not None:
            batch.keys[:] = [None if value is None else str(value).strip() or None for value in values]
            if missing := batch.keys.count(None):
                first = self.place.at(line_of(batch.keys.index(None)))
                self.notes.count("Items without the key", missing, first, "Each is a record of its own.")


def too_long() -> LimitError:
    return LimitError(
        f"a line, row or JSON value runs on for more than {limits.MAX_ITEM_SIZE:,} characters, which is the limit. "
        "Break it up, or look for a quote that is never closed."
    )


def filled_line(lines: Sequence[str]) -> Callable[[int], int]:
    """From the index of a line among those that are not blank to its index among all."""
    return lambda index: [number for number, line in enumerate(lines) if line.strip()][index]
