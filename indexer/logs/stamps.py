"""The time stamp that opens a log entry."""

import math
import re
from datetime import UTC, datetime, timedelta, timezone
from functools import lru_cache

from indexer.base.times import AmbiguousDateError, timestamp

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
MONTH = f"(?:{'|'.join(_MONTHS)})"
WEEKDAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)"
ZONE_NAME = "(?:UTC|GMT|(?:[ECMP]|A[ECWK]|NZ)[SD]T|[CEW]ES?T|[BIJK]ST|MSK|HKT|SGT)"
LEVEL = (
    "(?:INFO|WARN(?:ING)?|ERR(?:OR)?|DEBUG|TRACE|FATAL|CRIT(?:ICAL)?|NOTICE|SEVERE|FINE(?:R|ST)?|ALERT"
    "|EMERG(?:ENCY)?|PANIC)"
)
QUOTED = r'"(?:[^"\\]++|\\.)*+"'

_DATE = rf"""(?:
    \d{{4}}[-/.]\d\d?[-/.]\d\d?
  | (?P<ctime>{WEEKDAY}\ {MONTH}\ +\d\d?(?=\ \d\d:))
  | (?:{WEEKDAY},?\ )?(?:{MONTH}\ +\d\d?(?:,?\ \d{{4}})? | \d\d?[-/\ ]{MONTH}[-/\ ]\d{{4}})
  | \d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d) | \d\d[-/.]\d\d | \d{{8}} | [IWEF]\d{{4}}
)"""

_BEFORE = rf"""(?:
    <\d{{1,3}}>(?P<priority>\d\ )?
  | (?: (?:[^\s\d]*+\d\S*+ | - | {LEVEL}:? | \[[^\]\n]{{1,80}}\] | [\w.-]++\ ++\|)\ ++ ){{0,5}}?
  | (?P<client>\S++\ (?:\S++\ ){{2,3}})(?=\[\d\d/{MONTH})
  | [DIWEF],\ (?=\[)
)"""
"""Fields that may stand before the time: ids, a level, a container's name, a web client, a syslog priority."""

_PAIRS = rf"""(?P<earlier>(?:[\w.]++=(?>{QUOTED}|\S*+)\ ++)+?)?? (?:time|timestamp|ts|t)="?"""
"""In logfmt, any pairs may stand before that of the time."""

STAMP = rf"""
    \ *+ (?!\{{) {_BEFORE} (?:(?P<bracket>\[) | (?P<pairs>{_PAIRS}))? (?:
        (?P<minute>
            {_DATE}(?:[-T_:]|,?\ +)\d\d?:\d\d? | \d{{4}}-\d\d-\d\d[-\ ]\d\d\.\d\d(?=\.\d\d)
          | \d{{6}}(?:\d\d)?[\ T]\d{{4}}(?=\d\d(?!\d)) | \d\d:\d\d(?=:\d\d)
        )
        (?:[:.]?(?P<second>\d\d?(?:[.,]\d{{1,9}})?)(?::(?P<milli>\d{{1,3}}))?)?
        (?P<rest>
            (?:\ [AP]M\b)?(?:Z|\ ?[-+]\d\d:?\d\d\b|[-+]\d\d\b)?(?:\ {ZONE_NAME}\b)?
            (?(ctime)(?:(?:\ [A-Z]{{3,5}})?\ \d{{4}}\b)?|(?:\ \d{{4}}(?=\]|:\ ))?)
        )
      | (?(pairs)|(?:^|(?<=^\[))) (?P<epoch>\d{{13}} | \d{{10}}(?:\.\d+|(?=\])|(?(pairs)|(?!))))
      | (?:(?<=^\[)|(?<=>\[)) \ *+ (?P<uptime>\d{{1,9}}\.\d{{3,6}}) (?=\])
    ) (?!\w)
"""
"""It takes any digit where it takes one, so entries that differ only in their digits have the same header."""

_STAMP = re.compile(STAMP, re.VERBOSE | re.ASCII)
_GROUPS = [_STAMP.groupindex[name] for name in ("minute", "second", "milli", "rest", "epoch")]
find_stamp = _STAMP.match

_Layout = tuple[slice, slice, slice, slice, slice, str | None]
"""Where a line has each of those groups, and the order of its date."""
_LOOKAHEAD = 12
"""Characters past a stamp that could have made it longer."""
_SAME_DIGITS = bytes.maketrans(b"023456789", b"1" * 9)

_LOG4J_DATE = re.compile(rf"\d\d/\d\d/\d\d \S+ {LEVEL} ")
_NUMBER = re.compile(r"\d+")
_ZONE = re.compile(r"([-+])(\d\d):?(\d\d)?")
_CLOCK_SKEW = timedelta(days=2)


