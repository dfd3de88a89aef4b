"""Times as people and spreadsheets write them in a field."""

import re
import time
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import lru_cache

from indexer.base.errors import InputError
from indexer.base.times import AmbiguousDateError, timestamp

LONGEST_DURATION = 1e8
"""A smaller number, in a field that is merely called `time` or the like, is no date."""

_ORDERS = ("dmy", "mdy")
_NUMERIC_DATE = re.compile(r"\s*(\d\d?)([-/.])(\d\d?)\2(?:\d{4}|\d\d)\b")
_SERIAL_DAY = re.compile(r"\s*[2-6]\d{4}(?:[.,]\d+)?\s*")
_SERIAL_DAY_OF_1970 = 25569
_LONGEST = 80


def read_time(value: object, date_order: str | None) -> float:
    """Raises AmbiguousDateError for a date that could be either of two days, and InputError for what is no time."""
    if not isinstance(value, str | int | float):
        raise InputError(f"{value!r:.60} is not a time.")
    if isinstance(value, str) and _SERIAL_DAY.fullmatch(value):
        seconds = round((float(value.replace(",", ".")) - _SERIAL_DAY_OF_1970) * 86400)
        return (datetime(1970, 1, 1) + timedelta(seconds=seconds)).timestamp()
    try:
        return timestamp(value)
    except InputError:
        if not isinstance(value, str) or len(value) > _LONGEST:
            raise
    orders = _ORDERS if date_order is None and _NUMERIC_DATE.match(value) else [date_order]
    readings = {_parsed(value, order) for order in orders}
    if len(readings) > 1:
        raise AmbiguousDateError(value)
    if (reading := readings.pop()) is None:
        raise InputError(f"{value!r} is not a time.")
    return reading


def order_shown_by(values: Iterable[object]) -> str | None:
    """The order of day and month, if a date among these settles it. Dates with dots start with the day."""
    for value in values:
        if isinstance(value, str) and (date := _NUMERIC_DATE.match(value)):
            if int(date[3]) > 12:
                return "mdy"
            if int(date[1]) > 12 or date[2] == ".":
                return "dmy"
    return None


@lru_cache(1 << 14)
def _parsed(text: str, date_order: str | None) -> float | None:
    """None unless the text gives a year, a month and a day, and no zone that is unknown."""
    from dateutil import parser

    order = date_order if _NUMERIC_DATE.match(text) else None
    try:
        one, other = (
            parser.parse(text, default=default, dayfirst=order == "dmy", yearfirst=order == "ymd", tzinfos=_offset)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
        )
        return timestamp(one) if one == other else None
    except (ValueError, ArithmeticError):
        return None


def _offset(zone: str | None, seconds: int | None) -> int | None:
    """A zone's seconds east of UTC, or None for local time."""
    if seconds is None and zone is not None:
        return (-time.timezone, -time.altzone)[time.tzname.index(zone)]  # any other name raises ValueError
    return seconds
