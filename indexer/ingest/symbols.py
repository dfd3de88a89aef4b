"""The symbols of items of any kind. The expressions for logs take a while to compile, so they load on first use."""

from dataclasses import replace

from indexer.base.arrays import Array
from indexer.base.errors import InputError
from indexer.corpus.encoding import Encoded, encode_texts, text_spans
from indexer.model.items import Content, Item, checked_content
from indexer.model.kinds import Kind


def encode(kind: Kind, contents: list[Content]) -> Encoded:
    if not kind.is_log:
        return encode_texts(kind, contents)
    from indexer.logs.symbols import encode_entries

    return encode_entries(kind, contents)


def spelt_out(kind: Kind, content: Content) -> tuple[str, Array]:
    """An item's text, and the character range of each of its symbols."""
    text = content if isinstance(content, str) else " ".join(content)
    if not kind.is_log:
        return text, text_spans(kind, content)
    from indexer.logs.symbols import entry_spans

    return text, entry_spans(kind, content)


def symbols_of(kind: Kind, pattern: Item) -> list[str]:
    """The symbols of a pattern or phrase, spelt as the stream spells them."""
    encoded = encode(replace(kind, layout=None), [checked_content(kind, pattern)])
    if not len(encoded.ids):
        raise InputError(f"{pattern!r} holds no symbol of the kind {kind.name}. Give at least one.")
    if encoded.ids.min() < 0:
        raise InputError(
            f"{pattern!r} holds an unknown symbol, which no pattern can contain. Let a gap span it instead."
        )
    return [encoded.symbols[symbol] for symbol in encoded.ids.tolist()]
