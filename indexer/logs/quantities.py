"""The spread of values that are numbers, with or without a unit."""

import re

import numpy as np

from indexer.base.arrays import Array
from indexer.base.compiled import inlined, int64, kernel
from indexer.logs.shapes import Shapes, read_only
from indexer.logs.tallies import Tally
from indexer.model.texts import Texts

_UNIT = re.compile(r" ?([A-Za-zµ%/]{0,12})")
_SCALES: list[dict[str, float]] = [
    {"ns": 1e-6, "us": 1e-3, "µs": 1e-3, "ms": 1, "s": 1e3},
    {"B": 1, "KB": 1e3, "kB": 1e3, "MB": 1e6, "GB": 1e9},
]
_MOST_SPELLINGS = 2 * max(map(len, _SCALES))
_MOST_DIGITS = 30
_ZERO, _DOT, _MINUS, _PLUS = b"0.-+"


def spread(tally: Tally) -> dict[str, str]:
    """The median, the 99th percentile and the maximum, as they are written, if all are quantities of one sort."""
    values = tally.values
    numbers, ends = np.empty(len(values)), np.empty(len(values), np.int64)
    if not _read_numbers(read_only(values.data), values.starts, values.stops, numbers, ends):
        return {}
    rests = Shapes(Texts(values.data, ends, values.stops), literal=True)
    spellings = rests.texts[rests.firsts[: _MOST_SPELLINGS + 1]]
    units = [unit[1] for unit in map(_UNIT.fullmatch, spellings) if unit]
    scale = next((scale for scale in [dict.fromkeys(units[:1], 1.0), *_SCALES] if set(units) <= scale.keys()), None)
    if scale is None or len(units) < len(rests.firsts):
        return {}
    order = np.argsort(numbers * np.array([scale[unit] for unit in units])[rests.of_text], kind="stable")
    reached = np.cumsum(tally.counts[order])
    places = order[reached.searchsorted([-(-reached[-1] * share // 100) for share in (50, 99, 100)])]
    return dict(zip(("median", "p99", "max"), values[places], strict=True))


@inlined
def _digits(data: Array, at: int, stop: int) -> tuple[float, int]:
    """The whole number that starts here, and its end."""
    number, stop = 0.0, min(stop, at + _MOST_DIGITS)
    while at < stop and 0 <= int64(data[at]) - _ZERO <= 9:
        number, at = 10 * number + (int64(data[at]) - _ZERO), at + 1
    return number, at


@kernel
def _read_numbers(data: Array, starts: Array, stops: Array, numbers: Array, ends: Array) -> bool:
    """Whether each text starts with a number."""
    for text in range(len(starts)):
        sign, stop = data[starts[text]], stops[text]
        start = starts[text] + (sign in (_MINUS, _PLUS))
        number, end = _digits(data, start, stop)
        if end == start:
            return False
        if end < stop and data[end] == _DOT:
            fraction, last = _digits(data, end + 1, stop)
            if last > end + 1:
                number, end = number + fraction / 10.0 ** (last - end - 1), last
        numbers[text], ends[text] = -number if sign == _MINUS else number, end
    return True
