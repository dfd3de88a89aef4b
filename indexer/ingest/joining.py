"""Gathering a log's records into entries, also where a runtime or a shipper has wrapped each line, or cut it."""

from collections import defaultdict
from itertools import pairwise
from typing import Any, NamedTuple

from indexer.ingest.mapping import opened
from indexer.ingest.options import ReadOptions
from indexer.logs.entries import find_container_header
from indexer.logs.lines import MAX_ENTRY_LINES, entry_starts, is_json
from indexer.logs.stamps import Stamp, stamps_of
from indexer.model.kinds import Kind
from indexer.model.members import LEVELS, TIMES, present

_CARRIERS = ("log", "message")
_PARTIAL_MARKS = {
    "logtag": "P",
    "_p": "P",
    "partial_last": "false",
    "CONTAINER_PARTIAL_MESSAGE": "true",
    "_partial": True,
}
"""Of Fluent Bit, Docker's fluentd and journald drivers, and Vector."""
_OF_ONE_LINE = (*TIMES, *_PARTIAL_MARKS, "offset", "time_nano")
_OF_ONE_LINE_IF_STARTING = ("partial_", "CONTAINER_PARTIAL_", "CONTAINER_LOG_", "__", "_SOURCE_", "SYSLOG_TIMESTAMP")
_DOCKERS_LONGEST_PART = 16_384


class Joined(NamedTuple):
    entries: list[Any]
    starts: list[int]
    """Each entry's first record."""
    used: int
    """The records that they took. The others may belong with what follows."""
    stamps: list[Stamp | None] | None


class _Line(NamedTuple):
    """A line that a program wrote, with the first and the last record that hold it."""

    text: str
    first: int
    last: int
    goes_on: bool = False


class Joiner:
    """`state["stamped"]` says that some entry has had a stamp."""

    def __init__(self, kind: Kind, options: ReadOptions, state: dict[str, Any]) -> None:
        self._kind, self._options, self._state = kind, options, state

    def joined(self, records: list[Any], *, more_follow: bool = False, may_go_on: bool = False) -> Joined:
        """With `more_follow`, the last entry waits for lines that continue it. With `may_go_on`, a cut line waits."""
        text = "\n" + "\n".join(records) if set(map(type, records)) <= {str} else "\n{"
        if "\n{" in text or " stdout " in text or " stderr " in text:
            return self._wrapped(list(map(opened, records)), more_follow, may_go_on)
        starts, stamps = self._starts(records, more_follow)
        used = starts.pop() if more_follow and starts else len(records)
        if len(starts) == used:
            entries, stamps = records[:used], stamps[:used]
        else:
            entries, stamps = [_text(records[a:b]) for a, b in pairwise([*starts, used])], [stamps[n] for n in starts]
        self._state["stamped"] = self._state.get("stamped") or any(stamps)
        return Joined(entries, starts, used, stamps)

    def _starts(self, lines: list[str], more_follow: bool) -> tuple[list[int], list[Stamp | None]]:
        stamps, layout = stamps_of(lines, self._options.date_order), self._kind.layout_expression()
        stamped = (
            [stamp or layout.search(line) for line, stamp in zip(lines, stamps, strict=True)] if layout else stamps
        )
        after_stamp = bool(self._state.get("stamped"))
        return entry_starts(lines, stamped, after_stamp=after_stamp, more_follow=more_follow), stamps

    def _wrapped(self, records: list[Any], more_follow: bool, may_go_on: bool) -> Joined:
        """Each writer's lines are joined as those of a bare log are. An entry keeps the envelope of its first line."""
        entries, waiting, end = [], [len(records)], len(records) - 1
        for lines in self._by_writer(records):
            starts, stamps = self._starts([line.text for line in lines], more_follow and lines[-1].last == end)
            for start, stop in pairwise([*starts, len(lines)]):
                first, last = lines[start].first, lines[stop - 1].last
                entries.append((first, last, lines[start:stop], stamps[start]))
            is_cut = lines[-1].goes_on and end - lines[-1].last < (MAX_ENTRY_LINES if more_follow else may_go_on)
            if starts and (is_cut or (more_follow and lines[-1].last == end and not is_json(lines[-1].text))):
                waiting.append(lines[starts[-1]].first)
        entries.sort(key=lambda entry: entry[0])
        used = min(waiting)
        for first, last, *_ in reversed(entries):
            used = first if first < used <= last else used
        entries = [entry for entry in entries if entry[0] < used]
        self._state["stamped"] = self._state.get("stamped") or any(entry[3] for entry in entries)
        joined = [
            records[first] if first == last else self._rewrapped(records[first], _text([line.text for line in lines]))
            for first, last, lines, _ in entries
        ]
        return Joined(joined, [entry[0] for entry in entries], used, None)

    def _by_writer(self, records: list[Any]) -> list[list[_Line]]:
        """Lines are one writer's if their envelopes are alike. A record that carries no line stands among bare ones."""
        parts: dict[Any, list[_Line]] = defaultdict(list)
        for number, record in enumerate(records):
            writer, text, goes_on = "", record if type(record) is str else '{"', False
            if name := self._carrier(record):
                text, goes_on = record[name], any(record.get(mark) == sign for mark, sign in _PARTIAL_MARKS.items())
                own = (name, *present(_OF_ONE_LINE, tuple(record)))
                writer = str(
                    [p for p in record.items() if p[0] not in own and not p[0].startswith(_OF_ONE_LINE_IF_STARTING)]
                )
            if header := find_container_header(text):
                writer, text, goes_on = writer + header[2], text[header.end() :], header[3] == "P"
            parts[writer].append(_Line(text, number, number, goes_on))
        return [_whole_lines(some, may_be_docker="('stream', " in writer) for writer, some in parts.items()]

    def _carrier(self, record: Any) -> str | None:
        """The member that holds a line. An object with a level is a logger's own entry, and carries none."""
        if not isinstance(record, dict) or present(LEVELS, names := tuple(record)):
            return None
        field = self._options.field
        for name in present((field,) if field else _CARRIERS, names):
            if type(record[name]) is str and (field or name == "log" or record[name].strip()):
                return name
        return None

    def _rewrapped(self, record: Any, text: str) -> Any:
        name = self._carrier(record)
        header = find_container_header(record[name] if name else record)
        text = f"{header[1]}F {text}" if header else text
        return record | {name: text} if name else text


def _whole_lines(parts: list[_Line], *, may_be_docker: bool) -> list[_Line]:
    """Docker keeps the line break, so where it is kept, a part without one goes on."""
    keeps_breaks = may_be_docker and any(part.text.endswith("\n") for part in parts)
    lines, texts, first = [], list[str](), 0
    for number, part in enumerate(parts, 1):
        is_cut = may_be_docker and (keeps_breaks or len(part.text.encode(errors="replace")) >= _DOCKERS_LONGEST_PART)
        goes_on, first = part.goes_on or (is_cut and not part.text.endswith("\n")), first if texts else part.first
        texts.append(part.text)
        if not goes_on or number == len(parts) or len(texts) == MAX_ENTRY_LINES:
            lines.append(_Line("".join(texts).rstrip("\r\n"), first, part.last, goes_on))
            texts.clear()
    return lines


def _text(lines: list[str]) -> str:
    return lines[0] if len(lines) == 1 else "\n".join(lines).rstrip("\n")
