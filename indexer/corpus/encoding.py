"""Turning items into symbol ids, with no knowledge of the stream that they will join."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from indexer.base.arrays import Array, bounds_of, ranges
from indexer.base.compiled import kernel
from indexer.corpus import scanner
from indexer.corpus.vocabulary import Vocabulary
from indexer.model.items import Content
from indexer.model.kinds import Kind


class Encoded(NamedTuple):
    symbols: list[str]
    """The items' own vocabulary."""
    ids: Array
    lengths: Array
    """Symbols in each item."""


def encode_texts(kind: Kind, contents: Sequence[Content]) -> Encoded:
    vocabulary = Vocabulary(kind.unknown)
    texts = [content for content in contents if isinstance(content, str)]
    scanned = scanner.scan(kind, texts)
    ids = scanned.ids
    look_up(vocabulary.add(kind.fold(scanned.tokens).split("\n")[:-1]), ids, ids)
    if len(texts) == len(contents):
        return Encoded(vocabulary.symbols, ids, scanned.lengths)

    listed = [symbol for content in contents if not isinstance(content, str) for symbol in content]
    distinct = list(dict.fromkeys(listed))
    id_of = dict(zip(distinct, vocabulary.add(map(kind.fold, distinct)).tolist(), strict=False))
    is_text = np.array([isinstance(content, str) for content in contents])
    lengths = np.array([len(content) for content in contents], np.int32)
    lengths[is_text] = scanned.lengths
    starts, merged = bounds_of(lengths)[:-1], np.empty(lengths.sum(), np.int32)
    merged[ranges(starts[is_text], lengths[is_text])] = ids
    merged[ranges(starts[~is_text], lengths[~is_text])] = [id_of[symbol] for symbol in listed]
    return Encoded(vocabulary.symbols, merged, lengths)


def text_spans(kind: Kind, content: Content) -> Array:
    """The character range of each symbol of an item, one a row. A list's elements count as joined by spaces."""
    if isinstance(content, str):
        return scanner.spans(kind, content)
    sizes = np.array([len(symbol) for symbol in content], np.int64)
    ends = np.cumsum(sizes + 1) - 1
    return np.column_stack([ends - sizes, ends])


@kernel
def look_up(table: Array, ids: Array, out: Array) -> None:
    """As `table.take(ids, out=out)`, which would first widen every id to 64 bits."""
    for i in range(len(ids)):
        out[i] = table[ids[i]]
