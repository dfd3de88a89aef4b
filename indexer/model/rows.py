"""Answers as plain JSON values, with the same fields in every interface."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import orjson

from indexer.model.results import (
    Answer,
    Counted,
    Found,
    Match,
    Plot,
    Result,
    Row,
    TemplateRow,
    TemplateTable,
    ValueRow,
    ValueTable,
)


def plain_rows(answer: Answer[Any]) -> Iterator[dict[str, Any]]:
    return _FORMS[type(answer)].rows(answer)


def plain_summary(answer: Answer[Any]) -> dict[str, Any]:
    """Everything about an answer but its rows."""
    plain = {name: getattr(answer, name) for name in ("kind", "total", "records", "exact", "complete", "notes")}
    return plain | {"version": answer.version._asdict()} | _FORMS[type(answer)].totals(answer)


def to_json(value: Any) -> bytes:
    """Integers of any size are written in full."""
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        return orjson.dumps(_with_big_integers(value))


def _with_big_integers(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _with_big_integers(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [_with_big_integers(part) for part in value]
    return orjson.Fragment(str(value)) if type(value) is int else value


def plain_row(row: Row) -> dict[str, Any]:
    plain: dict[str, Any] = {"pattern": row.pattern, "support": row.support}
    if row.ratio is not None:
        plain["ratio"], plain["lift"] = row.ratio, row.lift
    if row.examples:
        plain["examples"] = [_plain_match(match) for match in row.examples]
    return plain


def _plain_match(match: Match) -> dict[str, Any]:
    return match._asdict() | {"time": match.time and match.time.isoformat()}


def plain_template(row: TemplateRow) -> dict[str, Any]:
    return row._asdict() | {
        name: time and time.isoformat() for name, time in (("first_seen", row.first_seen), ("last_seen", row.last_seen))
    }


def _plain_value(row: ValueRow) -> dict[str, Any]:
    return {name: value for name, value in row._asdict().items() if value is not None}


def _counted_rows(counted: Counted) -> Iterator[dict[str, Any]]:
    nettree = {} if (nodes := counted.nettree) is None else {"nettree": [node._asdict() for node in nodes]}
    return (plain_row(row) | nettree for row in counted)


def _found_totals(found: Found) -> dict[str, Any]:
    return {"occurrences": found.occurrences, "first_seen": found.first_seen, "last_seen": found.last_seen}


def _template_totals(table: TemplateTable) -> dict[str, Any]:
    return {"start": table.start, "step": table.step, "worst_hidden": table.worst_hidden}


def _plot_totals(plot: Plot) -> dict[str, Any]:
    return {} if plot.step is None else {"step": plot.step}


class _Form(NamedTuple):
    rows: Callable[[Any], Iterator[dict[str, Any]]]
    totals: Callable[[Any], dict[str, Any]] = lambda answer: {}
    """Those that only this type of answer has."""


_FORMS: dict[type[Answer[Any]], _Form] = {
    Result: _Form(lambda result: map(plain_row, result)),
    Counted: _Form(_counted_rows),
    Found: _Form(lambda found: map(_plain_match, found), _found_totals),
    TemplateTable: _Form(lambda table: map(plain_template, table), _template_totals),
    ValueTable: _Form(lambda table: map(_plain_value, table), lambda table: {"slots": table.slots}),
    Plot: _Form(lambda plot: (point._asdict() for point in plot), _plot_totals),
}
