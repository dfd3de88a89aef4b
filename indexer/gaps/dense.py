"""The dense way of counting, for small alphabets: meeting in the middle.

The support of `P c Q` is the sum, over the positions that hold c, of the paths of P that lead up to the
position times the paths of Q that lead on from it. Many patterns share each half. So, block by block, each
half's path counts are built once, and each pattern then costs one dot product.
"""

from typing import NamedTuple

import numpy as np

from indexer.base.arrays import Array, bounds_of, even_cuts, ranges
from indexer.base.compiled import kernel
from indexer.base.run import Run
from indexer.gaps.dense_kernel import FLOAT32_EXACT_BELOW, LANES, Geometry, Halves, Scratch, count_blocks
from indexer.gaps.piece import Extensions, Piece, Request

_MAX_ALPHABET = 255
_POSITIONS_PER_SYMBOL = 1024
_LARGEST_BLOCK = 8192

# Costs, in nanoseconds on one core, fitted to timings on one processor. They only choose between the dense and the
# sparse way and say how far to share the work, so a poor fit costs time and never changes an answer.
# To check them on another, compare `Plan.cost` with the time that `count` takes on one thread.
_SET_UP = 150_000
_SORT_POSITION = 4
"""Listing a position under its symbol."""
_LEAST_PER_PATTERN = 0.02
"""For each position. It rules a plan out before the plan is made."""
_GATHER = 0.25
"""Copying a half's path count at one place of its middle symbol."""
_SPREAD, _SPREAD_PER_DOUBLING = 0.03, 0.025
"""Carrying one position's paths over the gap, and more for each doubling of the gap's width."""
_DOT_TERM = 0.015
"""One term of a dot product."""
_DOT_SET_UP_TERMS = 8 * LANES
"""Starting and ending a dot product costs as much as so many terms."""
_FLOAT64_SLOWDOWN = 2
"""Of spreads and dot products, since a vector holds half as many."""


class Plan(NamedTuple):
    halves: Halves
    rows: Array
    """The request's rows, in order of their tails."""
    block: int
    dtype: type
    cost: float
    """About how many nanoseconds the count would take on one core."""


def cost_per_pattern(piece: Piece) -> float:
    """Roughly the nanoseconds that one of many patterns takes; infinite if the dense way cannot serve."""
    if piece.bounded_to or piece.alphabet > _MAX_ALPHABET:
        return np.inf
    return _DOT_TERM * max(piece.alphabet, 4) * _padded_size(piece)


def _padded_size(piece: Piece) -> int:
    return len(piece) + (len(piece.layout.starts) - 1) * piece.gap.most


