"""Showing occurrences in the text that they came from."""

from collections.abc import Iterator

import numpy as np

from indexer.base.arrays import Array
from indexer.base.run import Run
from indexer.corpus.corpus import Corpus
from indexer.corpus.layout import Layout, lay_out
from indexer.engine.matches import Matches, found
from indexer.engine.scope import Scope
from indexer.gaps.nettree import first_occurrences
from indexer.ingest.symbols import spelt_out
from indexer.model.kinds import Kind
from indexer.model.queries import Gap
from indexer.model.results import Found, PlainMatch, Result
from indexer.phrases.find import candidate_records, occurrences


class Evidence:
    """For one query. Records and positions are numbered as in the whole `stream`, whatever the scope."""

    def __init__(self, kind: Kind, stream: Corpus, times: Array, scope: Scope, matches: Matches) -> None:
        self._kind, self._stream, self._item_times, self._scope, self._matches = kind, stream, times, scope, matches
        self._split_items: dict[int, tuple[str, Array]] = {}
        self._heads: dict[int, Layout] = {}

    def find(self, phrase: Array, limit: int | None, run: Run) -> Found:
        scope = self._scope
        records = candidate_records(scope.corpus, scope.phrases.lists_to_find(1), phrase)
        layout, starts = occurrences(scope.corpus, records, phrase)
        firsts, times = starts[layout.opens_record(starts)], self._times(layout, starts + len(phrase) - 1)
        matches = []
        for start in firsts[:limit]:
            run.tick()
            matches.append(self._phrase_match(layout, start, len(phrase)))
        return found(matches, len(firsts), len(starts), times)

    def examples(self, result: Result, gap: Gap | None, count: int, run: Run) -> list[list[PlainMatch]]:
        """For each row, its first `count` occurrences: of a phrase, or of a pattern with this gap."""
        ids, examples = self._stream.vocabulary.find(result.symbols)[result.ids], []
        for row in range(len(result)):
            run.progress = f"finding examples: row {row + 1:,} of {len(result):,}"
            run.tick()
            symbols = ids[result.bounds[row] : result.bounds[row + 1]]
            some = (
                self._of_phrase(symbols, count, len(result)) if gap is None else self._of_pattern(symbols, gap, count)
            )
            examples.append(some)
        return examples

    def _of_phrase(self, phrase: Array, count: int, rows: int) -> list[PlainMatch]:
        scope = self._scope
        records = candidate_records(scope.corpus, scope.phrases.lists_to_find(rows), phrase)
        for size in _growing(4 * count, len(records)):
            layout, starts = occurrences(scope.corpus, records[:size], phrase)
            starts = starts[layout.opens_record(starts)][:count]
            if len(starts) == count:
                break
        return [self._phrase_match(layout, start, len(phrase)) for start in starts]

    def _of_pattern(self, pattern: Array, gap: Gap, count: int) -> list[PlainMatch]:
        corpus = self._scope.corpus
        for size in _growing(4096, corpus.size):
            layout = self._heads[size] = self._heads.get(size) or lay_out(corpus, 0, size)
            some = first_occurrences(layout, pattern, gap, count)
            if len(some) == count:
                break
        return [self._match(layout, positions, contiguous=False) for positions in some]

    def _times(self, layout: Layout, positions: Array) -> Array:
        times: Array = self._item_times[self._scope.stream_items(layout.locate(positions)[0])]
        return times

    def _phrase_match(self, layout: Layout, start: int, length: int) -> PlainMatch:
        return self._match(layout, np.array([start, start + length - 1]), contiguous=True)

    def _match(self, layout: Layout, positions: Array, *, contiguous: bool) -> PlainMatch:
        """The occurrence at these positions, with context from its neighbours in the record."""
        reach, separator = (0, "\n") if self._kind.is_log else (1, self._kind.separator)
        piece = layout.piece_at(positions[0])
        around = max(layout.starts[piece], positions[0] - reach), min(layout.ends[piece] - 1, positions[-1] + reach)
        first, last = layout.item_starts.searchsorted(around, side="right") - 1
        text, parts = "", []
        for index, item in enumerate(self._scope.stream_items(layout.items[first : last + 1]).tolist(), first):
            item_text, spans = self._split(item)
            places = positions - layout.item_starts[index]
            parts.append(spans[places[(places >= 0) & (places < len(spans))]] + len(text))
            text += item_text + (separator if index < last else "")
        spans = np.concatenate(parts)
        if contiguous:
            spans = np.array([[spans[0, 0], spans[-1, 1]]])

        items, places = layout.locate(positions[:1])
        item = int(self._scope.stream_items(items)[0])
        record, position = self._stream.records.values[item], self._stream.offsets.values[item] + places[0]
        return self._matches.match(item, record, position, self._times(layout, positions[-1:])[0], text, spans)

    def _split(self, item: int) -> tuple[str, Array]:
        """Long chunks are split once, since many matches may lie in one."""
        if item not in self._split_items:
            if len(self._split_items) == 16:
                self._split_items.clear()
            content, (start, stop) = self._matches.content(item), self._stream.bounds.values[item : item + 2]
            if start == stop:  # it may be one that the rules failed on
                return content if isinstance(content, str) else " ".join(content), np.empty((0, 2), np.int64)
            self._split_items[item] = spelt_out(self._kind, content)
        return self._split_items[item]


def _growing(first: int, whole: int) -> Iterator[int]:
    """Ever larger sizes that end with `whole`, so that a search reads little more than it must."""
    while first < whole:
        yield first
        first *= 16
    yield whole
