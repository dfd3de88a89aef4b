"""Nettree state: the patterns that are tracked for one gap, as a prefix tree in columns."""

from itertools import accumulate
from typing import Any

import numpy as np

from indexer.base.arrays import Array, Column
from indexer.base.compiled import kernel
from indexer.base.run import Run
from indexer.corpus.vocabulary import Vocabulary
from indexer.gaps.counting import Counts
from indexer.gaps.piece import EXACT_BELOW, Extensions
from indexer.model.queries import Gap

ROOT = 0
"""The empty pattern."""

UNEXTENDED = 0
PARTLY_EXTENDED = -1
"""Values of `Tracked.used` for a pattern without its extensions, and with only those that one query needs."""

_NANOSECONDS_PER_NODE = 4


class Tracked:
    """An *extended* pattern has a child for each one-symbol extension that occurs. Parents precede children.

    Every count covers the first `counted` positions of the stream.
    """

    def __init__(self, gap: Gap) -> None:
        self.gap = gap
        self.counted = 0
        self.offsets = [0, 0]
        """By length, up to the longest that is tracked."""
        self.queries = 0
        self.parents, self.symbols, self.lengths = (Column.of(np.zeros(1, np.int32)) for _ in range(3))
        self.used = Column.of(np.ones(1, np.int32))
        """For an extended pattern, the number of the last query that needed its extensions."""
        self.supports = Column.of(np.zeros(1))
        self.wide: dict[int, int] = {}
        """The exact supports, where `supports` can only approximate them."""
        self.bounds = Column.of(np.zeros((1, 0)))
        """Tight bounds by length, as in `Extensions`."""
        self._links = Column.of(np.zeros((1, 2), np.int32))
        """The first child and the next sibling, or 0. Newer nodes are linked when `add` next needs them."""

    def __len__(self) -> int:
        return self.parents.size

    @property
    def depth(self) -> int:
        return len(self.offsets) - 1

    @property
    def tight(self) -> bool:
        return bool(self.bounds.buffer.shape[1])

    @property
    def node_bytes(self) -> int:
        return 32 + 8 * int(self.bounds.buffer.shape[1])

    @property
    def nbytes(self) -> int:
        return len(self) * self.node_bytes

    def _columns(self) -> tuple[Column, ...]:
        return self.parents, self.symbols, self.lengths, self.used, self.supports, self.bounds

    def _resize(self, size: int) -> None:
        for column in self._columns():
            column.size = size

    def set_bounded_to(self, depth: int, width: int) -> None:
        """Keep tight bounds up to this length, or none for 0. New ones start out as the loose bound."""
        old = self.bounds.values
        if depth == old.shape[1]:
            return
        bounds = np.zeros((len(self), depth))
        bounds[:, : old.shape[1]] = old[:, :depth]
        for length in range(old.shape[1] + 1, depth + 1):
            longer = bounds[:, length - 2] * width if length > 1 else 0
            bounds[:, length - 1] = np.where(self.lengths.values == length, self.supports.values, longer)
        self.bounds = Column.of(bounds)

    def add(self, requested: Array, counts: Counts, alphabet: int) -> None:
        """Add counts of the extensions of the nodes `requested`, none of which was grown."""
        links, extensions = self._links, counts.extensions
        _link(self.parents.values, links.size, links.reserve(len(self) - links.size))
        links.size = len(self)
        buffers = tuple(column.reserve(len(extensions.parents)) for column in self._columns())
        nodes, before = np.empty(len(extensions.parents), np.int32), np.empty(len(extensions.parents))
        child_of = np.zeros(alphabet, np.int32)
        self._resize(_add(buffers, links.buffer, len(self), requested, extensions, child_of, nodes, before))
        for row in np.flatnonzero(before + extensions.supports >= EXACT_BELOW).tolist():
            node = int(nodes[row])
            self.wide[node] = self.wide.get(node, int(before[row])) + counts.wide.get(
                row, int(extensions.supports[row])
            )

    def graft(self, requested: Array, grown: list[Counts], stamp: int, run: Run) -> None:
        """Add whole subtrees below nodes that have no children. The patterns that were grown get `stamp`."""
        firsts = list(accumulate((len(counts.extensions.parents) for counts in grown), initial=len(self)))
        buffers = tuple(column.reserve(firsts[-1] - len(self)) for column in self._columns())
        run.map(
            lambda part: _graft(buffers, firsts[part], requested, grown[part].extensions, stamp),
            range(len(grown)),
            brief=run.parts(_NANOSECONDS_PER_NODE * (firsts[-1] - len(self))) == 1,
        )
        self._resize(firsts[-1])
        for first, counts in zip(firsts, grown, strict=False):
            self.wide |= {first + row: support for row, support in counts.wide.items()}

    def exact_supports(self, nodes: Array) -> Array:
        """As int64, or as Python ints if any is too large for a float64."""
        supports = self.supports.values[nodes]
        if not self.wide or supports.max(initial=0) < EXACT_BELOW:
            return supports.astype(np.int64)
        exact = [self.wide.get(node, int(support)) for node, support in zip(nodes.tolist(), supports, strict=True)]
        return np.array(exact, object)

    def symbol_counts(self, alphabet: int) -> Array:
        singles = np.flatnonzero(self.lengths.values == 1)
        return np.bincount(self.symbols.values[singles], self.supports.values[singles], alphabet)

    def mask(self, nodes: Array) -> Array:
        mask = np.zeros(len(self), np.bool_)
        mask[nodes] = True
        return mask

    def keep(self, wanted: Array) -> None:
        """Drop every pattern that is not `wanted`, with all below it. The others keep their order."""
        numbers = np.empty(len(self), np.int32)
        buffers = tuple(column.buffer for column in self._columns())
        self._resize(_compact(buffers, wanted, numbers))
        self._links = Column.of(np.zeros((1, 2), np.int32))
        self.wide = {int(numbers[node]): support for node, support in self.wide.items() if numbers[node] >= 0}

    def retract(self, nodes: Array) -> None:
        """Forget the extensions of the patterns in the mask `nodes`, and free their memory."""
        nodes[ROOT] = False
        self.used.values[nodes] = UNEXTENDED
        self.keep(~nodes[self.parents.values])
        for column in self._columns():
            column.buffer = column.values.copy()

    def to_plain(self, vocabulary: Vocabulary) -> dict[str, Any]:
        """Everything as plain values. Symbols are spelt, since their ids differ between processes."""
        used, ranks = vocabulary.ranked(self.symbols.values[1:])
        supports = np.where(self.supports.values < EXACT_BELOW, self.supports.values, 0).astype(np.int64)
        return {
            "gap": self.gap,
            "counted": self.counted,
            "offsets": self.offsets,
            "queries": self.queries,
            "alphabet": vocabulary.spell(used),
            "parents": self.parents.values[1:],
            "symbols": ranks[self.symbols.values[1:]],
            "lengths": self.lengths.values[1:],
            "used": self.used.values[1:],
            "supports": supports[1:],
            "wide": list(self.wide.items()),
            "bounds": self.bounds.values[1:],
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any], vocabulary: Vocabulary) -> "Tracked":
        tracked = cls(Gap(*plain["gap"]))
        tracked.counted, tracked.offsets, tracked.queries = (plain["counted"], plain["offsets"], plain["queries"])
        tracked.bounds = Column.of(np.zeros((1, plain["bounds"].shape[1])))
        symbols = vocabulary.find(plain["alphabet"])[plain["symbols"]]
        stored = (plain["parents"], symbols, plain["lengths"], plain["used"], plain["supports"], plain["bounds"])
        for column, values in zip(tracked._columns(), stored, strict=True):
            column.extend(values)
        tracked.wide = dict(plain["wide"])
        tracked.supports.values[list(tracked.wide)] = [float(support) for support in tracked.wide.values()]
        return tracked


