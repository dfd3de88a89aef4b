"""Giving items their times: those that their records state, or for want of one, their neighbours'."""

import math
import re
from collections.abc import Iterable, Iterator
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
from indexer.model.members import TIMES, Objects, inner_objects, lookup, message_in, object_in, present

if TYPE_CHECKING:
    from indexer.logs.stamps import Stamps

_WITHOUT_A_TIME = "A log entry takes the time of the one before, and a row among dated ones lies in no window of time."
UNREAD = Trouble("Times that cannot be read", _WITHOUT_A_TIME)
AMBIGUOUS = Trouble("Dates that could be either of two days", _WITHOUT_A_TIME)
_UNKNOWN_ZONE = Trouble("Times in a zone that cannot be told", "They are read as local time.")
_ON_ARRIVAL = Trouble("Entries without a time", "They take their time of arrival. `layout=` can say where it stands.")

LONGEST_DURATION = 1e8
"""A smaller number, in a member that is merely called `time` or the like, is no date."""
_UNSET_CLOCK = 86_400
"""A log entry that is dated no later than this was written with no time at hand."""
_is_duration = re.compile(r"\s*(?:\d{1,8}(?:[.,]\d+)? ?[a-zµ]{0,3}|\d\d?:[\d:.]+(?: ?[AP]M)?)\s*").fullmatch
_is_serial_day = re.compile(r"\s*[2-6]\d{4}(?:[.,]\d+)?\s*").fullmatch
_SERIAL_DAY_OF_1970 = 25569
_is_bare_date = re.compile(r"\s*\w+[-/. ]+\w+[-/., ]+\d+\s*").fullmatch
_is_clock = re.compile(r"\s*\d\d?:\d\d").match

_Reading = tuple[float, Trouble | None, str]
_NO_TIME: _Reading = math.nan, None, ""


