"""Answering gap-pattern queries, and keeping the Nettree state of each gap between them."""

import math
from collections import deque
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from indexer.base import limits
from indexer.base.arrays import Array
from indexer.base.errors import LimitError
from indexer.base.run import Run
from indexer.corpus.corpus import Corpus
from indexer.corpus.layout import lay_out
from indexer.gaps.counting import Assignment, Counter, Crew, reachable_depth
from indexer.gaps.forecast import TooManyPatternsError
from indexer.gaps.frequent import find_frequent, maximal_among
from indexer.gaps.nettree import nettrees
from indexer.gaps.offsets import count_offsets
from indexer.gaps.ordering import Rows, spell
from indexer.gaps.piece import Request
from indexer.gaps.search import Search
from indexer.gaps.thresholds import Thresholds, needed_supports
from indexer.gaps.top import beam_top, exact_top
from indexer.gaps.tracked import PARTLY_EXTENDED, UNEXTENDED, Tracked
from indexer.gaps.updates import expire
from indexer.model.queries import Count, Gap, GapQuery, Patterns, Top
from indexer.model.results import Counted, Result

_IDLE_QUERIES = 64
"""Patterns that none of the last so many queries needed are dropped, since every append pays for them."""

_RESTART_AT_GROWTH = 8
"""Patterns tracked on a far shorter stream say little about this one, and may be very many."""


