"""Reading one field or slot from many entries at once, by their shapes."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from indexer.base.arrays import Array
from indexer.corpus.vocabulary import Vocabulary
from indexer.logs.entries import layers_of
from indexer.logs.fields import Written, fields_in, unescaped
from indexer.logs.forms import shapes_of
from indexer.logs.shapes import NOWHERE, Sample, Shapes
from indexer.logs.tallies import Tally
from indexer.model.kinds import Kind
from indexer.model.members import plain_name
from indexer.model.texts import Texts

_has_digit = re.compile(r"\d").search
_NAME = re.compile(r'(?<=")[^"]++(?="\s*+:)|(?<![\w.-])[\w.-]++(?==)')


class Values(NamedTuple):
    """One field of some items."""

    ids: Array
    """Each item's value, or -1, which indexes the end of a table."""
    values: list[str]

    def tally(self) -> Tally:
        return Tally.of(self.values, np.bincount(self.ids + 1, minlength=len(self.values) + 1)[1:])

    def meeting(self, holds: Callable[[str | None], bool]) -> Array:
        meets: Array = np.array([*map(holds, self.values), holds(None)])[self.ids]
        return meets


class Place(NamedTuple):
    """Where a value is written in every entry of a shape."""

    anchors: bytes = NOWHERE
    escapes: int = 0


def places_of(sample: Sample, values: Sequence[Written]) -> list[Place]:
    anchors = sample.anchors_of_each([value.span for value in values])
    return [Place(each, value.escapes) for each, value in zip(anchors, values, strict=True)]


def values_at(shapes: Shapes, places: Sequence[Place]) -> Values:
    """What each text has in its shape's place."""
    written = Shapes(shapes.located([place.anchors for place in places]), literal=True)
    values, ids = list(written.texts[written.firsts]), written.of_text
    if any("\\" in value for value in values):
        escapes = np.array([place.escapes for place in places], np.int64)[shapes.of_text]
        pairs, ids = np.unique(escapes << 32 | ids, return_inverse=True)
        values = [unescaped(values[pair & 0xFFFFFFFF], pair >> 32) for pair in pairs.tolist()]
    vocabulary = Vocabulary([""])
    return Values(vocabulary.add(values)[ids], vocabulary.symbols)


def tally_at(shapes: Shapes, places: Sequence[Place]) -> Tally:
    """Of the same. Only values with escapes need strings."""
    tally = Tally.of(shapes.located([place.anchors for place in places]))
    return values_at(shapes, places).tally() if ord("\\") in tally.values.data else tally


class _FieldsOfShape(NamedTuple):
    names: list[str]
    places: dict[str, Place]
    """By plain name."""
    numbered_names: dict[int, tuple[bytes, str]]
    """The anchors and the spelling of each name with a digit. Another entry of the shape may have other digits."""


class WrittenFields:
    """The fields in the text of these entries."""

    def __init__(self, kind: Kind, entries: Texts) -> None:
        self._kind = kind
        self._parse(shapes_of(kind, entries))

    def values(self, name: str) -> Values | None:
        """None if no entry has the field."""
        if _has_digit(name):
            self._tell_names_apart()
        places = [each.places.get(plain_name(name), Place()) for each in self._of_shapes]
        return values_at(self._shapes, places) if set(places) - {Place()} else None

    def names(self, chosen: Array) -> Counter[str]:
        """How many of the chosen entries have each field."""
        self._tell_names_apart()
        counts = np.bincount(self._shapes.of_text[chosen], minlength=len(self._of_shapes)).tolist()
        names: Counter[str] = Counter()
        for each, count in zip(self._of_shapes, counts, strict=True):
            names.update(dict.fromkeys(each.names if count else (), count))
        return names

    def _parse(self, shapes: Shapes) -> None:
        self._shapes, self._of_shapes = shapes, shapes.each(("fields", self._kind), partial(_parsed, self._kind))

    def _tell_names_apart(self) -> None:
        """Each entry is parsed alone if the entries of some shape differ in their names, or if that is less work."""
        shapes, most = self._shapes, max(len(each.numbered_names) for each in self._of_shapes)
        if not shapes.literal and (most > len(shapes.texts) or not all(map(self._agree_on_name, range(most)))):
            self._parse(Shapes(shapes.texts, literal=True))

    def _agree_on_name(self, nth: int) -> bool:
        anchors, names = zip(*(each.numbered_names.get(nth, (NOWHERE, "")) for each in self._of_shapes), strict=True)
        written, vocabulary = values_at(self._shapes, list(map(Place, anchors))), Vocabulary([""])
        return np.array_equal(vocabulary.add(written.values)[written.ids], vocabulary.add(names)[self._shapes.of_text])


def _parsed(kind: Kind, samples: list[Sample]) -> list[_FieldsOfShape]:
    layout, parsed = kind.layout_expression(), []
    for sample in samples:
        fields = fields_in(*layers_of(sample.text, layout))
        names = {plain_name(name): name for name, ((start, stop), _) in fields.items() if start < stop}
        places = places_of(sample, [fields[name] for name in names.values()])
        numbered = [n for n in _NAME.finditer(sample.text) if _has_digit(n[0])] if _has_digit("".join(names)) else []
        anchors = sample.anchors_of_each([name.span() for name in numbered])
        spellings = {nth: (anchors[nth], name[0]) for nth, name in enumerate(numbered)}
        parsed.append(_FieldsOfShape(list(names.values()), dict(zip(names, places, strict=True)), spellings))
    return parsed
