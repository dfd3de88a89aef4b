"""Points in time, held as seconds since 1970 UTC."""

import math
import re
from datetime import UTC, date, datetime, timedelta
from numbers import Real

from indexer.base.dates import read_date
from indexer.base.errors import InputError, quoted

Moment = float | str | date
"""Seconds since 1970, a written date or a datetime. Without a zone it is local time."""

_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|s|m|h|d|w)")
_TIME_OF_DAY = re.compile(r"(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?:Z|[-+][01]\d:[0-5]\d)?")
_SECONDS = re.compile(r"\d{9,}(\.\d*)?")
_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_FIRST_SECOND, _LAST_SECOND = -62_135_000_000, 253_402_000_000  # just within the years 1 and 9999


def _is_number(value: object) -> bool:
    return isinstance(value, float | int | Real) and not isinstance(value, bool)


def duration(text: str) -> float | None:
    """The seconds in text such as `15m`, or None if it is no duration."""
    match = _DURATION.fullmatch(text.strip())
    return float(match[1]) * _UNIT_SECONDS[match[2]] if match else None


def span(name: str, length: str | float | timedelta) -> float:
    """The seconds in a duration that is given as text, as a number of seconds or as a timedelta."""
    if isinstance(length, str):
        seconds = 0.0 if length.strip() == "0" else duration(length)
    elif isinstance(length, timedelta):
        seconds = length.total_seconds()
    else:
        seconds = float(length) if _is_number(length) else None
    if seconds is None or not 0 <= seconds < math.inf:
        raise InputError(f"{name} is {length!r}. Give a duration with its unit, such as 30s, 15m, 24h or 7d.")
    return seconds


def timestamp(moment: Moment, order: str | None = None, today: date | None = None) -> float:
    """Seconds since 1970. Numbers too large for that are read as milli-, micro- or nanoseconds.

    Text that is not ISO 8601 goes to `read_date`, with the other arguments.
    """
    seconds = None
    try:
        if isinstance(moment, str) and (moment[4:5] == "-" or not _SECONDS.fullmatch(moment := moment.strip())):
            if moment[13:14] != ".":  # 15.09 is a time of day, not a fraction of an hour
                seconds = datetime.fromisoformat(moment).timestamp()
        elif isinstance(moment, str) or _is_number(moment):
            seconds = float(moment)  # type: ignore[arg-type]
            while _LAST_SECOND < seconds < math.inf:
                seconds /= 1000
        elif isinstance(moment, date):
            seconds = datetime.fromisoformat(moment.isoformat()).timestamp()
    except (ValueError, OverflowError):
        pass
    if seconds is None and isinstance(moment, str):
        seconds = read_date(moment.strip(), order, today)
    if seconds is not None and _FIRST_SECOND <= seconds <= _LAST_SECOND:
        return seconds
    raise InputError(
        f"{quoted(moment)} is not a time. Use ISO 8601, such as 2027-01-02T15:04:05Z, or seconds since 1970."
    )


def is_time_of_day(bound: object) -> bool:
    return isinstance(bound, str) and bool(_TIME_OF_DAY.fullmatch(bound.strip()))


def resolve(bound: Moment | timedelta, now: float, end: float = 0) -> float:
    """The timestamp of a window's bound. A duration counts back from `now`; a time of day is the latest up to `end`."""
    if is_time_of_day(bound):
        days = (date.fromtimestamp(end) + timedelta(shift) for shift in (1, 0, -1, -2))
        return next(moment for day in days if (moment := timestamp(f"{day} {bound}")) <= end)
    if isinstance(bound, timedelta):
        return max(0.0, now - bound.total_seconds())
    ago = duration(bound) if isinstance(bound, str) else None
    if ago is not None:
        return max(0.0, now - ago)
    try:
        return timestamp(bound)
    except InputError as error:
        raise InputError(f"{error} A window also takes a duration, such as 15m, 2h or 7d.") from None


def to_datetime(seconds: float) -> datetime:
    """The moment in the local time zone."""
    return (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)).astimezone()
