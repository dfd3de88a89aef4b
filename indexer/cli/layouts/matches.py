"""The matches of `find`."""

from collections.abc import Iterator
from pathlib import PurePath

from indexer.cli.layouts.layout import Layout, remark_on_limit
from indexer.cli.terminal import fitted, printable, table_lines, width_of
from indexer.model.results import Found, Match

_MORE = "  …"
_VALUE_WIDTH = 40
"""On a terminal, so that one long value leaves room for the other fields."""


def place(match: Match) -> str:
    return str(next(name for name in (match.id, match.key, _file_and_row(match)) if name is not None))


def marked(match: Match) -> str:
    text = match.text
    for start, stop in reversed(match.spans):
        text = f"{text[:start]}«{text[start:stop]}»{text[stop:]}"
    return " ".join(text.split())


def _file_and_row(match: Match) -> str:
    if not match.source:
        return f"#{match.record}"
    return PurePath(match.source).name + (f":{match.row}" if match.row else "")


def _time(match: Match) -> str:
    return f"{match.time:%Y-%m-%d %H:%M:%S}" if match.time else ""


def _other_fields(match: Match) -> dict[str, object]:
    """Those that its place does not show, starting with those that its text does not show either."""
    fields = dict(sorted(match.fields.items(), key=lambda field: str(field[1]) in match.text))
    if fields.get("source") == match.source:
        fields.pop("source", None)
    is_named = match.id is not None or match.key is not None
    return {"source": _file_and_row(match)} | fields if is_named and match.source else fields


def _heading(match: Match, fields: dict[str, object], width: int | None) -> str:
    """With as many whole fields as fit."""
    heading = printable(f"{place(match)}  {_time(match)}".rstrip())
    for name, value in fields.items():
        longer = f"{heading}  {printable(name)}={fitted(str(value), width and _VALUE_WIDTH)}"
        if width and width_of(longer + _MORE) > width:
            return heading + _MORE
        heading = longer
    return heading


def _table(found: Found, width: int | None) -> Iterator[str]:
    """Fields take a line above the text, which is never cut."""
    matches = [(match, _other_fields(match)) for match in found]
    if not any(fields for _, fields in matches):
        yield from table_lines(["record", "time", "text"], [[place(m), _time(m), marked(m)] for m, _ in matches])
        return
    for match, fields in matches:
        yield _heading(match, fields, width)
        yield f"    {printable(marked(match))}"


def _csv_headers(found: Found) -> list[str]:
    fields = ["fields"] * any(match.fields for match in found)
    return ["record", "key", "id", "time", "position", "text", "source", "row", *fields]


def _remarks(found: Found) -> Iterator[str]:
    if found.total:
        seen = [time.isoformat(timespec="seconds") for time in (found.first_seen, found.last_seen) if time]
        when = "; first seen {}, last {}".format(*seen) if seen else ""
        yield f"{found.occurrences:,} occurrences in {found.total:,} of {found.records:,} records{when}."
    elif found.records:
        yield "No record contains it."
    yield from remark_on_limit(found)


FOUND = Layout(_table, _csv_headers, _remarks)
