"""Growing frequent pair lists into phrases, for any threshold."""

from functools import partial

import numpy as np

from indexer.base.arrays import Array, even_cuts
from indexer.base.compiled import inlined, int64, kernel
from indexer.base.run import Run
from indexer.corpus.corpus import Corpus
from indexer.corpus.layout import lay_out
from indexer.phrases.candidates import Candidates
from indexer.phrases.pair_lists import PairLists

_STEPS_PER_SYMBOL = 48
"""Past this much work, building the live view would have been quicker."""

_PATIENCE = 32
"""How many times that is allowed where no view can take over."""

_NANOSECONDS_PER_POSITION = 30
_END, _RECORD, _LEFT = range(3)
"""An occurrence: where it ends in the layout, its record, and the symbol before it."""
_SIZE, _DOCS, _LAST_RECORD, _CURSOR = range(4)
"""A symbol's tally within one list."""
_LOW, _HIGH, _LENGTH, _SUPPORT, _SIDE = range(5)
"""A group: its range of occurrences, its phrase's length and support, and the side that holds the range."""
_FOUND_END, _FOUND_LENGTH, _FOUND_SUPPORT, _FOUND_RECORD = range(4)
"""A phrase that is found, as `Candidates` takes it. Only a single symbol has the last: its latest record + 1."""

_NO_WEIGHTS = np.empty(0, np.int32)


def grow(
    corpus: Corpus,
    lists: PairLists,
    min_docs: int,
    closed: bool,
    run: Run,
    *,
    patient: bool,
    weights: Array = _NO_WEIGHTS,
) -> Candidates | None:
    """The maximal or closed phrases. None when long periodic runs make growth quadratic.

    With `weights`, each record counts so many times.
    """
    layout = lay_out(corpus)
    text, alphabet = layout.symbols, len(corpus.vocabulary)
    item_at = np.repeat(np.arange(corpus.item_count, dtype=np.int32), np.diff(corpus.bounds.values))
    placement = np.zeros((corpus.item_count, 2), np.int32)
    placement[layout.items, 0] = layout.item_starts - corpus.bounds.values[layout.items]
    placement[:, 1] = corpus.records.values
    frequent = np.flatnonzero(lists.records >= (1 if len(weights) else min_docs))
    sizes = lists.bounds[frequent + 1] - lists.bounds[frequent]
    supports = np.zeros(len(frequent), np.int32)

    def grow_lists(cut: tuple[int, int]) -> Array | None:
        part = slice(*cut)
        chosen, total, largest = frequent[part], int(sizes[part].sum()), int(sizes[part].max())
        budget = (_STEPS_PER_SYMBOL * total + 4 * len(text) + 100_000) * (_PATIENCE if patient else 1)
        found = np.empty((2 * total, 3), np.int32)  # a tree has fewer forks than leaves
        scratch = (
            np.empty((2, largest, 3), np.int32),
            np.empty((largest, 5), np.int32),
            np.zeros((alphabet, 4), np.int32),
            np.empty(min(alphabet, largest) + 1, np.int32),
        )
        positions = _positions_in_record_order(corpus, lists, chosen, item_at, placement)
        count = _grow_lists(
            text,
            *positions,
            item_at,
            placement,
            weights,
            min_docs,
            closed,
            budget,
            run.stop,
            scratch,
            supports[part],
            found,
        )
        return None if count < 0 else found[:count].copy()

    run.progress = "growing phrases"
    parts = run.parts(int(sizes.sum()) * _NANOSECONDS_PER_POSITION)
    grown = run.map(grow_lists, even_cuts(sizes, parts), brief=parts == 1 and not patient)
    found = [rows for rows in grown if rows is not None]
    if len(found) < len(grown):
        return None

    singles = np.zeros((alphabet, 4), np.int32)
    _count_symbols(text, layout.starts, layout.ends, layout.records, weights, singles)
    best_pair = np.zeros(alphabet, np.int32)
    for symbols in (lists.keys[frequent] >> 32, lists.keys[frequent] & 0xFFFFFFFF):
        np.maximum.at(best_pair, symbols, supports)
    docs = singles[:, _FOUND_SUPPORT]
    found.append(singles[(docs >= min_docs) & (best_pair < (docs if closed else min_docs)), :_FOUND_RECORD])
    return Candidates(np.concatenate(found), partial(_spell, text))


def _positions_in_record_order(
    corpus: Corpus, lists: PairLists, chosen: Array, item_at: Array, placement: Array
) -> tuple[Array, Array, Array]:
    """Positions, and the chosen lists' starts and stops in them, with each record's positions together."""
    starts, stops = lists.bounds[chosen], lists.bounds[chosen + 1]
    if corpus.item_count == corpus.record_count:
        return lists.positions, starts, stops
    bounds = lists.bounds[chosen[0] : chosen[-1] + 2]
    positions = lists.positions[bounds[0] : bounds[-1]]
    keys = np.repeat(np.arange(len(bounds) - 1) << 32, np.diff(bounds)) | placement[item_at[positions], 1]
    return positions[np.argsort(keys, kind="stable")], starts - bounds[0], stops - bounds[0]


def _spell(text: Array, ends: Array, bounds: Array) -> Array:
    ids = np.empty(bounds[-1], np.int32)
    _copy_phrases(text, ends, bounds, ids)
    return ids


