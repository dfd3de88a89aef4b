"""Errors and notes in HTTP's terms. The dashboard goes on from these to its labels."""

from typing import Any

from indexer.base.errors import reworded
from indexer.model.results import Answer
from indexer.model.rows import plain_summary

_TRUTHS = {"True": "true", "False": "false"}


def in_parameters(message: str) -> str:
    """`closed=True` becomes `closed=true`, `gap="0,0"` becomes `gap=0,0`, and `k=` becomes `k`."""
    return reworded(message, lambda name, value: f"`{name}={_TRUTHS.get(value, value)}`" if value else f"`{name}`")


def worded_summary(answer: Answer[Any]) -> dict[str, Any]:
    return plain_summary(answer) | {"notes": [in_parameters(note) for note in answer.notes]}
