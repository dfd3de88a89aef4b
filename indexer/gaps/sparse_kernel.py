"""The compiled walk behind the sparse way of counting. A Nettree is an array of nodes and one of path counts."""

from typing import NamedTuple

import numpy as np

from indexer.base.arrays import Array
from indexer.base.compiled import inlined, int64, kernel
from indexer.gaps.piece import EXACT_BELOW, Extensions
from indexer.gaps.thresholds import promise

OUT_OF_ROWS, OUT_OF_NODES = -1, -2

_POSITION = 0xFFFFFFFF
_LOW, _HIGH, _LENGTH, _ROW, _LAST_ROW, _SOURCE, _SYMBOL = range(7)
"""A frame is a pattern to visit: its Nettree's range on the stack, its length, its range of the request's rows,
the extension that it grew from (or -1), and its last symbol."""

_ONE_WIDE, _TWO_WIDE, _ANY_WIDTH = range(3)
"""The ways from a Nettree to its children. Narrow windows hardly overlap, so the first two list no cover."""
_NO_COVER = -1


class PieceArrays(NamedTuple):
    """A `Piece`, as a kernel can take it."""

    codes: Array
    root_bounds: Array
    roots: Array
    room: Array
    room_rows: Array


class Rules(NamedTuple):
    least: int
    most: int
    modulus: int
    allowance: int
    """Extensions to write before growth pauses; 0 for no growth."""
    most_nodes: float
    keep_all: bool
    scales: Array
    gains: Array


class Scratch(NamedTuple):
    """Most of it is never touched, and so takes no memory. A finished walk leaves it ready for the next."""

    nodes: Array
    paths: Array
    """The stack of Nettrees. Its last slot is a dump, where unwanted nodes land without a branch."""
    cover: Array
    reach: Array
    covered: Array
    """The positions that one Nettree reaches, their path counts and their symbols."""
    sums: Array
    touched: Array
    """Paths by code, and the codes that have any."""
    sizes: Array
    cursors: Array
    steps: Array
    rows: Array
    """By symbol: its child's size, next slot, 1 if it is wanted, and row among the extensions."""
    frames: Array

    @classmethod
    def sized(cls, positions: int, alphabet: int, depth: int, capacity: int, dtype: type) -> "Scratch":
        symbols = alphabet + 1
        return cls(
            *(np.empty(capacity + 1, np.int64), np.empty(capacity + 1, dtype)),
            *(np.empty(positions, np.int64), np.zeros(positions + 1, dtype), np.empty(positions, np.uint32)),
            *(np.zeros(2 * symbols, dtype), np.empty(2 * symbols + 1, np.int32)),
            *(np.zeros(symbols, np.int64), np.full(symbols, capacity, np.uint64), np.zeros(symbols, np.uint64)),
            *(np.empty(symbols, np.int64), np.empty((min(depth * symbols, capacity + symbols), 7), np.int64)),
        )


