"""What the command needs to know to write a type of answer."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from indexer.model.results import Answer


class Layout(NamedTuple):
    table: Callable[[Any, int | None], Iterator[str]]
    """From an answer, and the width of the terminal if there is one, to printable lines."""
    csv_headers: Callable[[Any], list[str]]
    remarks: Callable[[Any], Iterator[str]]
    """What is said after the rows, in any format."""


def remark_on_limit(answer: Answer[Any]) -> Iterator[str]:
    if len(answer) < answer.total:
        yield f"Showing {len(answer):,} of {answer.total:,} rows. Use --limit for more or fewer."


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def percentage(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    if share == 1:
        return "100%"
    return "<0.1%" if 0 < share < 0.001 else f"{min(share, 0.999):.1%}"
