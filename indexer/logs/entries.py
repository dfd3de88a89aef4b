"""Telling a log entry's message from its header, and from the envelopes around it."""

import re
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import orjson

from indexer.base.arrays import Array
from indexer.base.expressions import Expression
from indexer.logs.stamps import LEVEL, STAMP, find_stamp, uncoloured, with_real_month
from indexer.model.members import MESSAGES, QUOTED, message_in, object_in, plain_name

_BRACKETS = r"(?:\[(?:[^\[\]\n]++|\[[^\[\]\n]*+\])*+\])"
_GAP = r"(?:[\ \t|:,]|-++(?=\s))"
_NO_LOGGER = "".join(
    f"(?<!{end})" for end in ("Exception", "Error", "yaml", "yml", "toml", "txt", "csv", r"\.json", r"\.xml", r"\.conf")
)
LOGGER = rf"(?!\w++/\w++:?\s)[A-Za-z_][\w$]*+(?:(?:\.|::|/)[A-Za-z_][\w$]*+)++{_NO_LOGGER}"
"""A qualified name. A plain word in its place may as well open the message, so it is kept."""
_LEVEL_AND_LOGGER = rf"{LEVEL}:(?:(?:root|{LOGGER}):|[A-Za-z_][\w-]*+:(?!\s|//))"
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
        (?: {_GAP}*+ (?:{LOGGER}(?::[\w<>]++){{0,2}}(?=:\s|\t|\ ++[-:|\[]) | [\w$]++:\d++(?=\ ++-\ ))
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

_JSON_STRING = re.compile(rf"({QUOTED})\s*+:\s*+({QUOTED})|{QUOTED}")
"""With its name, if it has one."""
_JSON_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u....|\\u....|\\.", re.DOTALL)
_IN_BRACKETS = re.compile(_BRACKETS)
_MOST_LAYERS = 5
_LONGEST_HEADER = 2000

_Span = tuple[int, int]


class Layer(NamedTuple):
    """A header or an envelope, with what it encloses."""

    text: str
    inner: str
    spans: list[_Span] | None
    """Of the inner text. None if it is a string within JSON."""
    header: re.Match[str] | None = None
    carries: bool = False
    """The inner text is another program's line, and may have a header of its own."""
    is_pairs: bool = False

    @property
    def own_text(self) -> str:
        """Of a header: what stands before the message."""
        return self.text[: self.spans[-1][0]] if self.spans else ""


def has_header(entry: str) -> bool:
    plain = uncoloured(entry)
    if stamp := find_stamp(plain):
        return (stamp["epoch"] or "1")[0] == "1"  # a bar code has thirteen digits too
    return bool(_find_stampless_header(plain) or _opens_with_pairs(plain))


def message_of(entry: str, layout: Expression | None = None) -> str:
    """What is left of an entry without its envelopes and headers."""
    return layers_of(entry, layout)[1]


def layers_of(entry: str, layout: Expression | None) -> tuple[list[Layer], str]:
    """The envelopes and headers around an entry's message, the outermost first, and that message."""
    entry, layers = uncoloured(entry), list[Layer]()
    while len(layers) < _MOST_LAYERS:
        if entry[:1] == "{" and (message := carried_by(entry)) is not entry:
            layer: Layer | None = Layer(entry, message, None, carries=True)
        elif entry[:1] == "{" and not layout:
            break
        else:
            may_have_header = not layers or layers[-1].carries or entry[:1] == "[" or entry[:2].isdigit()
            layer = _header_of(entry, layout) if may_have_header else None
        if layer is None:
            break
        layers.append(layer)
        entry = uncoloured(layer.inner)
    return layers, entry


def original_offsets(layers: list[Layer], offsets: Array) -> Array:
    """From offsets in what these layers enclose to those in the entry."""
    for layer in reversed(layers):
        if layer.spans is None:
            cuts, targets = _escapes_in(layer)
        else:
            cuts = [0, *accumulate(stop - start for start, stop in layer.spans[:-1])]
            targets = [start for start, _ in layer.spans]
        shifts = np.subtract(targets, cuts).astype(offsets.dtype)
        offsets = offsets + (shifts[np.searchsorted(cuts, offsets, "right") - 1] if len(cuts) > 1 else shifts[0])
    return offsets


def outside_brackets(layer: Layer) -> str:
    """A header's own text, with spaces for the brackets after its stamp, which may hold any word."""
    text, start = layer.own_text[:_LONGEST_HEADER], layer.header.end("after") if layer.header else 0
    return text[:start] + _IN_BRACKETS.sub(lambda found: " " * len(found[0]), text[start:])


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


def _header_of(entry: str, layout: Expression | None) -> Layer | None:
    """None if the entry has no header, or nothing else."""
    end, header = len(entry), None

    def around(*spans: _Span, carries: bool = False, is_pairs: bool = False) -> Layer:
        return Layer(entry, "".join([entry[start:stop] for start, stop in spans]), [*spans], header, carries, is_pairs)

    if container := find_container_header(entry):
        return around((container.end(), end), carries=True)
    if layout and (laid_out := layout.search(line := entry.partition("\n")[0])):
        has_message = laid_out.groupdict().get("message") is not None
        return around(laid_out.span("message") if has_message else (laid_out.end(), len(line)), (len(line), end))
    header = with_real_month(_find_header(entry))
    if (header["pairs"] if header else _opens_with_pairs(entry)) and (pair := _find_message_pair(entry)):
        return around(pair.span(pair.lastindex or 0), is_pairs=True)
    if header is None:
        stampless = _find_stampless_header(entry)
        return stampless and around((stampless.end(), end))
    if header["earlier"]:
        return None
    start, after_stamp = header.end(), header.end("after")
    if bare := start - after_stamp <= 1 and _bare_syslog_fields(header):
        start = bare.end()
    if start == end:
        return around((after_stamp, end)) if entry[after_stamp:].strip() else None
    label = [header.span("label")] if header["label"] else []  # it may be an outcome, such as ok
    return around(*label, (start, end), carries=bool(bare or header["program"] or header["priority"]))


def _bare_syslog_fields(header: re.Match[str]) -> re.Match[str] | None:
    """Two plain words before a colon are a host and a program after syslog's own stamp, or if they look the part."""
    fields, minute = _find_host_and_program(header.string, header.end("after")), header["minute"] or ""
    if not fields or _is_syslog_stamp(minute):
        return fields
    is_rsyslog_stamp = len(header["second"] or "") == len("00.000000") and len(header["rest"]) == len("+00:00")
    looks_the_part = is_rsyslog_stamp or _is_host(fields[1]) or _is_program(fields[2])
    return fields if minute[10:11] == "T" and looks_the_part and not _ends_a_clause(fields[2]) else None


def carried_span(layer: Layer) -> _Span:
    """Where an envelope has its message, less the quotes. Another member may say the same."""
    if layer.spans:
        return layer.spans[0]
    members = [member for member in _JSON_STRING.finditer(layer.text) if member[1]]
    names = tuple(orjson.loads(member[1]) for member in members)
    return next(
        (member.start(2) + 1, member.end(2) - 1)
        for wanted in MESSAGES
        for name, member in zip(names, members, strict=True)
        if plain_name(name) == wanted and orjson.loads(member[2]) == layer.inner
    )


def _escapes_in(layer: Layer) -> tuple[list[int], list[int]]:
    """The offsets in a JSON envelope's message at which it starts and each escape ends, and the same in the JSON."""
    start, stop = carried_span(layer)
    cuts, targets = [0], [start]
    for escape in _JSON_ESCAPE.finditer(layer.text, start, stop):
        cuts.append(cuts[-1] + escape.start() - targets[-1] + 1)
        targets.append(escape.end())
    return cuts, targets
