"""The items of a call to `add`."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from indexer.base.errors import InputError
from indexer.base.times import AmbiguousDateError, Moment, timestamp
from indexer.model.items import Batch, Content, Item, Label, checked_content, checked_contents, checked_label
from indexer.model.kinds import Kind


def make_batch(
    kind: Kind,
    items: Iterable[Item],
    keys: Iterable[Label | None] | None = None,
    times: Iterable[Moment | None] | None = None,
    ids: Iterable[Label | None] | None = None,
) -> Batch:
    """Check every item before any is kept."""
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise InputError("Items come in a list: write add([text]) for one record, or use append(text, key=...).")
    contents = checked_contents(kind, items, lambda item, _: checked_content(kind, item))
    count = len(contents)
    moments = [np.nan if time is None else timestamp(time) for time in _column("times", times, count)]
    if kind.is_log:
        moments = with_entry_times(contents, moments)
    return Batch.of(
        contents,
        keys=[None if key is None else str(checked_label(key)) for key in _column("keys", keys, count)],
        ids=[None if label is None else checked_label(label) for label in _column("ids", ids, count)],
        times=np.array(moments, np.float64),
    )


def with_entry_times(contents: Sequence[Content], times: list[float], date_order: str | None = None) -> list[float]:
    """`times`, with a log entry's own time in place of each NaN, if it has one that is beyond doubt."""
    from indexer.logs.entries import time_of  # its expressions take a while to compile

    for index, content in enumerate(contents):
        if math.isnan(times[index]) and isinstance(content, str):
            with suppress(AmbiguousDateError):
                times[index] = time_of(content, date_order) or math.nan
    return times


def _column(name: str, values: Iterable[Any] | None, count: int) -> list[Any]:
    if values is None:
        return [None] * count
    if isinstance(values, str) or not isinstance(values, Iterable) or len(column := list(values)) != count:
        raise InputError(f"`{name}` must be a list with one value for each of the {count} items.")
    return column
