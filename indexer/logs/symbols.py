"""The symbols of log entries, and where in an entry each stands."""

from collections import defaultdict
from itertools import count
from typing import cast

import numpy as np

from indexer.base.arrays import Array, bounds_of, ranges
from indexer.corpus import scanner
from indexer.corpus.encoding import Encoded
from indexer.corpus.vocabulary import Vocabulary
from indexer.logs.entries import carried_by, message_of
from indexer.logs.masking import completed, outlines
from indexer.logs.stamps import uncoloured, with_same_digits
from indexer.model.items import Content
from indexer.model.kinds import Kind


def encode_entries(kind: Kind, contents: list[Content]) -> Encoded:
    vocabulary = Vocabulary()
    all_text = set(map(type, contents)) <= {str}
    entries = cast(list[str], contents) if all_text else [e for content in contents for e in _entries(kind, content)]
    layout = kind.layout_expression()
    entries = [carried_by(uncoloured(entry)) if entry[:1] == "{" else entry for entry in entries]  # far fewer differ
    shapes, shape_of = _distinct(entries if kind.masks or layout else _shapes(entries))
    outlined, outline_of = _distinct(outlines([message_of(shape, None, layout) for shape in shapes], kind.masks))
    messages, chosen = [completed(outline) for outline in outlined], outline_of[shape_of]
    if kind.whole_messages:
        events = [kind.fold(message) for message in messages]
        ids, sizes = vocabulary.add(filter(None, events)), np.array([bool(event) for event in events], np.int64)
    else:
        scanned = scanner.scan(kind, messages)
        ids, sizes = vocabulary.add(kind.fold(scanned.tokens).split("\n")[:-1]).take(scanned.ids), scanned.lengths
    lengths = sizes[chosen].astype(np.int64)
    ids = ids.take(ranges(bounds_of(sizes)[chosen], lengths))
    if not all_text:
        counts = np.array([len(_entries(kind, content)) for content in contents], np.int64)
        lengths = np.diff(bounds_of(lengths)[bounds_of(counts)])
    return Encoded(vocabulary.symbols, ids, lengths.astype(np.int32))


def entry_spans(kind: Kind, content: Content) -> Array:
    """The character range of each symbol of an item, one a row. A list's elements count as joined by spaces."""
    spans, start = [np.empty((0, 2), np.int64)], 0
    for entry in _entries(kind, content):
        places = list(range(start, start + len(entry) + 1))
        message = completed(outlines([message_of(entry, places, kind.layout_expression())], kind.masks, padded=True)[0])
        if not kind.whole_messages:
            spans.append(np.take(places, scanner.spans(kind, message)))
        elif kind.fold(message):
            spans.append(np.take(places, [[len(message) - len(message.lstrip()), len(message.rstrip())]]))
        start += len(entry) + 1
    return np.concatenate(spans)


def _shapes(entries: list[str]) -> list[str]:
    """Digits do not change an entry's symbols, except in JSON, where they spell escapes and decide what is valid."""
    return [entry if "{" in entry else shape for entry, shape in zip(entries, with_same_digits(entries), strict=True)]


def _distinct(texts: list[str]) -> tuple[list[str], Array]:
    """The texts that differ, and the index among them of each text."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    indexes = np.fromiter(map(numbers.__getitem__, texts), np.int64, len(texts))
    return list(numbers), indexes


def _entries(kind: Kind, content: Content) -> list[str]:
    """A list holds the events of `log-events`, or else the words of one message."""
    if isinstance(content, str):
        return [content]
    return content if kind.whole_messages else [" ".join(content)]
