"""Logs repeat. Entries that differ only in their numbers and ids have one *shape*, and each shape is parsed once.

A *run* is a number or a hexadecimal id. A shape is known by a seeded 64-bit hash of the text between its runs, and of
those features of the runs on which the rules for headers and masks depend. An *anchor* is a place in a shape: the runs
before it, and the bytes since the last of them.
"""

import struct
import threading
from bisect import bisect_right
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from indexer.base.arrays import Array
from indexer.base.compiled import inlined, int64, kernel
from indexer.base.words import SEEDS, digits_in, first_marked, folded_product, hashed, others_in, word_at
from indexer.model.texts import Texts

Outcome = TypeVar("Outcome")
Span = tuple[int, int]

NOWHERE = np.full(4, -1, np.int32).tobytes()
"""The anchors of a span that a shape lacks."""

_ANCHOR = struct.Struct("ii")
_MOST_REMEMBERED = 100_000
_LONGEST_REMEMBERED = 20_000
_OTHER, _LETTER, _HEX, _DIGIT = range(4)
_CLASSES = np.zeros(256, np.uint8)
_CLASSES[[*range(65, 91), *range(97, 123), *range(128, 256)]] = _LETTER
_CLASSES[list(b"abcdef")] = _HEX
_CLASSES[list(b"0123456789")] = _DIGIT
_COLON, _DASH, _DOT, _SPACE, _ZERO, _ANGLE, _CLOSING_BRACKET, _QUOTE, _BACKSLASH = b':-. 0<]"\\'
_STATUS, _ESCAPE, _LEVEL, _PRIORITY = (int.from_bytes(end, "little") for end in (b'" ', b"\\u", b"evel", b"RITY"))
_DOTTED_CLOCK = 0x0402020202
"""The lengths of the runs in 2027-01-02 15.04."""
_WIDEST_GAP_IN_DATE = len("/Jan/")
_RUNS_AFTER_MINUTE = 5
"""Seconds, their fraction, a zone's hours and minutes, and a year."""


class Sample(NamedTuple):
    """The first text of a shape, and where in its bytes each run ends."""

    text: str
    run_ends: Array

    def anchors(self, spans: Sequence[Span | None]) -> bytes:
        """Those of both ends of each range of characters, packed for `Shapes.located`."""
        return b"".join(self.anchors_of_each(spans))

    def anchors_of_each(self, spans: Sequence[Span | None]) -> list[bytes]:
        ends, anchors, before, at = [0, *self.run_ends.tolist()], {}, 0, 0
        for offset in sorted({offset for span in spans for offset in span or ()}):
            before, at = offset, at + len(self.text[before:offset].encode())
            runs = bisect_right(ends, at) - 1
            anchors[offset] = _ANCHOR.pack(runs, at - ends[runs])
        return [anchors[span[0]] + anchors[span[1]] if span else NOWHERE for span in spans]