@kernel
def walk(
    piece: PieceArrays,
    patterns: Array,
    lengths: Array,
    cut: tuple[int, int],
    rules: Rules,
    stop: Array,
    scratch: Scratch,
    out: Extensions,
) -> int:
    """Walk the rows `cut` as a tree, and write the extensions of each. Returns how many were written.

    Frames lie in the order of their Nettrees, so a pattern's children can overwrite its own.
    """
    frames, tight = scratch.frames, out.bounds.shape[1] > 0
    way = _way(rules, tight)
    written, pending, next_row = int64(0), int64(0), cut[0]
    while (pending or next_row < cut[1]) and not stop[0]:
        if not pending:
            next_row, pending = _start_at_root(piece, patterns, next_row, cut[1], scratch), 1
            if next_row < 0:
                return OUT_OF_NODES
        pending -= 1
        frame, first_child = frames[pending], pending
        low, length, row, last_row, source = frame[_LOW], frame[_LENGTH], frame[_ROW], frame[_LAST_ROW], frame[_SOURCE]
        if source >= 0 and written >= rules.allowance:
            continue
        nodes, paths = scratch.nodes[low : frame[_HIGH]], scratch.paths[low : frame[_HIGH]]
        wanted = source >= 0 or lengths[row] == length
        size, kinds = _tally_reached(piece, nodes, paths, way, tight, wanted, rules, stop, scratch)

        if wanted:
            parent, first = ~source if source >= 0 else row, written
            written = _write_extensions(scratch, kinds, parent, out, written)
            if written < 0:
                return OUT_OF_ROWS
            if tight:
                _write_bounds(piece, scratch, size, length, out, first, written)
            if source >= 0:
                out.grown[source] = True
            else:
                row += 1
            if rules.allowance:
                written, pending = _push_viable(piece, rules, length + 1, out, first, written, frames, pending)
        pending = _push_requested(patterns, row, last_row, length, frames, pending)

        if pending > first_child:
            children = frames[first_child:pending]
            size = _size_children(piece, nodes, paths, way, size, rules, stop, scratch, children)
            placed = _place_children(scratch, children, low, length + 1)
            if placed < 0:
                return OUT_OF_NODES
            _fill_children(piece, nodes, paths, way, size, rules, scratch)
            _close_children(scratch, children[:placed])
            pending = first_child + placed
        _clear(scratch, kinds, size)
    return written


@inlined
def _way(rules: Rules, tight: bool) -> int:
    """Tight bounds and residues are both worked out on the cover."""
    if tight or rules.modulus or rules.most - rules.least > 1:
        return _ANY_WIDTH
    return _ONE_WIDE if rules.most == rules.least else _TWO_WIDE


@inlined
def _tally_reached(
    piece: PieceArrays,
    nodes: Array,
    paths: Array,
    way: int,
    tight: bool,
    wanted: bool,
    rules: Rules,
    stop: Array,
    scratch: Scratch,
) -> tuple[int, int]:
    """Add up a Nettree's paths by the code that they reach, if they are `wanted` or the way needs them.

    Returns the size of its cover, if that had to be listed, and how many codes were touched.
    """
    crowded = len(nodes) * (rules.most - rules.least + 1) > 2 * len(piece.codes)  # windows overlap a lot
    size = _cover(nodes, paths, rules, stop, scratch) if tight or crowded else _NO_COVER
    if way == _ONE_WIDE:
        return size, _step(piece.codes, nodes, rules.least + 1, scratch)
    if way == _ANY_WIDTH and not wanted:
        return size, 0
    gap = rules.least, rules.most
    if size != _NO_COVER:
        nodes, paths, gap = scratch.cover[:size], scratch.reach[:size], (-1, -1)  # each reaches only itself
    return size, _tally(piece.codes, nodes, paths, gap, rules.modulus, scratch.sums, scratch.touched)


@inlined
def _push_requested(patterns: Array, row: int, last_row: int, length: int, frames: Array, pending: int) -> int:
    """Add a frame for each symbol that follows `length` others in these rows. Returns the frames now."""
    while row < last_row:
        child = frames[pending]
        child[_ROW], child[_SOURCE], child[_SYMBOL] = row, -1, patterns[row, length]
        while row < last_row and patterns[row, length] == child[_SYMBOL]:
            row += 1
        child[_LAST_ROW], pending = row, pending + 1
    return pending


@inlined
def _size_children(
    piece: PieceArrays,
    nodes: Array,
    paths: Array,
    way: int,
    size: int,
    rules: Rules,
    stop: Array,
    scratch: Scratch,
    children: Array,
) -> int:
    """Find how many slots each child needs. Returns the size of the cover, which this may have had to list."""
    if way == _ANY_WIDTH:
        size = _cover(nodes, paths, rules, stop, scratch) if size == _NO_COVER else size
        _count_covered(piece.codes, scratch, size, children)
    else:
        _bound_by_tally(piece, scratch, (rules.most - rules.least + 1) * len(nodes), children)
    return size


