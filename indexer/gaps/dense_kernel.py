"""The compiled loops behind the dense way of counting."""

from typing import NamedTuple

import numpy as np

from indexer.base.arrays import Array
from indexer.base.compiled import inlined, kernel, summing_kernel

LANES = 32
"""Vectors are padded to a multiple of this, so that no loop over them has a remainder."""

FLOAT32_EXACT_BELOW = 2.0**24


class Halves(NamedTuple):
    """Each requested row is split as `P c Q`; an extension adds its last symbol to Q."""

    heads: Array
    """The distinct (P, c), sorted: P's length, the length shared with the row before, c, then P."""
    tails: Array
    """Likewise for (Q, c), with Q reversed."""
    head_of: Array
    """The head of each row, with rows in order of their tails."""
    tail_bounds: Array
    """Each tail's range of rows."""
    by_middle: Array
    """The tails in order of c, in which they meet their heads while those are in cache."""


class Geometry(NamedTuple):
    block: int
    halo: int
    alphabet: int
    least: int
    most: int


class Scratch(NamedTuple):
    mirrored: Array
    """The block's codes backwards. Heads are built on these, so that one routine serves both directions."""
    places: Array
    held: Array
    """By symbol: where the block holds it, and how often."""
    forward: Array
    backward: Array
    """Stacks: the path counts of each prefix of the present head, and of the present tail by last symbol."""
    spare: Array
    vectors: Array
    """Each half's path counts at the places of its middle symbol."""
    head_starts: Array
    tail_starts: Array


@kernel
def count_blocks(
    codes: Array, span: tuple[int, int], geometry: Geometry, halves: Halves, stop: Array, scratch: Scratch, sums: Array
) -> None:
    """Add to `sums` the occurrences whose middle symbol lies in `span`."""
    columns, vectors = sums.shape[1], scratch.vectors
    for i in range(scratch.forward.shape[1]):
        scratch.forward[0, i] = 1
    for start in range(span[0], span[1], geometry.block):
        if stop[0]:
            return
        for i in range(geometry.block + geometry.halo):
            scratch.mirrored[i] = codes[start + geometry.block - 1 - i]
        used = _build_heads(halves.heads, geometry, scratch)
        _build_tails(codes[start:], halves.tails, geometry, scratch, used)
        for tail in halves.by_middle:
            size, stop_row = _padded(scratch.held[halves.tails[tail, 2]]), halves.tail_bounds[tail + 1]
            for row in range(halves.tail_bounds[tail], stop_row if size else 0, 2):
                other = min(row + 1, stop_row - 1)
                f = vectors[scratch.head_starts[halves.head_of[row]] :][:size]
                g = vectors[scratch.head_starts[halves.head_of[other]] :][:size]
                for last in range(0, columns, 4):
                    g_sums = sums[other, last : last + 4 * (other - row)]
                    _dots(f, g, vectors[scratch.tail_starts[tail] + last * size :], sums[row, last:], g_sums)


@inlined
def _padded(size: int) -> int:
    return (size + LANES - 1) & -LANES


@inlined
def _build_heads(heads: Array, geometry: Geometry, scratch: Scratch) -> int:
    """Fill the start of `vectors`, and return how much of it is used."""
    codes, places, held, stack = scratch.mirrored, scratch.places, scratch.held, scratch.forward
    for symbol in range(len(held)):
        held[symbol] = 0
    for i in range(geometry.block):
        symbol = codes[i] >> 1
        places[symbol, held[symbol]] = i
        held[symbol] += 1
    used = 0
    for index in range(len(heads)):
        length, shared, middle = heads[index, :3]
        for level in range(shared, length):
            code, size = 2 * heads[index, 3 + level], geometry.block + (len(stack) - level - 2) * (geometry.most + 1)
            _spread(
                stack[level],
                codes,
                code,
                code + 1,
                geometry.least,
                geometry.most,
                scratch.spare,
                stack[level + 1, :size],
            )
        _gather(stack[length], places[middle, : held[middle]], scratch.vectors[used : used + _padded(held[middle])])
        scratch.head_starts[index], used = used, used + _padded(held[middle])
    return used


