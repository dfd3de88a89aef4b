"""Which items a query is about: its window, its conditions on fields, and the text that it asks for."""

import numpy as np

from indexer.base.arrays import Array
from indexer.corpus.originals import Stretch
from indexer.engine.fields import Fields, texts_of
from indexer.engine.log import Log
from indexer.logs.searching import holding
from indexer.model.conditions import Condition
from indexer.model.levels import LEVEL_NAMES, severity
from indexer.model.queries import Query


def narrowed(query: Query, items: Array | None, fields: Fields, log: Log | None) -> Array | None:
    """Those of the items that meet the conditions and hold the text. Levels come first, since they need no text."""
    for condition in sorted(query.conditions, key=lambda condition: not condition.is_on_level):
        if log and condition.is_on_level:
            items = _by_level(condition, items, fields, log)
        else:
            items = _kept(items, [part.meeting(condition.test()) for part in fields.values(condition.field, items)])
    if text := query.grep:

        def holds(stretch: Stretch) -> Array:
            return holding(texts_of(stretch.load().contents)[stretch.chosen], text)

        items = _kept(items, fields.each_stretch(items, holds))
    return items


def _by_level(condition: Condition, items: Array | None, fields: Fields, log: Log) -> Array:
    condition.check_level()
    if not log.counts.values[log.levels.values > 0].any():
        fields.check("level")
    named = ",".join(str(LEVEL_NAMES[severity(level)]) for level in condition.value.split(","))
    meets = np.array(list(map(condition._replace(value=named).test(), LEVEL_NAMES)))
    return log.items_with(meets[log.levels.values], items)


def _kept(items: Array | None, marks: list[Array]) -> Array:
    kept = np.flatnonzero(np.concatenate([np.empty(0, np.bool_), *marks]))
    return kept if items is None else items[kept]
