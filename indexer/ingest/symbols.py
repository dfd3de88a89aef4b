"""The symbols of items of any kind. The expressions for logs take a while to compile, so they load on first use."""

from collections.abc import Sequence
from dataclasses import replace

from indexer.base.arrays import Array
from indexer.base.errors import InputError
from indexer.corpus.encoding import Encoded, encode_texts, text_spans
from indexer.model.items import Batch, Content, Item, checked_content
from indexer.model.kinds import Kind


def indexed_symbols(kind: Kind, batch: Batch) -> Encoded:
    """What an index keeps of the items. For a log, that is the form of each entry."""
    if not kind.is_log:
        return encode_texts(kind, batch.contents)
    from indexer.logs.forms import encode_forms

    return encode_forms(kind, batch.contents, batch.fields.get("level"))


def encode(kind: Kind, contents: Sequence[Content]) -> Encoded:
    """The symbols that are mined."""
    if not kind.is_log:
        return encode_texts(kind, contents)
    from indexer.logs.symbols import symbols_of_entries

    return symbols_of_entries(kind, indexed_symbols(kind, Batch.of(contents)))


def spelt_out(kind: Kind, content: Content) -> tuple[str, Array]:
    """An item's text, and the character range of each of its symbols."""
    text = content if isinstance(content, str) else " ".join(content)
    if not kind.is_log:
        return text, text_spans(kind, content)
    from indexer.logs.symbols import entry_spans

    return text, entry_spans(kind, content)


def symbols_of(kind: Kind, pattern: Item) -> list[str]:
    """The symbols of a pattern or phrase, spelt as the stream spells them. Those of a list are never masked."""
    content = checked_content(kind, pattern)
    encoded = (encode if isinstance(content, str) else encode_texts)(replace(kind, layout=None), [content])
    if not len(encoded.ids):
        raise InputError(f"{pattern!r} holds no symbol of the kind {kind.name}. Give at least one.")
    if encoded.ids.min() < 0:
        raise InputError(
            f"{pattern!r} holds an unknown symbol, which no pattern can contain. Let a gap span it instead."
        )
    return [encoded.symbols[symbol] for symbol in encoded.ids.tolist()]
