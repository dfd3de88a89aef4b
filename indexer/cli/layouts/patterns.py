"""Phrases, gap patterns and counts."""

from collections.abc import Iterator

from indexer.cli.layouts.layout import Layout, remark_on_limit
from indexer.cli.layouts.matches import marked, place
from indexer.cli.terminal import table_lines
from indexer.model.results import Counted, Result
from indexer.model.rows import to_json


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


def _table(result: Result, width: int | None) -> Iterator[str]:
    headers = ["support", "length", *(["ratio", "lift"] if result.offsets else []), "pattern"]
    rows = []
    for row in result:
        shares = [f"{row.ratio:.4g}", f"{row.lift:.4g}"] if result.offsets else []
        rows.append([str(row.support), str(len(row.pattern)), *shares, pattern_text(row.pattern, result.kind)])
        rows += [[""] * (len(headers) - 1) + [f"  {place(match)}: {marked(match)}"] for match in row.examples]
    return table_lines(headers, rows, right=headers)


def _csv_headers(result: Result) -> list[str]:
    shares = ["ratio", "lift"] if result.offsets else []
    return ["pattern", "support", *shares, *([] if result.examples is None else ["examples"])]


def _remarks(result: Result) -> Iterator[str]:
    if not result.total and not result.notes:
        yield "Nothing reaches this threshold. Try a lower one."
    yield from remark_on_limit(result)
    if result.kind == "log" and result.offsets is None:
        yield "Phrases show shared wording and may leave entries out. `indexer templates` accounts for every entry."


def _counted_table(counted: Counted, width: int | None) -> Iterator[str]:
    yield from _table(counted, width)
    if nettree := counted.nettree:
        yield ""
        headers = ["record", "position", "paths"]
        yield from table_lines(headers, [list(map(str, node)) for node in nettree], right=headers)


def _counted_headers(counted: Counted) -> list[str]:
    return _csv_headers(counted) + ([] if counted.nodes is None else ["nettree"])


RESULT = Layout(_table, _csv_headers, _remarks)
COUNTED = Layout(_counted_table, _counted_headers, _remarks)
