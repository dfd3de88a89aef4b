"""Small array tools that need no compiled code."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

UNKNOWN = -1
"""The symbol id of a position that no pattern or phrase may use."""


class Column:
    """An array that grows at its end in amortised constant time."""

    def __init__(self, dtype: DTypeLike, width: int | None = None) -> None:
        self.buffer: Array = np.empty((0,) if width is None else (0, width), dtype)
        self.size = 0

    @classmethod
    def of(cls, values: Array) -> "Column":
        """A column that takes `values` as its own, without a copy."""
        column = cls(values.dtype)
        column.buffer, column.size = values, len(values)
        return column

    @property
    def values(self) -> Array:
        return self.buffer[: self.size]

    def reserve(self, more: int) -> Array:
        """The buffer, with room for `more` rows past `size`."""
        if self.size + more > len(self.buffer):
            rows = max(self.size + more, 2 * self.size) * 3 // 2
            grown = np.empty((rows, *self.buffer.shape[1:]), self.buffer.dtype)
            grown[: self.size] = self.values
            self.buffer = grown
        return self.buffer

    def grow(self, more: int) -> Array:
        """Add so many rows, and return them to be filled."""
        self.reserve(more)
        self.size += more
        return self.buffer[self.size - more : self.size]

    def extend(self, values: Array) -> None:
        self.grow(len(values))[:] = values


def bounds_of(lengths: Array) -> Array:
    """Where each of these runs starts when they are laid end to end, and where the last one stops."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def ranges(starts: Array, lengths: Array) -> Array:
    """The indexes of every run `starts[i] : starts[i] + lengths[i]`, end to end."""
    bounds = bounds_of(lengths)
    indexes: Array = np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1])
    return indexes


def even_cuts(weights: Array, parts: int) -> list[tuple[int, int]]:
    """At most `parts` consecutive, non-empty index ranges of about equal weight."""
    if parts <= 1 or len(weights) <= 1:
        return [(0, len(weights))] if len(weights) else []
    totals = np.cumsum(weights)
    inner = np.searchsorted(totals, totals[-1] * np.arange(1, parts) / parts) + 1
    cuts = sorted({0, *inner.tolist(), len(weights)})
    return [(cuts[i], cuts[i + 1]) for i in range(len(cuts) - 1)]
