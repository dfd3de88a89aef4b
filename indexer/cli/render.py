"""Writing answers as a table, JSON Lines or CSV."""

import csv
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from indexer.cli.layouts import matches, patterns, templates, values
from indexer.cli.layouts.layout import Layout
from indexer.cli.terminal import columns, printable, say
from indexer.cli.wording import in_flags
from indexer.model.results import Answer, Counted, Found, Result, TemplateTable, ValueTable
from indexer.model.rows import plain_rows, to_json

_FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NESTED = (dict, list, tuple)
_LAYOUTS: dict[type[Answer[Any]], Layout] = {
    Result: patterns.RESULT,
    Counted: patterns.COUNTED,
    Found: matches.FOUND,
    TemplateTable: templates.TEMPLATES,
    ValueTable: values.VALUES,
}


def write(answer: Answer[Any], form: str) -> None:
    """Rows go to standard output; totals and notes to standard error."""
    {"table": _write_table, "jsonl": _write_jsonl, "csv": _write_csv}[form](answer)
    sys.stdout.flush()
    for remark in _LAYOUTS[type(answer)].remarks(answer):
        say(remark)
    for note in answer.notes:
        say(in_flags(note))


def table(answer: Answer[Any], width: int | None) -> Iterator[str]:
    return _LAYOUTS[type(answer)].table(answer, width)


def _write_table(answer: Answer[Any]) -> None:
    if len(answer):
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        sys.stdout.writelines(f"{line}\n" for line in table(answer, columns(sys.stdout)))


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
            row["pattern"] = patterns.pattern_text(row["pattern"], answer.kind)
            row["examples"] = "\n".join(example["text"] for example in row.get("examples", ()))
        cells = (to_json(cell).decode() if isinstance(cell, _NESTED) else cell for cell in map(row.get, headers))
        writer.writerow([shown(_inert(cell)) if isinstance(cell, str) else cell for cell in cells])


def _inert(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from reading the cell as a formula."""
    return f"'{cell}" if _FORMULA_START.match(cell) else cell
