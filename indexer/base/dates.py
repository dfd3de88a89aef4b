"""The one grammar of written dates: in fields, in the stamps of logs and in queries."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache

from indexer.base.date_names import months_named, zone_named
from indexer.base.errors import InputError

_LONGEST = 100
_CLOCK_SKEW_DAYS = 2
_CLOCK_AFTER_DATE = re.compile(r"^(\d+[-/.]\w+[-/.]\d+|\d{6}|\d{8})[-_:T ](\d\d)([:.]?)(\d\d)(?:\3(\d\d))?(?![\d:])")
_CLOCK = re.compile(
    r"""(?<!\d) (?P<hour>\d\d?) (?=:\d|\s*[ap]\.?m\b)
    (?::(?P<minute>\d\d?) (?::(?P<second>\d\d?(?:[.,]\d+)?) (?::(?P<milli>\d{1,3}))? )? )?
    (?:\s*(?P<half>[ap])\.?m\b)?
    (?:\s*(?:UTC|GMT)?\s*(?P<sign>[-+])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?(?![\d/.-])(?:\ [-+]\d+)?)?""",
    re.VERBOSE | re.IGNORECASE,
)
_PLACE = re.compile(r"[A-Za-z]+/[A-Za-z][\w/+-]*")
"""A zone's name, which may hold a number, as Etc/GMT+3 does."""
_WORD = re.compile(rf"{_PLACE.pattern}|[^\s\d,./()\[\]:_-]+")
_says_nothing = re.compile(r"(?i)(?:mon|tue|wed|thu|fri|sat|sun)\w*|st|nd|rd|th|of|on|at|h|hrs|uhr").fullmatch
_NUMERIC_DATE = re.compile(r"\s*(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)\b")


class AmbiguousDateError(InputError):
    """A date such as 01/02/2027, which is either of two days."""


class UnknownZoneError(InputError):
    def __init__(self, zone: str, local: float) -> None:
        super().__init__(
            f"{zone!r} does not name one time zone. Write an offset such as +02:00, or set TZ to the zone."
        )
        self.local = local
        """The time if it is local."""


@lru_cache(1 << 14)
def read_date(text: str, order: str | None, today: date | None) -> float | None:
    """Seconds since 1970, or None if the text is no date. With `today` it is a stamp, which may lack its year."""
    if len(text) > _LONGEST:
        return None
    plain = _CLOCK_AFTER_DATE.sub(lambda found: f"{found[1]} {found[2]}:{found[4]}:{found[5] or 0}", text)
    clock = _CLOCK.search(plain)
    before, after = (plain[: clock.start()], plain[clock.end() :]) if clock else (plain, "")
    numbers = re.findall(r"[0-9]+", f"{before} {_PLACE.sub('', after)}")
    early, late = ([word for word in _WORD.findall(part) if not _says_nothing(word)] for part in (before, after))
    named = (word for word in reversed(early if before.strip() else late) if len(word) > 2 and months_named(word))
    month = next(named, None) if len(numbers) < 3 else None
    if month is None and len(numbers) == 1 and len(digits := numbers[0]) in ((4, 6, 8) if clock else (8,)):
        numbers, order = [part for part in (digits[:-4], digits[-4:-2], digits[-2:]) if part], "ymd"
    elif order is None and len(numbers) == 3 and re.match(r"\s*\d\d?\.", before):
        order = "dmy"
    days = _days(numbers, month, order, today if clock else None)
    if len(days) > 1:
        remedy = "Set LC_TIME to its language" if month else "Give `date_order=` dmy, mdy or ymd"
        raise AmbiguousDateError(f"{text!r} could be more than one day. {remedy}.")
    try:
        return _moment(days.pop(), clock, [word for word in late if word != month]) if days else None
    except UnknownZoneError:
        raise
    except (ValueError, OverflowError):
        return None


def order_shown_by(values: Iterable[object], *, in_log: bool) -> str | None:
    """The only order of year, month and day that suits these dates. Those with dots start with the day."""
    orders = ["dmy", "mdy", "ymd"] if in_log else ["dmy", "mdy"]
    for value in values:
        if isinstance(value, str) and (found := _NUMERIC_DATE.match(value)):
            fitting = [order for order in orders if _day_in(order, found.group(1, 3, 4))]
            orders = ["dmy"] if found[2] == "." else fitting or orders
            if len(orders) == 1:
                return orders[0]
    return None


def _days(numbers: list[str], month: str | None, order: str | None, today: date | None) -> set[date]:
    """Each day that the date may be."""
    if month:
        order = "myd" if numbers and len(numbers[0]) == 4 else "mdy"
        return {day for number in months_named(month) for day in _days([str(number), *numbers], None, order, today)}
    if len(numbers) == 2 and today:
        years = (_day_in("dmy" if order == "dmy" else "mdy", [*numbers, str(today.year - ago)]) for ago in range(-1, 5))
        return set([day for day in years if day and (day - today).days <= _CLOCK_SKEW_DAYS][:1])
    if len(numbers) != 3:
        return set()
    if len(numbers[0]) == 4:
        order = "ymd"
    elif order == "ymd" and len(numbers[2]) == 4:
        order = None
    orders = [order] if order else ["dmy", "mdy", "ymd"] if today else ["dmy", "mdy"]
    return {day for each in orders if (day := _day_in(each, numbers))}


def _day_in(order: str, numbers: Iterable[str]) -> date | None:
    parts = dict(zip(order, numbers, strict=True))
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        year += 2000 if 2000 + year < date.today().year + 50 else 1900
    with suppress(ValueError, OverflowError):
        return date(year, int(parts["m"]), int(parts["d"])) if len(parts["y"]) in (2, 4) else None
    return None


def _moment(day: date, clock: re.Match[str] | None, zones: list[str]) -> float:
    parts = {name: part for name, part in clock.groupdict().items() if part} if clock else {}
    hour, zone = int(parts.get("hour", 0)), None
    if "half" in parts and hour <= 12:
        hour = hour % 12 + 12 * (parts["half"] in "Pp")
    if "sign" in parts:
        offset = timedelta(hours=int(parts["hours"]), minutes=int(parts.get("minutes", 0)))
        zone = timezone(-offset if parts["sign"] == "-" else offset)
    known: tzinfo | None = zone or (zone_named(zones[0]) if zones else None)
    seconds = datetime(day.year, day.month, day.day, hour, int(parts.get("minute", 0)), tzinfo=known).timestamp()
    seconds += float(parts.get("second", "0").replace(",", ".")) + int(parts.get("milli", 0)) / 1000
    if zones and not known:
        raise UnknownZoneError(zones[0], seconds)
    return seconds
