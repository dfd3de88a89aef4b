"""Choosing, ordering and spelling the rows of a phrase query."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from indexer.base import limits
from indexer.base.arrays import Array, bounds_of
from indexer.base.compiled import inlined, kernel
from indexer.base.errors import LimitError
from indexer.corpus.vocabulary import Vocabulary
from indexer.model.queries import Phrases
from indexer.model.results import Result


class Candidates(NamedTuple):
    """All maximal or all closed phrases at a threshold, not yet spelt."""

    rows: Array
    """A row for each, which starts with its handle, length and support."""
    spell: Callable[[Array, Array], Array]
    """From handles, and the bounds that their lengths give, to the phrases' symbol ids end to end."""


def select(candidates: Candidates, query: Phrases, required: Array | None, vocabulary: Vocabulary) -> Result:
    """The query's rows. Only those that can make the limit are spelt, unless they must hold `required`."""
    rows = candidates.rows
    if query.min_length > 1 or query.max_length is not None:
        rows = rows[(rows[:, 1] >= query.min_length) & (rows[:, 1] <= (query.max_length or np.inf))]
    if required is not None:
        holds = np.zeros(len(rows), np.bool_)
        _mark_containing(*_spelt(candidates, rows), required, holds)
        rows = rows[holds]
    total, keys = len(rows), _sort_keys(rows, query.sort)
    if query.limit is not None and query.limit < total:
        cut = max(query.limit, 1) - 1
        contenders = np.flatnonzero(keys <= np.partition(keys, cut)[cut])
        rows, keys = rows[contenders], keys[contenders]

    ids, bounds = _spelt(candidates, rows)
    used, ranks = vocabulary.ranked(ids)
    ids = ranks.take(ids)
    order = np.lexsort((ids[bounds[:-1]], keys))
    _break_ties(order, keys, ids, bounds, np.empty_like(order))
    rows = rows[order[: query.limit]]
    ids, bounds = _spelt(candidates, rows)
    supports = rows[:, 2].astype(np.int64)
    return Result(total=total, symbols=vocabulary.spell(used), ids=ranks.take(ids), bounds=bounds, supports=supports)


def _sort_keys(rows: Array, sort: str) -> Array:
    """Integers that rise down the answer. Two rows tie only if both length and support are equal.

    Coverage cannot pass the size of the stream, so each part fits 31 bits.
    """
    lengths, supports = rows[:, 1].astype(np.int64), rows[:, 2].astype(np.int64)
    if sort == "length":
        return -(lengths << 31 | supports)
    return -((supports if sort == "support" else lengths * supports) << 31 | lengths)


def _spelt(candidates: Candidates, rows: Array) -> tuple[Array, Array]:
    lengths = np.ascontiguousarray(rows[:, 1])
    bounds = bounds_of(lengths)
    if bounds[-1] > limits.MAX_ANSWER_SYMBOLS:
        raise LimitError(
            f"These phrases hold {bounds[-1]:,} symbols in all, and the limit is {limits.MAX_ANSWER_SYMBOLS:,}. "
            "Set `limit=` or `max_length=`, or raise `min_docs=`."
        )
    return candidates.spell(np.ascontiguousarray(rows[:, 0]), bounds), bounds


@kernel
def _mark_containing(ids: Array, bounds: Array, required: Array, holds: Array) -> None:
    for row in range(len(holds)):
        for start in range(bounds[row], bounds[row + 1] - len(required) + 1):
            matched = 0
            while matched < len(required) and ids[start + matched] == required[matched]:
                matched += 1
            if matched == len(required):
                holds[row] = True
                break


@inlined
def _precedes(first: int, second: int, ids: Array, bounds: Array) -> bool:
    """Whether one row comes before another of its length in symbol order."""
    for i in range(bounds[first + 1] - bounds[first]):
        if ids[bounds[first] + i] != ids[bounds[second] + i]:
            return bool(ids[bounds[first] + i] < ids[bounds[second] + i])
    return False


@kernel
def _break_ties(order: Array, keys: Array, ids: Array, bounds: Array, spare: Array) -> None:
    """Merge-sort into symbol order each run of `order` that shares its key and its first symbol."""
    start = 0
    while start < len(order):
        stop, head = start + 1, order[start]
        while stop < len(order) and keys[order[stop]] == keys[head] and ids[bounds[order[stop]]] == ids[bounds[head]]:
            stop += 1
        width = 1
        while width < stop - start:
            for low in range(start, stop - width, 2 * width):
                middle, high = low + width, min(low + 2 * width, stop)
                left, right = low, middle
                for place in range(low, high):
                    if left == middle or (right < high and _precedes(order[right], order[left], ids, bounds)):
                        spare[place], right = order[right], right + 1
                    else:
                        spare[place], left = order[left], left + 1
                for place in range(low, high):
                    order[place] = spare[place]
            width *= 2
        start = stop
