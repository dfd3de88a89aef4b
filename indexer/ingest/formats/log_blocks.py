"""Large blocks of a log, read by the shapes of their lines with no Python string for each.

It gives what the general way would, and gives up on a block that holds anything odd.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from indexer.base.arrays import Array
from indexer.base.compiled import inlined, int64, kernel
from indexer.base.words import SEEDS, equal_in, first_marked, hashed, word_at
from indexer.ingest.formats import log_shapes
from indexer.ingest.formats.log_shapes import CLOCK, COLUMNS, IS_WRAPPED, MILLI, MINUTE, SECOND, SORT, ZONE, Clock, Sort
from indexer.ingest.joining import Joiner
from indexer.ingest.options import ReadOptions
from indexer.logs.lines import MAX_ANNOUNCED_LINES, MAX_ENTRY_LINES, entry_starts
from indexer.logs.shapes import Shapes, anchored, numbered, read_only
from indexer.model.kinds import Kind
from indexer.model.texts import Texts

_LINE_FEED, _RETURN, _ZERO, _NINE = b"\n\r09"
_EPOCH = int(Clock.EPOCH)
_LAST_SECOND = 253_402_000_000
_SHORT_LINE = 48
_TAIL_BYTES = 1 << 17
_LINES_BEFORE_A_CUT = 20
"""None of them may be odd, since it could be a part of a line that goes on after the cut."""


class Block(NamedTuple):
    """Whole entries. An entry's time is the start of its minute plus its seconds."""

    entries: Texts
    firsts: Array
    """The line on which each starts."""
    lines: int
    minutes: Texts
    zones: Texts
    clocks: Array
    """These three have a row for each distinct minute, as has `minute_hashes`."""
    minute_hashes: Array
    of_entry: Array
    seconds: Array
    has_stamps: bool


class LogBlocks:
    """It keeps no state, so blocks can be read on several threads."""

    def __init__(self, kind: Kind, options: ReadOptions) -> None:
        self._joiner, self._date_order = Joiner(kind, options, {}), options.date_order

    def cut(self, data: Array) -> int:
        """Where the last entry that surely starts with a whole line does so. Zero if there is none near the end."""
        lines = _lines_of(data[(tail := max(0, len(data) - _TAIL_BYTES)) :])[1:-1]
        sorts: list[Sort] = []
        for line in reversed(lines):
            sorts.append(log_shapes.sort_of(line, self._joiner)[0])
            if len(sorts) > _LINES_BEFORE_A_CUT and Sort.ODD not in sorts[-_LINES_BEFORE_A_CUT - 1 :]:
                if sorts[-_LINES_BEFORE_A_CUT - 1] <= Sort.ALONE:
                    return tail + int(lines.starts[_LINES_BEFORE_A_CUT - len(sorts)])
                if len(sorts) > MAX_ANNOUNCED_LINES + 1 and set(sorts[-MAX_ANNOUNCED_LINES - 2 :]) == {Sort.LOOSE}:
                    return tail + int(lines.starts[MAX_ANNOUNCED_LINES + 1 - len(sorts)])
        return 0

    def read(self, data: Array, *, after_stamp: bool) -> Block | None:
        """Of text that ends where an entry does."""
        lines = _lines_of(data)
        lines = lines[:-1] if lines.starts[-1] == len(data) else lines
        shapes = Shapes(lines)
        rows = shapes.each(("line", self._date_order), partial(log_shapes.rows_of, self._joiner, self._date_order))
        table = np.frombuffer(b"".join(rows), np.int32).reshape(-1, COLUMNS).copy()
        sorts = set(table[:, SORT].tolist())
        are_entries = sorts <= {Sort.STAMPED, Sort.ALONE} or sorts <= {Sort.LOOSE, Sort.ALONE}
        if Sort.ODD in sorts or (not are_entries and table[:, IS_WRAPPED].any()):
            return None
        if are_entries:
            firsts, entries = np.arange(len(lines)), lines[:]
            entries.shapes = shapes
        elif (data[lines.starts[1:] - 2] == _RETURN).any():
            return self.read(np.frombuffer(data.tobytes().replace(b"\r\n", b"\n"), np.uint8), after_stamp=after_stamp)
        else:
            firsts, entries = _joined(lines, table[:, SORT].astype(np.int8).take(shapes.of_text), after_stamp)
            entries.shapes = Shapes(entries)

        hashes, seconds = np.empty(len(firsts), np.uint64), np.empty(len(firsts))
        _read_stamps(read_only(data), firsts, *shapes.runs, table, SEEDS, hashes, seconds)
        of_entry, distinct = numbered(hashes)
        minutes, zones = (shapes.located(table[:, part : part + 4], firsts[distinct]) for part in (MINUTE, ZONE))
        clocks = table[shapes.of_text[firsts[distinct]], CLOCK]
        stamps = minutes, zones, clocks, hashes[distinct], of_entry, seconds
        return Block(entries, firsts, len(lines), *stamps, Sort.STAMPED in sorts)


