"""A generalised suffix automaton whose states know how many records hold them.

A state stands for its longest string. DOCS is that string's support, and EXT the highest support of any
string one symbol longer, on either side. So the string is maximal exactly when EXT < min_docs <= DOCS,
and closed when EXT < DOCS.
"""

import numpy as np

from indexer.base.arrays import Array, Column
from indexer.base.compiled import inlined, int64, kernel
from indexer.base.run import Run
from indexer.corpus.layout import Layout

LENGTH, LINK, PARENT, SYMBOL, DOCS, EXT, _MARK, _EDGES = range(8)
"""A state's fields. Its string is PARENT's followed by SYMBOL; LINK is its suffix link.

_EDGES is 0 for none, the target for one, and minus the start of a hash table in the pool for more.
A table is a row of (capacity, edges in use), then `capacity` rows of (symbol, target).
"""

_STATE_COUNT, _POOL_SIZE, _CHANGES, _POSITION, _LAST, _STAMP, _PIECE, _LARGEST_TABLE, _FREE_TABLES = range(9)
"""The cursor's fields. From _FREE_TABLES on are the heads of lists of free tables, by log2 of capacity."""

_SYMBOLS_AT_ONCE = 1 << 18

Changed = tuple[Array, Array]
"""The buffers of `Automaton.changed` and `Automaton.changes`."""


class Automaton:
    def __init__(self) -> None:
        self.states = Column(np.int32, 8)
        self.states.extend(np.array([[0, -1, 0, 0, 0, 0, 0, 0]]))
        self.changed = Column.of(np.zeros(1, np.bool_))
        """Set for each state of two records or more whose DOCS or EXT changed since `forget_changes`."""
        self.changes = Column(np.int32)
        """Those states."""
        self._pool = Column(np.int32, 2)
        self._pool.extend(np.zeros((1, 2)))
        self._cursor = np.zeros(_FREE_TABLES + 32, np.int64)
        self._removed = False

    @property
    def nbytes(self) -> int:
        return sum(column.values.nbytes for column in (self.states, self.changed, self.changes, self._pool))

    def forget_changes(self) -> None:
        self.changed.values[self.changes.values] = False
        self.changes = Column(np.int32)

    def add(self, layout: Layout, run: Run) -> None:
        """Add the fresh symbols of each piece. Its tail must be all that was added of it before."""
        self._read(layout, False, run)

    def remove(self, layout: Layout, run: Run) -> None:
        """Stop counting these records, given as they were added. Their states stay, and EXT is wrong until `mend`."""
        self._removed = True
        self._read(layout, True, run)

    def mend(self) -> None:
        """Make EXT right after removals. A state does not list its extensions, so this reads every state."""
        if self._removed:
            _mend_exts(self.states.values, self.changed.values)
            self._removed = False

    def _read(self, layout: Layout, removing: bool, run: Run) -> None:
        cursor, pieces = self._cursor, (layout.starts, layout.fresh, layout.ends, layout.records)
        cursor[_POSITION] = cursor[_PIECE] = 0
        while cursor[_PIECE] < len(layout.starts):
            run.progress = f"updating the live view: {cursor[_POSITION] / len(layout.symbols):.0%}"
            run.tick()
            left = len(layout.symbols) - int(cursor[_POSITION])
            states = self.states.reserve(2 * left)
            changed = self.changed.reserve(2 * left), self.changes.reserve(len(states) - self.changes.size)
            pool = self._pool.reserve(2 * left)
            cursor[_STATE_COUNT], cursor[_POOL_SIZE] = self.states.size, self._pool.size
            cursor[_CHANGES] = self.changes.size
            while not _read_symbols(layout.symbols, pieces, removing, states, changed, pool, cursor):
                self._pool.size = int(cursor[_POOL_SIZE])
                pool = self._pool.reserve(len(pool) + 64)
            self.states.size = self.changed.size = int(cursor[_STATE_COUNT])
            self._pool.size, self.changes.size = int(cursor[_POOL_SIZE]), int(cursor[_CHANGES])

    def spell(self, states: Array, bounds: Array) -> Array:
        ids = np.empty(bounds[-1], np.int32)
        _spell_states(self.states.buffer, states, bounds, ids)
        return ids