def with_same_digits(entries: list[str]) -> list[str]:
    """The entries with 1 for every digit. Far fewer of them differ, and their headers lie where they did."""
    shapes = "\0".join(entries).encode().translate(_SAME_DIGITS).decode().split("\0")
    return shapes if len(shapes) == len(entries) else entries


def time_of_stamp(stamp: re.Match[str], date_order: str | None = None) -> float | None:
    """None if the stamp holds no real date. Raises AmbiguousDateError if it could be either of two."""
    return _time_in(stamp.string, _layout_of(stamp, date_order))


def leading_times(lines: list[str], date_order: str | None) -> list[float]:
    """The time of each line up to the first without a stamp, or NaN. Lines that open alike are searched once."""
    times, width = [], 0
    layouts: dict[str, _Layout] = {}
    for line, shape in zip(lines, with_same_digits(lines), strict=True):
        layout = layouts.get(shape[:width])
        if layout is None:
            if not (stamp := find_stamp(line)):
                break
            width = max(width, stamp.end() + _LOOKAHEAD)
            layout = layouts[shape[:width]] = _layout_of(stamp, date_order)
        times.append(_time_in(line, layout) or math.nan)
    return times


def _layout_of(stamp: re.Match[str], date_order: str | None) -> _Layout:
    minute, second, milli, rest, epoch = (slice(*stamp.span(group)) for group in _GROUPS)
    if date_order is None and stamp.string[minute][2:3] == "/" and _LOG4J_DATE.match(stamp.string):
        date_order = "ymd"
    return minute, second, milli, rest, epoch, date_order


def _time_in(line: str, layout: _Layout) -> float | None:
    minute, second, milli, rest, epoch, date_order = layout
    if not (minute_text := line[minute]):
        return timestamp(float(line[epoch])) if line[epoch][:1] == "1" else None
    start = _start_of_minute(minute_text, line[rest], date_order)
    if start is None or not (seconds := line[second]):
        return start
    time = start + float(seconds.replace(",", "."))
    return time + int(thousandths) / 1000 if (thousandths := line[milli]) else time


@lru_cache(4096)
def _start_of_minute(text: str, rest: str, date_order: str | None) -> float | None:
    numbers = _NUMBER.findall(text)
    if ":" not in text and len(numbers) == 2:
        numbers[1:] = numbers[1][:2], numbers[1][2:]
    *date, hour, minute = numbers
    hours = int(hour) % 12 + 12 * ("PM" in rest) if rest[1:3] in ("AM", "PM") else int(hour)
    if year := re.search(r" (\d{4})$", rest):
        date.append(year[1])
    offset = _ZONE.search(rest)
    readings = set()
    for years, month, day in _dates(text, date, date_order):
        for year_number in years:
            try:
                zone = UTC if re.search(r"Z\b|UTC|GMT", rest) else None
                if offset:
                    shift = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
                    zone = timezone(-shift if offset[1] == "-" else shift)
                moment = datetime(year_number, month, day, hours, int(minute), tzinfo=zone).timestamp()
            except (ValueError, OverflowError):
                continue
            if len(years) == 1 or moment <= (datetime.now() + _CLOCK_SKEW).timestamp():
                readings.add(moment)
                break
    if len(readings) > 1:
        raise AmbiguousDateError(text)
    return next((moment for moment in readings if moment >= 0), None)


def _dates(text: str, numbers: list[str], date_order: str | None) -> list[tuple[range, int, int]]:
    """Each way to read a date: the years that it may lie in, latest first, then its month and its day."""
    if name := re.search(MONTH, text):
        numbers, date_order = [str(_MONTHS.index(name[0]) + 1), *numbers], "mdy"
    elif len(numbers) == 1:
        numbers, date_order = [part for part in (numbers[0][:-4], numbers[0][-4:-2], numbers[0][-2:]) if part], "ymd"
    if len(numbers) == 2:
        month, day = reversed(numbers) if date_order == "dmy" else numbers
        this_year = datetime.now().year
        return [(range(this_year + 1, this_year - 5, -1), int(month), int(day))]
    if len(numbers) != 3:
        return []
    if len(numbers[0]) == 4:
        orders = ["ymd"]
    elif date_order is None or (date_order == "ymd" and len(numbers[2]) == 4):
        orders = ["dmy"] if re.match(r"\d+\.", text) else ["dmy", "mdy"] + ["ymd"] * (len(numbers[2]) == 2)
    else:
        orders = [date_order]
    dates = []
    for order in orders:
        year, month_number, day_number = (int(numbers[order.index(part)]) for part in "ymd")
        year += 2000 * (year < 100)
        dates.append((range(year, year + 1), month_number, day_number))
    return dates
