"""Offsets: how many index tuples of each length respect a gap. They are the denominators of ratios."""

import numpy as np

from indexer.base.arrays import Array
from indexer.base.compiled import kernel
from indexer.corpus.layout import Layout
from indexer.gaps.nettree import parent_ranges, widened, window_sums
from indexer.model.queries import Gap


def count_offsets(layout: Layout, gap: Gap, depth: int) -> list[int]:
    """For each length from 0 to `depth`, the tuples that end on a fresh position of the layout.

    A position with no unknown symbol in reach behind it ends as many tuples as the same position of any
    other record. One model record stands for all those; only the others are counted where they lie.
    """
    span = gap.span(depth)
    model = np.zeros(min(span + 1, int((layout.ends - layout.starts).max(initial=0))), np.int64)
    kept, weights = np.empty(len(layout.symbols), np.int64), np.empty(len(layout.symbols), np.int8)
    count = _classify(layout.symbols, layout.starts, layout.fresh, layout.ends, span, model, kept, weights)
    model_start = len(layout.symbols)
    positions = np.concatenate([kept[:count], model_start + np.arange(len(model))])
    times = np.concatenate([weights[:count], model])
    lows, highs = parent_ranges(positions, positions, np.append(layout.starts, model_start), gap)

    offsets, paths = [0], np.ones(len(positions), np.int64)
    for _ in range(depth):
        offsets.append(int(np.dot(widened(paths, int(times.max(initial=0))), times)))
        paths = window_sums(paths, lows, highs)
    return offsets


@kernel
def _classify(
    symbols: Array, starts: Array, fresh: Array, ends: Array, span: int, model: Array, kept: Array, weights: Array
) -> int:
    """Tally plain positions in `model`. List the others, and the context they need, in `kept`."""
    count = 0
    for piece in range(len(starts)):
        last_unknown, listed, far = -span - 1, starts[piece], 0
        for position in range(starts[piece], ends[piece]):
            if symbols[position] < 0:
                last_unknown = position
            elif position < fresh[piece]:
                continue
            elif position - last_unknown <= span:
                for near in range(max(listed, position - span), position + 1):
                    if symbols[near] >= 0:
                        kept[count], weights[count] = near, near == position
                        count += 1
                listed = position + 1
            elif position - starts[piece] < span:
                model[position - starts[piece]] += 1
            else:
                far += 1
        if far:
            model[span] += far
    return count