@inlined
def _fill_children(
    piece: PieceArrays, nodes: Array, paths: Array, way: int, size: int, rules: Rules, scratch: Scratch
) -> None:
    if way == _ANY_WIDTH:
        _deal(scratch, size, True)
    elif way == _ONE_WIDE:
        _deal(scratch, len(nodes), False)
    else:
        _deal_pairs(piece.codes, nodes, paths, rules.least + 1, scratch)


@inlined
def _clear(scratch: Scratch, kinds: int, size: int) -> None:
    """Undo one Nettree's tally and cover."""
    for code in scratch.touched[:kinds]:
        scratch.sums[code] = 0
    for i in range(size):
        scratch.reach[i] = 0


@inlined
def _start_at_root(piece: PieceArrays, patterns: Array, row: int, stop: int, scratch: Scratch) -> int:
    """Make the first frame that of this row's first symbol. Returns the next row with another, or -1 if full."""
    symbol, frame = patterns[row, 0], scratch.frames[0]
    roots = piece.roots[piece.root_bounds[symbol] : piece.root_bounds[symbol + 1]]
    if len(roots) >= len(scratch.nodes):
        return -1
    for i in range(len(roots)):
        scratch.nodes[i], scratch.paths[i] = roots[i], 1
    frame[_LOW], frame[_HIGH], frame[_LENGTH], frame[_ROW], frame[_SOURCE] = 0, len(roots), 1, row, -1
    while row < stop and patterns[row, 0] == symbol:
        row += 1
    frame[_LAST_ROW] = row
    return row


@inlined
def _window(node: int, gap: tuple[int, int]) -> tuple[int, int]:
    """The first position that a node reaches, and how many it reaches."""
    first = (node & _POSITION) + gap[0] + 1
    return first, min(gap[1] - gap[0] + 1, (node >> 32) - first)


@inlined
def _tally(
    codes: Array, nodes: Array, paths: Array, gap: tuple[int, int], modulus: int, sums: Array, touched: Array
) -> int:
    """Add each node's paths to the code of every position that it reaches. Returns the codes touched."""
    count = np.uint64(0)
    if modulus or len(nodes) * (gap[1] - gap[0] + 1) < len(sums):
        for i in range(len(nodes)):
            first, width = _window(nodes[i], gap)
            for step in range(width):
                code = codes[np.uint64(first + step)]
                touched[count], total = code, sums[code] + paths[i]
                count += np.uint64(sums[code] == 0)
                sums[code] = total - modulus if modulus and total > modulus else total
        return int64(count)

    for i in range(len(nodes)):
        (first, width), weight = _window(nodes[i], gap), paths[i]
        at, end = np.uint64(first), np.uint64(first + max(width, 0))
        while at + np.uint64(1) < end:
            sums[codes[at]] += weight
            sums[codes[at + np.uint64(1)]] += weight
            at += np.uint64(2)
        if at < end:
            sums[codes[at]] += weight
    for code in range(len(sums)):
        touched[count] = code
        count += np.uint64(sums[code] != 0)
    return int64(count)


@inlined
def _write_extensions(scratch: Scratch, kinds: int, parent: int, out: Extensions, written: int) -> int:
    """Returns the rows now written, or -1 if `out` is full. A symbol seen only in a tail may still gain bounds."""
    sums, unknown = scratch.sums, len(scratch.sizes) - 1
    touched = scratch.touched[:kinds]
    if written + len(touched) > len(out.parents):
        return -1
    for code in touched:
        if code >> 1 != unknown and (code & 1 == 0 or (out.bounds.shape[1] and sums[code - 1] == 0)):
            out.parents[written], out.symbols[written], out.supports[written] = parent, code >> 1, sums[code & ~1]
            out.grown[written] = False
            written += 1
    return written