class Shapes:
    """Of some texts. If `literal`, only equal texts have one shape."""

    def __init__(self, texts: Texts, *, literal: bool = False) -> None:
        self.texts, self.literal, count = texts, literal, len(texts)
        hashes, self._first_runs = np.empty(count, np.uint64), np.empty(count + 1, np.int64)
        self._run_ends = np.empty(0 if literal else int((texts.stops - texts.starts).sum()) // 2 + count, np.int32)
        places = read_only(texts.data), texts.starts, texts.stops
        _hash_shapes(*places, literal, _CLASSES, SEEDS, hashes, self._first_runs, self._run_ends)
        self.of_text, self.firsts = numbered(hashes)
        self._hashes = hashes[self.firsts].tolist()

    def each(self, purpose: Hashable, work: Callable[[list[Sample]], Sequence[Outcome]]) -> list[Outcome]:
        """What `work` makes of each shape, which is never None. It is remembered under `purpose`."""
        known, learning = _memory(purpose, self.literal)
        outcomes: list[Any] = list(map(known.get, self._hashes))
        if None in outcomes:
            with learning:  # threads would else work out the same shapes, and take turns to do so
                outcomes = list(map(known.get, self._hashes))
                if len(known) > _MOST_REMEMBERED:
                    known.clear()
                new = [shape for shape, outcome in enumerate(outcomes) if outcome is None]
                samples = self._samples(self.firsts[new])
                for shape, sample, outcome in zip(new, samples, work(samples) if new else (), strict=True):
                    outcomes[shape] = outcome
                    if len(sample.text) <= _LONGEST_REMEMBERED:
                        known[self._hashes[shape]] = outcome
        return outcomes

    @property
    def runs(self) -> tuple[Array, Array, Array, Array]:
        """For a kernel that calls `anchored`: each text's start, shape and first run, and where each run ends."""
        return self.texts.starts, self.of_text, self._first_runs, self._run_ends

    def located(self, anchors: Sequence[bytes] | Array, among: Array | None = None) -> Texts:
        """The part of each text, or of these, between its shape's anchors. It is empty where they are NOWHERE."""
        table = anchors if isinstance(anchors, np.ndarray) else np.frombuffer(b"".join(anchors), np.int32)
        among = np.arange(len(self.texts)) if among is None else among
        starts, stops = np.empty_like(among), np.empty_like(among)
        _locate(among, *self.runs, table.reshape(-1, 4).copy(), starts, stops)
        np.minimum(stops, self.texts.stops[among], out=stops)
        return Texts(self.texts.data, np.minimum(starts, stops), stops)

    def _samples(self, indexes: Array) -> list[Sample]:
        runs = zip(self._first_runs[indexes].tolist(), self._first_runs[indexes + 1].tolist(), strict=True)
        return [Sample(text, self._run_ends[a:b]) for text, (a, b) in zip(self.texts[indexes], runs, strict=True)]


def numbered(hashes: Array) -> tuple[Array, Array]:
    """The number of each hash in order of first appearance, and where each first appears."""
    numbers, firsts, slots = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int64), 1 << 15
    slots = min(slots, 4 << len(hashes).bit_length())
    while (count := _number(hashes, np.zeros(slots, np.int32), numbers, firsts)) < 0:
        slots *= 16
    return numbers, firsts[:count]


def read_only(data: Array) -> Array:
    """Kernels are compiled for one type of buffer."""
    view = data.view()
    view.flags.writeable = False
    return view


@lru_cache(32)
def _memory(purpose: Hashable, literal: bool) -> tuple[dict[int, Any], AbstractContextManager[Any]]:
    """Nobody waits for a user's expression, which may be slow."""
    return {}, nullcontext() if literal else threading.Lock()


@inlined
def _next_run(data: Array, at: int, stop: int, classes: Array, follows_run: bool) -> tuple[int, int, bool]:
    """Where the first run from `at` on starts and ends, and whether it has letters. It is empty if there is none."""
    start = at
    if follows_run and at + 1 < stop and data[at] == _DASH and classes[data[at + 1]] >= _HEX:
        start += 1  # a group of a UUID may have no digit
    else:
        skipped = 8
        while skipped == 8 and start < stop:
            skipped = first_marked(digits_in(word_at(data, start)))
            start += skipped
    if start >= stop:
        return stop, stop, False
    end, opening, skipped = start, start, 8
    while skipped == 8 and end < stop:
        skipped = first_marked(others_in(word_at(data, end)))
        end += skipped
    end = digits_end = min(end, stop)
    while end < stop and classes[data[end]] >= _HEX:
        end += 1
    while opening > at and classes[data[opening - 1]] == _HEX:
        opening -= 1
    is_escape = opening > at + 1 and data[opening - 2] | int64(data[opening - 1]) << 8 == _ESCAPE
    if opening < start and (opening == at or classes[data[opening - 1]] == _OTHER or is_escape):
        return opening, end, True
    return start, end, end > digits_end


