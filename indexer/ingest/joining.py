"""Gathering a log's records into entries, also where a runtime or a shipper has wrapped each line, or cut it."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from indexer.ingest.mapping import Incoming
from indexer.ingest.options import ReadOptions
from indexer.logs.entries import find_container_header
from indexer.logs.lines import MAX_ENTRY_LINES, entry_starts, is_json
from indexer.logs.stamps import Stamps, stamps_of
from indexer.model.kinds import Kind
from indexer.model.members import LEVELS, TIMES, Objects, object_in, present

_CARRIERS = ("log", "message")
_PARTIAL_MARKS = {
    **{"logtag": "P", "_p": "P", "_partial": True},  # Fluent Bit and Vector
    **{"partial_last": "false", "CONTAINER_PARTIAL_MESSAGE": "true"},  # Docker's fluentd and journald drivers
}
_OF_ONE_LINE = (*TIMES, *_PARTIAL_MARKS, "offset", "log.offset", "time_nano")
_OF_ONE_LINE_IF_STARTING = (
    *("partial_", "CONTAINER_PARTIAL_", "CONTAINER_LOG_", "__", "_SOURCE_", "SYSLOG_TIMESTAMP"),
    *("log.record.", "log.file.record_"),
)
_DOCKERS_LONGEST_PART = 16_384
_STANDS_ALONE = '{"'


class Joined(NamedTuple):
    entries: Incoming
    starts: list[int]
    """Each entry's first record."""
    used: int
    """The records that they took. The others may belong with what follows."""


class _Envelope(NamedTuple):
    """Of an object's members: the one that holds a line, those that mark a part, and those that tell its writer."""

    line: str
    marks: list[str]
    writer: list[str]

    def name_of_writer(self, members: dict[str, Any]) -> str:
        return str([members[member] for member in self.writer])


@dataclass
class _Writer:
    """The lines of one program, each with the first and the last record that hold it."""

    lines: list[str] = field(default_factory=list)
    firsts: list[int] = field(default_factory=list)
    lasts: list[int] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)
    """Of the last line, while it goes on."""

    def add(self, text: str, record: int, goes_on: bool) -> None:
        if self.parts:
            self.lasts[-1] = record
        else:
            self.lines.append(text)
            self.firsts.append(record)
            self.lasts.append(record)
        if goes_on or self.parts:
            self.parts.append(text)
            if not goes_on or len(self.parts) == MAX_ENTRY_LINES:
                self.close()

    def close(self) -> bool:
        """Whether the last line was still going on."""
        parts, self.parts = self.parts, []
        self.lines[-1] = "".join(parts) or self.lines[-1]
        return bool(parts)


