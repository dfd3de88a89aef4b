"""Which of a program's lines start an entry, and which continue the one before."""

import re
from collections.abc import Sequence

from indexer.logs.entries import SECOND_HEADER_LINE
from indexer.logs.stamps import LEVEL, uncoloured

MAX_ENTRY_LINES = 2000
"""Further continuation lines start another entry."""
_MAX_BODY_LINES, MAX_ANNOUNCED_LINES = 10, 200

_is_part_of_trace = re.compile(
    r"\s|Caused by: |Traceback \(most|During handling of|The above exception |#\d+ +[/{]|\[?(?i:stack ?trace)[:\]]"
).match
_names_exception = re.compile(r"[\w.$]+(?:Error|Exception|Interrupt|Exit)(?::|$)").match
_starts_with_level = re.compile(rf" *\[?{LEVEL}\b").match
_completes_header = re.compile(rf".{{9,32}}?:\d\d(?: [AP]M)?{SECOND_HEADER_LINE}").match
_tells_of_trouble = re.compile(
    r"(?i)\b(?:err|warn|severe|crit|fatal|panic|fail|refus|denied|cannot|can't|unable|timed? ?out|killed)|exception"
).search
_JSON_OPENINGS = ('{"', '{ "')


def entry_starts(lines: list[str], stamped: Sequence[object], *, after_stamp: bool, more_follow: bool) -> list[int]:
    """The first line of each entry. `after_stamp` says that an entry before these lines had a stamp."""
    if all(stamped) or all(map(is_json, lines)):
        return list(range(len(lines)))
    starts: list[int] = []
    stamps, end_of_body = int(after_stamp), 0
    for number, line in enumerate(lines):
        if stamped[number]:
            stamps += 1
        elif not line.strip():
            continue
        elif starts and number - starts[-1] < MAX_ENTRY_LINES and not (is_json(line) or is_json(lines[starts[-1]])):
            has_stamp = bool(stamped[starts[-1]])
            if number < end_of_body or _is_trace(lines, number, after_stamp=has_stamp):
                continue
            if has_stamp and number == starts[-1] + 1 and _completes_header(f"{lines[number - 1]}\n{line}"):
                continue
            if has_stamp:
                end_of_body = _end_of_body(lines, stamped, starts[-1], number, stamps > 1, more_follow)
                if end_of_body > number:
                    continue
        starts.append(number)
    return starts


def is_json(line: str) -> bool:
    return line.startswith(_JSON_OPENINGS)


def is_part_of_trace(line: str) -> bool:
    """As it is after a stamped line."""
    return _is_trace([line], 0, after_stamp=True)


def _is_trace(lines: list[str], number: int, *, after_stamp: bool) -> bool:
    may_name_exception = after_stamp or lines[number - 1][:1].isspace()
    return bool(_is_part_of_trace(lines[number]) or (may_name_exception and _names_exception(lines[number])))


def _end_of_body(
    lines: list[str], stamped: Sequence[object], start: int, first: int, stamps_are_usual: bool, more_follow: bool
) -> int:
    """Where the loose lines from `first` on end, if they continue the entry at `start`, and else `first`.

    They do if the entry announces them, or if they are few, all differ and bring no bad news of their own. Lines that
    another writer printed between two entries must not vanish into the first.
    """
    is_announced = lines[first - 1].rstrip().endswith((":", ",", "{", "[", "(", "\\"))
    is_calm = not _tells_of_trouble("\n".join(lines[start : min(first, start + 3)]))
    loose: list[str] = []
    for number in range(first, len(lines)):
        line = lines[number]
        if stamped[number] or (line and not is_announced and _is_trace(lines, number, after_stamp=True)):
            return number
        if _starts_with_level(uncoloured(line)) or is_json(line):
            return number if stamps_are_usual else first
        is_foreign = not is_announced and line and (line in loose or (is_calm and _tells_of_trouble(line)))
        loose += [line] if line and not line[0].isspace() else []
        if is_foreign or len(loose) > (MAX_ANNOUNCED_LINES if is_announced else _MAX_BODY_LINES):
            return first
    return len(lines) if more_follow or stamps_are_usual else first
