"""What support each length needs, and which patterns are therefore worth extending."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from indexer.base.arrays import Array
from indexer.base.compiled import inlined

_SLACK = 1 + 1e-6
"""Covers all rounding in estimates, so that pruning errs only towards keeping a pattern."""


class Thresholds(NamedTuple):
    """Both columns are indexed by length."""

    scales: Array
    """One over the support needed; zero where no pattern can be."""
    gains: Array
    """The most that one occurrence can add to a longer pattern's share of its needed support."""

    @classmethod
    def of(cls, needed: list[int | None], width: int) -> "Thresholds":
        scales = np.array([_SLACK / need if need else 0.0 for need in needed])
        gains = np.zeros(len(needed))
        for length in reversed(range(len(needed) - 1)):
            gains[length] = width * max(scales[length + 1], gains[length + 1])
        return cls(scales, gains)

    @property
    def depth(self) -> int:
        return len(self.scales) - 1

    def lowered(self, share: float) -> "Thresholds":
        return Thresholds(self.scales / share, self.gains / share)


def needed_supports(offsets: list[int], min_ratio: Fraction) -> list[int | None]:
    """The least support that is frequent at each length; None where there are no offsets."""
    return [max(1, math.ceil(min_ratio * count)) if count else None for count in offsets]


@inlined
def promise(length: int, support: float, bounds: Array, scales: Array, gains: Array) -> float:
    """The largest share of its needed support that a longer pattern with this prefix can have.

    Below 1, no extension is frequent.
    """
    if length >= len(gains) - 1:
        return 0.0
    loose, tight = support * gains[length], 0.0
    if length == 1 or not len(bounds):
        return float(loose)
    for longer in range(length + 1, len(scales)):
        tight = max(tight, bounds[longer - 1] * scales[longer])
    return float(min(loose, tight))