class Joiner:
    """`state["stamped"]` says that some entry has had a stamp."""

    def __init__(self, kind: Kind, options: ReadOptions, state: dict[str, Any]) -> None:
        self._kind, self._options, self._state = kind, options, state

    def joined(self, records: list[Any], *, more_follow: bool = False, may_go_on: bool = False) -> Joined:
        """With `more_follow`, the last entry waits for lines that continue it. With `may_go_on`, a cut line waits."""
        objects = Objects.among(records, in_text=True)
        text = "".join(records) if not objects.names and set(map(type, records)) <= {str} else None
        if text is None or " stdout " in text or " stderr " in text:
            return self._wrapped(records, objects.members, more_follow, may_go_on)
        starts, stamps = self._starts(records, more_follow)
        used = starts.pop() if more_follow and starts else len(records)
        if len(starts) == used:
            entries, stamps = records[:used], Stamps(stamps.minutes[:used], stamps.seconds[:used])
        else:
            entries = [_text(records[start:stop]) for start, stop in pairwise([*starts, used])]
            stamps = Stamps([stamps.minutes[n] for n in starts], [stamps.seconds[n] for n in starts])
        self._state["stamped"] = self._state.get("stamped") or any(stamps.minutes)
        return Joined(Incoming(entries, Objects([{}] * len(entries)), stamps), starts, used)

    def whole_line_in(self, record: str) -> tuple[str | None, bool]:
        """The program's own line, or None if it may be a part of one; and whether it came in an envelope."""
        members = object_in(record) or {}
        (writer,), envelope = self._writers([record], [members]), self._envelope(members)
        may_be_part = envelope and "stream" in members and not envelope.marks and members[envelope.line][-1:] != "\n"
        is_wrapped = bool(envelope) or (not members and writer.lines[0] != record)
        return None if writer.close() or may_be_part else writer.lines[0], is_wrapped

    def _starts(self, lines: list[str], more_follow: bool) -> tuple[list[int], Stamps]:
        stamps, layout = stamps_of(lines, self._options.date_order), self._kind.layout_expression()
        stamped: list[Any] = stamps.minutes
        if layout:
            stamped = [stamp or layout.search(line) for line, stamp in zip(lines, stamped, strict=True)]
        after_stamp = bool(self._state.get("stamped"))
        return entry_starts(lines, stamped, after_stamp=after_stamp, more_follow=more_follow), stamps

    def _wrapped(self, records: list[Any], objects: list[dict[str, Any]], more_follow: bool, may_go_on: bool) -> Joined:
        """Each writer's lines are joined as those of a bare log are. An entry keeps the envelope of its first line."""
        firsts: list[int] = []
        longer: dict[int, tuple[int, str]] = {}
        used, first_stamp, end = len(records), len(records), len(records) - 1
        for writer in self._writers(records, objects):
            is_cut, is_open = writer.close(), more_follow and writer.lasts[-1] == end
            starts, stamps = self._starts(writer.lines, is_open)
            firsts += [writer.firsts[start] for start in starts]
            first_stamp = min([first_stamp, *(writer.firsts[n] for n in starts[:10] if stamps.minutes[n])])
            for start, stop in pairwise([*starts, len(writer.lines)]):
                if writer.firsts[start] < writer.lasts[stop - 1] and writer.lines[start] != _STANDS_ALONE:
                    longer[writer.firsts[start]] = writer.lasts[stop - 1], _text(writer.lines[start:stop])
            awaits_part = is_cut and end - writer.lasts[-1] < (MAX_ENTRY_LINES if more_follow else may_go_on)
            if starts and (awaits_part or (is_open and not is_json(writer.lines[-1]))):
                used = min(used, writer.firsts[starts[-1]])
        for first in sorted(longer, reverse=True):
            used = first if first < used <= longer[first][0] else used
        self._state["stamped"] = self._state.get("stamped") or first_stamp < used
        records, firsts = list(records), sorted(first for first in firsts if first < used)
        for first, (_, text) in longer.items():
            records[first] = self._rewrapped(records[first], objects[first], text)
            objects[first] = records[first] if type(records[first]) is dict else objects[first]
        return Joined(Incoming([records[n] for n in firsts], Objects([objects[n] for n in firsts])), firsts, used)

    def _writers(self, records: list[Any], objects: list[dict[str, Any]]) -> list[_Writer]:
        """Lines are one writer's if their envelopes are alike. A record that carries no line stands among bare ones."""
        writers: dict[str, _Writer] = defaultdict(_Writer)
        keep_breaks = {
            envelope.name_of_writer(members)
            for members in objects
            if type(line := members.get("log")) is str and line[-1:] == "\n" and (envelope := self._envelope(members))
        }
        for number, (record, members) in enumerate(zip(records, objects, strict=True)):
            name, text, goes_on = "", record if type(record) is str and not members else _STANDS_ALONE, False
            if members and (envelope := self._envelope(members)):
                name, text = envelope.name_of_writer(members), members[envelope.line]
                if text[-1:] == "\n":
                    text = text.rstrip("\r\n")
                elif envelope.marks:
                    goes_on = any(members[mark] == _PARTIAL_MARKS[mark] for mark in envelope.marks)
                elif "stream" in members:  # Docker keeps the line break, so a part without one goes on
                    goes_on = name in keep_breaks or len(text.encode(errors="replace")) >= _DOCKERS_LONGEST_PART
            if text is not _STANDS_ALONE and (header := find_container_header(text)):
                name, text, goes_on = name + header[2], text[header.end() :], header[3] == "P"
            writers[name].add(text, number, goes_on)
        return list(writers.values())

    def _envelope(self, members: dict[str, Any]) -> _Envelope | None:
        """A blank message is no blank line, since the other members may be what the entry is about."""
        envelope = _envelope_of(tuple(members), self._options.field)
        if envelope is None or type(line := members[envelope.line]) is not str:
            return None
        return envelope if envelope.line == "log" or self._options.field or line.strip() else None

    def _rewrapped(self, record: Any, members: dict[str, Any], text: str) -> Any:
        envelope = self._envelope(members)
        header = find_container_header(members[envelope.line] if envelope else record)
        text = f"{header[1]}F {text}" if header else text
        return members | {envelope.line: text} if envelope else text


@lru_cache(1024)
def _envelope_of(names: tuple[str, ...], field: str | None) -> _Envelope | None:
    """An object with a level is a logger's own entry, and carries no line."""
    lines = present((field,) if field else _CARRIERS, names)
    if not lines or present(LEVELS, names):
        return None
    own = (lines[0], *present(_OF_ONE_LINE, names))
    writer = [name for name in names if name not in own and not name.startswith(_OF_ONE_LINE_IF_STARTING)]
    return _Envelope(lines[0], [name for name in names if name in _PARTIAL_MARKS], writer)


def _text(lines: list[str]) -> str:
    return lines[0] if len(lines) == 1 else "\n".join(lines).rstrip("\n")
