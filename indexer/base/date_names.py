"""The names of months and zones, from the tables of CLDR and the time zone database. Both load on first need."""

import time
import zoneinfo
from collections import defaultdict
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache

ENGLISH_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

_LANGUAGES = "en ar bg ca cs da de el es et fi fr he hi hr hu id it lt lv nb nl pl pt ro ru sk sl sr sv th tr uk"
_ENGLISH = {name.lower(): {number} for number, name in enumerate(ENGLISH_MONTHS, 1)}
_AS_IN_MAIL = {"PST": {timedelta(hours=-8)}, "CDT": {timedelta(hours=-5)}}
"""Manila and Havana use these names too, but RFC 5322 settles them. It cannot settle CST, which is China's too."""


def months_named(word: str) -> set[int]:
    """More than one only if languages disagree, and that of this process's locale is not among them."""
    name = word.casefold().rstrip(".")
    return _ENGLISH.get(name) or _months().get(name) or set()


def zone_named(name: str) -> tzinfo | None:
    """None if the name is unknown, or if several zones have it and the local one is not among them."""
    if (short := name.upper()) in ("Z", "UT", "UTC", "GMT"):
        return UTC
    if name in time.tzname:
        return timezone(timedelta(seconds=-(time.timezone, time.altzone)[time.tzname.index(name)]))
    if "/" in name:
        return zoneinfo.ZoneInfo(name) if name in _places() else None
    offsets = _AS_IN_MAIL.get(short) or _offsets().get(short, set())
    return timezone(min(offsets)) if len(offsets) == 1 else None


@cache
def _months() -> dict[str, set[int]]:
    import babel

    own, months = (babel.default_locale("LC_TIME") or "").partition("_")[0], defaultdict(set)
    own_months: dict[str, set[int]] = {}
    for language in _LANGUAGES.split():
        tables = babel.Locale(language).months.values()
        for number, name in (pair for t in tables for width in ("abbreviated", "wide") for pair in t[width].items()):
            name = name.casefold().rstrip(".")
            for spelling in (name, name[:3]):  # C libraries mostly cut names to three letters
                months[spelling].add(number)
            own_months |= {name: {number}} if language == own else {}
    return months | own_months


_places = cache(zoneinfo.available_timezones)


@cache
def _offsets() -> dict[str, set[timedelta]]:
    offsets, year = defaultdict(set), datetime.now().year
    for zone in map(zoneinfo.ZoneInfo, _places()):
        for season in (datetime(year, month, 15, tzinfo=zone) for month in (1, 7)):
            offsets[str(season.tzname()).upper()].add(season.utcoffset() or timedelta())
    return offsets
