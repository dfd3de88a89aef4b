"""What the user should know about how the input was read."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple


class Notes:
    """Counts each kind of irregularity, and remembers where it was first met."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._firsts: dict[tuple[str, str], str] = {}
        self._told: dict[tuple[str, str], int] = {}

    def count(self, what: str, number: int, first: str, outcome: str) -> None:
        if number:
            self._counts[what, outcome] += number
            self._firsts.setdefault((what, outcome), first)

    def add(self, sentence: str) -> None:
        self._counts["", sentence] = 1

    def untold(self, *, totals: bool) -> list[str]:
        """The notes that are new since the last call; with `totals`, also those whose count has risen."""
        lines = []
        for note, number in self._counts.items():
            if note not in self._told or (totals and self._told[note] < number):
                self._told[note] = number
                what, outcome = note
                lines.append(f"{what}: {number:,} (first: {self._firsts[note]}). {outcome}" if what else outcome)
        return lines


class Trouble(NamedTuple):
    """Something that may be wrong with a record."""

    what: str
    outcome: str


class Findings(defaultdict[Trouble, list[tuple[int, str]]]):
    """The records of one batch that have each trouble: their indexes, and perhaps a sentence on each."""

    def __init__(self) -> None:
        super().__init__(list)

    def tell(self, notes: Notes, place_of: Callable[[int], str]) -> None:
        for (what, outcome), found in self.items():
            notes.count(what, len(found), f"{place_of(found[0][0])}: {found[0][1]}".rstrip(": ."), outcome)