def _lines_of(data: Array) -> Texts:
    """The last is what follows the last line break."""
    room = len(data) // _SHORT_LINE
    while (count := _find_lines(read_only(data), *(places := np.empty((2, room + 1), np.int64)))) < 0:
        room = 8 * room + 8
    return Texts(data, places[0, :count], places[1, :count])


def _joined(lines: Texts, sorts: Array, after_stamp: bool) -> tuple[Array, Texts]:
    """A trace continues the stamped line above it. What follows any other line goes through the general rules."""
    starts = sorts <= Sort.ALONE
    heads = np.flatnonzero(starts | (np.arange(len(sorts)) == 0))
    sizes = np.diff(heads, append=len(sorts))
    has_loose = np.logical_or.reduceat(sorts == Sort.LOOSE, heads)
    is_odd = ((sorts[heads] != Sort.STAMPED) & ((sizes > 1) | ~starts[heads])) | has_loose | (sizes > MAX_ENTRY_LINES)
    if is_odd.any():
        asked = np.repeat(is_odd, sizes)
        asked[heads[1:][is_odd[:-1]]] = True  # the line that ends each stretch
        odd = np.flatnonzero(asked)
        is_usual = after_stamp or bool((sorts[: odd[0]] == Sort.STAMPED).any())
        stamped = (sorts[odd] == Sort.STAMPED).tolist()
        starts[odd[entry_starts(list(lines[odd]), stamped, after_stamp=is_usual, more_follow=False)]] = True
    firsts, filled = np.flatnonzero(starts), np.flatnonzero(sorts != Sort.EMPTY)
    lasts = filled[filled.searchsorted(np.append(firsts[1:], len(sorts))[: len(firsts)]) - 1]
    return firsts, Texts(lines.data, lines.starts[firsts], lines.stops[lasts])


@kernel
def _find_lines(data: Array, starts: Array, stops: Array) -> int:
    """Returns how many there are, or -1 if there is too little room."""
    count, starts[0] = 0, 0
    for at in range(0, len(data), 8):
        marks = equal_in(word_at(data, at), _LINE_FEED)
        while marks:
            if count + 1 == len(starts):
                return -1
            end, marks = at + first_marked(marks), marks & marks - np.uint64(1)
            stops[count], starts[count + 1] = end - (end > 0 and data[end - 1] == _RETURN), end + 1
            count += 1
    stops[count] = len(data)
    return count + 1


@inlined
def _number(data: Array, start: int, stop: int) -> float:
    """Digits, with perhaps a point or a comma among them."""
    whole, fraction, scale = 0.0, 0.0, 0.0
    for at in range(start, stop):
        digit = int64(data[np.uint64(at)]) - _ZERO
        if not 0 <= digit <= _NINE - _ZERO:
            scale = 1.0
        elif scale:
            fraction, scale = 10 * fraction + digit, 10 * scale
        else:
            whole = 10 * whole + digit
    return whole + fraction / scale if scale else whole


@kernel
def _read_stamps(
    data: Array,
    firsts: Array,
    starts: Array,
    shapes: Array,
    first_runs: Array,
    run_ends: Array,
    table: Array,
    seeds: Array,
    hashes: Array,
    seconds: Array,
) -> None:
    """The hash of each entry's minute and zone, and its seconds. Those since 1970 all have one minute."""
    for entry in range(len(firsts)):
        line = firsts[entry]
        row, place = table[shapes[line]], (starts[line], first_runs[line], run_ends)
        state: Any = hashed(seeds[0] + np.uint64(row[CLOCK]), seeds[1], data, *anchored(row, MINUTE, *place))
        hashes[entry] = hashed(state, seeds[1], data, *anchored(row, ZONE, *place))
        time = _number(data, *anchored(row, SECOND, *place))
        while row[CLOCK] == _EPOCH and time > _LAST_SECOND:
            time /= 1000
        seconds[entry] = time + _number(data, *anchored(row, MILLI, *place)) / 1000
