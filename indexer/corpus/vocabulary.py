"""Symbols and their ids."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from indexer.base.arrays import UNKNOWN, Array


class Vocabulary:
    """Numbers symbols in order of first appearance."""

    def __init__(self, unknown: Iterable[str] = ()) -> None:
        self.symbols: list[str] = []
        self._ids = dict.fromkeys(unknown, UNKNOWN)

    def __len__(self) -> int:
        return len(self.symbols)

    def add(self, symbols: Iterable[str]) -> Array:
        """A table from each index in `symbols` to its id, which maps UNKNOWN to itself too."""
        known, before = self._ids, len(self._ids)
        unknown = before - len(self.symbols)
        ids = [known.setdefault(symbol, len(known) - unknown) for symbol in symbols]
        self.symbols += reversed([*islice(reversed(known), len(known) - before)])
        return np.array([*ids, UNKNOWN], np.int32)

    def find(self, symbols: Iterable[str]) -> Array:
        """The symbols' ids, with UNKNOWN for those never seen."""
        return np.array([self._ids.get(symbol, UNKNOWN) for symbol in symbols], np.int32)

    def ranked(self, ids: Array) -> tuple[Array, Array]:
        """The distinct `ids` in code point order, and a table from each to its place among them."""
        used = np.zeros(len(self), np.bool_)
        used[ids] = True
        ordered = np.array(sorted(np.flatnonzero(used).tolist(), key=self.symbols.__getitem__), np.int32)
        ranks = np.empty(len(self), np.int32)
        ranks[ordered] = np.arange(len(ordered))
        return ordered, ranks

    def spell(self, ids: Array) -> list[str]:
        return [self.symbols[symbol] for symbol in ids.tolist()]
