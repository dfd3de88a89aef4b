"""The parts of a log entry: its time, its header and its message."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import orjson

from indexer.base.errors import InputError
from indexer.base.times import TIME_FIELDS, timestamp
from indexer.logs.stamps import LEVEL, MONTH, QUOTED, STAMP, find_stamp, time_of_stamp

MESSAGE_FIELDS = ("message", "msg", "@message", "@m", "@mt", "log", "event", "text", "short_message", "body")

_BRACKETS = r"(?:\[(?:[^\[\]\n]++|\[[^\[\]\n]*+\])*+\])"
_GAP = r"(?:[\ \t|:,]|-++(?=\s))"
_NO_LOGGER = "".join(
    f"(?<!{end})" for end in ("Exception", "Error", "yaml", "yml", "toml", "txt", "csv", r"\.json", r"\.xml", r"\.conf")
)
_LOGGER = rf"(?!\w++/\w++:?\s)[A-Za-z_][\w$]*+(?:(?:\.|::|/)[A-Za-z_][\w$]*+)++{_NO_LOGGER}"
"""A qualified name. A plain word in its place may as well open the message, so it is kept."""
_LEVEL_AND_LOGGER = rf"{LEVEL}:(?:(?:root|{_LOGGER}):|[A-Za-z_][\w-]*+:(?!\s|//))"
_FIELD = rf"""(?:
    {_BRACKETS} | [^\s\d]*+\d\S*+
  | (?<=[-|]\ )[\w.-]++(?=\ ++[-|]\ ) | [\w.-]++(?=\ ++[-|]\ \w++\ ++[-|]\ )              # a name among separators
  | [A-Z]{{3,5}}(?=\ \[\d++\])                                                            # a zone, before a process
)"""
"""What may stand between the time and the level."""

_HEADER = rf"""{STAMP} (?P<after>(?(bracket)[^\[\]\n]{{0,80}}+\](?=.*?\S)|(?!)) | (?:\ ?\#\d++)?[\]"]?+) (?:
    (?(client)\ |(?!))
  | (?(uptime)\ *+|(?!))
  | (?(priority)(?:\ \S++){{4}}\ (?:-|{_BRACKETS}++)\ |(?!))                              # syslog, RFC 5424
  | (?(pairs)(?:\ (?:level|lvl)=\w++)?|(?!))
  | \ [\w.:/@-]++\ (?:[^\s\[:]++\[\d++\](?:\ \([^)\n]*+\))?|kernel|sudo|su|systemd):\ +   # syslog: host, program
  | \ (?:stdout|stderr)\ [FP]\                                                            # container runtimes
  | \ ++\d++\ (?:[\w.-]++:\d++\]|\ *+\d++\ [VDIWEF])\                                     # glog, logcat
  | \|(?:[^|\s]*+\|)++
  | \ (?:{_LEVEL_AND_LOGGER} | [\w-]++\.{LEVEL}:\ )
  | (?: {_GAP}*+ (?:{_FIELD}{_GAP}++){{0,4}}?
        (?: (?:{LEVEL}|LOG(?=:))(?![\w=]) | \[\ *+(?:\w*+:)?(?i:{LEVEL})\ *+\] | (?i:{LEVEL})(?=:|\t|\ \ |\ [-|]\ ) )
        (?:\ \d++\ ---|\ \d++\#\d++:(?:\ \*\d++)?)?                                       # Spring, nginx
        (?:{_GAP}*+{_BRACKETS})*+
        (?: {_GAP}*+ (?:{_LOGGER}(?::[\w<>]++){{0,2}}(?=:\s|\t|\ ++[-:|\[]) | [\w$]++:\d++(?=\ ++-\ ))
            (?P<closed>\ *+[-:]\ )? )?
    )?+
    (?(closed)|(?:{_GAP}*+{_BRACKETS}(?=[\s:\[]))*+) {_GAP}*+
)"""
_find_header = re.compile(_HEADER, re.VERBOSE | re.ASCII).match
_find_stampless_header = re.compile(_LEVEL_AND_LOGGER + r"(?=.*?\S)", re.ASCII).match
_is_syslog_stamp = re.compile(rf"{MONTH} +\d+ \d+:\d+").fullmatch
_find_host_and_program = re.compile(
    rf" (?!{LEVEL}|[A-Z][a-z]+ )[\w.:/@-]++ +[^\s:]++(?: [^\s:\d]*+\d[^\s:]*+)?: +"
).match
_find_message_pair = re.compile(
    rf'(?:{QUOTED}|[^\s"]++|\s)*?(?<!\S)(?:msg|message)=(?:"((?:[^"\\]|\\.)++)"|([^\s"]++))'
).match
_COLOUR = re.compile(r"\x1b\[[\d;]*+m|[\xa0\u202f]")
_JSON_STRING = re.compile(QUOTED)
_JSON_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u....|\\u....|\\.|.", re.DOTALL)


def json_fields(entry: str) -> dict[str, Any] | None:
    """The fields of an entry that is a JSON object."""
    try:
        fields = orjson.loads(entry)
    except orjson.JSONDecodeError:
        return None
    return fields if isinstance(fields, dict) else None


def is_plain(text: str) -> bool:
    return text.isascii() and "\x1b" not in text


def uncoloured(entry: str) -> str:
    """The entry with plain spaces in place of a terminal's colour codes, and of no-break spaces."""
    return entry if is_plain(entry) else _COLOUR.sub(lambda code: " " * len(code[0]), entry)


def has_header(entry: str) -> bool:
    plain = uncoloured(entry)
    if stamp := find_stamp(plain):
        return not stamp["epoch"] or time_of_stamp(stamp) is not None  # a bar code has thirteen digits too
    return bool(_find_stampless_header(plain))


def time_of(entry: str, date_order: str | None = None) -> float | None:
    """When the entry says that it was written. Raises AmbiguousDateError if it could be either of two days."""
    if entry[:1] == "{" and (fields := json_fields(entry)):
        value = _first_of(fields, TIME_FIELDS, (str, int, float, dict))
        value = value.get("$date") if isinstance(value, dict) else value
        if isinstance(value, str) or (isinstance(value, int | float) and value > 1e8):
            with suppress(InputError):
                return timestamp(value)
        entry = value if isinstance(value, str) else _first_of(fields, MESSAGE_FIELDS, (str,)) or ""
    stamp = find_stamp(uncoloured(entry))
    return time_of_stamp(stamp, date_order) if stamp else None


def message_of(entry: str, places: list[int] | None = None) -> str:
    """What is left of an entry without its header or its JSON envelope, or both.

    `places` holds an offset for each character of the entry and one for its end, and is narrowed to the message.
    """
    entry = uncoloured(entry)
    for _ in range(3):  # a runtime's envelope, around a header, around the program's own JSON
        if entry[:1] == "{":
            fields = json_fields(entry)
            message = fields and _first_of(fields, MESSAGE_FIELDS, (str,))
            if not message or message.isspace():
                break
            if places is not None:
                places[:] = [places[offset] for offset in _offsets_of_string(entry, message)]
            entry = uncoloured(message)
            continue
        if (span := _span_of_message(entry)) is None:
            break
        start, stop = span
        if places is not None:
            places[:] = places[start : stop + 1]
        entry = entry[start:stop]
        if entry[:1] not in ("{", "[") and not entry[:2].isdigit():
            break
    return entry


def field_of(entry: str, name: str) -> str | None:
    """The value of `name=value`, `name: value` or `"name": "value"` in an entry."""
    pair = re.search(rf"""(?<![\w.]){re.escape(name)}["']?(?:=|: ?)(?:"([^"]*)"|'([^']*)'|([^\s,;)\]}}]+))""", entry)
    return pair[pair.lastindex or 0] if pair else None


def _span_of_message(entry: str) -> tuple[int, int] | None:
    """None if the entry has no header, or nothing else."""
    header = _find_header(entry)
    if header is None:
        header = _find_stampless_header(entry)
        return (header.end(), len(entry)) if header else None
    if header["pairs"]:
        if pair := _find_message_pair(entry):
            return pair.span(pair.lastindex or 0)
        if header["earlier"]:
            return None
    start, after_stamp = header.end(), header.end("after")
    if start - after_stamp <= 1:
        start = _after_bare_syslog_fields(header)
    if start < len(entry):
        return start, len(entry)
    return (after_stamp, len(entry)) if entry[after_stamp:].strip() else None


def _after_bare_syslog_fields(header: re.Match[str]) -> int:
    """Two plain words before a colon are a host and a program only after syslog's own form of stamp."""
    fields = _is_syslog_stamp(header["minute"] or "") and _find_host_and_program(header.string, header.end("after"))
    return (fields or header).end()


def _first_of(fields: dict[str, Any], names: Iterable[str], types: tuple[type, ...]) -> Any:
    """The first of these fields to be of one of these types, in any letter case, at the top or one level down."""
    for name in names:
        if type(value := fields.get(name)) in types:
            return value
    for level in (fields, *(value for value in fields.values() if isinstance(value, dict))):
        lowered = {name.lower(): value for name, value in level.items() if type(value) in types}
        for name in names:
            if name in lowered:
                return lowered[name]
    return None


def _offsets_of_string(document: str, text: str) -> list[int]:
    """Where each character of a string value is written in a JSON document, and where the last one ends."""
    written = next(
        string
        for string in _JSON_STRING.finditer(document)
        if orjson.loads(string[0]) == text and document[string.end() : string.end() + 1] != ":"
    )
    start, stop = written.start() + 1, written.end() - 1
    return [character.start() for character in _JSON_CHARACTER.finditer(document, start, stop)] + [stop]
