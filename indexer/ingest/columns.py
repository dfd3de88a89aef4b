"""The members of rows and objects, as the columns of a batch's fields."""

import json
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from itertools import chain
from typing import Any

from indexer.base.errors import InputError
from indexer.ingest.notes import Findings, Trouble
from indexer.model.items import Value, checked_text
from indexer.model.members import flattened, plain_name

MOST_FIELDS = 200
_MOST_CELLS = 20_000_000
"""A column has a cell for every item, however few have the field."""
_TOO_MANY = Trouble("Fields past the most that are kept unasked", "They were left out. Name them with `fields=`.")


def columns_of(
    objects: list[dict[str, Any]], taken: Collection[str], kept: list[str], found: Findings
) -> dict[str, list[Value | None]]:
    """A column for each member that is not `taken`, with inner ones as `outer.inner`.

    Objects may have ever new names, so only the commonest are added to `kept`, which serves a whole file.
    """
    if dict in set(map(type, chain.from_iterable(map(dict.values, objects)))):
        objects = [dict(flattened(each)) for each in objects]
    counts, left_out = Counter(chain.from_iterable(objects)), set(map(plain_name, taken))
    names = [name for name, _ in counts.most_common() if _kept_value(name) and plain_name(name) not in left_out]
    kept += [name for name in names[: 2 * MOST_FIELDS] if name not in kept][: MOST_FIELDS - len(kept)]
    chosen = [name for name in kept if name in counts][: _MOST_CELLS // max(len(objects), 1)]
    if len(chosen) < len(names):
        unkept = set(names).difference(chosen)
        found[_TOO_MANY] = [(index, "") for index, each in enumerate(objects) for name in each if name in unkept]
    columns = {name: [_kept_value(each.get(name)) for each in objects] for name in chosen}
    return {name: column for name, column in columns.items() if column.count(None) < len(column)}


def field_value(value: Any) -> Value | None:
    if isinstance(value, float):
        return float(value) if value == value else None  # pandas has NaN for nothing
    if isinstance(value, int) and abs(value) < 1 << 63:
        return value if isinstance(value, bool) else int(value)
    text = json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict | list) else str(value)
    return checked_text(text) or None


def _kept_value(value: Any) -> Value | None:
    """A field that nobody named never costs an item."""
    if value is None or (type(value) is str and value.isascii()):
        return value or None
    with suppress(InputError, RecursionError):
        return field_value(value)
    return None
