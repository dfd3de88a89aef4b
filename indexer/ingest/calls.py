"""The items of a call to `add`. Each element is exactly one, and a bad one refuses them all."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from indexer.base.errors import InputError, LimitError, quoted
from indexer.base.times import Moment, timestamp
from indexer.ingest.columns import MOST_FIELDS, field_value
from indexer.ingest.mapping import BAD, NO_TEXT, TOO_LONG, Incoming, items_of
from indexer.ingest.notes import Notes
from indexer.ingest.options import ALL_FIELDS, ReadOptions
from indexer.ingest.text_field import text_field
from indexer.ingest.timing import AMBIGUOUS, set_undated
from indexer.model.items import Batch, Item, Label, checked_content, checked_contents, checked_label, checked_text
from indexer.model.kinds import Kind
from indexer.model.members import flattened, plain_name


def make_batch(
    kind: Kind,
    items: Iterable[Item],
    keys: Iterable[Label | None] | None = None,
    times: Iterable[Moment | None] | None = None,
    ids: Iterable[Label | None] | None = None,
    fields: Iterable[Mapping[str, Any] | None] | None = None,
    notes: Notes | None = None,
) -> Batch:
    """`keys`, `times`, `ids` and `fields` come before those that the items state."""
    options, notes, state = ReadOptions(fields=ALL_FIELDS), notes or Notes(), dict[str, Any]()
    if hasattr(items, "columns"):
        records = _rows_of(items)
        options = replace(options, field=text_field(records, kind, options, notes, "The frame") if records else None)
    elif isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise InputError("Items come in a list: write add([text]) for one record, or use append(text, key=...).")
    else:
        records = checked_contents(kind, items, lambda item, _: checked_content(kind, item))
    moments = [math.nan if time is None else timestamp(time) for time in _column("times", times, len(records))]
    if kind.is_log or hasattr(items, "columns"):
        batch, found = items_of(Incoming(records, times=moments), kind, options, state)
        for trouble in (BAD, TOO_LONG, NO_TEXT, *[AMBIGUOUS] * (not kind.is_log)):
            for index, reason in found.get(trouble, ()):
                raise InputError(f"Item {index:,}: {reason}")
        found.tell(notes, lambda index: f"item {index:,}")
        set_undated(batch, state)
        batch.rows[:] = 0
    else:
        batch = Batch.of(records)
        batch.times[:] = moments or math.nan
    for index, key in enumerate(_column("keys", keys, len(batch))):
        batch.keys[index] = None if key is None else str(checked_label(key))
    for index, label in enumerate(_column("ids", ids, len(batch))):
        batch.ids[index] = None if label is None else checked_label(label)
    for index, members in enumerate(_column("fields", fields, len(batch))):
        _set_fields(batch, index, {} if members is None else members)
    return batch


def _set_fields(batch: Batch, index: int, members: Any) -> None:
    if not isinstance(members, Mapping) or not all(isinstance(name, str) and name for name in members):
        raise InputError(f'Item {index:,} has the fields {quoted(members)}. Give a dict such as {{"host": "web"}}.')
    for own_name, value in flattened(dict(members)):
        name = "level" if plain_name(own_name) == "level" else checked_text(own_name)
        if name not in batch.fields:
            if len(batch.fields) >= MOST_FIELDS:
                raise LimitError(f"The items have over {MOST_FIELDS} fields. Make what varies a value, not a name.")
            batch.fields[name] = [None] * len(batch)
        batch.fields[name][index] = None if value is None else field_value(value)


def _rows_of(frame: Any) -> list[Any]:
    """Of pandas, Polars or Arrow. Each has its own values for nothing."""
    import narwhals

    try:
        table = narwhals.from_native(frame, eager_only=True)
    except (TypeError, narwhals.exceptions.NarwhalsError) as error:
        raise InputError(f"This frame cannot be read: {error}. Pass its column of texts instead.") from None
    columns = {
        str(name): zip(table[name].to_list(), table[name].is_null().to_list(), strict=True) for name in table.columns
    }
    cells = [[None if is_null else value for value, is_null in column] for column in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)]


def _column(name: str, values: Iterable[Any] | None, count: int) -> list[Any]:
    if values is None:
        return []
    if isinstance(values, str) or not isinstance(values, Iterable) or len(column := list(values)) != count:
        raise InputError(f"`{name}` must be a list with one value for each of the {count} items.")
    return column
