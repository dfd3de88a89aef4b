"""Which miner answers each query."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from indexer.base.arrays import Array
from indexer.base.run import Run
from indexer.corpus.corpus import Corpus
from indexer.corpus.originals import Originals
from indexer.engine import plots
from indexer.engine.evidence import Evidence
from indexer.engine.scope import Scope
from indexer.ingest.symbols import symbols_of
from indexer.model import queries
from indexer.model.items import Item
from indexer.model.kinds import Kind
from indexer.model.results import Answer, Found, Plot, Result


class Answering:
    """The work on one question. `corpus` is the whole stream, and `scope` the part that is asked about."""

    def __init__(self, kind: Kind, corpus: Corpus, originals: Originals, scope: Scope, run: Run) -> None:
        self._kind, self._corpus, self._scope, self._run = kind, corpus, scope, run
        self._times = originals.times.values
        self._evidence = Evidence(kind, corpus, originals, scope)

    def answer(self, query: queries.Query) -> Answer[Any]:
        return _METHODS[type(query)](self, query)

    def phrases(self, query: queries.Phrases) -> Result:
        required = None if query.contains is None else self._ids(query.contains)
        return self._with_examples(self._scope.phrases.phrases(query, required, self._run), query.examples, None)

    def patterns(self, query: queries.Patterns) -> Result:
        return self._with_examples(self._scope.gaps.patterns(query, self._run), query.examples, query.gap)

    def top(self, query: queries.Top) -> Result:
        return self._with_examples(self._scope.gaps.top(query, self._run), query.examples, query.gap)

    def count(self, query: queries.Count) -> Result:
        corpus, gaps = self._corpus, self._scope.gaps
        counted = gaps.count(query, symbols_of(self._kind, query.pattern), self._run)
        if query.nettree:
            items, places, paths = gaps.nettree(corpus.vocabulary.find(counted.symbols), query.gap)
            items = self._scope.stream_items(items)
            counted.nodes = [corpus.records.values[items], corpus.offsets.values[items] + places, paths]
        return self._with_examples(counted, query.examples, query.gap)

    def find(self, query: queries.Find) -> Found:
        return self._evidence.find(self._ids(query.phrase), query.limit, self._run)

    def size(self, query: queries.Size) -> Plot:
        return Plot(total=0)

    def phrase_thresholds(self, query: queries.PhraseThresholds) -> Plot:
        return plots.by_threshold(replace(query, examples=0), self._scope, self.phrases, self._run)

    def phrase_lengths(self, query: queries.PhraseLengths) -> Plot:
        return plots.by_length(self.phrases(replace(query, limit=None, examples=0)))

    def pattern_lengths(self, query: queries.PatternLengths) -> Plot:
        return plots.by_length(self.patterns(replace(query, limit=None, examples=0)))

    def timeline(self, query: queries.Timeline) -> Plot:
        return plots.timeline(query, self._ids(query.pattern), self._scope, self._corpus, self._times)

    def _ids(self, symbols: Item) -> Array:
        return self._corpus.vocabulary.find(symbols_of(self._kind, symbols))

    def _with_examples(self, result: Result, examples: int, gap: queries.Gap | None) -> Result:
        if examples:
            result.examples = self._evidence.examples(result, gap, examples, self._run)
        return result


_METHODS: dict[type[queries.Query], Callable[[Answering, Any], Answer[Any]]] = {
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