@inlined
def _write_bounds(
    piece: PieceArrays, scratch: Scratch, size: int, length: int, out: Extensions, first: int, stop: int
) -> None:
    for row in range(first, stop):
        scratch.rows[out.symbols[row]] = row
        for column in range(out.bounds.shape[1]):
            out.bounds[row, column] = 0
    for i in range(size):
        position = scratch.cover[i] & _POSITION
        symbol, paths = piece.codes[position] >> 1, np.float64(scratch.reach[i])
        if symbol != len(scratch.sizes) - 1:
            bounds, ahead = out.bounds[scratch.rows[symbol], length:], piece.room[piece.room_rows[position]]
            for more in range(len(bounds)):
                bounds[more] += paths * ahead[more]


@inlined
def _push_viable(
    piece: PieceArrays, rules: Rules, length: int, out: Extensions, first: int, stop: int, frames: Array, pending: int
) -> tuple[int, int]:
    """Drop unwanted rows of `first:stop`, and add a frame for each to grow. Returns the rows and frames now."""
    kept = first
    for row in range(first, stop):
        symbol, support = out.symbols[row], out.supports[row]
        viable = promise(length, support, out.bounds[row], rules.scales, rules.gains) >= 1
        if rules.keep_all or viable or support * rules.scales[length] >= 1:
            out.symbols[kept], out.supports[kept] = symbol, support
            for column in range(out.bounds.shape[1]):
                out.bounds[kept, column] = out.bounds[row, column]
            thin = min(support, piece.root_bounds[symbol + 1] - piece.root_bounds[symbol]) < rules.most_nodes
            if viable and thin and support * (rules.most - rules.least + 1) < EXACT_BELOW:
                child, pending = frames[pending], pending + 1
                child[_ROW], child[_LAST_ROW], child[_SOURCE], child[_SYMBOL] = 0, 0, kept, symbol
            kept += 1
    return kept, pending


@inlined
def _cover(nodes: Array, paths: Array, rules: Rules, stop: Array, scratch: Scratch) -> int:
    """List once each position that the nodes reach, and add up its paths. Returns their number.

    Wide windows are added as differences, whatever their width, as long as subtraction is exact.
    """
    cover, reach, gap, size, covered_to = scratch.cover, scratch.reach, (rules.least, rules.most), 0, 0
    by_differences = rules.most - rules.least >= 8 and (rules.modulus > 0 or paths.sum() < EXACT_BELOW)
    for i in range(len(nodes)):
        (first, width), weight = _window(nodes[i], gap), paths[i]
        if width <= 0 or (width > 1024 and stop[0]):
            continue
        base, node = size - max(covered_to - first, 0), nodes[i] + rules.least + 1
        if by_differences:
            for new in range(size, base + width):
                cover[new] = node + new - base
            reach[base] += weight
            reach[base + width] -= weight
        else:
            at, end = np.uint64(base), np.uint64(base + width)
            while at + np.uint64(1) < end:
                cover[at], cover[at + np.uint64(1)] = node, node + 1
                reach[at] += weight
                reach[at + np.uint64(1)] += weight
                at, node = at + np.uint64(2), node + 2
            if at < end:
                cover[at] = node
                reach[at] += weight
        size, covered_to = base + width, first + width
    for i in range(size if by_differences else 0):
        reach[i + 1] += reach[i]
    for i in range(size if rules.modulus else 0):
        reach[i] = (reach[i] - 1) % rules.modulus + 1
    return size


@inlined
def _count_covered(codes: Array, scratch: Scratch, size: int, frames: Array) -> None:
    """Find the symbols of the cover, and so the sizes of these frames' Nettrees."""
    cover, covered, sizes = scratch.cover, scratch.covered, scratch.sizes
    for frame in frames:
        sizes[frame[_SYMBOL]] = 0
    for i in range(size):
        symbol = np.uint32(codes[np.uint64(cover[i] & _POSITION)] >> 1)
        covered[i] = symbol
        sizes[symbol] += 1


