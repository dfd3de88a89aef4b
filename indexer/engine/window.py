"""The items of a query's window. Among equal times, later arrivals are later."""

import numpy as np

from indexer.base.arrays import Array
from indexer.model.items import UNDATED
from indexer.model.queries import Query


def within_bounds(query: Query, times: Array) -> Array | None:
    """None stands for all items."""
    if query.since is None and query.until is None:
        return None
    inside = times != UNDATED if query.since is None else times >= query.since
    return np.flatnonzero(inside if query.until is None else inside & (times < query.until))


def latest(count: int | None, items: Array | None, times: Array) -> Array | None:
    if count is None or count >= len(times if items is None else items):
        return items
    items = np.arange(len(times)) if items is None else items
    if not (times[1:] >= times[:-1]).all():
        items = items[np.argsort(times[items], kind="stable")]
    return np.sort(items[-count:])