@kernel
def _spell_states(states: Array, chosen: Array, bounds: Array, ids: Array) -> None:
    for row in range(len(chosen)):
        state = chosen[row]
        for place in range(bounds[row + 1] - 1, bounds[row] - 1, -1):
            ids[place], state = states[state, SYMBOL], states[state, PARENT]


@kernel
def _mend_exts(states: Array, changed: Array) -> None:
    for state in range(1, len(states)):
        for field in (LINK, PARENT):
            shorter = np.uint32(states[state, field])
            if changed[shorter]:
                states[shorter, EXT] = max(states[shorter, EXT], states[state, DOCS])


@inlined
def _slot(pool: Array, table: int, symbol: int) -> int:
    """The row of a table that holds `symbol`, or else the empty one where it belongs."""
    mask = pool[table, 0] - 1
    slot = (symbol * 0x9E3779B1 >> 15) & mask
    while pool[table + 1 + slot, 1] and pool[table + 1 + slot, 0] != symbol:
        slot = (slot + 1) & mask
    return int(table + 1 + slot)


@inlined
def _follow(states: Array, pool: Array, state: int, symbol: int) -> int:
    """The target of an edge, or 0 if there is none."""
    edges = states[state, _EDGES]
    if edges >= 0:
        return int(edges) if edges and states[edges, SYMBOL] == symbol else 0
    return int(pool[_slot(pool, -edges, symbol), 1])


@inlined
def _free_list(capacity: int) -> int:
    bits = 0
    while capacity >> bits > 1:
        bits += 1
    return _FREE_TABLES + bits


@inlined
def _new_table(pool: Array, cursor: Array, capacity: int) -> int:
    table = cursor[_free_list(capacity)]
    if table:
        cursor[_free_list(capacity)] = pool[table, 1]
    else:
        table = cursor[_POOL_SIZE]
        cursor[_POOL_SIZE] += capacity + 1
        cursor[_LARGEST_TABLE] = max(cursor[_LARGEST_TABLE], capacity)
    for row in range(table, table + capacity + 1):
        pool[row, 0] = pool[row, 1] = 0
    pool[table, 0] = capacity
    return int(table)


@inlined
def _put(pool: Array, table: int, symbol: int, target: int) -> None:
    row = _slot(pool, table, symbol)
    pool[table, 1] += pool[row, 1] == 0
    pool[row, 0], pool[row, 1] = symbol, target


@kernel
def _copy_table(pool: Array, cursor: Array, table: int, capacity: int) -> int:
    copy = _new_table(pool, cursor, capacity)
    for row in range(table + 1, table + 1 + pool[table, 0]):
        if pool[row, 1]:
            _put(pool, copy, pool[row, 0], pool[row, 1])
    return copy


@inlined
def _set_edge(states: Array, pool: Array, cursor: Array, state: int, symbol: int, target: int) -> None:
    edges = int64(states[state, _EDGES])
    if edges == 0 or (edges > 0 and states[edges, SYMBOL] == symbol):
        states[state, _EDGES] = target
        return
    table = -edges
    if edges > 0:
        table = _new_table(pool, cursor, 4)
        _put(pool, table, states[edges, SYMBOL], edges)
    elif 4 * pool[table, 1] >= 3 * pool[table, 0] and not pool[_slot(pool, table, symbol), 1]:
        capacity = int64(pool[table, 0])
        table = _copy_table(pool, cursor, table, 2 * capacity)
        pool[-edges, 1], cursor[_free_list(capacity)] = cursor[_free_list(capacity)], -edges
    states[state, _EDGES] = -table
    _put(pool, table, symbol, target)


@inlined
def _new_state(states: Array, changed: Changed, cursor: Array, parent: int, symbol: int) -> int:
    state = cursor[_STATE_COUNT]
    cursor[_STATE_COUNT] += 1
    for field in range(8):
        states[state, field] = 0
    states[state, LENGTH], states[state, PARENT], states[state, SYMBOL] = (states[parent, LENGTH] + 1, parent, symbol)
    changed[0][state] = False
    return int(state)


