"""What the shape of a log's line says: whether it starts an entry, and where its time stands."""

import re
from enum import IntEnum

import numpy as np

from indexer.ingest.joining import Joiner
from indexer.logs.fields import Span, members_in
from indexer.logs.lines import is_json, is_part_of_trace
from indexer.logs.shapes import Sample
from indexer.logs.stamps import find_stamp, places_in, uncoloured
from indexer.model.members import TIMES, object_in, present

SORT, IS_WRAPPED, CLOCK, MINUTE, ZONE, SECOND, MILLI, COLUMNS = 0, 1, 2, 3, 7, 11, 15, 19
"""A shape's row. The last four parts are pairs of anchors."""

_is_epoch = re.compile(r"[1-9]\d{9,18}(?:\.\d+)?").fullmatch
_is_not_plain_text = re.compile("[\0\r\ufffd]").search


class Sort(IntEnum):
    STAMPED = 0
    ALONE = 1
    """A JSON entry."""
    LOOSE = 2
    TRACE = 3
    EMPTY = 4
    ODD = 5
    """It needs the general way."""


class Clock(IntEnum):
    NONE = 0
    DATE = 1
    DATE_WITHOUT_CENTURY = 2
    EPOCH = 3


def sort_of(line: str, joiner: Joiner) -> tuple[Sort, bool]:
    """And whether it is in an envelope."""
    own, is_wrapped = joiner.whole_line_in(line)
    if own is None or _is_not_plain_text(line):
        return Sort.ODD, is_wrapped
    if is_json(own):
        return Sort.ALONE, is_wrapped
    if find_stamp(uncoloured(own)):
        return Sort.STAMPED, is_wrapped
    return Sort.EMPTY if not own else Sort.TRACE if is_part_of_trace(own) else Sort.LOOSE, is_wrapped


def rows_of(joiner: Joiner, date_order: str | None, samples: list[Sample]) -> list[bytes]:
    rows = []
    for sample in samples:
        (sort, is_wrapped), time = sort_of(sample.text, joiner), _time_in(sample.text, date_order)
        clock, spans = time or (Clock.NONE, [None] * 4)
        rows.append(
            np.array([sort if time else Sort.ODD, is_wrapped, clock], np.int32).tobytes() + sample.anchors(spans)
        )
    return rows


def _time_in(line: str, date_order: str | None) -> tuple[Clock, list[Span | None]] | None:
    """None if the mapping would do more with the line than read one stamp or one member."""
    start, stop = 0, len(line)
    if line[:1] == "{":
        members = object_in(line) or {}
        times = present(TIMES, tuple(members))
        if not times or present(("id", "key", "text"), tuple(members)) or type(members.get("MESSAGE")) is list:
            return None
        start, stop = dict(members_in(line)).get(times[0], (0, 0))
        if _is_epoch(line, start, stop):
            return Clock.EPOCH, [None, None, (start, stop), None]
    stamp = find_stamp(uncoloured(line[start:stop]))
    if line[:1] == "{" and not (
        stamp and stamp.span("minute")[0] == 0 and stamp.end() == stop - start and not stamp["clock"]
    ):
        return None
    if not stamp:
        return Clock.NONE, [None] * 4
    opening, *parts = places_in(stamp, date_order)
    spans = [(start + part.start, start + part.stop) if part and part.stop > 0 else None for part in parts]
    if stamp["epoch"]:
        return Clock.EPOCH, [None, None, spans[0], None]
    return {"": Clock.DATE, "20": Clock.DATE_WITHOUT_CENTURY}.get(opening, Clock.NONE), spans
