"""Telling a log entry's message from its header, and from the envelopes around it."""

import re

import orjson

from indexer.base.expressions import Expression
from indexer.logs.stamps import LEVEL, STAMP, find_stamp, uncoloured, with_real_month
from indexer.model.members import QUOTED, message_in, object_in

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
)"""
"""What may stand between the time and the level."""

SECOND_HEADER_LINE = r"\ [\w.$]++(?:\ [\w$<>]++)?\n[A-Z]{4,}+:\ "
"""java.util.logging puts the class and the method after the stamp, and the level on the next line."""

_HEADER = rf"""{STAMP} (?P<after>(?(bracket)[^\[\]\n]{{0,80}}+\](?=.*?\S)|(?!)) | (?:\ ?\#\d++(?!\#))?[\]"]?+) (?:
    (?(client)\ |(?!))
  | (?(uptime)\ *+|(?!))
  | (?(priority)(?:\ \S++){{4}}\ (?:-|(?:\[(?:{QUOTED}|\\.|[^\]\n])*+\])++)\ ++|(?!))      # syslog, RFC 5424
  | (?(pairs)(?:\ (?:level|lvl)=\w++)?|(?!))
  | (?P<program>\ [\w.:/@\#-]++\ (?:[^\s\[:]++\[\d++\](?:\ \([^)\n]*+\))?|kernel|sudo|su|systemd):\ +
      | \ (?:stdout|stderr)\ [FP]\ )                                                      # syslog; a container
  | {SECOND_HEADER_LINE}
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
_opens_with_pairs = re.compile(r"(?:level|lvl|msg)=\S").match
_find_message_pair = re.compile(
    rf'(?:{QUOTED}|[^\s"]++|\s)*?(?<!\S)(?:msg|message)=(?:"((?:[^"\\]|\\.)++)"|([^\s"]++))'
).match

_find_host_and_program = re.compile(
    rf" (?!{LEVEL}|[A-Z][a-z]+ )([\w.:/@#-]++) +([^\s:]++)"
    r"(?: [^\s:\d]*+\d[^\s:]*+|(?: [A-Z][a-z]++){2,3}\[\d++\])?: +"  # a version, or a name of several words
).match
_is_syslog_stamp = re.compile(r"(?:\D+|\d+[月월]) +\d+ \d+:\d+").fullmatch
_is_host = re.compile(r"[a-z].*[\d.-].*|localhost|web|www|mail|mx").fullmatch
_is_program = re.compile(r"(?i)\w+[-/]\S+|\w*[cghkmpstx]d|cron|dovecot|exim|haproxy|nginx|postgres|root").fullmatch
_ends_a_clause = re.compile(
    r"(?i)\w+(?:ed|ing|ion|ure|ly)|error|timeout|request|response|result|query|status|state|reason|said|sent|lost|done"
).fullmatch

find_container_header = re.compile(r"(\d{4}-\d\d-\d\dT\S++ (stdout|stderr) )([FP])(?::\S*+)?(?: |$)").match
"""As CRI-O and containerd write it. P marks a part of a line that goes on."""

_JSON_STRING = re.compile(QUOTED)
_JSON_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u....|\\u....|\\.|.", re.DOTALL)
_MOST_LAYERS = 5

_Span = tuple[int, int]


def has_header(entry: str) -> bool:
    plain = uncoloured(entry)
    if stamp := find_stamp(plain):
        return (stamp["epoch"] or "1")[0] == "1"  # a bar code has thirteen digits too
    return bool(_find_stampless_header(plain) or _opens_with_pairs(plain))


def message_of(entry: str, places: list[int] | None = None, layout: Expression | None = None) -> str:
    """What is left of an entry without its envelopes and headers.

    `places` holds an offset for each character of the entry and one for its end, and is narrowed to the message.
    """
    entry, goes_on = uncoloured(entry), True
    for _ in range(_MOST_LAYERS):
        if entry[:1] == "{" and (message := carried_by(entry)) is not entry:
            if places is not None:
                places[:] = [places[offset] for offset in _offsets_of_string(entry, message)]
            entry, goes_on = uncoloured(message), True
            continue
        if not (goes_on or entry[:1] == "[" or entry[:2].isdigit()) or (entry[:1] == "{" and not layout):
            break
        spans, goes_on = _spans_of_message(entry, layout)
        if not spans:
            break
        if places is not None:
            places[:] = [place for start, stop in spans for place in places[start:stop]] + [places[spans[-1][1]]]
        entry = "".join(entry[start:stop] for start, stop in spans)
    return entry


def carried_by(entry: str) -> str:
    """The message of an entry that is a JSON object with one. Any other entry is its own."""
    message = message_in(object_in(entry) or {})
    return message if message and not message.isspace() else entry


def own_line(entry: str) -> str:
    """The first line that the program wrote, without what a runtime or a shipper put around it."""
    line = uncoloured(carried_by(entry).partition("\n")[0])
    return line[header.end() :] if (header := find_container_header(line)) else line


def pair_in(entry: str, name: str) -> str | None:
    """The value of NAME=value, NAME: value or "NAME": "value" in an entry."""
    pair = re.search(rf"""(?<![\w.]){re.escape(name)}["']?(?:=|: ?)(?:"([^"]*)"|'([^']*)'|([^\s,;)\]}}]+))""", entry)
    return pair[pair.lastindex or 0] if pair else None


def _spans_of_message(entry: str, layout: Expression | None) -> tuple[list[_Span], bool]:
    """None if the entry has no header, or nothing else; and whether it carries another program's line."""
    end = len(entry)
    if container := find_container_header(entry):
        return [(container.end(), end)], True
    if layout and (laid_out := layout.search(line := entry.partition("\n")[0])):
        has_message = laid_out.groupdict().get("message") is not None
        return [laid_out.span("message") if has_message else (laid_out.end(), len(line)), (len(line), end)], False
    header = with_real_month(_find_header(entry))
    if (header["pairs"] if header else _opens_with_pairs(entry)) and (pair := _find_message_pair(entry)):
        return [pair.span(pair.lastindex or 0)], False
    if header is None:
        header = _find_stampless_header(entry)
        return [(header.end(), end)] if header else [], False
    if header["earlier"]:
        return [], False
    start, after_stamp = header.end(), header.end("after")
    if bare := start - after_stamp <= 1 and _bare_syslog_fields(header):
        start = bare.end()
    if start == end:
        return [(after_stamp, end)] if entry[after_stamp:].strip() else [], False
    label = [header.span("label")] if header["label"] else []  # it may be an outcome, such as ok
    return [*label, (start, end)], bool(bare or header["program"] or header["priority"])


def _bare_syslog_fields(header: re.Match[str]) -> re.Match[str] | None:
    """Two plain words before a colon are a host and a program after syslog's own stamp, or if they look the part."""
    fields, minute = _find_host_and_program(header.string, header.end("after")), header["minute"] or ""
    if not fields or _is_syslog_stamp(minute):
        return fields
    is_rsyslog_stamp = len(header["second"] or "") == len("00.000000") and len(header["rest"]) == len("+00:00")
    looks_the_part = is_rsyslog_stamp or _is_host(fields[1]) or _is_program(fields[2])
    return fields if minute[10:11] == "T" and looks_the_part and not _ends_a_clause(fields[2]) else None


def _offsets_of_string(document: str, text: str) -> list[int]:
    """Where each character of a string value is written in a JSON document, and where the last one ends."""
    written = next(
        string
        for string in _JSON_STRING.finditer(document)
        if orjson.loads(string[0]) == text and document[string.end() : string.end() + 1] != ":"
    )
    start, stop = written.start() + 1, written.end() - 1
    return [character.start() for character in _JSON_CHARACTER.finditer(document, start, stop)] + [stop]
