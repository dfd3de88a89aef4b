"""A log in memory: the form of each entry. Whatever else a query needs is worked out when it is first asked."""

from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from indexer.base.arrays import Array, Column
from indexer.base.run import Run
from indexer.corpus.corpus import Corpus
from indexer.corpus.encoding import Encoded, look_up
from indexer.corpus.vocabulary import Vocabulary
from indexer.engine.scope import Scope
from indexer.logs.forms import Form
from indexer.logs.symbols import symbols_of_entries, symbols_of_forms
from indexer.logs.templates import Template, templates_of
from indexer.model.kinds import Kind, spelt_message

_BYTES_PER_FORM = 400
_ITEMS_AT_ONCE = 1 << 19


class Folded(NamedTuple):
    """The templates of the forms that some entry has."""

    texts: list[str]
    of_form: Array
    """Each form's template, or -1."""
    by_form: dict[int, Template]

    def id_of(self, template: int) -> str:
        return blake2b(self.texts[template].encode(), digest_size=4).hexdigest()


class LogViews:
    """What queries have worked out."""

    def __init__(self, *, tracking: bool) -> None:
        self.tracking, self.whole = tracking, Scope(Corpus(), tracking=tracking)
        self.messages = Corpus()
        self.folded: Folded | None = None


class Log:
    def __init__(self, kind: Kind, *, tracking: bool) -> None:
        self._kind, self.views = kind, LogViews(tracking=tracking)
        self.forms = Vocabulary()
        self.levels, self.counts = Column(np.int8), Column(np.int64)
        """Each form's severity, and its entries."""
        self.entries = Column(np.int32)
        """Each entry's form."""
        self._owners: Column | None = None
        """Each entry's item, once some item has more or fewer than one."""
        self._keys: list[str | None] | None = None
        """Each item's, once some item has one."""
        self.item_count, self._form_bytes = 0, 0

    @property
    def nbytes(self) -> int:
        per_entry = 4 + 4 * (self._owners is not None) + 8 * (self._keys is not None)
        return self.entries.size * per_entry + self._form_bytes + self.views.messages.nbytes

    @property
    def is_plain(self) -> bool:
        """Whether each entry is an item and a record."""
        return self._owners is None and self._keys is None

    def extend(self, encoded: Encoded, keys: list[str | None]) -> None:
        table, known = self.forms.add(encoded.symbols), self.levels.size
        self.levels.extend(np.array([Form.read(form).level for form in self.forms.symbols[known:]]))
        self.counts.grow(len(self.forms) - known)[:] = 0
        self._form_bytes += sum(_BYTES_PER_FORM + 3 * len(form) for form in self.forms.symbols[known:])
        self.counts.values[table[:-1]] += np.bincount(encoded.ids, minlength=len(encoded.symbols))
        if self._owners is None and (encoded.lengths != 1).any():
            self._owners = Column.of(np.arange(self.item_count, dtype=np.int32))
        if self._owners is not None:
            self._owners.extend(np.repeat(np.arange(len(keys)) + self.item_count, encoded.lengths))
        look_up(table, encoded.ids, self.entries.grow(len(encoded.ids)))
        if self._keys is None and keys.count(None) < len(keys):
            self._keys = [None] * self.item_count
        if self._keys is not None:
            self._keys += map(dict(zip(keys, keys, strict=True)).__getitem__, keys)  # equal keys share a string
        self.item_count += len(keys)

    def expire(self, items: int, run: Run) -> None:
        views, gone = self.views, self.first_entry(items)
        self.counts.values[:] -= np.bincount(self.entries.values[:gone], minlength=len(self.forms))
        self.entries = Column.of(self.entries.values[gone:].copy())
        self._owners = self._owners and Column.of(self._owners.values[gone:] - items)
        self._keys, self.item_count = self._keys and self._keys[items:], self.item_count - items
        is_left = items < views.whole.corpus.item_count
        views.whole = views.whole.without_first(items, run) if is_left else Scope(Corpus(), tracking=views.tracking)

    def first_entry(self, item: int) -> int:
        return item if self._owners is None else int(self._owners.values.searchsorted(item))

    def entries_of(self, items: Array | None) -> tuple[Array, Array | None]:
        """The forms of these items' entries, and the item of each. None stands for all items, in order."""
        if self._owners is None:
            return self.entries.values if items is None else self.entries.values[items], items
        chosen = slice(None) if items is None else np.isin(self._owners.values, items)
        return self.entries.values[chosen], self._owners.values[chosen]

    def counts_of(self, items: Array | None) -> Array:
        """Each form's entries among these items."""
        return (
            self.counts.values if items is None else np.bincount(self.entries_of(items)[0], minlength=len(self.forms))
        )

    def items_with(self, forms: Array, items: Array | None) -> Array:
        """Those of the items that have an entry whose form is marked."""
        of_entries, owners = self.entries_of(items)
        holds = np.empty(len(of_entries), np.int32)
        look_up(forms.astype(np.int32), of_entries, holds)
        found = np.flatnonzero(holds) if owners is None else owners[holds != 0]
        return found if self._owners is None else np.unique(found).astype(np.int64)

    def folded(self) -> Folded:
        """They depend on the forms that the whole stream has now, and on nothing else."""
        is_used, folded = self.counts.values > 0, self.views.folded
        if folded is None or not np.array_equal(folded.of_form >= 0, is_used):
            forms = {form: Form.read(self.forms.symbols[form]) for form in np.flatnonzero(is_used).tolist()}
            spelt = {number: spelt_message(form.message) for number, form in forms.items() if not form.template}
            messages = list(dict.fromkeys(spelt.values()))
            of_message = dict(zip(messages, templates_of(messages), strict=True))
            by_form = {n: of_message[spelt[n]] if n in spelt else Template(f.template, ()) for n, f in forms.items()}
            texts, of_form = Vocabulary(), np.full(len(is_used), -1, np.int32)
            of_form[is_used] = texts.add(template.text for template in by_form.values())[:-1]
            folded = self.views.folded = Folded(texts.symbols, of_form, by_form)
        return folded

    def messages(self) -> Corpus:
        """With an item for each form."""
        corpus = self.views.messages
        if new := self.forms.symbols[corpus.item_count :]:
            corpus.extend(symbols_of_forms(self._kind, new), [None] * len(new))
        return corpus

    def whole(self) -> Scope:
        """The symbols of every item, which only gap patterns and records of several entries need."""
        corpus = self.views.whole.corpus
        for first in range(corpus.item_count, self.item_count, _ITEMS_AT_ONCE):
            stop = min(first + _ITEMS_AT_ONCE, self.item_count)
            entries = slice(self.first_entry(first), self.first_entry(stop))
            used, ids = np.unique(self.entries.values[entries], return_inverse=True)
            owners = np.arange(first, stop) if self._owners is None else self._owners.values[entries]
            encoded = Encoded(self.forms.spell(used), ids, np.bincount(owners - first, minlength=stop - first))
            keys: list[str | None] = self._keys[first:stop] if self._keys else [None] * (stop - first)
            corpus.extend(symbols_of_entries(self._kind, encoded), keys)
        return self.views.whole
