"""Counting values without a Python string for each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from indexer.base.arrays import Array, bounds_of, ranges
from indexer.logs.shapes import Shapes
from indexer.model.texts import Texts

_PREFIX = np.arange(8)


class Tally(NamedTuple):
    """Distinct values, none empty, end to end in a buffer of their own."""

    values: Texts
    counts: Array

    @classmethod
    def of(cls, values: Sequence[str], weights: Array | None = None) -> "Tally":
        texts = Texts.of(values)
        equals = Shapes(texts, literal=True)
        counts = np.bincount(equals.of_text, weights, len(equals.firsts)).astype(np.int64)
        sizes = (texts.stops - texts.starts)[equals.firsts]
        kept = (counts > 0) & (sizes > 0)
        data = texts.data[ranges(texts.starts[equals.firsts[kept]], sizes[kept])]
        return cls(_end_to_end(data, sizes[kept]), counts[kept])

    @classmethod
    def joined(cls, parts: Sequence["Tally"]) -> "Tally":
        parts = [cls.of([]), *parts]
        sizes = np.concatenate([values.stops - values.starts for values, _ in parts])
        values = _end_to_end(np.concatenate([values.data for values, _ in parts]), sizes)
        return cls.of(values, np.concatenate([counts for _, counts in parts]))

    def most_common(self, limit: int | None) -> list[tuple[str, int]]:
        """Equally common values are in code point order, which is that of their bytes."""
        chosen = np.arange(len(self.counts))
        if limit and limit < len(chosen):
            least = np.partition(self.counts, -limit)[-limit]
            above, tied = np.flatnonzero(self.counts > least), np.flatnonzero(self.counts == least)
            prefixes, last = _prefixes(self.values[tied]), limit - len(above) - 1
            chosen = np.append(above, tied[prefixes <= np.partition(prefixes, last)[last]])
        pairs = zip(self.values[chosen], self.counts[chosen].tolist(), strict=True)
        return sorted(pairs, key=lambda pair: (-pair[1], pair[0]))[:limit]


def _end_to_end(data: Array, sizes: Array) -> Texts:
    bounds = bounds_of(sizes)
    return Texts(data, bounds[:-1], bounds[1:])


def _prefixes(texts: Texts) -> Array:
    """Each text's first eight bytes, as a number."""
    places = texts.starts[:, None] + _PREFIX
    prefixes: Array = texts.data.take(places, mode="clip") * (places < texts.stops[:, None])
    return prefixes.view(">u8").ravel()
