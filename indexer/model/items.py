"""Batches of items, as producers hand them over."""

import math
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat
from numbers import Integral
from typing import Any

import numpy as np

from indexer.base import limits
from indexer.base.arrays import Array, even_cuts
from indexer.base.errors import InputError, LimitError, quoted
from indexer.model.kinds import Kind
from indexer.model.texts import Texts

Item = str | Sequence[str | int]
"""A piece of text, or ready-made symbols."""

Content = str | list[str]
Label = str | int
Value = str | int | float | bool
"""Of a field."""

UNDATED = -math.inf
"""The time of a row that has none among rows that do. It lies in no window of time."""

_GENERATED = "\0"
_LISTS = ("contents", "keys", "ids", "sources")
_ARRAYS = {"times": math.nan, "rows": 0, "starts": 0}
"""A batch's numeric columns, each with its value for nothing."""


def generated_key() -> str:
    """A key that joins one record's chunks and is never shown."""
    return _GENERATED + secrets.token_hex(12)


def shown_key(key: str | None) -> str | None:
    return None if key is None or key.startswith(_GENERATED) else key


def size_of(content: Content) -> int:
    return len(content) if isinstance(content, str) else sum(map(len, content)) + len(content)


@dataclass(frozen=True)
class Batch:
    """Checked items, in columns."""

    contents: Sequence[Content]
    """A list, or Texts."""
    keys: list[str | None]
    ids: list[Label | None]
    times: Array
    """NaN where an item takes its time on arrival."""
    sources: list[str | None]
    """The name of each item's file."""
    rows: Array
    """The line on which each starts in its file, or its row in a table. Zero if it is not from a file."""
    starts: Array
    """Where a sequence was split: the symbols of it that come before the item's record."""
    fields: dict[str, list[Value | None]]

    def __len__(self) -> int:
        return len(self.contents)

    @cached_property
    def sizes(self) -> Array:
        """Each item's characters, and something for what it costs to be an item."""
        if isinstance(self.contents, Texts):
            return np.asarray(self.contents.stops - self.contents.starts + 16)
        size = len if set(map(type, self.contents)) == {str} else size_of
        return np.fromiter(map(size, self.contents), np.int64, len(self)) + 16

    def cut(self, size: int) -> Iterator["Batch"]:
        """The same items, in batches of about `size` characters."""
        for start, stop in even_cuts(self.sizes, int(self.sizes.sum()) // size + 1):
            yield self.part(start, stop)

    def part(self, start: int, stop: int) -> "Batch":
        return self if stop - start == len(self) else self._mapped(lambda column: column[start:stop])

    def take(self, items: Sequence[int]) -> "Batch":
        return self._mapped(
            lambda column: [column[i] for i in items] if type(column) is list else column[np.array(items, int)]
        )

    def _mapped(self, change: Callable[[Any], Any]) -> "Batch":
        fields = {name: change(column) for name, column in self.fields.items()}
        return Batch(**{name: change(getattr(self, name)) for name in (*_LISTS, *_ARRAYS)}, fields=fields)

    @classmethod
    def of(cls, contents: Sequence[Content], **columns: Any) -> "Batch":
        """Checked contents, with nothing in the columns that are not given."""
        blank: dict[str, Any] = {name: [None] * len(contents) for name in _LISTS}
        blank |= {name: np.full(len(contents), nothing) for name, nothing in _ARRAYS.items()}
        blank |= {"contents": contents if isinstance(contents, Texts) else list(contents), "fields": {}}
        return cls(**blank | columns)

    @classmethod
    def joined(cls, batches: Sequence["Batch"]) -> "Batch":
        if len(batches) == 1:
            return batches[0]
        columns: dict[str, Any] = {name: _chained(getattr(batch, name) for batch in batches) for name in _LISTS}
        columns |= {name: np.concatenate([getattr(batch, name) for batch in batches]) for name in _ARRAYS}
        names = dict.fromkeys(name for batch in batches for name in batch.fields)
        fields = {name: _chained(b.fields.get(name, repeat(None, len(b))) for b in batches) for name in names}
        return cls(**columns, fields=fields)

    def times_or(self, arrival: float | Array) -> Array:
        """Each item's own time, or else its time of arrival."""
        return np.where(np.isnan(self.times), arrival, self.times)


def _chained(lists: Iterable[Iterable[Any]]) -> list[Any]:
    return list(chain.from_iterable(lists))


def checked_contents(kind: Kind, items: Iterable[Any], check: Callable[[Any, int], Content]) -> list[Content]:
    """Short ASCII text needs no further look, unless the kind has letters. `check` gets each other item's index too."""
    plain, most = kind.letters is None, limits.MAX_ITEM_SIZE
    return [
        item if plain and type(item) is str and item.isascii() and len(item) <= most else check(item, index)
        for index, item in enumerate(items)
    ]


def checked_content(kind: Kind, item: Item) -> Content:
    if isinstance(item, str):
        content: Content = item
        text = item
    elif isinstance(item, Iterable) and not isinstance(item, bytes | bytearray | Mapping | Set):
        content = [symbol if type(symbol) is str else str(checked_label(symbol)) for symbol in item]
        text = "".join(content)
        if "" in content:
            raise InputError("A symbol is empty. Leave it out of the list.")
        if not kind.separator:
            if len(text) != len(content):
                raise InputError(f"A symbol of the kind {kind.name} is one character. Pass a plain string instead.")
            content = text
    else:
        raise InputError(f"An item is a string or a list of symbols, not {type(item).__name__}. Convert it first.")
    if len(text) > limits.MAX_ITEM_SIZE:
        raise LimitError(
            f"An item has {len(text):,} characters, and the limit is {limits.MAX_ITEM_SIZE:,}. "
            "Append it in chunks under one key."
        )
    kind.check(checked_text(text))
    return content


def checked_text(text: str) -> str:
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise InputError(
                f"The text holds the lone surrogate {text[error.start]!r}. Decode its source in the right encoding."
            ) from None
    return text


def checked_label(value: object) -> Label:
    if isinstance(value, str):
        return checked_text(str(value))
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value) if abs(int(value)) < 1 << 63 else str(value)
    raise InputError(f"Symbols, keys and ids are strings or whole numbers, and {quoted(value)} is neither.")
