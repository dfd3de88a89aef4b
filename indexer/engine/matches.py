"""A match as it is shown: with its context, its labels and its fields."""

import operator
from functools import lru_cache
from typing import cast

from indexer.base.arrays import Array
from indexer.corpus.originals import Originals
from indexer.engine.fields import Fields
from indexer.model.items import UNDATED, Batch, Content, shown_key
from indexer.model.kinds import Kind
from indexer.model.results import Found, PlainMatch

_CONTEXT = 60
"""Characters shown on each side of a match."""

_LOG_CONTEXT = 20_000
"""The same for logs, where a match is shown in its own entries, and in no others."""


class Matches:
    """For one query."""

    def __init__(self, kind: Kind, originals: Originals, fields: Fields) -> None:
        self._originals, self._fields = originals, fields
        self._context = _LOG_CONTEXT if kind.is_log else _CONTEXT
        self._opened = lru_cache(16)(operator.call)

    def content(self, item: int) -> Content:
        page, index = self._page(item)
        return page.contents[index]

    def match(self, item: int, record: int, position: int, time: float, text: str, spans: Array) -> PlainMatch:
        """One that starts in this item."""
        page, index = self._page(item)
        start, stop = _with_context(text, spans[0, 0], spans[-1, 1], self._context)
        labels = int(record), shown_key(page.keys[index]), page.ids[index], float(time)
        shown = int(position + page.starts[index]), text[start:stop], (spans - start).tolist()
        return [*labels, *shown, page.sources[index], int(page.rows[index]) or None, self._fields.of_item(page, index)]

    def _page(self, item: int) -> tuple[Batch, int]:
        page, index = self._originals.page_of(item)
        return cast(Batch, self._opened(page.load)), index


def found(matches: list[PlainMatch], records: int, occurrences: int, times: Array) -> Found:
    times = times[times != UNDATED]
    seen = [float(times.min()), float(times.max())] if len(times) else None
    return Found(total=records, matches=matches, occurrences=occurrences, seen=seen)


def _with_context(text: str, start: int, stop: int, context: int) -> tuple[int, int]:
    """The range with up to `context` more characters on each side, in whole words where there are spaces."""
    first, last = max(0, start - context), stop + context
    if first and (space := text.find(" ", first - 1, start)) >= 0:
        first = space + 1
    if last < len(text) and (space := text.rfind(" ", stop, last + 1)) >= 0:
        last = space
    return first, last
