"""Writing answers as a table, JSON Lines or CSV."""

import csv
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import PurePath
from typing import Any, NamedTuple

from indexer.cli.terminal import printable, say, table_lines
from indexer.cli.wording import in_flags
from indexer.model.results import Answer, Counted, Found, Match, Result
from indexer.model.rows import plain_rows, to_json

_FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def write(answer: Answer[Any], form: str) -> None:
    """Rows go to standard output; totals and notes to standard error."""
    {"table": _write_table, "jsonl": _write_jsonl, "csv": _write_csv}[form](answer)
    sys.stdout.flush()
    for remark in _LAYOUTS[type(answer)].remarks(answer):
        say(remark)
    if len(answer) < answer.total:
        say(f"Showing {len(answer):,} of {answer.total:,} rows. Use --limit for more or fewer.")
    for note in answer.notes:
        say(in_flags(note))


def pattern_text(pattern: tuple[str, ...], kind: str = "") -> str:
    """Symbols with spaces between them, or a JSON array if spaces do not part them. `--pattern` reads both."""
    if kind == "log-events":
        return to_json(pattern).decode()
    text = " ".join(pattern)
    return (
        text
        if len(text.split()) == len(pattern) == text.count(" ") + 1 and text[0] != "["
        else to_json(pattern).decode()
    )


def table(answer: Answer[Any]) -> Iterator[str]:
    return _LAYOUTS[type(answer)].table(answer)


def _write_table(answer: Answer[Any]) -> None:
    if len(answer):
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        sys.stdout.writelines(f"{line}\n" for line in table(answer))


def _write_jsonl(answer: Answer[Any]) -> None:
    write_json_lines(plain_rows(answer))


def write_json_lines(values: Iterable[Any]) -> None:
    lines = map(to_json, values)
    while some := list(islice(lines, 4096)):
        text = b"\n".join(map(_for_terminal, some) if sys.stdout.isatty() else some)
        sys.stdout.buffer.write(text + b"\n")


def _for_terminal(line: bytes) -> bytes:
    """JSON leaves the controls above U+007E as they are."""
    return re.sub(
        "[\x7f-\x9f\u2028-\u202e\u2066-\u2069]", lambda match: f"\\u{ord(match[0]):04x}", line.decode()
    ).encode()


def _write_csv(answer: Answer[Any]) -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    writer = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    headers = _LAYOUTS[type(answer)].csv_headers(answer)
    print(",".join(headers))
    shown = printable if sys.stdout.isatty() else str
    for row in plain_rows(answer):
        if "pattern" in row:
            row["pattern"] = pattern_text(row["pattern"], answer.kind)
            row["examples"] = "\n".join(example["text"] for example in row.get("examples", ()))
            row["nettree"] = to_json(row["nettree"]).decode() if "nettree" in row else ""
        elif "fields" in headers:
            row["fields"] = to_json(row["fields"]).decode()
        writer.writerow([shown(_inert(cell)) if isinstance(cell := row[name], str) else cell for name in headers])


def _inert(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from reading the cell as a formula."""
    return f"'{cell}" if _FORMULA_START.match(cell) else cell


def _place(match: Match) -> str:
    place = f"{PurePath(match.source).name}:{match.row}" if match.source else f"#{match.record}"
    return str(next(name for name in (match.id, match.key, place) if name is not None))


def _marked(match: Match) -> str:
    text = match.text
    for start, stop in reversed(match.spans):
        text = f"{text[:start]}«{text[start:stop]}»{text[stop:]}"
    return " ".join(text.split())


def _result_table(result: Result) -> Iterator[str]:
    headers = ["support", "length", *(["ratio", "lift"] if result.offsets else []), "pattern"]
    rows = []
    for row in result:
        shares = [f"{row.ratio:.4g}", f"{row.lift:.4g}"] if result.offsets else []
        rows.append([str(row.support), str(len(row.pattern)), *shares, pattern_text(row.pattern, result.kind)])
        rows += [[""] * (len(headers) - 1) + [f"  {_place(match)}: {_marked(match)}"] for match in row.examples]
    return table_lines(headers, rows, right=headers)


def _result_headers(result: Result) -> list[str]:
    shares = ["ratio", "lift"] if result.offsets else []
    return ["pattern", "support", *shares, *([] if result.examples is None else ["examples"])]


def _result_remarks(result: Result) -> Iterator[str]:
    if not result.total and not result.notes:
        yield "Nothing reaches this threshold. Try a lower one."


def _counted_table(counted: Counted) -> Iterator[str]:
    yield from _result_table(counted)
    if nettree := counted.nettree:
        yield ""
        headers = ["record", "position", "paths"]
        yield from table_lines(headers, [list(map(str, node)) for node in nettree], right=headers)


def _counted_headers(counted: Counted) -> list[str]:
    return _result_headers(counted) + ([] if counted.nodes is None else ["nettree"])


def _found_table(found: Found) -> Iterator[str]:
    names = list(dict.fromkeys(name for match in found for name in match.fields if name != "source"))
    rows = []
    for match in found:
        time = f"{match.time:%Y-%m-%d %H:%M:%S}" if match.time else ""
        rows.append([_place(match), time, *(str(match.fields.get(name, "")) for name in names), _marked(match)])
    return table_lines(["record", "time", *map(printable, names), "text"], rows)


def _found_headers(found: Found) -> list[str]:
    fields = ["fields"] * any(match.fields for match in found)
    return ["record", "key", "id", "time", "position", "text", "source", "row", *fields]


def _found_remarks(found: Found) -> Iterator[str]:
    if found.total:
        seen = [time.isoformat(timespec="seconds") for time in (found.first_seen, found.last_seen) if time]
        when = "; first seen {}, last {}".format(*seen) if seen else ""
        yield f"{found.occurrences:,} occurrences in {found.total:,} of {found.records:,} records{when}."
    elif found.records:
        yield "No record contains it."


class _Layout(NamedTuple):
    table: Callable[[Any], Iterator[str]]
    csv_headers: Callable[[Any], list[str]]
    remarks: Callable[[Any], Iterator[str]]
    """What is said after the rows, in any format."""


_LAYOUTS: dict[type[Answer[Any]], _Layout] = {
    Result: _Layout(_result_table, _result_headers, _result_remarks),
    Counted: _Layout(_counted_table, _counted_headers, _result_remarks),
    Found: _Layout(_found_table, _found_headers, _found_remarks),
}
