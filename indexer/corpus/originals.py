"""Items as they were given, for evidence and for windows."""

from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from indexer.base.arrays import Array, Column
from indexer.model.items import Batch

_PAGE_OVERHEAD = 500
_SMALLEST_STRETCH = 2000
"""Smaller pages are read together."""
_MOST_REMEMBERED = 128 << 20


class Page(NamedTuple):
    """Consecutive items as they were added. It may hold them compressed."""

    load: Callable[[], Batch]
    sieve: bytes = b""


class Stretch(NamedTuple):
    """Consecutive items that are read at once."""

    first: int
    load: Callable[[], Batch]
    chosen: Array
    """The indexes among them of those that were asked for."""
    name: tuple[int, int]
    """Its first and last item among all that the stream has had."""
    sieves: list[bytes]


class Originals:
    """Every item's time and original form."""

    def __init__(self) -> None:
        self.times = Column(np.float64)
        self._expired = 0
        self._pages: list[tuple[int, int, Page, int]] = []
        """The first item that is read from each page, the number of its first item, the page and its bytes."""
        self._page_bytes = 0
        self._remembered: dict[tuple[tuple[int, int], str], tuple[Array, list[str]]] = {}
        self._remembered_bytes = 0

    @property
    def nbytes(self) -> int:
        return self.times.values.nbytes + self._page_bytes + self._remembered_bytes

    def extend(self, times: Array, pages: list[tuple[int, Page]], size: int) -> None:
        """Add items. Each page comes with the index among them of its first item, which may be negative."""
        start, size = self._expired + self.times.size, size + _PAGE_OVERHEAD * len(pages)
        self._pages += [(start + max(first, 0), start + first, page, size // len(pages)) for first, page in pages]
        self._page_bytes += size
        self.times.extend(times)

    def expire(self, count: int) -> None:
        """Forget the first items. The others are numbered from zero again."""
        self.times = Column.of(self.times.values[count:].copy())
        self._expired += count
        dead = max(0, self._page_index(0))
        self._page_bytes -= sum(size for *_, size in self._pages[:dead])
        del self._pages[:dead]

    def page_of(self, item: int) -> tuple[Page, int]:
        """The page that holds an item, and the item's index on it."""
        _, first, page, _ = self._pages[self._page_index(item)]
        return page, self._expired + item - first

    def stretches(self, items: Array | None) -> list[Stretch]:
        """Those that hold any of these items, which are in ascending order. None stands for all."""
        stretches, parts, first = [], [], 0
        stops = [*(start - self._expired for start, *_ in self._pages[1:]), self.times.size]
        for (start, own_first, page, _), stop in zip(self._pages, stops, strict=False):
            skipped = max(start, self._expired) - own_first
            parts.append((page, skipped, self._expired + stop - own_first))
            if stop - first >= _SMALLEST_STRETCH or stop == self.times.size:
                cut = (0, 0) if items is None else items.searchsorted([first, stop])
                chosen = np.arange(stop - first) if items is None else items[cut[0] : cut[1]] - first
                name = self._expired + first, self._expired + stop
                sieves = [page.sieve for page, *_ in parts]
                stretches += [Stretch(first, partial(_joined, parts), chosen, name, sieves)] if len(chosen) else []
                parts, first = [], stop
        return stretches

    def remembered(self, stretch: Stretch, field: str, work: Callable[[Batch], Any]) -> Any:
        """A field's ids and values in a whole stretch, which `work` gives. All is forgotten once it is too much."""
        if (column := self._remembered.get((stretch.name, field))) is None:
            column = work(stretch.load())
            if self._remembered_bytes > _MOST_REMEMBERED:
                self._remembered, self._remembered_bytes = {}, 0
            self._remembered[stretch.name, field] = column
            self._remembered_bytes += _PAGE_OVERHEAD + column[0].nbytes + sum(60 + len(value) for value in column[1])
        return column

    def _page_index(self, item: int) -> int:
        return bisect_right(self._pages, self._expired + item, key=itemgetter(0)) - 1


def _joined(parts: list[tuple[Page, int, int]]) -> Batch:
    return Batch.joined([page.load().part(start, stop) for page, start, stop in parts])
