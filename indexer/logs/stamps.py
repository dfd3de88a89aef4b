"""Finding the time stamp that opens a log entry. `base/dates.py` reads it."""

import re
from typing import NamedTuple

from indexer.base.date_names import ENGLISH_MONTHS, months_named
from indexer.model.members import QUOTED

MONTH = f"(?:{'|'.join(ENGLISH_MONTHS)})"
WEEKDAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)"
ZONE_NAME = (
    "(?:UTC|GMT|(?:[ECMPAHN]|A[ECWK]|NZ)[SD]T|[CEWM]ES?T|(?:[BIJKSG]|SA)ST|IDT|MSK|WI(?:B|TA)"
    "|(?:HK|SG|PK|BR|IC|MY|PH|TR|CL|WA)T)"
)
"""Those that seldom open a message. Any name counts where nothing else can stand."""
LEVEL = (
    "(?:INFO|WARN(?:ING)?|ERR(?:OR)?|DEBUG|TRACE|FATAL|CRIT(?:ICAL)?|NOTICE|SEVERE|FINE(?:R|ST)?|ALERT"
    "|EMERG(?:ENCY)?|PANIC)"
)

_ANY_MONTH = r"[^\x00-@\[-`{-\x7f][^\x00-`{-\x7f]{2,11}+\.?"
"""A word that `with_real_month` must check."""

_DATE = rf"""(?:
    \d{{4}}[-/.]\d\d?[-/.]\d\d?
  | (?P<ctime>{WEEKDAY}\ {MONTH}\ +\d\d?(?=\ \d\d:))
  | (?:{WEEKDAY},?\ )?(?:
        (?:(?P<month>{_ANY_MONTH})|\d\d?[月월])\ +\d\d?(?:,?\ \d{{4}})?
      | \d\d?\.?[-/\ ](?P<inner_month>{_ANY_MONTH}|(?i:{MONTH}))[-/\ ]\d{{4}}
    )
  | \d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d) | \d\d[-/.]\d\d | \d{{8}} | [IWEF]\d{{4}}
)"""

_POSTGRES_LEVEL = r"\ [A-Z]{3,9}:\ \ "
_ZONE = rf"""(?:
    Z | \ ?(?:UTC|GMT)[-+]\d\d?(?::?\d\d)?\b | \ ?[-+]\d\d:?\d\d\b(?:\ [-+]\d+\b)? | [-+]\d\d\b
  | \ [-+]\d\d(?![\w.,%-]|\ [a-z]++(?![@=]))                                             # not as in "-10 degrees"
  | \ [-+]\d\d(?=(?:\ \S{{1,30}}+){{0,3}}{_POSTGRES_LEVEL})
)?(?:
    \ {ZONE_NAME}\b | \ (?!{LEVEL})[A-Z]{{2,4}}T(?=\ \[\d++\]|{_POSTGRES_LEVEL})
  | [\ \[](?:Africa|America|Asia|Atlantic|Australia|Etc|Europe|Indian|Pacific|US)/[\w/+-]++(?(bracket)|\]?)
)?"""

_BEFORE = rf"""(?:
    <\d{{1,3}}>(?P<priority>\d\ )?
  | (?: (?:[^\s\d]*+\d\S*+ | - | {LEVEL}:? | \[[^\]\n]{{1,80}}\] | [\w.-]++\ ++\|)\ ++ ){{0,5}}?
  | (?P<client>\S++\ (?:\S++\ ){{2,3}})(?=\[\d\d/{MONTH})
  | [DIWEF],\ (?=\[)
  | ^(?P<label>[A-Za-z][\w.-]*+:?[\ \t])[\ \t]*+(?=\[?(?:\d{{4}}[-/.]\d\d|{MONTH}\ )[^\n]{{9,32}}?:\d\d\S*+\ ++\S)
)"""
"""What may stand before the time: a syslog priority, ids, a level, a container's name, a web client, or one word."""

_PAIRS = rf"""(?P<earlier>(?:[\w.]++=(?>{QUOTED}|\S*+)\ ++)+?)?? (?:time|timestamp|ts|t)="?"""
"""In logfmt, any pairs may stand before that of the time."""

