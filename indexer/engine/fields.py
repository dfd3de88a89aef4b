"""The fields of a stream's items: those stored with them, their file, and those that a log entry's text holds."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import orjson

from indexer.base.arrays import Array
from indexer.base.errors import InputError
from indexer.base.run import Run
from indexer.corpus.originals import Originals, Stretch
from indexer.corpus.vocabulary import Vocabulary
from indexer.engine.log import Log
from indexer.logs.entries import layers_of
from indexer.logs.fields import Span, fields_in
from indexer.logs.forms import level_in, shapes_of
from indexer.logs.shapes import NOWHERE, Sample, Shapes
from indexer.model.items import Batch, Content
from indexer.model.kinds import Kind
from indexer.model.levels import LEVEL_NAMES, severity
from indexer.model.members import listed, plain_name
from indexer.model.texts import Texts

_has_digit = re.compile(r"\d").search


class Values(NamedTuple):
    """One field of some items."""

    ids: Array
    """Each item's value, or -1, which indexes the end of a table."""
    values: list[str]

    def counts(self) -> Counter[str]:
        counts = np.bincount(self.ids + 1, minlength=len(self.values) + 1)[1:].tolist()
        return Counter({value: count for value, count in zip(self.values, counts, strict=True) if count})

    def meeting(self, holds: Callable[[str | None], bool]) -> Array:
        meets: Array = np.array([*map(holds, self.values), holds(None)])[self.ids]
        return meets


