"""The symbols of log entries, and where in an entry each stands."""

from collections.abc import Sequence

import numpy as np

from indexer.base.arrays import Array, bounds_of, ranges
from indexer.corpus import scanner
from indexer.corpus.encoding import Encoded
from indexer.corpus.vocabulary import Vocabulary
from indexer.logs.entries import Layer, layers_of, original_offsets
from indexer.logs.forms import Form, entries_of
from indexer.logs.masking import completed, outlines
from indexer.model.items import Content
from indexer.model.kinds import Kind


def symbols_of_forms(kind: Kind, forms: Sequence[str]) -> Encoded:
    """An item for each form."""
    vocabulary, messages = Vocabulary(), [Form.read(form).message for form in forms]
    if kind.whole_messages:
        events = list(map(kind.fold, messages))
        ids, sizes = vocabulary.add(filter(None, events))[:-1], np.array(list(map(bool, events)), np.int32)
        return Encoded(vocabulary.symbols, ids, sizes)
    scanned = scanner.scan(kind, messages)
    ids = vocabulary.add(kind.fold(scanned.tokens).split("\n")[:-1]).take(scanned.ids)
    return Encoded(vocabulary.symbols, ids, scanned.lengths)


def symbols_of_entries(kind: Kind, entries: Encoded) -> Encoded:
    """From the forms of the items' entries."""
    symbols, ids, sizes = symbols_of_forms(kind, entries.symbols)
    lengths = sizes[entries.ids].astype(np.int64)
    ids = ids.take(ranges(bounds_of(sizes)[entries.ids], lengths))
    return Encoded(symbols, ids, np.diff(bounds_of(lengths)[bounds_of(entries.lengths)]).astype(np.int32))


def padded_outline(kind: Kind, entry: str) -> tuple[list[Layer], str]:
    """The layers around an entry's message, and its outline at the message's own length."""
    layers, message = layers_of(entry, kind.layout_expression())
    return layers, outlines([message], kind.masks, padded=True)[0]


def entry_spans(kind: Kind, content: Content) -> Array:
    """The character range of each symbol of an item, one a row. A list's elements count as joined by spaces."""
    spans, start = [np.empty((0, 2), np.int64)], 0
    for entry in entries_of(kind, content):
        layers, outline = padded_outline(kind, entry)
        message = completed(outline)
        if not kind.whole_messages:
            spans.append(original_offsets(layers, scanner.spans(kind, message)) + start)
        elif kind.fold(message):
            whole = np.array([[len(message) - len(message.lstrip()), len(message.rstrip())]])
            spans.append(original_offsets(layers, whole) + start)
        start += len(entry) + 1
    return spans[-1] if len(spans) == 2 else np.concatenate(spans)
