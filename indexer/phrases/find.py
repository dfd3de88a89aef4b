"""Finding where a phrase occurs."""

import numpy as np

from indexer.base.arrays import Array
from indexer.base.compiled import kernel
from indexer.corpus.corpus import Corpus
from indexer.corpus.layout import Layout, lay_out_records
from indexer.phrases.pair_lists import PairLists


def candidate_records(corpus: Corpus, lists: PairLists | None, phrase: Array) -> Array:
    """In order, the records that hold the phrase's rarest pair or, without lists, its newest symbol."""
    if phrase.min() < 0:
        return np.empty(0, np.int32)
    if lists is not None and len(phrase) > 1:
        positions = lists.rarest(phrase)
    else:
        positions = np.flatnonzero(corpus.symbols.values == phrase.max())  # a symbol first seen late is likely rare
    if 16 * len(positions) > corpus.size:
        return np.arange(corpus.record_count)  # sifting would cost more than reading them all
    return np.unique(corpus.records.values[corpus.item_at(positions)])


def occurrences(corpus: Corpus, records: Array, phrase: Array) -> tuple[Layout, Array]:
    """A layout of the records, and where in it each occurrence of the phrase starts."""
    layout = lay_out_records(corpus, records)
    starts = np.empty(len(layout.symbols), np.int64)
    count = _match(layout.symbols, phrase, np.zeros(len(phrase) + 1, np.int64), starts) if len(records) else 0
    return layout, starts[:count]


@kernel
def _match(text: Array, phrase: Array, borders: Array, starts: Array) -> int:
    """Knuth-Morris-Pratt, so that periodic text stays linear. Returns the number of occurrences."""
    matched = 0
    for i in range(1, len(phrase)):
        while matched and phrase[i] != phrase[matched]:
            matched = borders[matched]
        matched += phrase[i] == phrase[matched]
        borders[i + 1] = matched
    matched = count = 0
    for position in range(len(text)):
        while matched and text[position] != phrase[matched]:
            matched = borders[matched]
        matched += text[position] == phrase[matched]
        if matched == len(phrase):
            starts[count] = position + 1 - matched
            count, matched = count + 1, borders[matched]
    return count