class GapMiner:
    def __init__(self, corpus: Corpus, *, tracking: bool) -> None:
        """Without `tracking`, no work is spent on later queries."""
        self._corpus, self._tracking = corpus, tracking
        self.tracked: dict[Gap, Tracked] = {}
        """The least recently used comes first."""
        self.crew: Crew | None = None
        self._asked: deque[Gap] = deque(maxlen=_IDLE_QUERIES)

    @property
    def nbytes(self) -> int:
        return sum(tracked.nbytes for tracked in self.tracked.values())

    def take_over(self, older: "GapMiner", items: int, run: Run) -> None:
        """Track on what `older` did, whose corpus had this many more items at its start."""
        self._asked = older._asked
        while older.tracked:
            tracked = older.tracked.pop(next(iter(older.tracked)))
            if expire(tracked, older._corpus, items, run):
                self.tracked[tracked.gap] = tracked

    def patterns(self, query: Patterns, run: Run) -> Result:
        def find(search: Search, needed: list[int | None]) -> Rows:
            chosen = find_frequent(search, needed, query.order)
            return search.ranked(maximal_among(search.tracked, chosen) if query.maximal else chosen, longest_first=True)

        return self._answer(query, find, run)

    def top(self, query: Top, run: Run) -> Result:
        def find(search: Search, needed: list[int | None]) -> Rows:
            if query.beam is None:
                return Rows.of(search.tracked, exact_top(search, query.k, needed))
            return Rows.of(search.tracked, beam_top(search, query.k, math.ceil(query.beam * query.k), needed))

        result = self._answer(query, find, run)
        if query.beam is not None:
            result.exact = False
            result.notes.append("Approximate: a beam may miss patterns. The supports shown are exact.")
        return result

    def count(self, query: Count, symbols: list[str], run: Run) -> Counted:
        corpus, length = self._corpus, len(symbols)
        if length > limits.MAX_PATTERN_LENGTH:
            raise LimitError(f"A pattern has at most {limits.MAX_PATTERN_LENGTH:,} symbols. Count a shorter one.")
        pattern = corpus.vocabulary.find(symbols)
        counter = Counter(corpus, query.gap, reachable_depth(query.gap, corpus, length), False, run)
        offsets, counts = 0, np.zeros(len(corpus.vocabulary) + 1)
        for piece in counter.pieces():
            offsets += count_offsets(piece.layout, piece.gap, length)[length]
            counts[:-1] += piece.fresh_counts
        frequencies = counts[pattern] / max(1, counts.sum())
        support = int(counts[pattern[0]]) if length == 1 else 0
        if length > 1 and offsets and frequencies.all():
            request = Request(
                pattern[None, :-1].copy(), np.array([length - 1], np.int32), frequencies.sum(keepdims=True)
            )
            for extensions, wide in counter.count(Assignment(request, math.inf)):
                for row in np.flatnonzero(extensions.symbols == pattern[-1]).tolist():
                    support += wide.get(row, int(extensions.supports[row]))
        return Counted(
            total=1,
            symbols=symbols,
            ids=np.arange(length),
            bounds=np.array([0, length]),
            supports=np.array([support], object),
            offsets=[0] * length + [offsets],
            frequencies=frequencies,
            scanned=corpus.size + counter.scanned,
        )

    def nettree(self, pattern: Array, gap: Gap) -> tuple[Array, Array, Array]:
        """The item that holds each of the pattern's end positions, the place within it, and the path counts."""
        layout = lay_out(self._corpus)
        for tree in nettrees(layout, pattern, gap):  # noqa: B007 - only the last is wanted
            pass
        return *layout.locate(tree.positions), tree.paths

    def _answer(self, query: GapQuery, find: Callable[[Search, list[int | None]], Rows], run: Run) -> Result:
        reachable_depth(query.gap, self._corpus, query.max_length)  # refuse while the state is still in place
        tracked = self.tracked.pop(query.gap, None)
        if tracked is None or not self._worth_keeping(tracked):
            tracked = Tracked(query.gap)
        search = Search(self._corpus, tracked, query.max_length, run, self.crew)
        needed = needed_supports(search.offsets, query.min_ratio or Fraction(0))
        search.tracking = self._tracking
        if isinstance(query, Patterns) and query.gap not in self._asked and tracked.queries == 1:
            # What looks too large to track is not tried until it is asked for again.
            expected = search.expect(Thresholds.of(needed, search.width))[1] * tracked.node_bytes
            search.tracking &= bool(expected < limits.tracked_memory())
        self._asked.append(query.gap)
        try:
            rows = find(search, needed)
        except TooManyPatternsError as error:
            raise _refusal(query, error, search.depth) from None
        result = self._result(search, rows, query.limit)
        if isinstance(query, Patterns) and query.max_length in rows.bounds[1:2]:  # the first row is the longest
            result.reached_max_length = True
            result.notes.append(
                f"Some patterns reach the max length, {query.max_length}. Longer ones may be frequent too."
            )
        if search.tracking:
            self._keep(tracked)
        return result

    def _worth_keeping(self, tracked: Tracked) -> bool:
        try:
            reachable_depth(tracked.gap, self._corpus, tracked.depth)
        except LimitError:
            return False
        return self._corpus.size <= _RESTART_AT_GROWTH * tracked.counted

    def _result(self, search: Search, rows: Rows, limit: int | None) -> Result:
        shown = rows if limit is None else Rows.of(search.tracked, rows.nodes[:limit])
        if shown.bounds[-1] > limits.MAX_ANSWER_SYMBOLS:
            raise LimitError(
                f"The answer's {len(shown.nodes):,} patterns hold over {limits.MAX_ANSWER_SYMBOLS:,} symbols, which "
                "is the limit. Ask for fewer rows with `limit=`, raise `min_ratio=` or lower `max_length=`."
            )
        ids = spell(search.tracked, shown, search.alphabet, search.run)
        used = np.arange(search.alphabet)
        if search.alphabet > len(ids) // 16:
            used, ids = np.unique(ids, return_inverse=True)
        return Result(
            total=len(rows.nodes),
            symbols=self._corpus.vocabulary.spell(used),
            ids=ids,
            bounds=shown.bounds,
            supports=shown.supports,
            offsets=search.offsets,
            frequencies=search.symbol_counts[used] / max(1, search.offsets[1]),
            scanned=search.caught_up_on + search.history_scanned,
        )

    def _keep(self, tracked: Tracked) -> None:
        """Track these patterns on, and drop the least used until all fit the budget."""
        budget, used = limits.tracked_memory(), tracked.used.values
        idle = (used == PARTLY_EXTENDED) | ((used > UNEXTENDED) & (used <= tracked.queries - _IDLE_QUERIES))
        if idle[1:].any():
            tracked.retract(idle)
        if tracked.nbytes > budget:
            # A pattern is as fresh as its parent's last use; among equals, shorter ones serve more queries.
            worth = tracked.used.values.astype(np.int64) * (tracked.depth + 1) - tracked.lengths.values
            excess = min(len(tracked) - budget // tracked.node_bytes, len(tracked) - 1)
            tracked.retract(worth <= np.partition(worth[tracked.parents.values[1:]], excess - 1)[excess - 1])
        self.tracked[tracked.gap] = tracked
        while self.nbytes > budget:
            del self.tracked[next(iter(self.tracked))]


def _refusal(query: GapQuery, error: TooManyPatternsError, depth: int) -> LimitError:
    if isinstance(query, Top):
        remedy = (
            "a smaller `beam=` or `k=`" if query.beam else "a `min_ratio=`, or `beam=1.5` for an approximate answer"
        )
    else:
        ratio = max(10 ** math.ceil(math.log10(10 * depth / error.limit)), 100 * float(query.min_ratio))
        remedy = f"`min_ratio={min(ratio, 1):g}`, or `top` with `beam=1.5`"
    return LimitError(f"{error} Use `max_length={error.length}`, or {remedy}. INDEXER_SEARCH_MB raises the limit.")
