"""Which miner answers each query."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from indexer.base.arrays import Array
from indexer.base.errors import InputError
from indexer.base.run import Run
from indexer.corpus.originals import Originals
from indexer.engine import plots, selection, summaries, value_tables, window
from indexer.engine.evidence import Evidence
from indexer.engine.fields import Fields
from indexer.engine.log import Log
from indexer.engine.log_evidence import LogEvidence
from indexer.engine.matches import Matches
from indexer.engine.scope import Scope
from indexer.ingest.symbols import symbols_of
from indexer.model import queries
from indexer.model.items import Item
from indexer.model.kinds import MASK, Kind
from indexer.model.results import Answer, Found, Plot, Result, TemplateTable, ValueTable
from indexer.phrases.weighted import WeightedRecords


class Answering:
    """The work on one question about a whole stream. Each part is made only if the question needs it."""

    def __init__(self, kind: Kind, stream: Scope | Log, originals: Originals, query: queries.Query, run: Run) -> None:
        self._kind, self._stream, self._query, self._run = kind, stream, query, run
        self._log = stream if isinstance(stream, Log) else None
        self._plain_log = self._log if self._log and self._log.is_plain else None
        self._times, self._notes = originals.times.values, list[str]()
        self._fields = Fields(kind, originals, self._log, run)
        self._matches = Matches(kind, originals, self._fields)
        items = selection.narrowed(query, window.within_bounds(query, self._times), self._fields, self._log)
        items = window.latest(query.last, items, self._times)
        self._items = None if items is None or len(items) == len(self._times) else items
        """Those that are selected, or None for all."""
        self._item_count = len(self._times if self._items is None else self._items)

    def answer(self) -> Answer[Any]:
        answer = _METHODS[type(self._query)](self, self._query)
        answer.records = answer.entries if isinstance(answer, TemplateTable) else self._record_count
        answer.notes += dict.fromkeys(self._notes)
        if not self._item_count:
            where = "meets this selection" if self._query.conditions or self._query.grep else "lies in this window"
            answer.notes = [f"No item {where}." if len(self._times) else "There are no items."]
        return answer

    def phrases(self, query: queries.Phrases) -> Result:
        required = None if query.contains is None else self._symbols(query.contains)
        if self._plain_log:
            ids = None if required is None else self._plain_log.messages().vocabulary.find(required)
            if (result := self._weighted.phrases(query, ids, self._run)) is not None:
                result.examples = self._log_evidence.examples(result, query.examples) if query.examples else None
                return result
        ids = None if required is None else self._ids(required)
        return self._with_examples(self._scope.phrases.phrases(query, ids, self._run), query.examples, None)

    def patterns(self, query: queries.Patterns) -> Result:
        return self._with_examples(self._scope.gaps.patterns(query, self._run), query.examples, query.gap)

    def top(self, query: queries.Top) -> Result:
        return self._with_examples(self._scope.gaps.top(query, self._run), query.examples, query.gap)

    def count(self, query: queries.Count) -> Result:
        corpus, gaps = self._whole.corpus, self._scope.gaps
        counted = gaps.count(query, self._symbols(query.pattern), self._run)
        if query.nettree:
            items, places, paths = gaps.nettree(corpus.vocabulary.find(counted.symbols), query.gap)
            items = self._scope.stream_items(items)
            counted.nodes = [corpus.records.values[items], corpus.offsets.values[items] + places, paths]
        return self._with_examples(counted, query.examples, query.gap)

    def find(self, query: queries.Find) -> Found:
        if query.phrase is None:
            return self._log_evidence.by_template(str(query.template), query.limit)
        if self._log and isinstance(query.phrase, str):
            return self._log_evidence.by_text(query.phrase, query.limit)
        if self._plain_log:
            return self._log_evidence.by_symbols(self._symbols(query.phrase), query.limit)
        return self._evidence.find(self._ids(self._symbols(query.phrase)), query.limit, self._run)

    def templates(self, query: queries.Templates) -> TemplateTable:
        return summaries.templates(self._required_log, self._items, self._times, query.limit)

    def values(self, query: queries.Values) -> ValueTable:
        fields, items = self._fields, self._items
        if query.template is not None and query.of is not None:
            folded = (log := self._required_log).folded()
            items = log.items_with(np.isin(folded.of_form, summaries.templates_named(folded, query.template)), items)
        if query.of is not None:
            return value_tables.field_values(query.of, fields, self._log, items, query.limit)
        if query.template is not None:
            return value_tables.slot_values(query.template, self._kind, fields, self._required_log, items, query.limit)
        return value_tables.field_names(fields, items, query.limit)

    def size(self, query: queries.Size) -> Plot:
        latest = float(self._times.max(initial=-np.inf))
        return Plot(total=0, latest=latest if np.isfinite(latest) else None)

    def phrase_thresholds(self, query: queries.PhraseThresholds) -> Plot:
        return plots.by_threshold(replace(query, examples=0), self._record_count, self.phrases, self._run)

    def phrase_lengths(self, query: queries.PhraseLengths) -> Plot:
        return plots.by_length(self.phrases(replace(query, limit=None, examples=0)))

    def pattern_lengths(self, query: queries.PatternLengths) -> Plot:
        return plots.by_length(self.patterns(replace(query, limit=None, examples=0)))

    def timeline(self, query: queries.Timeline) -> Plot:
        symbols = self._symbols(query.pattern)
        if self._plain_log and query.gap is None and query.over == "time":
            items, counts = self._log_evidence.ends(symbols)
            shown = self._times if self._items is None else self._times[self._items]
            return plots.over_time(self._times[items], counts, shown, query.bins)
        return plots.timeline(query, self._ids(symbols), self._scope, self._whole.corpus, self._times)

    @cached_property
    def _whole(self) -> Scope:
        return self._stream.whole() if isinstance(self._stream, Log) else self._stream

    @cached_property
    def _scope(self) -> Scope:
        return self._whole if self._items is None else self._whole.window(self._items)

    @cached_property
    def _record_count(self) -> int:
        return self._item_count if self._plain_log else self._scope.corpus.record_count

    @cached_property
    def _weighted(self) -> WeightedRecords:
        return WeightedRecords(self._required_log.messages(), self._required_log.counts_of(self._items))

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self._kind, self._whole.corpus, self._times, self._scope, self._matches)

    @cached_property
    def _log_evidence(self) -> LogEvidence:
        log = self._required_log
        return LogEvidence(self._kind, log, self._items, self._times, self._fields, self._matches, self._run)

    @property
    def _required_log(self) -> Log:
        if self._log is None:
            raise InputError(
                f"Only logs have templates, and these items are of the kind {self._kind.name}. Ask for `phrases`, "
                'or read them with `kind="log"`.'
            )
        return self._log

    def _symbols(self, asked: Item) -> list[str]:
        symbols = symbols_of(self._kind, asked)
        if self._log and (spelt := " ".join(symbols)).count(MASK) > str(asked).count(MASK):
            self._notes.append(
                f"Values in logs are masked, so this asks for {spelt!r}, where {MASK} stands for any value."
            )
        return symbols

    def _ids(self, symbols: list[str]) -> Array:
        return self._whole.corpus.vocabulary.find(symbols)

    def _with_examples(self, result: Result, examples: int, gap: queries.Gap | None) -> Result:
        if examples:
            result.examples = self._evidence.examples(result, gap, examples, self._run)
        return result


_METHODS: dict[type[queries.Query], Callable[[Answering, Any], Answer[Any]]] = {
    queries.Templates: Answering.templates,
    queries.Values: Answering.values,
    queries.Phrases: Answering.phrases,
    queries.Patterns: Answering.patterns,
    queries.Top: Answering.top,
    queries.Count: Answering.count,
    queries.Find: Answering.find,
    queries.Size: Answering.size,
    queries.PhraseThresholds: Answering.phrase_thresholds,
    queries.PhraseLengths: Answering.phrase_lengths,
    queries.PatternLengths: Answering.pattern_lengths,
    queries.Timeline: Answering.timeline,
}