def plan(piece: Piece, request: Request, largest_support: float, budget: float, memory: int) -> Plan | None:
    """A plan, if the dense way can serve within `memory` and may take less than `budget` nanoseconds."""
    alphabet, gap, longest = piece.alphabet, piece.gap, request.symbols.shape[1]
    size, bits = _padded_size(piece), alphabet.bit_length()
    if cost_per_pattern(piece) == np.inf or bits * (longest // 2 + 2) > 63:
        return None
    if size * (_SORT_POSITION + _LEAST_PER_PATTERN * len(request.lengths)) + _SET_UP > budget or 4 * size > memory:
        return None

    keys = np.empty((2, len(request.lengths)), np.int64)
    digits = longest // 2 + 1
    _split_rows(request.symbols, request.lengths, bits, digits, keys)
    head_keys, head_of = np.unique(keys[0], return_inverse=True)
    rows = np.argsort(keys[1])
    tail_bounds = np.append(np.flatnonzero(np.diff(keys[1, rows], prepend=-1)), len(rows))
    heads, tails = _halves(head_keys, bits, digits), _halves(keys[1, rows[tail_bounds[:-1]]], bits, digits)

    shares = piece.counts / max(1, piece.counts.sum())
    block = int(min(_POSITIONS_PER_SYMBOL / max(float(shares @ shares), 1e-9), _LARGEST_BLOCK, size + LANES))
    block -= block % LANES
    narrow = float(gap.width) ** digits < FLOAT32_EXACT_BELOW and largest_support * block < 2.0**25
    spread = (1 + gap.span(digits + 1) / block) * (_SPREAD + _SPREAD_PER_DOUBLING * gap.width.bit_length())
    spreads = (heads[:, 0] - heads[:, 1]).sum() + alphabet * ((tails[:, 0] - tails[:, 1]).sum() + 1)
    padded = shares + LANES / block
    gathers = padded[heads[:, 2]].sum() + alphabet * padded[tails[:, 2]].sum()
    dots = alphabet * (padded[tails[:, 2]] + _DOT_SET_UP_TERMS / block) @ (np.diff(tail_bounds) + 1)
    arithmetic = (spreads * spread + _DOT_TERM * dots) * (1 if narrow else _FLOAT64_SLOWDOWN)
    cost = size * (_SORT_POSITION + _GATHER * gathers + arithmetic)
    scratch = 8 * (block * gathers + alphabet * (len(rows) + (digits + 1) * 2 * block))
    if cost > budget or scratch + 8 * alphabet * digits * gap.span(digits + 1) > memory:
        return None
    halves = Halves(heads, tails, head_of[rows], tail_bounds, np.argsort(tails[:, 2], kind="stable"))
    return Plan(halves, rows, block, np.float32 if narrow else np.float64, cost)


def count(piece: Piece, plan: Plan, run: Run) -> Extensions:
    """Count by ranges of positions, on threads."""
    alphabet, block = piece.alphabet, plan.block
    halo = piece.gap.span(plan.halves.heads.shape[1] - 1)
    codes, size = _padded_codes(piece, halo, block)
    columns = -(-alphabet // 4) * 4
    parts = run.parts(plan.cost)
    idle: list[tuple[Array, Scratch]] = []

    def count_range(cut: tuple[int, int]) -> None:
        try:
            sums, scratch = idle.pop()
        except IndexError:
            sums, scratch = np.zeros((len(plan.rows), columns)), _scratch(plan, alphabet, columns, halo)
        span = halo + cut[0] * block, halo + cut[1] * block
        count_blocks(codes, span, Geometry(block, halo, alphabet, *piece.gap), plan.halves, run.stop, scratch, sums)
        idle.append((sums, scratch))

    run.map(count_range, even_cuts(np.ones(-(-size // block)), parts), brief=parts == 1)
    sums = sum((sums for sums, _ in idle[1:]), idle[0][0]).ravel()
    cells = np.flatnonzero(sums)
    parents, symbols = plan.rows[cells // columns].astype(np.int32), (cells % columns).astype(np.int32)
    return Extensions(parents, symbols, sums[cells], np.empty((len(cells), 0)), np.zeros(len(cells), np.bool_))


def _padded_codes(piece: Piece, halo: int, block: int) -> tuple[Array, int]:
    """The codes with a halo of blanks at each end, and so many between records that no gap spans them."""
    layout = piece.layout
    lengths = layout.ends - layout.starts
    bounds = bounds_of(lengths + piece.gap.most + 1)
    size = int(bounds[-1]) - piece.gap.most - 1
    codes = np.full(size + 2 * halo + block, 2 * piece.alphabet, np.int16)
    if len(lengths) == 1:
        codes[halo : halo + size] = piece.codes[1:-1]
    else:
        codes[ranges(halo + bounds[:-1], lengths)] = piece.codes[ranges(layout.starts, lengths)]
    return codes, size


def _halves(keys: Array, bits: int, digits: int) -> Array:
    spelt = (keys[:, None] >> bits * np.arange(digits, 0, -1) & (1 << bits) - 1) - 1
    shared = np.zeros(len(keys), np.int64)
    shared[1:] = np.logical_and.accumulate((spelt[1:] == spelt[:-1]) & (spelt[1:] >= 0), axis=1).sum(axis=1)
    return np.column_stack([(spelt >= 0).sum(axis=1), shared, keys & (1 << bits) - 1, spelt])


def _aligned(shape: tuple[int, ...], dtype: type) -> Array:
    """Rows that start on cache lines and are an odd number of lines long, so that they spread over the cache."""
    shape = (*shape[:-1], (-(-shape[-1] // 16) | 1) * 16)
    size = int(np.prod(shape))
    flat: Array = np.zeros(size + 64, dtype)
    skip = -flat.ctypes.data % 64 // flat.itemsize
    return flat[skip : skip + size].reshape(shape)


def _scratch(plan: Plan, alphabet: int, columns: int, halo: int) -> Scratch:
    heads, tails = plan.halves[:2]
    levels, width = heads.shape[1] - 2, plan.block + halo + LANES
    vectors = np.bincount(heads[:, 2], minlength=alphabet) + columns * np.bincount(tails[:, 2], minlength=alphabet)
    return Scratch(
        mirrored=_aligned((1, width), np.int16)[0],
        places=np.empty((alphabet + 1, plan.block + LANES), np.uint32),
        held=np.empty(alphabet + 1, np.int64),
        forward=_aligned((levels, width), plan.dtype),
        backward=_aligned((levels, columns, width), plan.dtype),
        spare=_aligned((3, width), plan.dtype),
        vectors=_aligned((1, vectors.max() * plan.block + vectors.sum() * LANES), plan.dtype)[0],
        head_starts=np.empty(len(heads), np.int64),
        tail_starts=np.empty(len(tails), np.int64),
    )


@kernel
def _split_rows(symbols: Array, lengths: Array, bits: int, digits: int, keys: Array) -> None:
    """Pack each row's (P, c) and (reversed Q, c) into integers that sort a prefix before its extensions."""
    for row in range(len(lengths)):
        length = lengths[row]
        middle = length - max(1, length // 2)
        head = tail = np.int64(symbols[row, middle])
        for i in range(middle):
            head |= np.int64(symbols[row, i] + 1) << bits * (digits - i)
        for i in range(length - 1 - middle):
            tail |= np.int64(symbols[row, length - 1 - i] + 1) << bits * (digits - i)
        keys[0, row], keys[1, row] = head, tail
