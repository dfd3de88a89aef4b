"""Giving items their times: those that their records state, or for want of one, their neighbours'."""

import math
import re
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from indexer.base.dates import AmbiguousDateError, UnknownZoneError, order_shown_by
from indexer.base.errors import InputError, quoted
from indexer.base.times import timestamp
from indexer.ingest.notes import Findings, Trouble
from indexer.ingest.options import ReadOptions
from indexer.model.items import UNDATED, Batch
from indexer.model.kinds import Kind
from indexer.model.members import TIMES, inner_objects, lookup, message_in, object_in, present

if TYPE_CHECKING:
    from indexer.logs.stamps import Stamp

_WITHOUT_A_TIME = "A log entry takes the time of the one before, and a row among dated ones lies in no window of time."
UNREAD = Trouble("Times that cannot be read", _WITHOUT_A_TIME)
AMBIGUOUS = Trouble("Dates that could be either of two days", _WITHOUT_A_TIME)
_UNKNOWN_ZONE = Trouble("Times in a zone that cannot be told", "They are read as local time.")
_ON_ARRIVAL = Trouble("Entries without a time", "They take their time of arrival. `layout=` can say where it stands.")

_LONGEST_DURATION = 1e8
"""A smaller number, in a member that is merely called `time` or the like, is no date."""
_UNSET_CLOCK = 86_400
"""A log entry that is dated no later than this was written with no time at hand."""
_is_duration = re.compile(r"\s*(?:\d{1,8}(?:[.,]\d+)? ?[a-zµ]{0,3}|\d\d?:[\d:.]+(?: ?[AP]M)?)\s*").fullmatch
_is_serial_day = re.compile(r"\s*[2-6]\d{4}(?:[.,]\d+)?\s*").fullmatch
_SERIAL_DAY_OF_1970 = 25569
_is_bare_date = re.compile(r"\s*\w+[-/. ]+\w+[-/., ]+\d+\s*").fullmatch
_is_clock = re.compile(r"\s*\d\d?:\d\d").match

Stated = list[tuple[Any, bool]]
"""What may be a record's time, the likeliest first, and whether an option named it."""

_Reading = tuple[float, Trouble | None, str]


def stated_times(members: dict[str, Any], options: ReadOptions, kind: Kind) -> Stated:
    """Those in members with the usual names. A log's may lie one level down, or in the JSON line that it carries."""
    if options.time_field and not kind.is_log:
        return []
    values = [members[name] for name in present(TIMES, tuple(members))]
    if kind.is_log and not values:
        line = lookup(members, options.field) if options.field else message_in(members)
        inner = [*inner_objects(members), (type(line) is str and object_in(line)) or {}]
        values = [each[name] for each in inner for name in present(TIMES, tuple(each))]
    if len(values) > 1 and type(clock := values[0]) is str and _is_clock(clock):
        values[:1] = [f"{day} {clock}" for day in values if type(day) is str and _is_bare_date(day)]
    return [(value.get("$date", value) if type(value) is dict else value, False) for value in values]  # MongoDB


class Timing:
    """`state` has the order of day and month once a date has shown it, and the latest `time` once there is one."""

    def __init__(self, kind: Kind, date_order: str | None, state: dict[str, Any]) -> None:
        self._is_log, self._given_order, self._state = kind.is_log, date_order, state
        self._today = date.today() if kind.is_log else None

    def date(
        self, batch: Batch, stated: dict[int, Stated], stamps: list["Stamp | None"] | None, found: Findings
    ) -> None:
        """Fill in the times that are NaN. They stay so only where nothing before or beside them has a time."""
        times, troubles = batch.times, dict[int, _Reading]()
        order = self._order(value for values in stated.values() for value, _ in values)
        for index, values in stated.items():
            for value, is_named in values if math.isnan(times[index]) else ():
                reading = self._read(value, order, is_named=is_named)
                if not math.isnan(reading[0]):
                    times[index], troubles[index] = reading[0], reading
                    break
                if reading[1]:
                    troubles.setdefault(index, reading)
        if self._is_log:
            self._read_stamps(batch, stamps, troubles)
        for index, (_, trouble, reason) in sorted(troubles.items()):
            if trouble:
                found[trouble].append((index, reason))
        if self._is_log:
            self._inherit(batch, found)
        elif not np.isnan(times).all():
            self._state["time"] = float(np.nanmax(times))

    def _order(self, values: Any) -> str | None:
        state = self._state
        state["date_order"] = (
            self._given_order or state.get("date_order") or order_shown_by(values, in_log=self._is_log)
        )
        return state["date_order"] or None

    def _read(self, value: Any, order: str | None, *, is_named: bool = False) -> _Reading:
        """NaN with no trouble, if the value is not meant as a time."""
        if type(value) is str and len(value) < 20 and _is_serial_day(value):
            days = float(value.replace(",", ".")) - _SERIAL_DAY_OF_1970
            value = datetime(1970, 1, 1) + timedelta(seconds=round(days * 86400))
        if value in (None, "") or (not is_named and type(value) in (int, float) and 0 <= value <= _LONGEST_DURATION):
            return math.nan, None, ""
        try:
            seconds = timestamp(value, order, self._today)
        except UnknownZoneError as error:
            return error.local, _UNKNOWN_ZONE, str(error)
        except AmbiguousDateError as error:
            return math.nan, AMBIGUOUS, str(error)
        except InputError as error:
            return math.nan, None if not is_named and _is_duration(str(value)) else UNREAD, str(error)
        if self._is_log and not is_named and seconds <= _UNSET_CLOCK:
            return math.nan, UNREAD, f"{quoted(value)} is the time of a clock that was not set."
        return seconds, None, ""

    def _read_stamps(self, batch: Batch, stamps: list["Stamp | None"] | None, troubles: dict[int, _Reading]) -> None:
        """Of the entries that have no time yet. Each minute is read once."""
        from indexer.logs.stamps import stamps_of  # its expressions take a while to compile

        open_ = np.flatnonzero(np.isnan(batch.times)).tolist()
        if stamps is None or len(open_) < len(stamps):
            stamps = stamps_of([_stamped_text(batch.contents[index]) for index in open_], self._given_order)
        texts = [stamp[0] if stamp else "" for stamp in stamps]
        order = self._order(distinct := dict.fromkeys(texts))
        readings = {text: self._read(text, order) for text in distinct}
        batch.times[open_] = [readings[stamp[0]][0] + stamp[1] if stamp else math.nan for stamp in stamps]
        if troubles or any(trouble for _, trouble, _ in readings.values()):
            troubles |= {index: readings[text] for index, text in zip(open_, texts, strict=True) if text}

    def _inherit(self, batch: Batch, found: Findings) -> None:
        """Entries that open a log take the first time that follows."""
        times, dated = batch.times, np.flatnonzero(~np.isnan(batch.times))
        before = self._state.get("time") or (times[dated[0]] if len(dated) else None)
        if before is None:
            found.update({_ON_ARRIVAL: [(index, "") for index in range(len(times))]} if len(times) else {})
        elif len(times):
            times[:] = np.append(before, times[dated])[np.cumsum(~np.isnan(times))]
            self._state["time"] = float(times[-1])


def set_undated(batch: Batch, state: dict[str, Any]) -> None:
    """For rows that are not live: among dated ones, those without a time do not take the present."""
    if state.get("time") is not None:
        batch.times[np.isnan(batch.times)] = UNDATED


def _stamped_text(entry: Any) -> str:
    members = object_in(entry) if entry[:1] == "{" else None
    return (message_in(members) or "") if members else entry if type(entry) is str else ""
