"""Telling a table's header from a title above it, and from data."""

import re
from collections import Counter
from collections.abc import Sequence

from indexer.ingest.text_field import is_prose
from indexer.model.members import TIMES, holds_name, plain_name

TITLE_ROWS = 30
"""How far down the header may be."""

_NUMBER_OR_DATE = re.compile(r"[-+]?\d[-\d.,:/T Z+]*")
_DIGIT = re.compile(r"\d")
_USUAL_NAMES = {
    *TIMES,
    *("id", "key", "name", "user", "username", "author", "speaker", "email", "url", "source", "category", "type"),
    *("label", "status", "level", "session", "action", "page", "text", "message", "content", "body", "title"),
    *("subject", "headline", "description", "summary", "abstract", "comment", "remark", "note", "review", "feedback"),
    *("question", "answer", "response", "query", "prompt", "sentence", "tweet", "document", "event", "sequence"),
}

Row = list[str]


def usual_width(rows: list[Row]) -> tuple[int, int]:
    """The most common number of cells in a row, and how many rows have it. Among equals, the largest."""
    return max(Counter(map(len, rows)).items(), key=lambda pair: (pair[1], pair[0]), default=(0, 0))


def first_below_title(rows: list[Row], text_names: Sequence[str]) -> int:
    """The index of the row that names the text, or else of the first that is as full as most."""
    if holds_name(rows[0], text_names):
        return 0
    filled, width = [sum(bool(cell.strip()) for cell in row) for row in rows], usual_width(rows)[0]
    usual, top = Counter(reversed(filled)).most_common(1)[0][0], range(min(len(rows), TITLE_ROWS))
    wide = [index for index in top if 2 * filled[index] > usual]
    named = [index for index in wide or top if holds_name(rows[index], text_names)]
    full = [index for index in wide if len(rows[index]) >= width and filled[index] >= usual]
    return (named or full or wide or [0])[0]


def is_plainly_header(row: Row, below: list[Row], text_names: Sequence[str]) -> bool:
    """Whether some cell cannot be a value of its column. A row that is merely unusual may be data."""
    cells, below = [cell.strip() for cell in row], [other for other in below if other != row]
    columns = [[value for other in below if n < len(other) and (value := other[n].strip())] for n in range(len(row))]
    unique = {cell: values for cell, values in zip(cells, columns, strict=True) if cell and cell not in values}
    if holds_name(unique, text_names):
        return True
    has_number = _NUMBER_OR_DATE.fullmatch(cells[0]) or _NUMBER_OR_DATE.fullmatch(cells[-1])
    return not has_number and any(_names_column(cell, values) for cell, values in unique.items())


def distinct_names(row: Row) -> list[str]:
    """A name that repeats gets a number: `note`, `note 2`."""
    seen: Counter[str] = Counter()
    names = []
    for name in map(str.strip, row):
        seen[name] += 1
        names.append(name if seen[name] == 1 or not name else f"{name} {seen[name]}")
    return names


def _names_column(cell: str, values: list[str]) -> bool:
    """It is a usual name, or stands above numbers, dates or codes, or is a name such as `a_b` above sentences."""
    is_label = " " not in cell or cell.istitle()
    name = plain_name(cell[:100])
    if name in _USUAL_NAMES or (is_label and name.rpartition("_")[2].removesuffix("s") in _USUAL_NAMES):
        return True
    if 2 * sum(map(is_prose, values)) > len(values):
        return "_" in cell and cell.isidentifier()
    return not _DIGIT.search(cell) and sum(bool(_DIGIT.search(value)) for value in values) > 0.9 * len(values)
