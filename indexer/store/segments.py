"""Segments: immutable runs of indexed items. Each has its own vocabulary, so any worker can make or merge one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from indexer.base.arrays import UNKNOWN, Array, bounds_of
from indexer.corpus.encoding import Encoded
from indexer.corpus.originals import Page
from indexer.corpus.vocabulary import Vocabulary
from indexer.engine.engine import Engine
from indexer.engine.fields import texts_of
from indexer.ingest.symbols import indexed_symbols
from indexer.logs.sieves import sieve_of
from indexer.model.items import Batch
from indexer.model.kinds import Kind
from indexer.phrases import pair_lists
from indexer.phrases.pair_lists import PairLists
from indexer.store import codec
from indexer.store.batches import decode_batch, encode_batch

_PAGE_BYTES = 1 << 17
"""Stored pages smaller than this are joined when their segments merge."""


class StoredPage(NamedTuple):
    items: int
    stored: bytes
    """Their batch."""
    sieve: bytes = b""
    """Only a log's large pages have one."""


class PlacedPage(NamedTuple):
    """The stored batch of a segment's items from `first` up to `stop`."""

    first: int
    stop: int
    stored: bytes
    sieve: bytes


@dataclass(frozen=True)
class Segment:
    encoded: Encoded
    lists: PairLists
    """The pairs within its items. Those that join a record's chunks are added on load."""
    keys: list[str | None]
    times: Array
    arrivals: Array
    pages: list[StoredPage]

    def __len__(self) -> int:
        return len(self.keys)

    @classmethod
    def build(cls, kind: Kind, batch: Batch, arrivals: Array, stored: bytes | None = None) -> "Segment":
        """`stored` is the batch's encoding, if that is at hand."""
        encoded = indexed_symbols(kind, batch)
        return cls(
            encoded,
            _pairs_of(encoded),
            batch.keys,
            batch.times_or(arrivals),
            arrivals,
            [StoredPage(len(batch), stored or encode_batch(batch), _sieve_of(kind, batch))],
        )

    @classmethod
    def merged(cls, parts: Sequence["Segment"]) -> "Segment":
        vocabulary = Vocabulary()
        tables = [vocabulary.add(part.encoded.symbols) for part in parts]
        ids = [table.take(part.encoded.ids) for table, part in zip(tables, parts, strict=True)]
        shifts = bounds_of(np.array([len(part) for part in ids])).tolist()
        return cls(
            Encoded(vocabulary.symbols, np.concatenate(ids), np.concatenate([part.encoded.lengths for part in parts])),
            pair_lists.merge(
                [part.lists.renumbered(table, shift) for part, table, shift in zip(parts, tables, shifts, strict=False)]
            ),
            [key for part in parts for key in part.keys],
            np.concatenate([part.times for part in parts]),
            np.concatenate([part.arrivals for part in parts]),
            _joined([page for part in parts for page in part.pages]),
        )

    def without_first(self, count: int) -> "Segment":
        """The same without its first items, their text and the symbols that only they used.

        The others keep their symbols, whichever rules made them.
        """
        symbols, ids, lengths = self.encoded
        ids, lengths = ids[lengths[:count].sum() :], lengths[count:]
        used = np.unique(ids[ids != UNKNOWN])
        table = np.full(len(symbols) + 1, UNKNOWN, np.int32)
        table[used] = np.arange(len(used))
        encoded = Encoded([symbols[symbol] for symbol in used.tolist()], table.take(ids), lengths)
        pages = []
        for first, stop, stored, sieve in self.placed_pages():
            if first >= count:
                pages.append(StoredPage(stop - first, stored, sieve))
            elif stop > count:
                rest = decode_batch(stored).part(count - first, stop - first)
                pages.append(StoredPage(len(rest), encode_batch(rest)))
        return Segment(encoded, _pairs_of(encoded), self.keys[count:], self.times[count:], self.arrivals[count:], pages)

    def placed_pages(self) -> list[PlacedPage]:
        firsts = bounds_of(np.array([page.items for page in self.pages])).tolist()
        return [
            PlacedPage(first, first + page.items, page.stored, page.sieve)
            for first, page in zip(firsts, self.pages, strict=False)
        ]

    def add_to(self, engine: Engine, skip: int) -> None:
        """Add all but the first `skip` items."""
        symbols, ids, lengths = self.encoded
        pages = [
            (first - skip, Page(partial(decode_batch, stored), sieve))
            for first, stop, stored, sieve in self.placed_pages()
            if stop > skip
        ]
        encoded = Encoded(symbols, ids[lengths[:skip].sum() :], lengths[skip:])
        size = sum(len(page.stored) + len(page.sieve) for page in self.pages)
        engine.add(encoded, self.keys[skip:], self.times[skip:], pages, size, None if skip else self.lists)

    def encode(self) -> bytes:
        lists = self.lists
        return codec.encode(
            "segment",
            self.encoded._asdict()
            | {"pair_sizes": np.diff(lists.bounds), "pair_records": lists.records, "pair_positions": lists.positions}
            | {"keys": self.keys, "times": self.times, "arrivals": self.arrivals, "pages": self.pages},
        )

    @classmethod
    def decode(cls, stored: bytes) -> "Segment":
        plain = codec.decode("segment", stored)
        ids, positions, bounds = (
            plain["ids"],
            plain["pair_positions"],
            bounds_of(plain["pair_sizes"]).astype(np.int32),
        )
        firsts = positions.take(bounds[:-1])
        lists = PairLists(
            pair_lists.pair_keys(ids.take(firsts - 1), ids.take(firsts)), bounds, plain["pair_records"], positions
        )
        pages = [StoredPage(*page) for page in plain["pages"]]
        return cls(
            Encoded(plain["symbols"], ids, plain["lengths"]),
            lists,
            plain["keys"],
            plain["times"],
            plain["arrivals"],
            pages,
        )


def _pairs_of(encoded: Encoded) -> PairLists:
    return pair_lists.build(encoded.ids, bounds_of(encoded.lengths), len(encoded.symbols))


def _sieve_of(kind: Kind, batch: Batch) -> bytes:
    if not kind.is_log or batch.sizes.sum() < _PAGE_BYTES:
        return b""
    return sieve_of(texts_of(batch.contents))


def _joined(pages: list[StoredPage]) -> list[StoredPage]:
    """One that has a sieve stays as it is."""
    groups: list[list[StoredPage]] = []
    size = _PAGE_BYTES
    for page in pages:
        weight = _PAGE_BYTES if page.sieve else len(page.stored)
        if size + weight > _PAGE_BYTES:
            groups.append([])
            size = 0
        groups[-1].append(page)
        size += weight
    return [group[0] if len(group) == 1 else _one_page(group) for group in groups]


def _one_page(pages: list[StoredPage]) -> StoredPage:
    batch = Batch.joined([decode_batch(page.stored) for page in pages])
    return StoredPage(len(batch), encode_batch(batch))
