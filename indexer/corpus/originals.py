"""Items as they were given, for evidence and for windows."""

from bisect import bisect_right
from collections.abc import Callable
from operator import itemgetter

import numpy as np

from indexer.base.arrays import Array, Column
from indexer.model.items import Batch

_PAGE_OVERHEAD = 500

Page = Callable[[], Batch]
"""Gives consecutive items as they were added. It may hold them compressed."""


class Originals:
    """Every item's time and original form."""

    def __init__(self) -> None:
        self.times = Column(np.float64)
        self._expired = 0
        self._pages: list[tuple[int, int, Page, int]] = []
        """The first item that is read from each page, the number of its first item, the page and its bytes."""
        self._page_bytes = 0

    @property
    def nbytes(self) -> int:
        return self.times.values.nbytes + self._page_bytes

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

    def _page_index(self, item: int) -> int:
        return bisect_right(self._pages, self._expired + item, key=itemgetter(0)) - 1