class Timing:
    """`state` has the order of day and month once a date has shown it, and the latest `time` once there is one."""

    def __init__(
        self, batch: Batch, objects: Objects, kind: Kind, options: ReadOptions, state: dict[str, Any], found: Findings
    ) -> None:
        self._batch, self._objects, self._options, self._state, self._found = batch, objects, options, state, found
        self._is_log, self._today = kind.is_log, date.today() if kind.is_log else None
        self._troubles: dict[int, _Reading] = {}

    def date(self, named: tuple[list[Any], list[Any]], stamps: "Stamps | None") -> None:
        """Fill in the times that are NaN. They stay so only where nothing before or beside them has a time.

        `named` are the columns that an option and a layout name. Only the first is taken at its word.
        """
        times = self._batch.times
        self._fill(named[0], is_named=True)
        self._fill(named[1])
        if self._objects.names and (self._is_log or not named[0]):
            for column in self._usual_columns():
                self._fill(column)
        if self._is_log and len(undated := self._undated()):
            self._read_stamps(undated, stamps)
        for index, (_, trouble, reason) in sorted(self._troubles.items()):
            if trouble is _UNKNOWN_ZONE or (trouble and math.isnan(times[index])):
                self._found[trouble].append((index, reason))
        if self._is_log:
            self.inherit()
        elif not np.isnan(times).all():
            self._state["time"] = float(np.nanmax(times))

    def _undated(self) -> list[int]:
        undated: list[int] = np.flatnonzero(np.isnan(self._batch.times)).tolist()
        return undated

    def _usual_columns(self) -> Iterator[list[Any]]:
        """Days are joined with times of day. A log's time may lie one level down, or in the JSON that it carries."""
        columns = [[each.get(name) for each in self._objects.members] for name in self._objects.spellings(TIMES)]
        for days in columns[1:]:
            yield [
                f"{day} {at}" if type(at) is str and _is_clock(at) and type(day) is str and _is_bare_date(day) else None
                for day, at in zip(days, columns[0], strict=True)
            ]
        yield from columns
        if self._is_log and (undated := self._undated()):
            inner: list[Any] = [None] * len(self._batch)
            for index in undated:
                inner[index] = next(self._inner_times(self._objects.members[index]), None)
            yield inner

    def _inner_times(self, members: dict[str, Any]) -> Iterator[Any]:
        line = lookup(members, self._options.field) if self._options.field else message_in(members)
        for inner in (*inner_objects(members), (type(line) is str and object_in(line)) or {}):
            yield from (inner[name] for name in present(TIMES, tuple(inner)))

    def _fill(self, column: list[Any], *, is_named: bool = False) -> None:
        undated = self._undated() if column else []
        order = self._order(column if undated else ())
        readings = [self._read(column[index], order, is_named) for index in undated]
        self._batch.times[undated] = [reading[0] for reading in readings]
        self._troubles = {n: each for n, each in zip(undated, readings, strict=True) if each[1]} | self._troubles

    def _order(self, values: Iterable[Any]) -> str | None:
        order = self._options.date_order or self._state.get("date_order") or order_shown_by(values, in_log=self._is_log)
        self._state["date_order"] = order
        return order

    def _read(self, value: Any, order: str | None, is_named: bool = False) -> _Reading:
        """NaN with no trouble, if the value is not meant as a time."""
        if value is None:
            return _NO_TIME
        try:
            seconds = timestamp(value, order, self._today)
        except UnknownZoneError as error:
            return error.local, _UNKNOWN_ZONE, str(error)
        except AmbiguousDateError as error:
            return math.nan, AMBIGUOUS, str(error)
        except InputError as error:
            if type(value) is dict and "$date" in value:  # MongoDB
                return self._read(value["$date"], order, is_named)
            if type(value) is str and _is_serial_day(value):
                days = float(value.replace(",", ".")) - _SERIAL_DAY_OF_1970
                return (datetime(1970, 1, 1) + timedelta(seconds=round(days * 86400))).timestamp(), None, ""
            is_other = type(value) is str and (not value.strip() or (not is_named and _is_duration(value)))
            return _NO_TIME if is_other else (math.nan, UNREAD, str(error))
        if seconds > LONGEST_DURATION or is_named:
            return seconds, None, ""
        if type(value) in (int, float) and seconds >= 0:
            return _NO_TIME
        if self._is_log and seconds <= _UNSET_CLOCK:
            return math.nan, UNREAD, f"{quoted(value)} is the time of a clock that was not set."
        return seconds, None, ""

    def _read_stamps(self, undated: list[int], stamps: "Stamps | None") -> None:
        """Each minute is read once."""
        from indexer.logs.entries import carried_by
        from indexer.logs.stamps import stamps_of  # its expressions take a while to compile

        if stamps is None or len(undated) < len(self._batch):
            entries = [self._batch.contents[index] for index in undated]
            lines = ["" if type(each) is not str else carried_by(each) if each[:1] == "{" else each for each in entries]
            stamps = stamps_of(lines, self._options.date_order)
        order = self._order(distinct := dict.fromkeys(stamps.minutes))
        readings = {minute: self._read(minute, order) for minute in distinct}
        starts = {minute: reading[0] for minute, reading in readings.items()}
        self._batch.times[undated] = np.add(list(map(starts.__getitem__, stamps.minutes)), stamps.seconds)
        if troubled := {minute for minute, reading in readings.items() if reading[1]}:
            self._troubles |= {n: readings[m] for n, m in zip(undated, stamps.minutes, strict=True) if m in troubled}

    def starts_of(self, minutes: list[str]) -> list[float] | None:
        """Of some stamps' minutes. None if there is trouble with any."""
        order = self._order(minutes)
        readings = [self._read(minute, order) for minute in minutes]
        return None if any(trouble for _, trouble, _ in readings) else [start for start, _, _ in readings]

    def inherit(self) -> None:
        """An entry without a time takes that of the one before. Those that open a log take the first that follows."""
        times = self._batch.times
        if not (is_dated := ~np.isnan(times)).all():
            dated = times[is_dated]
            if (before := self._state.get("time") or next(iter(dated), None)) is None:
                self._found[_ON_ARRIVAL] = [(index, "") for index in range(len(times))]
                return
            times[:] = np.append(before, dated)[np.cumsum(is_dated)]
        if len(times):
            self._state["time"] = float(times[-1])


def may_be_date(value: Any) -> bool:
    return value is not None and not _is_duration(str(value))


def set_undated(batch: Batch, state: dict[str, Any]) -> None:
    """For rows that are not live: among dated ones, those without a time do not take the present."""
    if state.get("time") is not None:
        batch.times[np.isnan(batch.times)] = UNDATED
