"""Writing answers as a table, JSON Lines or CSV."""

import csv
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from indexer.cli.terminal import printable, say, table_lines
from indexer.cli.wording import in_flags
from indexer.model.results import Answer, Counted, Found, Match, Result
from indexer.model.rows import plain_rows, to_json

_FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def write(answer: Answer[Any], form: str) -> None:
    """Rows go to standard output; totals and notes to standard error."""
    {"table": _write_table, "jsonl": _write_jsonl, "csv": _write_csv}[form](answer)
    sys.stdout.flush()
    if isinstance(answer, Found) and answer.first_seen and answer.last_seen:
        first, last = (time.isoformat(timespec="seconds") for time in (answer.first_seen, answer.last_seen))
        say(
            f"{answer.occurrences:,} occurrences in {answer.total:,} of {answer.records:,} records; "
            f"first seen {first}, last {last}."
        )
    if len(answer) < answer.total:
        say(f"Showing {len(answer):,} of {answer.total:,} rows. Use --limit for more or fewer.")
    elif not answer.total and answer.records and isinstance(answer, Found):
        say("No record contains it.")
    elif not answer.total and not answer.notes:
        say("Nothing reaches this threshold. Try a lower one.")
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
    if isinstance(answer, Found):
        rows = [[_place(match), f"{match.time:%Y-%m-%d %H:%M:%S}", _marked(match)] for match in answer]
        yield from table_lines(["record", "time", "text"], rows)
        return
    assert isinstance(answer, Result)
    headers = ["support", "length", *(["ratio", "lift"] if answer.offsets else []), "pattern"]
    rows = []
    for row in answer:
        shares = [f"{row.ratio:.4g}", f"{row.lift:.4g}"] if answer.offsets else []
        rows.append([str(row.support), str(len(row.pattern)), *shares, pattern_text(row.pattern, answer.kind)])
        rows += [[""] * (len(headers) - 1) + [f"  {_place(match)}: {_marked(match)}"] for match in row.examples]
    yield from table_lines(headers, rows, right=headers)
    if isinstance(answer, Counted) and (nettree := answer.nettree):
        yield ""
        headers = ["record", "position", "paths"]
        yield from table_lines(headers, [list(map(str, node)) for node in nettree], right=headers)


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
    if isinstance(answer, Found):
        headers = ["record", "key", "id", "time", "position", "text"]
    else:
        assert isinstance(answer, Result)
        headers = ["pattern", "support", *(["ratio", "lift"] if answer.offsets else [])]
        headers += ["examples"] * (answer.examples is not None)
        headers += ["nettree"] * (isinstance(answer, Counted) and answer.nodes is not None)
    print(",".join(headers))
    shown = printable if sys.stdout.isatty() else str
    for row in plain_rows(answer):
        if "pattern" in row:
            row["pattern"] = pattern_text(row["pattern"], answer.kind)
            row["examples"] = "\n".join(example["text"] for example in row.get("examples", ()))
            row["nettree"] = to_json(row["nettree"]).decode() if "nettree" in row else ""
        writer.writerow([shown(_inert(cell)) if isinstance(cell := row[name], str) else cell for name in headers])


def _inert(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from reading the cell as a formula."""
    return f"'{cell}" if _FORMULA_START.match(cell) else cell


def _place(match: Match) -> str:
    return str(next(name for name in (match.id, match.key, f"#{match.record}") if name is not None))


def _marked(match: Match) -> str:
    text = match.text
    for start, stop in reversed(match.spans):
        text = f"{text[:start]}«{text[start:stop]}»{text[stop:]}"
    return " ".join(text.split())
