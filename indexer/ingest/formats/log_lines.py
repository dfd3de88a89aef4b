"""Log files: lines gathered into entries."""

import math
import re
from contextlib import suppress
from itertools import pairwise
from typing import Any

from indexer.base.errors import InputError
from indexer.base.times import AmbiguousDateError
from indexer.ingest.dates import order_shown_by, read_time
from indexer.ingest.formats.reader import Next, Reader
from indexer.ingest.names import lookup
from indexer.logs.entries import field_of, is_plain, json_fields, time_of, uncoloured
from indexer.logs.stamps import LEVEL, find_stamp, leading_times, time_of_stamp
from indexer.model.items import Batch

_MAX_ENTRY_LINES = 2000
"""Further continuation lines start another entry."""
_LOOSE_LINES_A_STAMP, _MAX_LEAD = 20, 10

_opening_date = re.compile(r"\[?(\d\d?[-/]\d\d?[-/]\d{4})").match
_is_part_of_trace = re.compile(
    r"\s|Caused by: |Traceback \(most|During handling of|The above exception |#\d+ +[/{]|\[?(?i:stack ?trace)[:\]]"
).match
_names_exception = re.compile(r"[\w.$]+(?:Error|Exception|Interrupt|Exit)(?::|$)").match
_starts_with_level = re.compile(rf" *\[?{LEVEL}\b").match
_JSON_OPENINGS = ('{"', '{ "')


class LogReader(Reader):
    """A line continues the entry before it if it is part of a stack trace, or is loose where entries have stamps.

    A *loose* line has no stamp or level, and is neither JSON nor part of a trace. `state["lead"]` is how far entries
    with a stamp have lately outnumbered those without. The greater it is, the more loose lines an entry may hold.
    """

    has_fields = True

    def take(self, text: str, then: Next) -> tuple[Batch, int]:
        lines, used = self.whole_lines(text, then)
        plain = lines if is_plain(text) else list(map(uncoloured, lines))
        starts, times, doubtful = self._entries(lines, plain, hold_last=then is Next.MORE)
        if starts[-1] < len(lines):
            used -= sum(map(len, lines[starts[-1] :])) + len(lines) - starts[-1]
        if starts[-1] == len(times):
            entries = lines[: len(times)]
        else:
            entries = [
                lines[start] if stop == start + 1 else "\n".join(lines[start:stop]).rstrip("\n")
                for start, stop in pairwise(starts)
            ]
        batch = self.checked_sizes(Batch.of(entries), starts.__getitem__)
        batch.times[:] = times
        if doubtful:
            outcome = "They take their time of arrival. Give --date-order dmy, mdy or ymd."
            self.notes.count(
                "Dates that could be either of two days", len(doubtful), self.place.at(doubtful[0]), outcome
            )
        self._apply_fields(batch, entries, starts)
        return batch, used

    def _entries(
        self, lines: list[str], plain: list[str], *, hold_last: bool
    ) -> tuple[list[int], list[float], list[int]]:
        """Each entry's first line, then the first line left over; each entry's time; the lines of doubtful date."""
        times: list[float] = []
        doubtful: list[int] = []
        order = self.options.date_order or self._date_order(lines)
        with suppress(AmbiguousDateError):  # a short cut for as long as every line is an entry
            times = leading_times(plain, order)
        starts = list(range(len(times)))
        lead = min(self.state.get("lead", 0) + len(times), _MAX_LEAD)
        lead_before = min(self.state.get("lead", 0) + max(len(times) - 1, 0), _MAX_LEAD)
        stamped, is_json, end_of_body = bool(times), False, 0
        for number in range(len(starts), len(lines)):
            line, stamp = lines[number], find_stamp(plain[number])
            opens_json = stamp is None and line.startswith(_JSON_OPENINGS)
            if stamp is None and not opens_json:
                if not line.strip():
                    continue
                if starts and not is_json and number - starts[-1] < _MAX_ENTRY_LINES:
                    if number < end_of_body or _is_trace(lines, number, after_stamp=stamped):
                        continue
                    if stamped and (end_of_body := _end_of_body(lines, plain, number, lead, hold_last)) > number:
                        continue
            try:
                time = time_of_stamp(stamp, order) if stamp else time_of(line, order) if opens_json else None
            except AmbiguousDateError:
                time = None
                doubtful.append(number)
            starts.append(number)
            times.append(time or math.nan)
            stamped, is_json = stamp is not None, opens_json
            lead_before, lead = lead, min(lead + 1, _MAX_LEAD) if stamped else max(lead - 1, 0)
        if hold_last and starts and not is_json:
            self.state["lead"] = lead_before
            return starts, times[:-1], [number for number in doubtful if number < starts[-1]]
        self.state["lead"] = lead
        return [*starts, len(lines)], times, doubtful

    def _date_order(self, lines: list[str]) -> str | None:
        """The order of day and month, once an entry of this file has settled it."""
        if not self.state.get("date_order") and any(map(_opening_date, lines[:50])):
            self.state["date_order"] = order_shown_by(date[1] for date in map(_opening_date, lines) if date)
        return self.state.get("date_order")

    def _apply_fields(self, batch: Batch, entries: list[str], starts: list[int]) -> None:
        options = self.options
        keys = _column(entries, options.key_field) if options.key_field else None
        self.set_keys(batch, keys, starts.__getitem__)
        if options.id_field:
            batch.ids[:] = [None if label is None else str(label) for label in _column(entries, options.id_field)]
        for index, value in enumerate(_column(entries, options.time_field) if options.time_field else ()):
            with suppress(InputError):
                batch.times[index] = read_time(value, options.date_order)
                continue
            outcome = "They keep the time of their header, or else of their arrival."
            self.notes.count("Entries without a time in that field", 1, self.place.at(starts[index]), outcome)


def _is_trace(lines: list[str], number: int, *, after_stamp: bool) -> bool:
    may_name_exception = after_stamp or lines[number - 1][:1].isspace()
    return bool(_is_part_of_trace(lines[number]) or (may_name_exception and _names_exception(lines[number])))


def _end_of_body(lines: list[str], plain: list[str], first: int, lead: int, more_follow: bool) -> int:
    """Where the lines that continue a stamped entry end, or `first` if too many are loose: a banner has no body.

    The entry's own stamp counts towards the lead only if another stamp follows.
    """
    loose, end = 0, len(lines)
    for number in range(first, len(lines)):
        if find_stamp(plain[number]):
            return number
        if not lines[number] or _is_trace(lines, number, after_stamp=True):
            continue
        if _starts_with_level(plain[number]) or lines[number].startswith(_JSON_OPENINGS):
            end, more_follow = number, False
            break
        loose += 1
        if loose > _LOOSE_LINES_A_STAMP * lead:
            return first
    return end if more_follow or loose <= _LOOSE_LINES_A_STAMP * (lead - 1) else first


def _column(entries: list[str], name: str) -> list[Any]:
    """A field of each entry, whether that is JSON or text."""
    return [
        lookup(fields, name) if entry[0] == "{" and (fields := json_fields(entry)) else field_of(entry, name)
        for entry in entries
    ]