class Fields:
    """For one query. `items` are in ascending order, and None stands for all."""

    def __init__(self, kind: Kind, originals: Originals, log: Log | None, run: Run) -> None:
        self._kind, self._originals, self._log, self._run = kind, originals, log, run

    def values(self, name: str, items: Array | None) -> list[Values]:
        """Stretch by stretch. A field that no item of the stream has is an error."""

        def of_stretch(stretch: Stretch) -> Values:
            whole: Values = self._originals.remembered(stretch, plain_name(name), partial(self._values, name))
            return whole._replace(ids=whole.ids[stretch.chosen])

        parts = self.each_stretch(items, of_stretch)
        if parts and all(part.ids.max() < 0 for part in parts):
            self.check(name)
        return parts

    def check(self, name: str) -> None:
        if plain_name(name) not in map(plain_name, names := self.names(None)) and self._originals.times.size:
            remedy = "" if self._kind.is_log else " A stream keeps only those that `fields=` names when it is fed."
            raise InputError(f"No item has the field {name!r}. The fields are: {listed(sorted(names))}.{remedy}")

    def names(self, items: Array | None) -> Counter[str]:
        """How many of the items have each field."""
        names: Counter[str] = Counter()
        for part in self.each_stretch(items, self._names):
            names.update(part)
        if self._log and (levelled := int(self._log.counts_of(items)[self._log.levels.values > 0].sum())):
            names["level"] = levelled
        return names

    def of_item(self, page: Batch, index: int) -> dict[str, Any]:
        fields: dict[str, Any] = {"source": page.sources[index]}
        stored = {name: column[index] for name, column in page.fields.items() if column[index] is not None}
        if self._kind.is_log:
            text = _text(page.contents[index])
            layers, message = layers_of(text, self._kind.layout_expression())
            spans = fields_in(layers, message)
            fields |= {name: _unescaped(text[start:stop], text) for name, (start, stop) in spans.items()}
            level = LEVEL_NAMES[severity(stored.get("level")) or level_in(layers, message)]
            stored |= {"level": level} if level else {}
        return {name: value for name, value in (fields | stored).items() if value not in (None, "")}

    def each_stretch(self, items: Array | None, work: Callable[[Stretch], Any]) -> list[Any]:
        self._run.progress = "reading the items' text"
        stretches = self._originals.stretches(items)
        return self._run.map(work, stretches, brief=len(stretches) <= 1)

    def _values(self, name: str, page: Batch) -> Values:
        """A stored field comes before one in the text, and that before the file's name."""
        vocabulary, ids = Vocabulary(), np.full(len(page), -1, np.int32)
        sources = [_of_column(page.sources)] if plain_name(name) == "source" else []
        stored = [_of_column(column) for own, column in page.fields.items() if plain_name(own) == plain_name(name)]
        if self._kind.is_log:
            shapes, spans = self._parsed(page.contents)
            anchors = [each.get(plain_name(name), (name, NOWHERE))[1] for each in spans]
            sources += [values_at(shapes, anchors)] if set(anchors) != {NOWHERE} else []
        for part in (*sources, *stored):
            ids = np.where(part.ids < 0, ids, vocabulary.add(part.values)[part.ids])
        return Values(ids.astype(np.min_scalar_type(-len(vocabulary) - 1)), vocabulary.symbols)

    def _names(self, stretch: Stretch) -> Counter[str]:
        page, names = stretch.load(), Counter[str]()
        if self._kind.is_log:
            shapes, spans = self._parsed(page.contents)
            counts = np.bincount(shapes.of_text[stretch.chosen], minlength=len(spans)).tolist()
            for each, count in zip(spans, counts, strict=True):
                names.update({name: count for name, _ in each.values() if count})
        for name, column in ({"source": page.sources} | page.fields).items():
            names[name] = max(names[name], int((_of_column(column).ids[stretch.chosen] >= 0).sum()))
        return +names

    def _parsed(self, contents: Sequence[Content]) -> tuple[Shapes, list[dict[str, tuple[str, bytes]]]]:
        """For each shape and plain name, the field's own name and its anchors."""
        shapes = shapes_of(self._kind, texts_of(contents))
        spans = shapes.each(("fields", self._kind), self._anchors)
        if not shapes.literal and any(
            _has_digit("".join(each)) for each in spans
        ):  # one shape may then have other names
            shapes = Shapes(shapes.texts, literal=True)
            spans = shapes.each(("fields", self._kind), self._anchors)
        return shapes, spans

    def _anchors(self, samples: list[Sample]) -> list[dict[str, tuple[str, bytes]]]:
        layout = self._kind.layout_expression()

        def anchored(sample: Sample, spans: dict[str, Span]) -> dict[str, tuple[str, bytes]]:
            return {
                plain_name(name): (name, sample.anchors([span])) for name, span in spans.items() if span[0] < span[1]
            }

        return [anchored(sample, fields_in(*layers_of(sample.text, layout))) for sample in samples]


def texts_of(contents: Sequence[Content]) -> Texts:
    return contents if isinstance(contents, Texts) else Texts.of(list(map(_text, contents)))


def values_at(shapes: Shapes, anchors: Sequence[bytes]) -> Values:
    """What each text has between its shape's anchors."""
    written = Shapes(shapes.located(anchors), literal=True)
    values = list(written.texts[written.firsts])
    if "\\" in "".join(values):
        values = list(map(_unescaped, values, shapes.texts[written.firsts]))
    table = (vocabulary := Vocabulary([""])).add(values)
    return Values(table[written.of_text], vocabulary.symbols)


def _of_column(column: Sequence[Any]) -> Values:
    if column.count(column[0]) == len(column):
        return Values(np.full(len(column), -(column[0] is None)), [_spelt(column[0])])
    vocabulary = Vocabulary([""])
    return Values(vocabulary.add(map(_spelt, column))[:-1], vocabulary.symbols)


def _spelt(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():  # as pandas writes a column with gaps
        value = int(value)
    return value if type(value) is str else "" if value is None else orjson.dumps(value).decode()


def _text(content: Content) -> str:
    return content if isinstance(content, str) else " ".join(content)


def _unescaped(value: str, entry: str) -> str:
    with suppress(orjson.JSONDecodeError):
        return str(orjson.loads(f'"{value}"')) if "\\" in value and '{"' in entry else value
    return value