@kernel
def _link(parents: Array, first: int, links: Array) -> None:
    for node in range(first, len(parents)):
        links[node, 0], links[node, 1], links[parents[node], 0] = 0, links[parents[node], 0], node


@kernel
def _add(
    tree: tuple[Array, ...],
    links: Array,
    size: int,
    requested: Array,
    extensions: Extensions,
    child_of: Array,
    nodes: Array,
    before: Array,
) -> int:
    """Add each extension to its node, new or not. Records the node and its earlier support; returns the size."""
    parents, symbols, lengths, used, supports, bounds = tree
    sources, parent = extensions.parents, -1
    for row in range(len(sources)):
        if row == 0 or sources[row] != sources[row - 1]:
            parent = requested[sources[row]]
            child = links[parent, 0]
            while child:
                child_of[symbols[child]], child = child, links[child, 1]
        node = child_of[extensions.symbols[row]]
        if node == 0 or parents[node] != parent:
            node, size = size, size + 1
            parents[node], symbols[node], lengths[node] = parent, extensions.symbols[row], lengths[parent] + 1
            used[node], supports[node] = UNEXTENDED, 0
            for column in range(bounds.shape[1]):
                bounds[node, column] = 0
        nodes[row], before[row] = node, supports[node]
        supports[node] += extensions.supports[row]
        for column in range(bounds.shape[1]):
            bounds[node, column] += extensions.bounds[row, column]
    return size


@kernel
def _graft(tree: tuple[Array, ...], first: int, requested: Array, extensions: Extensions, stamp: int) -> None:
    """Make each extension a new node, from `first` on."""
    parents, symbols, lengths, used, supports, bounds = tree
    for row in range(len(extensions.parents)):
        node, source = np.uint64(first + row), extensions.parents[row]
        parent = np.uint32(requested[source] if source >= 0 else first + ~source)
        parents[node], symbols[node], lengths[node] = parent, extensions.symbols[row], lengths[parent] + 1
        used[node], supports[node] = stamp if extensions.grown[row] else UNEXTENDED, extensions.supports[row]
        for column in range(bounds.shape[1]):
            bounds[node, column] = extensions.bounds[row, column]


@kernel
def _compact(tree: tuple[Array, ...], wanted: Array, numbers: Array) -> int:
    """Move the kept nodes to the front. `numbers` gets each node's new number, or -1."""
    parents, symbols, lengths, used, supports, bounds = tree
    numbers[ROOT], size = ROOT, 1
    for old in range(1, len(wanted)):
        parent = numbers[parents[old]]
        numbers[old] = size if wanted[old] and parent >= 0 else -1
        if numbers[old] >= 0:
            parents[size], symbols[size], lengths[size] = parent, symbols[old], lengths[old]
            used[size], supports[size] = used[old], supports[old]
            for column in range(bounds.shape[1]):
                bounds[size, column] = bounds[old, column]
            size += 1
    return size
