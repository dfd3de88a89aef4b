"""The symbols of a stream in arrival order, and the links that join its items into records."""

import numpy as np

from indexer.base import limits
from indexer.base.arrays import Array, Column, bounds_of, ranges
from indexer.base.compiled import kernel
from indexer.base.errors import LimitError
from indexer.corpus.encoding import Encoded, look_up
from indexer.corpus.vocabulary import Vocabulary

_BYTES_PER_STRING = 130


class Corpus:
    """Only ever grows, so a position or an item number means the same for as long as it lives.

    A *piece* is a chain of items of one record. It is the whole record, unless a window left items out.
    """

    def __init__(self, vocabulary: Vocabulary | None = None) -> None:
        self.vocabulary = Vocabulary() if vocabulary is None else vocabulary
        self.symbols = Column(np.int32)
        self.bounds = Column.of(np.zeros(1, np.int64))
        """Item i holds `symbols[bounds[i]:bounds[i + 1]]`."""
        self.records = Column(np.int32)
        """Each item's record."""
        self.previous = Column(np.int32)
        """The item before each in its piece, or -1."""
        self.offsets = Column(np.int64)
        """The symbols before each item in its piece."""
        self.last_items = Column(np.int32)
        """Each record's latest item."""
        self.longest_piece = 0
        self._record_of_key: dict[str, int] = {}
        self._by_record: tuple[Array, Array] = np.empty(0), np.empty(0)
        """All items in order of their records, and each record's bounds among them, as last needed."""

    @property
    def size(self) -> int:
        return self.symbols.size

    @property
    def item_count(self) -> int:
        return self.records.size

    @property
    def record_count(self) -> int:
        return self.last_items.size

    @property
    def nbytes(self) -> int:
        columns = (self.symbols, self.bounds, self.records, self.previous, self.offsets, self.last_items)
        strings = len(self.vocabulary) + len(self._record_of_key)
        return sum(column.values.nbytes for column in columns) + strings * _BYTES_PER_STRING

    def check_room(self, symbols: int) -> None:
        if self.size + symbols > limits.MAX_STREAM_SYMBOLS:
            raise LimitError(f"A stream holds at most {limits.MAX_STREAM_SYMBOLS:,} symbols. Put the rest in another.")

    def extend(self, encoded: Encoded, keys: list[str | None]) -> Array:
        """Add items. Returns the table from their own symbol ids to the corpus's."""
        self.check_room(len(encoded.ids))
        table = self.vocabulary.add(encoded.symbols)
        look_up(table, encoded.ids, self.symbols.grow(len(encoded.ids)))
        self._add_items(encoded.lengths, self._records_for(keys), np.ones(len(keys), bool))
        return table

    def window(self, items: Array) -> "Corpus":
        """A corpus of these items alone, given in ascending order. A left-out item ends a piece."""
        window = Corpus(self.vocabulary)
        starts = self.bounds.values[items]
        lengths = self.bounds.values[items + 1] - starts
        records = self.records.values[items]
        _renumber(records, np.zeros(self.record_count, np.int32))
        joined = np.isin(self.previous.values[items], items)
        if len(items) and items[-1] - items[0] + 1 == len(items):
            symbols = self.symbols.values[starts[0] : starts[-1] + lengths[-1]]
        else:
            symbols = self.symbols.values[ranges(starts, lengths)]
        window.symbols.extend(symbols)
        window._add_items(lengths, records, joined)
        return window

    def without_first(self, count: int) -> "Corpus":
        """The same without its first items. Keys go on extending the records that are left."""
        rest = self.window(np.arange(count, self.item_count))
        numbers = np.full(self.record_count, -1)
        numbers[self.records.values[count:]] = rest.records.values
        renumbered = zip(self._record_of_key, numbers[list(self._record_of_key.values())].tolist(), strict=True)
        rest._record_of_key = {key: record for key, record in renumbered if record >= 0}
        return rest

    def items_of(self, records: Array) -> Array:
        """The items of these records, record by record."""
        if self.record_count == self.item_count:
            return records.astype(np.int64)
        if len(self._by_record[0]) != self.item_count:
            self._by_record = (
                np.argsort(self.records.values, kind="stable"),
                bounds_of(np.bincount(self.records.values)),
            )
        items, bounds = self._by_record
        return items[ranges(bounds[records], bounds[records + 1] - bounds[records])]

    def item_at(self, positions: Array) -> Array:
        return np.searchsorted(self.bounds.values, positions, side="right") - 1

    def _records_for(self, keys: list[str | None]) -> Array:
        count = self.record_count
        if keys.count(None) == len(keys):
            return np.arange(count, count + len(keys), dtype=np.int32)
        records = []
        for key in keys:
            records.append(count if key is None else self._record_of_key.setdefault(key, count))
            count += records[-1] == count
        return np.array(records, np.int32)

    def _add_items(self, lengths: Array, records: Array, joined: Array) -> None:
        """Their symbols are in place already."""
        if not len(lengths):
            return
        first = self.item_count
        self.bounds.extend(self.bounds.values[-1] + bounds_of(lengths)[1:])
        self.records.extend(records)
        self.last_items.extend(np.full(max(0, int(records.max()) + 1 - self.record_count), -1))
        self.previous.extend(np.full(len(lengths), -1))
        self.offsets.extend(np.zeros(len(lengths)))
        columns = (self.bounds, self.records, self.previous, self.offsets, self.last_items)
        _link_items(first, joined, *(column.values for column in columns))
        self.longest_piece = max(self.longest_piece, int((self.offsets.values[first:] + lengths).max()))


@kernel
def _renumber(records: Array, numbers: Array) -> None:
    """Number the records from zero as they first appear. `numbers` starts as zeros, and gets each plus one."""
    count = 0
    for item in range(len(records)):
        if not numbers[records[item]]:
            numbers[records[item]] = count = count + 1
        records[item] = numbers[records[item]] - 1


@kernel
def _link_items(
    first: int, joined: Array, bounds: Array, records: Array, previous: Array, offsets: Array, last_items: Array
) -> None:
    """Chain each item from `first` on to its record's latest item, where `joined` allows."""
    for item in range(first, len(records)):
        before = last_items[records[item]]
        if before >= 0 and joined[item - first]:
            previous[item] = before
            offsets[item] = offsets[before] + bounds[before + 1] - bounds[before]
        last_items[records[item]] = item
