"""The sparse way of counting: the paper's one-way scan of each Nettree, depth first."""

from typing import NamedTuple

import numpy as np

from indexer.base.arrays import even_cuts
from indexer.base.run import Run
from indexer.gaps.piece import Extensions, Piece, Request
from indexer.gaps.sparse_kernel import OUT_OF_NODES, PieceArrays, Rules, Scratch, walk
from indexer.gaps.thresholds import Thresholds

_BYTES_PER_NODE = 16


class Growth(NamedTuple):
    """Leave to go on below the requested patterns, for a piece that is the whole stream."""

    thresholds: Thresholds
    rows: int
    """Growth pauses after about this many extensions."""
    keep_all: bool
    """If false, extensions that are neither frequent nor worth extending are left out."""
    typical_nodes: float
    """The expected size of a Nettree at the search's broadest length. If small, the dense way will not pay."""
    ceiling: float = np.inf
    """Patterns that would take more nanoseconds than this to extend are left to a later count."""


class PieceTooLargeError(Exception):
    """The Nettrees along one path do not fit in memory. Smaller pieces would."""


def cost(piece: Piece, request: Request, growth: Growth | None = None) -> float:
    """About how many nanoseconds the count would take on one core. For growth, that is only a guess."""
    return float(request.nodes.sum() * len(piece) * node_cost(piece) + 20 * len(request.lengths)) * (
        32 if growth else 1
    )


def node_cost(piece: Piece) -> float:
    return 2 + piece.gap.width * (0.8 + piece.bounded_to / 8)


def count(
    piece: Piece, request: Request, run: Run, memory: int, growth: Growth | None = None, modulus: int = 0
) -> list[Extensions]:
    """Count by subtrees, on threads. With a `modulus`, supports are residues in 1..modulus."""
    parts = run.parts(cost(piece, request, growth))
    cuts = sorted(even_cuts(request.nodes, parts), key=lambda cut: -request.nodes[slice(*cut)].sum())
    thresholds = growth.thresholds if growth else Thresholds(np.zeros(1), np.zeros(1))
    allowance, most_nodes = (growth.rows // len(cuts) + 1, growth.ceiling / node_cost(piece)) if growth else (0, 0.0)
    rules = Rules(*piece.gap, modulus, allowance, most_nodes, growth is None or growth.keep_all, *thresholds)
    arrays = PieceArrays(piece.codes, *piece.roots, *piece.room)
    depth = max(request.symbols.shape[1], thresholds.depth - 1)
    capacity = min(depth * len(piece), memory // (_BYTES_PER_NODE * run.threads()))
    # Integers add faster, where they cannot overflow. Floats lose only precision, which the caller repairs.
    whole = piece.codes.itemsize == 2 and (modulus or len(piece) * piece.gap.width**depth < 1 << 63)
    arrays = arrays if whole else arrays._replace(codes=piece.codes.astype(np.uint32, copy=False))
    idle: list[Scratch] = []

    def count_rows(cut: tuple[int, int]) -> Extensions:
        rows = allowance + min((cut[1] - cut[0]) * piece.alphabet, 1 << 21) + piece.alphabet
        while True:
            try:
                scratch = idle.pop()
            except IndexError:
                scratch = Scratch.sized(len(piece), piece.alphabet, depth, capacity, np.int64 if whole else np.float64)
            out = Extensions.blank(rows, piece.bounded_to)
            written = walk(arrays, request.symbols, request.lengths, cut, rules, run.stop, scratch, out)
            if written == OUT_OF_NODES:
                raise PieceTooLargeError
            if written >= 0:
                idle.append(scratch)
                return Extensions(*(column[:written] for column in out))
            rows *= 4

    return run.map(count_rows, cuts, brief=parts == 1 and growth is None)