@inlined
def _place_children(scratch: Scratch, frames: Array, low: int, length: int) -> int:
    """Give these frames' Nettrees their slots, from `low` on. Returns how many are not empty, or -1 if full."""
    children = 0
    for frame in frames:
        symbol = frame[_SYMBOL]
        if scratch.sizes[symbol]:
            child, children = frames[children], children + 1
            for field in range(_ROW, _SYMBOL + 1):
                child[field] = frame[field]
            child[_LOW], child[_LENGTH] = low, length
            scratch.cursors[symbol], scratch.steps[symbol], low = low, 1, low + scratch.sizes[symbol]
    return children if low < len(scratch.nodes) else -1


@inlined
def _deal(scratch: Scratch, size: int, with_paths: bool) -> None:
    """Deal the cover out to the children."""
    for i in range(size):
        symbol = scratch.covered[i]
        place = scratch.cursors[symbol]
        scratch.cursors[symbol], scratch.nodes[place] = place + scratch.steps[symbol], scratch.cover[i]
        if with_paths:
            scratch.paths[place] = scratch.reach[i]


@inlined
def _close_children(scratch: Scratch, frames: Array) -> None:
    for frame in frames:
        frame[_HIGH] = scratch.cursors[frame[_SYMBOL]]
        scratch.cursors[frame[_SYMBOL]], scratch.steps[frame[_SYMBOL]] = len(scratch.nodes) - 1, 0


@inlined
def _code_at(codes: Array, node: int) -> int:
    """Past the end of its piece, a node finds the unknown symbol there."""
    return int64(codes[np.uint64(min(node & _POSITION, node >> 32))])


@inlined
def _step(codes: Array, nodes: Array, step: int, scratch: Scratch) -> int:
    """Cover and tally in one, for a width of one: each node then has one path, and reaches one position."""
    sums, count = scratch.sums, np.uint64(0)
    for i in range(len(nodes)):  # a loop of its own lets many reads wait for memory at once
        scratch.cover[i], scratch.covered[i] = nodes[i] + step, _code_at(codes, nodes[i] + step)
    for i in range(len(nodes)):
        code = scratch.covered[i]
        scratch.covered[i], scratch.touched[count] = code >> 1, code
        count += np.uint64(sums[code] == 0)
        sums[code] += 1
    return int64(count)


@inlined
def _bound_by_tally(piece: PieceArrays, scratch: Scratch, reached: int, frames: Array) -> None:
    """A child has no more nodes than it has paths, than its symbol has positions, or than were reached."""
    for frame in frames:
        symbol = frame[_SYMBOL]
        most = min(reached, piece.root_bounds[symbol + 1] - piece.root_bounds[symbol])
        scratch.sizes[symbol] = min(scratch.sums[2 * symbol] + scratch.sums[2 * symbol + 1], most)


@inlined
def _deal_pairs(codes: Array, nodes: Array, paths: Array, step: int, scratch: Scratch) -> None:
    """Deal with no cover, for a width of two: a window can share only its first position, with the window before."""
    cursors, steps, starts, weights = scratch.cursors, scratch.steps, scratch.cover, scratch.reach
    for i in range(len(nodes)):  # the children overwrite them
        starts[i], weights[i] = nodes[i] + step, paths[i]
    reached, carried = -1, weights[0]
    for i in range(len(nodes)):
        node, weight = starts[i], weights[i]
        first, second = np.uint32(_code_at(codes, node) >> 1), np.uint32(_code_at(codes, node + 1) >> 1)
        place = cursors[first] - (np.uint64(node == reached) & steps[first])
        cursors[first] = place + steps[first]
        scratch.nodes[place], scratch.paths[place] = node, weight + carried if node == reached else weight
        reached, carried, place = node + 1, weight, cursors[second]
        cursors[second] = place + steps[second]
        scratch.nodes[place], scratch.paths[place] = reached, weight
