"""Finding a log's entries, by what they say or by their form, without the symbols of every entry."""

from collections.abc import Callable
from copy import copy

import numpy as np

from indexer.base.arrays import Array
from indexer.base.run import Run
from indexer.corpus.originals import Stretch
from indexer.engine.fields import Fields, texts_of
from indexer.engine.log import Log
from indexer.engine.matches import Matches, found
from indexer.engine.summaries import templates_named
from indexer.logs.searching import Phrase
from indexer.logs.symbols import entry_spans
from indexer.model.items import Content
from indexer.model.kinds import Kind
from indexer.model.results import Found, PlainMatch, Result
from indexer.phrases.find import candidate_records, occurrences

_Marking = Callable[[int, Content], tuple[int, tuple[int, int]]]
"""From an item and its content to a match's position in it, and its range of characters."""


class LogEvidence:
    """For one query about these `items`, where None stands for all."""

    def __init__(
        self, kind: Kind, log: Log, items: Array | None, times: Array, fields: Fields, matches: Matches, run: Run
    ) -> None:
        self._kind, self._log, self._items, self._times = kind, log, items, times
        self._fields, self._matches, self._run = fields, matches, run

    def by_template(self, asked: str, limit: int | None) -> Found:
        folded = self._log.folded()
        items = self._log.items_with(np.isin(folded.of_form, templates_named(folded, asked)), self._items)
        return self._found(items, len(items), limit, lambda _, content: (0, _whole(entry_spans(self._kind, content))))

    def by_text(self, text: str, limit: int | None) -> Found:
        phrase = Phrase(text)

        def counts_in(stretch: Stretch) -> tuple[Array, int]:
            counts = phrase.in_each(texts_of(stretch.load().contents)[stretch.chosen])
            return stretch.first + stretch.chosen[counts > 0], int(counts.sum())

        parts = self._fields.each_stretch(self._items, counts_in, phrase.may_be_in)
        items = np.concatenate([np.empty(0, np.int64), *(items for items, _ in parts)])
        occurrences = sum(count for _, count in parts)
        return self._found(items, occurrences, limit, lambda _, content: (0, phrase.first_in(texts_of([content])[0])))

    def by_symbols(self, symbols: list[str], limit: int | None) -> Found:
        """This and the next two are for a log in which each entry is a record."""
        items, counts, marking = self._holding(symbols)
        return self._found(items, int(counts.sum()), limit, marking)

    def examples(self, result: Result, count: int) -> list[list[PlainMatch]]:
        """Only a form's first entries can be among the first of a phrase."""
        forms, items = self._log.entries_of(self._items)
        order = np.argsort(forms, kind="stable")
        is_early = np.append(np.ones(count, np.bool_), forms[order[count:]] != forms[order[:-count]])[: len(order)]
        early = np.sort(order[is_early])
        evidence = copy(self)
        evidence._items = early if items is None else items[early]
        return [evidence.by_symbols(list(row.pattern), count).matches for row in result]

    def ends(self, symbols: list[str]) -> tuple[Array, Array]:
        """The items that hold the phrase, and how often."""
        return self._holding(symbols)[:2]

    def _holding(self, symbols: list[str]) -> tuple[Array, Array, _Marking]:
        log, messages = self._log, self._log.messages()
        phrase = messages.vocabulary.find(symbols)
        layout, starts = occurrences(messages, candidate_records(messages, None, phrase), phrase)
        forms, places = layout.locate(starts)
        counts, firsts = np.bincount(forms, minlength=len(log.forms)), np.zeros(len(log.forms), np.int64)
        firsts[forms[::-1]] = places[::-1]

        def marking(item: int, content: Content) -> tuple[int, tuple[int, int]]:
            place = int(firsts[log.entries.values[item]])
            return place, _whole(entry_spans(self._kind, content)[place : place + len(phrase)])

        items = log.items_with(counts > 0, self._items)
        return items, counts[log.entries.values[items]], marking

    def _found(self, items: Array, occurrences: int, limit: int | None, marking: _Marking) -> Found:
        """The first of the items in each record."""
        firsts, records, offsets = items, items, np.zeros(len(items), np.int64)
        if not self._log.is_plain:
            corpus = self._log.whole().corpus
            records, chosen = np.unique(corpus.records.values[items], return_index=True)
            firsts, offsets = items[chosen], corpus.offsets.values[items[chosen]]
        matches = []
        for item, record, offset in zip(firsts[:limit].tolist(), records[:limit], offsets[:limit], strict=True):
            self._run.tick()
            content = self._matches.content(item)
            place, span = marking(item, content)
            text, time = texts_of([content])[0], self._times[item]
            matches.append(self._matches.match(item, record, offset + place, time, text, np.array([span])))
        return found(matches, len(firsts), occurrences, self._times[items])


def _whole(spans: Array) -> tuple[int, int]:
    return (int(spans[0, 0]), int(spans[-1, 1])) if len(spans) else (0, 0)
