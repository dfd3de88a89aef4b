"""The one primitive: count the extensions of a set of patterns over a range of a stream."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from indexer.base import limits
from indexer.base.arrays import even_cuts
from indexer.base.errors import LimitError
from indexer.base.run import Run
from indexer.corpus.corpus import Corpus
from indexer.corpus.layout import lay_out
from indexer.gaps import dense, sparse
from indexer.gaps.piece import Extensions, Piece, Request
from indexer.gaps.sparse import Growth
from indexer.gaps.wide import exact_wide_supports
from indexer.model.queries import Gap

_BYTES_PER_SYMBOL = 48
"""What a piece may take, with its roots and each thread's cover; three times this with tight bounds."""

_NANOSECONDS_TO_SHARE = 15e6
"""A shorter count is not worth sending to other workers."""


class Counts(NamedTuple):
    extensions: Extensions
    wide: dict[int, int]
    """By row, the exact supports that are too large for a float64."""


class Assignment(NamedTuple):
    """What to count."""

    request: Request
    typical_support: float
    """An estimate for the larger extensions, per position of the stream."""
    growth: Growth | None = None
    """Used only if the whole stream is one piece and is counted the sparse way."""


class Slice(NamedTuple):
    """A part of an assignment: some of its rows, over some positions."""

    start: int
    stop: int
    first_row: int
    stop_row: int


class Crew(Protocol):
    """Other workers, who hold the same stream or can load it."""

    def size(self) -> int:
        """How many are free now."""

    def count(self, counter: "Counter", assignment: Assignment, slices: list[Slice]) -> list[Counts]:
        """The outcome of `counter.count_slice` for every slice, whoever computes it."""


class Counter:
    """Counts patterns of up to `depth` symbols that end in `start:stop` of the corpus."""

    def __init__(
        self, corpus: Corpus, gap: Gap, depth: int, tight: bool, run: Run, start: int = 0, stop: int | None = None
    ) -> None:
        self.corpus, self.depth, self.tight, self.run = corpus, depth, tight, run
        self.gap = narrowed(gap, corpus)
        self.start, self.stop = start, corpus.size if stop is None else stop
        self.scanned = 0
        """Symbols read so far, over all passes."""
        self.was_dense = False
        """Whether the last count chose the dense way."""
        self._piece_symbols = limits.search_memory() // (_BYTES_PER_SYMBOL * (3 if tight else 1))
        self._only_piece: Piece | None = None

    def pieces(self) -> Iterator[Piece]:
        """The range in order, with at most one piece in memory."""
        for start in range(self.start, self.stop, self._piece_symbols):
            yield self._piece(start, min(start + self._piece_symbols, self.stop))

    def count(self, assignment: Assignment, crew: Crew | None = None) -> Iterator[Counts]:
        """Counts that add up to the range's."""
        start = self.start
        while start < self.stop:
            stop = min(start + self._piece_symbols, self.stop)
            try:
                yield from self._count(
                    start, stop, assignment if stop - start == self.stop else assignment._replace(growth=None), crew
                )
            except sparse.PieceTooLargeError:
                if stop - start <= self.gap.span(self.depth) // 4 + 1:
                    raise LimitError(
                        f"Patterns of {self.depth} symbols with the gap {self.gap} span too much to count within "
                        "the memory budget. Narrow the gap, look for shorter patterns, or raise INDEXER_SEARCH_MB."
                    ) from None
                self._piece_symbols = (stop - start + 1) // 2
                continue
            self.scanned += stop - start
            start = stop

    def count_slice(self, assignment: Assignment, part: Slice) -> list[Counts]:
        counter = self
        if (part.start, part.stop) != (self.start, self.stop):
            counter = Counter(self.corpus, self.gap, self.depth, self.tight, self.run, part.start, part.stop)
        scanned = counter.scanned
        counted = list(
            counter.count(assignment._replace(request=assignment.request.rows(slice(part.first_row, part.stop_row))))
        )
        counter.scanned = scanned  # the whole assignment's pass is counted once
        for extensions, _ in counted:
            extensions.parents[extensions.parents >= 0] += part.first_row
        return counted

    def _piece(self, start: int, stop: int) -> Piece:
        is_only = (start, stop) == (self.start, self.stop)
        if is_only and self._only_piece:
            return self._only_piece
        layout = lay_out(self.corpus, start, stop, self.gap.span(self.depth))
        piece = Piece(layout, self.gap, len(self.corpus.vocabulary), self.depth if self.tight else 0)
        self._only_piece = piece if is_only else None
        return piece

    def _count(self, start: int, stop: int, assignment: Assignment, crew: Crew | None) -> list[Counts]:
        """Count one piece in whichever way is estimated to be quicker."""
        piece, (request, typical_support, growth) = self._piece(start, stop), assignment
        memory, per_pattern, plan = limits.search_memory() // 2, dense.cost_per_pattern(piece), None
        if not growth or growth.typical_nodes * sparse.node_cost(piece) > per_pattern:
            budget = sparse.cost(piece, request)
            plan = dense.plan(piece, request, typical_support, budget, memory // self.run.threads())
            growth = growth and growth._replace(ceiling=4 * per_pattern)
        self.was_dense = plan is not None
        if plan or (request.symbols.shape[1] < 3 and request.nodes.max() * 4 > request.nodes.sum()):
            growth = None  # with few subtrees, a level more gives the threads enough to share

        cost = (plan.cost if plan else sparse.cost(piece, request, growth)) / self.run.threads()
        if crew and cost > _NANOSECONDS_TO_SHARE and (workers := crew.size() + 1) > 1:
            parts = workers * min(8, math.ceil(cost / workers / _NANOSECONDS_TO_SHARE / 20))
            if growth:
                slices = [Slice(start, stop, *rows) for rows in even_cuts(request.nodes, parts)]
                growth = growth._replace(rows=growth.rows // len(slices))
            else:
                cuts = np.linspace(start, stop, parts + 1).astype(int).tolist()
                slices = [Slice(cuts[i], cuts[i + 1], 0, len(request.lengths)) for i in range(parts)]
            return crew.count(self, assignment._replace(growth=growth), slices)

        counted = (
            [dense.count(piece, plan, self.run)] if plan else sparse.count(piece, request, self.run, memory, growth)
        )
        return [Counts(part, exact_wide_supports(piece, request, part, self.run, memory)) for part in counted]


def narrowed(gap: Gap, corpus: Corpus) -> Gap:
    """The same gap without the widths that no record has room for."""
    return Gap(gap.least, max(gap.least, min(gap.most, corpus.longest_piece - 2)))


def reachable_depth(gap: Gap, corpus: Corpus, max_length: int) -> int:
    """The longest pattern that needs counting; refuses lengths whose counts cannot be estimated."""
    depth = max(1, min(max_length, (corpus.longest_piece - 1) // (gap.least + 1) + 1))
    digits = math.log10(narrowed(gap, corpus).width)
    if digits * (depth - 1) > limits.MAX_PATH_DIGITS:
        raise LimitError(
            f"With the gap {gap}, patterns of {depth} symbols could have supports of over {limits.MAX_PATH_DIGITS} "
            f"digits. Keep to a length of at most {int(limits.MAX_PATH_DIGITS / digits) + 1}, or narrow the gap."
        )
    return depth
