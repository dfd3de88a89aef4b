"""How much one body may hold."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np

from indexer.base.errors import LimitError

MAX_RECORDS = 1_000_000

MAX_CONTAINERS, MAX_COMMAS = 2_000_000, 6_000_000
"""Parsed values take far more memory than their text, so the marks that start them are counted first."""


class BodyTooLargeError(LimitError):
    """The same records would be taken in smaller batches."""


def check_count(count: int, most: int, what: str) -> None:
    if count > most:
        raise BodyTooLargeError(f"The body has over {most:,} {what}, and nothing was added. Send smaller batches.")


def check_marks(body: bytes, marks: bytes, most: int, what: str) -> None:
    """Every large body passes through here, so its bytes are counted with vector instructions."""
    if len(body) > most:
        codes = np.frombuffer(body, np.uint8)
        check_count(sum(int(np.count_nonzero(codes == mark)) for mark in marks), most, what)


def check_json(body: bytes) -> None:
    check_marks(body, b"{[", MAX_CONTAINERS, "opening brackets")
    check_marks(body, b",", MAX_COMMAS, "commas")


def gathered(records: Iterable[Any]) -> list[Any]:
    """Stops one record past the limit."""
    some = list(islice(records, MAX_RECORDS + 1))
    check_count(len(some), MAX_RECORDS, "records")
    return some