@inlined
def _is_read(data: Array, first: int, start: int, end: int, has_letters: bool) -> bool:
    """Whether the rules read its value: a status, a level as a number, an escape, or a number that JSON forbids."""
    size = end - start
    if start - first < 2:
        return start > first and data[first] == _ANGLE
    before = data[start - 2] | int64(data[start - 1]) << 8
    if before == _ESCAPE or (size == 3 and before == _STATUS) or (size <= 3 and before >> 8 == _ANGLE):
        return True
    if before >> 8 not in (_COLON, _SPACE, _QUOTE):
        return False
    name_end = start
    while name_end > first and data[name_end - 1] in (_COLON, _SPACE, _QUOTE, _BACKSLASH):
        name_end -= 1
    if data[name_end] != _QUOTE and data[name_end] != _BACKSLASH:
        return False
    if before >> 8 != _QUOTE and (has_letters or (size > 1 and data[start] == _ZERO)):
        return True
    if size > 2 or name_end - first < 4:
        return False
    return int64(word_at(data, name_end - 4) & np.uint64(0xFFFFFFFF)) in (_LEVEL, _PRIORITY)


@kernel
def _hash_shapes(
    data: Array,
    starts: Array,
    stops: Array,
    literal: bool,
    classes: Array,
    seeds: Array,
    hashes: Array,
    first_runs: Array,
    run_ends: Array,
) -> None:
    """The lengths of runs count only where they may be a stamp's. `lengths` holds those of the last six."""
    seed, factor, runs = seeds[0], seeds[1], 0
    for text in range(len(starts)):
        at, first, stop, state, lengths, counted = starts[text], starts[text], stops[text], seed, 0, 0
        first_runs[text] = runs
        while not literal:
            start, end, has_letters = _next_run(data, at, stop, classes, at > first)
            if start == stop:
                break
            lengths *= start - at <= _WIDEST_GAP_IN_DATE
            size, before = min(end - start, 255), lengths & 0xFF
            lengths, features = (lengths << 8 | size) & 0xFFFFFFFFFFFF, int64(has_letters)
            is_minute = start == at + 1 and (
                (data[at] == _COLON and size <= 2 and before <= 2)
                or (size == 6 and before in (6, 8))
                or lengths & 0xFFFFFFFFFF == _DOTTED_CLOCK
            )
            if is_minute:
                features, counted = features | lengths << 1, _RUNS_AFTER_MINUTE
            elif counted or size in (10, 13) or (end < stop and data[end] == _CLOSING_BRACKET and data[at] == _DOT):
                features, counted = features | size << 1, max(counted - 1, 0)
            read = end if _is_read(data, first, start, end, has_letters) else start
            state = hashed(state + np.uint64(features) * seed, factor, data, at, read)
            run_ends[runs], runs, at = end - first, runs + 1, end
        hashes[text] = folded_product(hashed(state, factor, data, at, stop), seed)
    first_runs[len(starts)] = runs


@kernel
def _number(hashes: Array, table: Array, numbers: Array, firsts: Array) -> int:
    """Returns how many differ, or -1 if `table` is too small. A slot holds a number plus one."""
    mask, count = len(table) - 1, 0
    for index in range(len(hashes)):
        slot = int64(hashes[index] >> np.uint64(20)) & mask
        while table[slot] and hashes[firsts[table[slot] - 1]] != hashes[index]:
            slot = (slot + 1) & mask
        if not table[slot]:
            if 2 * count > mask:
                return -1
            firsts[count], count = index, count + 1
            table[slot] = count
        numbers[index] = table[slot] - 1
    return count


@inlined
def anchored(row: Array, column: int, start: int, first_run: int, run_ends: Array) -> tuple[int, int]:
    """The bytes between the two anchors at `column`, in the text that has this start and this first run."""
    first = max(row[column + 1], 0) + (run_ends[first_run + row[column] - 1] if row[column] > 0 else 0)
    last = max(row[column + 3], 0) + (run_ends[first_run + row[column + 2] - 1] if row[column + 2] > 0 else 0)
    return start + first, start + max(first, last)


@kernel
def _locate(
    among: Array,
    starts: Array,
    shapes: Array,
    first_runs: Array,
    run_ends: Array,
    anchors: Array,
    found_starts: Array,
    found_stops: Array,
) -> None:
    for index in range(len(among)):
        text = among[index]
        span = anchored(anchors[shapes[text]], 0, starts[text], first_runs[text], run_ends)
        found_starts[index], found_stops[index] = span