@kernel
def _copy_phrases(text: Array, ends: Array, bounds: Array, ids: Array) -> None:
    for row in range(len(ends)):
        shift = ends[row] + 1 - bounds[row + 1]
        for place in range(bounds[row], bounds[row + 1]):
            ids[place] = text[place + shift]


@inlined
def _weight(record: int, weights: Array) -> int:
    return int64(weights[record] if len(weights) else 1)


@kernel
def _count_symbols(text: Array, starts: Array, ends: Array, records: Array, weights: Array, singles: Array) -> None:
    """Fill each symbol's row as that of a phrase of one symbol."""
    for piece in range(len(starts)):
        mark, weight = records[piece] + 1, _weight(records[piece], weights)
        for position in range(starts[piece], ends[piece]):
            symbol = text[position]
            if symbol >= 0:
                singles[symbol, _FOUND_END], singles[symbol, _FOUND_LENGTH] = position, 1
                singles[symbol, _FOUND_SUPPORT] += weight * (singles[symbol, _FOUND_RECORD] != mark)
                singles[symbol, _FOUND_RECORD] = mark


@inlined
def _tally(symbol: int, record: int, weights: Array, tallies: Array, touched: Array, count: int) -> int:
    """Count one occurrence beside `symbol`. Returns how many symbols `touched` now lists."""
    if symbol >= 0:
        touched[count] = symbol
        count += tallies[symbol, _SIZE] == 0
        tallies[symbol, _SIZE] += 1
        tallies[symbol, _DOCS] += _weight(record, weights) * (tallies[symbol, _LAST_RECORD] != record + 1)
        tallies[symbol, _LAST_RECORD] = record + 1
    return count


@inlined
def _clear(tallies: Array, touched: Array, count: int) -> int:
    """Reset the touched tallies, and return the highest record count among them."""
    best = 0
    for i in range(count):
        symbol = touched[i]
        best = max(best, tallies[symbol, _DOCS])
        tallies[symbol, _SIZE] = tallies[symbol, _DOCS] = tallies[symbol, _LAST_RECORD] = 0
    return best


@kernel
def _grow_lists(
    text: Array,
    positions: Array,
    starts: Array,
    stops: Array,
    item_at: Array,
    placement: Array,
    weights: Array,
    min_docs: int,
    closed: bool,
    budget: int,
    stop: Array,
    scratch: tuple[Array, Array, Array, Array],
    supports: Array,
    found: Array,
) -> int:
    """Split each list by its next symbol, again and again. Returns the rows found, or -1 past `budget`.

    A group is a range of occurrences, in record order, on one of two sides that its children alternate
    between. A group whose occurrences all follow one known symbol is dropped: that symbol extends every
    phrase below it at no loss of support.
    """
    sides, groups, tallies, touched = scratch
    count = 0
    for index in range(len(starts)):
        size, support, last = stops[index] - starts[index], 0, -1
        for row in range(size):
            position = positions[starts[index] + row]
            end, record = position + placement[item_at[position], 0], placement[item_at[position], 1]
            sides[0, row, _END], sides[0, row, _RECORD], sides[0, row, _LEFT] = end, record, text[end - 2]
            support += _weight(record, weights) * (record != last)
            last = record
        supports[index] = support
        pair = groups[0]
        pair[_LOW], pair[_HIGH], pair[_LENGTH], pair[_SUPPORT], pair[_SIDE] = 0, size, 2, support, 0
        pending = 1 if support >= min_docs else 0

        while pending:
            pending -= 1
            low, high, length, support, side = groups[pending]
            here, there = sides[side], sides[1 - side]
            row = low + 1
            while row < high and here[row, _LEFT] == here[low, _LEFT]:
                row += 1
            if row == high and here[low, _LEFT] >= 0:
                continue
            budget -= high - low
            if budget < 0 or stop[0]:
                return -1

            kinds, cursor, end = int64(0), low, here[low, _END]
            for row in range(low, high):
                kinds = _tally(text[here[row, _END] + 1], here[row, _RECORD], weights, tallies, touched, kinds)
            for i in range(kinds):
                tally = tallies[touched[i]]
                if tally[_DOCS] >= min_docs:
                    child = groups[pending]
                    child[_LOW], child[_HIGH], child[_LENGTH] = cursor, cursor + tally[_SIZE], length + 1
                    child[_SUPPORT], child[_SIDE], tally[_CURSOR] = tally[_DOCS], 1 - side, cursor
                    cursor, pending = cursor + tally[_SIZE], pending + 1
            for row in range(low, high if cursor > low else low):
                symbol = text[here[row, _END] + 1]
                if symbol >= 0 and tallies[symbol, _DOCS] >= min_docs:
                    place = tallies[symbol, _CURSOR]
                    there[place, _END] = here[row, _END] + 1
                    there[place, _RECORD], there[place, _LEFT] = here[row, _RECORD], here[row, _LEFT]
                    tallies[symbol, _CURSOR] = place + 1

            bar = support if closed else min_docs
            if _clear(tallies, touched, kinds) < bar:
                kinds = int64(0)
                for row in range(low, high):
                    kinds = _tally(here[row, _LEFT], here[row, _RECORD], weights, tallies, touched, kinds)
                if _clear(tallies, touched, kinds) < bar:
                    phrase = found[count]
                    phrase[_FOUND_END], phrase[_FOUND_LENGTH], phrase[_FOUND_SUPPORT] = end, length, support
                    count += 1
    return count