@inlined
def _build_tails(codes: Array, tails: Array, geometry: Geometry, scratch: Scratch, used: int) -> None:
    """Fill `vectors` from `used` on, for each tail and each last symbol, which must lie on a fresh position."""
    places, held, stack, ones = scratch.places, scratch.held, scratch.backward, scratch.forward[0]
    for symbol in range(geometry.alphabet):
        for i in range(held[symbol]):
            places[symbol, i] = geometry.block - 1 - places[symbol, i]
        out = stack[0, symbol, : geometry.block + geometry.halo - geometry.most - 1]
        _spread(ones, codes, 2 * symbol, 2 * symbol, geometry.least, geometry.most, scratch.spare, out)
    for index in range(len(tails)):
        length, shared, middle = tails[index, :3]
        scratch.tail_starts[index], padded = used, _padded(held[middle])
        for last in range(stack.shape[1]):
            for level in range(shared, length):
                code = 2 * tails[index, 3 + level]
                size = geometry.block + geometry.halo - (level + 2) * (geometry.most + 1)
                out = stack[level + 1, last, :size]
                _spread(stack[level, last], codes, code, code + 1, geometry.least, geometry.most, scratch.spare, out)
            _gather(stack[length, last], places[middle, : held[middle]], scratch.vectors[used : used + padded])
            used += padded


@summing_kernel
def _spread(paths: Array, codes: Array, low: int, high: int, least: int, most: int, spare: Array, out: Array) -> None:
    """Set `out[i]` to the sum of `paths` over the positions after i, a gap away, with codes in low..high.

    The window doubles at each pass, so the cost grows with the logarithm of the gap's width.
    """
    width, size = most - least + 1, len(out) + most - least
    source, marks, masked = paths[least + 1 :], codes[least + 1 :], out if width == 1 else spare[0]
    first, last = np.int16(low), np.int16(high)
    for i in range(size):
        masked[i] = source[i] if (marks[i] >= first) & (marks[i] <= last) else 0
    sums, done, bit = masked, 1, 0
    while width >> bit > 1:
        bit += 1
    while bit:
        bit -= 1
        target, shifted, extra = spare[1 + (bit & 1)] if bit else out, sums[done:], masked[2 * done :]
        done = width >> bit
        if done & 1:
            for i in range(size - done + 1):
                target[i] = sums[i] + shifted[i] + extra[i]
        else:
            for i in range(size - done + 1):
                target[i] = sums[i] + shifted[i]
        sums = target


@summing_kernel
def _gather(values: Array, places: Array, out: Array) -> None:
    for i in range(len(places)):
        out[i] = values[places[i]]
    for i in range(len(places), len(out)):
        out[i] = 0


@inlined
def _add_exactly(total: float, first: Array, second: Array, sums: Array, column: int) -> None:
    """Add a dot product, redone in float64 if float32 may have rounded it."""
    if first.itemsize == 4 and total >= FLOAT32_EXACT_BELOW:
        sums[column] += _wide_dot(first, second)
    else:
        sums[column] += total


@summing_kernel
def _wide_dot(first: Array, second: Array) -> float:
    total = 0.0
    for i in range(len(first)):
        total += np.float64(first[i]) * np.float64(second[i])
    return total


@summing_kernel
def _dots(f: Array, g: Array, tails: Array, f_sums: Array, g_sums: Array) -> None:
    """Add the dot products of two heads with four tails, which lie end to end."""
    size = len(f)
    a, b, c, d = tails[:size], tails[size : 2 * size], tails[2 * size : 3 * size], tails[3 * size : 4 * size]
    fa = fb = fc = fd = ga = gb = gc = gd = f.dtype.type(0)
    for i in range(size):
        fa, fb, fc, fd = fa + f[i] * a[i], fb + f[i] * b[i], fc + f[i] * c[i], fd + f[i] * d[i]
        ga, gb, gc, gd = ga + g[i] * a[i], gb + g[i] * b[i], gc + g[i] * c[i], gd + g[i] * d[i]
    for column, (tail, with_f, with_g) in enumerate(((a, fa, ga), (b, fb, gb), (c, fc, gc), (d, fd, gd))):
        _add_exactly(with_f, f, tail, f_sums, column)
        if len(g_sums):
            _add_exactly(with_g, g, tail, g_sums, column)
