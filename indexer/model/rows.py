"""Answers as plain JSON values, with the same fields in every interface."""

from collections.abc import Iterator
from typing import Any

import orjson

from indexer.model.results import Answer, Counted, Found, Match, Plot, Row


def plain_rows(answer: Answer[Any]) -> Iterator[dict[str, Any]]:
    if isinstance(answer, Plot):
        yield from (point._asdict() for point in answer)
        return
    nettree = answer.nettree if isinstance(answer, Counted) else None
    for row in answer:
        plain = _plain_match(row) if isinstance(row, Match) else plain_row(row)
        if nettree is not None:
            plain["nettree"] = [node._asdict() for node in nettree]
        yield plain


def plain_summary(answer: Answer[Any]) -> dict[str, Any]:
    """Everything about an answer but its rows."""
    plain = {name: getattr(answer, name) for name in ("kind", "total", "records", "exact", "complete", "notes")}
    plain["version"] = answer.version._asdict()
    if isinstance(answer, Found):
        plain |= {name: getattr(answer, name) for name in ("occurrences", "first_seen", "last_seen")}
    if isinstance(answer, Plot) and answer.step is not None:
        plain["step"] = answer.step
    return plain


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
    return match._asdict() | {"time": match.time.isoformat()}
