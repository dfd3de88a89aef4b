"""The fields of a stream's items: those stored with them, their file, and those that a log entry's text holds."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from indexer.base.arrays import Array
from indexer.base.errors import InputError
from indexer.base.run import Run
from indexer.corpus.originals import Originals, Stretch
from indexer.corpus.vocabulary import Vocabulary
from indexer.engine.log import Log
from indexer.logs.entries import layers_of
from indexer.logs.fields import fields_in, unescaped
from indexer.logs.forms import level_in
from indexer.logs.values import Values, WrittenFields
from indexer.model.items import Batch, Content
from indexer.model.kinds import Kind
from indexer.model.levels import LEVEL_NAMES, severity
from indexer.model.members import listed, plain_name
from indexer.model.texts import Texts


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
        if all(part.ids.max() < 0 for part in parts):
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
            written = fields_in(layers, message)
            fields |= {name: unescaped(text[slice(*span)], escapes) for name, (span, escapes) in written.items()}
            level = LEVEL_NAMES[severity(stored.get("level")) or level_in(layers, message)]
            stored |= {"level": level} if level else {}
        return {name: value for name, value in (fields | stored).items() if value not in (None, "")}

    def each_stretch(
        self, items: Array | None, work: Callable[[Stretch], Any], passes: Callable[[list[bytes]], bool] = bool
    ) -> list[Any]:
        """Only those whose sieves `passes` lets through."""
        self._run.progress = "reading the items' text"
        stretches = [stretch for stretch in self._originals.stretches(items) if passes(stretch.sieves)]
        return self._run.map(work, stretches, brief=len(stretches) <= 1)

    def _values(self, name: str, page: Batch) -> Values:
        """A stored field comes before one in the text, and that before the file's name."""
        vocabulary, ids = Vocabulary(), np.full(len(page), -1, np.int32)
        sources = [_of_column(page.sources)] if plain_name(name) == "source" else []
        stored = [_of_column(column) for own, column in page.fields.items() if plain_name(own) == plain_name(name)]
        written = WrittenFields(self._kind, texts_of(page.contents)).values(name) if self._kind.is_log else None
        for part in filter(None, (*sources, written, *stored)):
            ids = np.where(part.ids < 0, ids, vocabulary.add(part.values)[part.ids])
        return Values(ids.astype(np.min_scalar_type(-len(vocabulary) - 1)), vocabulary.symbols)

    def _names(self, stretch: Stretch) -> Counter[str]:
        page, names = stretch.load(), Counter[str]()
        if self._kind.is_log:
            names = WrittenFields(self._kind, texts_of(page.contents)).names(stretch.chosen)
        for name, column in ({"source": page.sources} | page.fields).items():
            values = self._values(name, page) if name in names or name == "source" else _of_column(column)
            names[name] = int((values.ids[stretch.chosen] >= 0).sum())
        return +names


def texts_of(contents: Sequence[Content]) -> Texts:
    return contents if isinstance(contents, Texts) else Texts.of(list(map(_text, contents)))


def _of_column(column: Sequence[Any]) -> Values:
    if isinstance(column[0], str | None) and column.count(column[0]) == len(column):
        return Values(np.full(len(column), -(column[0] is None)), [_spelt(column[0])])
    vocabulary = Vocabulary([""])
    return Values(vocabulary.add(map(_spelt, column))[:-1], vocabulary.symbols)


def _spelt(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():  # as pandas writes a column with gaps
        value = int(value)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _text(content: Content) -> str:
    return content if isinstance(content, str) else " ".join(content)