@inlined
def _note_change(states: Array, changed: Changed, cursor: Array, state: int) -> None:
    if states[state, DOCS] > 1 and not changed[0][state]:
        changed[0][state], changed[1][cursor[_CHANGES]] = True, state
        cursor[_CHANGES] += 1


@inlined
def _raise(states: Array, changed: Changed, cursor: Array, state: int, field: int, docs: int) -> None:
    """Lift a state's DOCS or EXT to at least `docs`."""
    if docs > states[state, field]:
        states[state, field] = docs
        _note_change(states, changed, cursor, state)


@inlined
def _solid_target(states: Array, changed: Changed, pool: Array, cursor: Array, parent: int, target: int) -> int:
    """The state whose longest string is `parent`'s plus one symbol, split from `target` if need be."""
    if states[target, LENGTH] == states[parent, LENGTH] + 1:
        return target
    symbol, edges, docs = states[target, SYMBOL], int64(states[target, _EDGES]), states[target, DOCS]
    clone = _new_state(states, changed, cursor, parent, symbol)
    states[clone, _EDGES] = edges if edges >= 0 else -_copy_table(pool, cursor, -edges, int64(pool[-edges, 0]))
    states[clone, DOCS] = states[clone, EXT] = docs
    states[clone, _MARK], states[clone, LINK], states[target, LINK] = (
        states[target, _MARK],
        states[target, LINK],
        clone,
    )
    _raise(states, changed, cursor, parent, EXT, docs)
    while parent >= 0 and _follow(states, pool, parent, symbol) == target:
        _set_edge(states, pool, cursor, parent, symbol, clone)
        parent = states[parent, LINK]
    return clone


@kernel
def _read_symbols(
    text: Array, pieces: tuple[Array, ...], removing: bool, states: Array, changed: Changed, pool: Array, cursor: Array
) -> bool:
    """Read on from the cursor for a while. Returns False, ready to resume, if the pool needs more room.

    Each visit to a record takes a new stamp and marks with it the states that the record holds, so that
    it is counted once. Replaying a tail restores those marks without counting.
    """
    starts, fresh, ends, records = pieces
    piece, position, last = cursor[_PIECE], cursor[_POSITION], cursor[_LAST]
    pause, roomy = position + _SYMBOLS_AT_ONCE, True
    while piece < len(starts) and position < pause and roomy:
        if position < starts[piece]:
            position, last = starts[piece], 0
            cursor[_STAMP] += piece == 0 or records[piece] != records[piece - 1]
        if position == ends[piece]:
            piece += 1
            continue
        symbol = text[position]
        if symbol < 0:
            position, last = position + 1, 0
            continue

        # Along the suffix links each table may double, and one may be copied.
        parent, target, needed = last, 0, 2 * cursor[_LARGEST_TABLE] + 8
        while parent >= 0:
            target = _follow(states, pool, parent, symbol)
            if target:
                break
            edges = states[parent, _EDGES]
            needed += 5 if edges >= 0 else 2 * pool[-edges, 0] + 1
            parent = states[parent, LINK]
        roomy = cursor[_POOL_SIZE] + needed <= len(pool)
        if not roomy:
            break

        if parent == last:
            last = _solid_target(states, changed, pool, cursor, parent, target)
        else:
            state = _new_state(states, changed, cursor, last, symbol)
            while last != parent:
                _set_edge(states, pool, cursor, last, symbol, state)
                last = states[last, LINK]
            states[state, LINK] = _solid_target(states, changed, pool, cursor, parent, target) if target else 0
            last = state

        state = last
        while state and states[state, _MARK] != cursor[_STAMP]:
            states[state, _MARK] = cursor[_STAMP]
            if removing:
                _note_change(states, changed, cursor, state)
                states[state, DOCS], states[state, EXT] = states[state, DOCS] - 1, 0
            elif position >= fresh[piece]:
                docs = states[state, DOCS] + 1
                _raise(states, changed, cursor, state, DOCS, docs)
                _raise(states, changed, cursor, states[state, LINK], EXT, docs)
                _raise(states, changed, cursor, states[state, PARENT], EXT, docs)
            state = states[state, LINK]
        position += 1
    cursor[_PIECE], cursor[_POSITION], cursor[_LAST] = piece, position, last
    return roomy
