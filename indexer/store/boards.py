"""A long count, posted in slices that any worker may claim. Symbols travel spelt, since ids differ between workers."""

import secrets
from typing import Any, NamedTuple

from indexer.base.arrays import Array
from indexer.corpus.vocabulary import Vocabulary
from indexer.gaps.counting import Assignment, Counts, Slice
from indexer.gaps.piece import Extensions, Request
from indexer.gaps.sparse import Growth
from indexer.gaps.thresholds import Thresholds
from indexer.model.queries import Gap
from indexer.store import codec, keys
from indexer.store.chain import Link
from indexer.store.connection import Store

_SECONDS_TO_KEEP = 120


class Posting(NamedTuple):
    link: Link
    first_item: int
    """Positions count from the start of this item."""
    gap: Gap
    depth: int
    tight: bool
    assignment: Assignment
    slices: list[Slice]


class Board:
    def __init__(self, store: Store, token: str | None = None) -> None:
        self._store, self.token = store, token or secrets.token_hex(12)
        self._keys = keys.board(self.token), keys.board_results(self.token)

    def post(self, posting: Posting, vocabulary: Vocabulary) -> None:
        request = posting.assignment.request
        assignment = posting.assignment._replace(request=request._replace(symbols=_spelt(request.symbols, vocabulary)))
        value = codec.encode("count", posting._replace(assignment=assignment))
        self._store.redis.pipeline().hset(self._keys[0], "posting", value).expire(
            self._keys[0], _SECONDS_TO_KEEP
        ).execute()

    def read(self, vocabulary: Vocabulary) -> Posting | None:
        value = self._store.redis.hget(self._keys[0], "posting")
        if value is None:
            return None
        link, first_item, gap, depth, tight, plain_job, slices = codec.decode("count", value)
        (symbols, *columns), support, growth = plain_job
        growth = growth and Growth(Thresholds(*growth[0]), *growth[1:])
        assignment = Assignment(Request(_numbered(symbols, vocabulary), *columns), support, growth)
        return Posting(Link(*link), first_item, Gap(*gap), depth, tight, assignment, list(map(Slice._make, slices)))

    def is_open(self) -> bool:
        return bool(self._store.redis.exists(self._keys[0]))

    def claim(self) -> int:
        """The index of a slice that nobody has claimed. It is out of range if there is none."""
        return int(self._store.script("claim_slice", self._keys, _SECONDS_TO_KEEP))

    def hand_in(self, index: int, counted: list[Counts], vocabulary: Vocabulary) -> int:
        """Deliver a slice's counts, and claim another."""
        plain = [
            (extensions._replace(symbols=_spelt(extensions.symbols, vocabulary)), list(wide.items()))
            for extensions, wide in counted
        ]
        return int(
            self._store.script("claim_slice", self._keys, _SECONDS_TO_KEEP, codec.encode("counts", [index, plain]))
        )

    def collect(self, seconds: float, vocabulary: Vocabulary) -> tuple[int, list[Counts]] | None:
        """A slice's index and counts, if one is handed in within this time."""
        popped = self._store.redis.blpop([self._keys[1]], seconds)
        if popped is None:
            return None
        index, plain = codec.decode("counts", popped[1])
        return index, [
            Counts(Extensions(parents, _numbered(symbols, vocabulary), *rest), dict(wide))
            for (parents, symbols, *rest), wide in plain
        ]

    def close(self) -> None:
        self._store.redis.delete(*self._keys)


def _spelt(ids: Array, vocabulary: Vocabulary) -> Any:
    used, ranks = vocabulary.ranked(ids)
    return vocabulary.spell(used), ranks[ids]


def _numbered(spelt: Any, vocabulary: Vocabulary) -> Array:
    ids: Array = vocabulary.find(spelt[0])[spelt[1]]
    return ids