STAMP = rf"""
    \ *+ (?!\{{) {_BEFORE} (?:(?P<bracket>\[) | (?P<pairs>{_PAIRS}))? (?:
        (?P<minute>
            {_DATE}(?:[-T_:]|,?\ +)\d\d?:\d\d?(?!\d) | \d{{4}}-\d\d-\d\d[-\ ]\d\d\.\d\d(?=\.\d\d)
          | \d{{6}}(?:\d\d)?[\ T]\d{{4}}(?=\d\d(?!\d)) | (?P<clock>\d\d:\d\d)(?=:\d\d)
        )
        (?:[:.]?(?P<second>\d\d?(?:[.,]\d{{1,9}})?)(?::(?P<milli>\d{{1,3}}))?)?
        (?P<rest> (?:\ [AP]M\b)? {_ZONE} (?(ctime)(?:(?:\ [A-Z]{{3,5}})?\ \d{{4}}\b)?|(?:\ \d{{4}}(?=\]|:\ ))?) )
      | (?(pairs)|(?:^|(?<=^\[))) (?P<epoch>\d{{13}} | \d{{10}}(?:\.\d+|(?=\])|(?(pairs)|(?!))))
      | (?:(?<=^\[)|(?<=>\[)) \ *+ (?P<uptime>\d{{1,9}}\.\d{{3,6}}) (?=\])
      | (?(priority)-|(?!))
    ) (?!\w)
"""
"""It takes any digit where it takes one, so entries that differ only in their digits have the same header."""

_STAMP = re.compile(STAMP, re.VERBOSE | re.ASCII)
_LOOKAHEAD, _LOOKAHEAD_AT_SIGN = 20, 112
"""Characters past a stamp that could have changed it. There are more where an offset may stand."""
_has_offset = re.compile(r" [-+]\d\d ").search
_SAME_DIGITS = bytes.maketrans(b"023456789", b"1" * 9)
_LOG4J_DATE = re.compile(rf"\d\d/\d\d/\d\d \S+ {LEVEL} ")
_COLOUR = re.compile(r"\x1b\[[\d;]*+m|[\xa0\u202f\ufeff]")

_Places = tuple[str, slice, slice, slice | None, slice | None]
"""What a stamp lacks, such as its century, and where it has its minute, its zone, its seconds and its thousandths."""
_NO_STAMP: _Places = "", slice(0), slice(0), None, None


class Stamps(NamedTuple):
    """Of each line."""

    minutes: list[str]
    """Its stamp without the seconds. It is empty if there is none, and blank if that has no date."""
    seconds: list[float]


def uncoloured(entry: str) -> str:
    """The entry with plain spaces in place of a terminal's colour codes, no-break spaces and byte-order marks."""
    return entry if entry.isascii() and "\x1b" not in entry else _COLOUR.sub(lambda code: " " * len(code[0]), entry)


def with_real_month(found: re.Match[str] | None) -> re.Match[str] | None:
    word = found and (found["month"] or found["inner_month"])
    return None if word and not months_named(word) else found


def find_stamp(line: str) -> re.Match[str] | None:
    return with_real_month(_STAMP.match(line))


def with_same_digits(entries: list[str]) -> list[str]:
    """The entries with 1 for every digit. Far fewer of them differ, and their headers lie where they did."""
    shapes = "\0".join(entries).encode().translate(_SAME_DIGITS).decode().split("\0")
    return shapes if len(shapes) == len(entries) else entries


def stamps_of(lines: list[str], date_order: str | None) -> Stamps:
    """Lines that open alike are searched once."""
    if not (text := "".join(lines)).isascii() or "\x1b" in text:
        lines = list(map(uncoloured, lines))
    minutes, seconds, width = [], [], 0
    known: dict[str, _Places] = {}
    unstamped: dict[str, _Places] = {}
    for line, shape in zip(lines, with_same_digits(lines), strict=True):
        places = known.get(shape[:width]) or unstamped.get(shape)
        if places is None and (found := find_stamp(line)):
            is_at_sign = _has_offset(line, max(0, found.end() - 4), found.end() + 5)
            width = max(width, found.end() + (_LOOKAHEAD_AT_SIGN if is_at_sign else _LOOKAHEAD))
            places = known[shape[:width]] = places_in(found, date_order)
        opening, minute, zone, second, milli = places or unstamped.setdefault(shape, _NO_STAMP)
        minutes.append(f"{opening}{line[minute]}{line[zone]}")
        seconds.append(float(line[second].replace(",", ".")) if second else 0.0)
        if milli:
            seconds[-1] += int(line[milli]) / 1000
    return Stamps(minutes, seconds)


def places_in(found: re.Match[str], date_order: str | None) -> _Places:
    minute, zone, epoch = (slice(*found.span(group)) for group in ("minute", "rest", "epoch"))
    second, milli = (slice(*found.span(group)) if found[group] else None for group in ("second", "milli"))
    if found["clock"] or not found["minute"]:
        return " ", epoch, slice(0), None, None
    return "20" if date_order is None and _LOG4J_DATE.match(found.string) else "", minute, zone, second, milli
