"""What one request, and all of them together, may cost."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
from starlette.exceptions import HTTPException

from indexer.base.limits import MB

MAX_BODY_BYTES = 32 * MB
"""Both as it is sent and once it is decompressed."""

MAX_HELD_BYTES = 16 * MAX_BODY_BYTES
"""Of all bodies, while they are read and while they wait for a thread."""

MAX_RECORDS = 1_000_000

MAX_CONTAINERS, MAX_COMMAS = 2_000_000, 6_000_000
"""Parsed values take far more memory than their text, so the marks that start them are counted first."""

MAX_CONNECTIONS = 1_000
MAX_HEAD_BYTES = MB

MAX_WATCHES, MAX_WATCHED_ROWS = 100, 50_000
"""Each event stream keeps its whole answer."""


def check_count(count: int, most: int, what: str) -> None:
    if count > most:
        raise HTTPException(413, f"The body has over {most:,} {what}, and nothing was added. Send smaller batches.")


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
