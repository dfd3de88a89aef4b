"""An entry's *form*: its level, its masked message, and its template if that is fixed. A log has few of them."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from indexer.base.arrays import Array
from indexer.corpus.encoding import Encoded
from indexer.corpus.vocabulary import Vocabulary
from indexer.logs.entries import Layer, layers_of
from indexer.logs.fields import access_in
from indexer.logs.masking import LONGEST_PART, completed, outlines
from indexer.logs.severities import severity_of
from indexer.logs.shapes import Sample, Shapes
from indexer.model.items import Content
from indexer.model.kinds import MASK, PADDING, Kind
from indexer.model.levels import severity
from indexer.model.texts import Texts

_BETWEEN = "\x1f"
"""It counts as a space, so no message holds it."""


class Form(NamedTuple):
    level: int
    template: str
    """Empty unless the entry is an access log's."""
    message: str
    """With MASKED for each value."""

    @classmethod
    def read(cls, symbol: str) -> "Form":
        template, _, message = symbol[1:].partition(_BETWEEN)
        return cls(int(symbol[0]), template, message)


def encode_forms(kind: Kind, contents: Sequence[Content], levels: Sequence[object] | None = None) -> Encoded:
    """A symbol for each entry. An item's stated level comes before those in its text."""
    entries, lengths = entries_in(kind, contents)
    shapes, vocabulary = shapes_of(kind, entries), Vocabulary()
    ids = vocabulary.add(shapes.each(("form", kind), partial(_forms, kind))).take(shapes.of_text)
    if levels is None:
        return Encoded(vocabulary.symbols, ids, lengths)
    severities = {level: severity(level) for level in set(levels)}
    stated = np.repeat(list(map(severities.__getitem__, levels)), lengths).astype(np.int64)
    pairs, ids = np.unique(stated << 32 | ids, return_inverse=True)
    forms = ((pair >> 32, vocabulary.symbols[pair & 0xFFFFFFFF]) for pair in pairs.tolist())
    table = (levelled := Vocabulary()).add(f"{level or form[0]}{form[1:]}" for level, form in forms)
    return Encoded(levelled.symbols, table.take(ids), lengths)


def entries_in(kind: Kind, contents: Sequence[Content]) -> tuple[Texts, Array]:
    """All the items' entries, and how many each has."""
    if isinstance(contents, Texts) or set(map(type, contents)) <= {str}:
        return Texts.of(cast(Sequence[str], contents)), np.ones(len(contents), np.int32)
    entries = [entries_of(kind, content) for content in contents]
    return Texts.of([entry for some in entries for entry in some]), np.array(list(map(len, entries)), np.int32)


def entries_of(kind: Kind, content: Content) -> list[str]:
    """A list holds the events of `log-events`, or else the words of one message, if there are any."""
    if isinstance(content, str):
        return [content]
    return content if kind.whole_messages or not content else [" ".join(content)]


def shapes_of(kind: Kind, entries: Texts) -> Shapes:
    """A user's expression may tell any two numbers apart."""
    literal, scanned = bool(kind.masks or kind.layout), cast(Shapes | None, entries.shapes)
    entries.shapes = None  # it is large, and the texts may be kept
    return scanned if scanned and not literal else Shapes(entries, literal=literal)


def level_in(layers: list[Layer], message: str) -> int:
    return 0 if access_in(layers) else severity_of(layers, message)


def _single_spaced(message: str) -> str:
    """A long one in parts, since a string for each word takes many times its memory."""
    if len(message) <= LONGEST_PART:
        return " ".join(message.split())
    parts = re.finditer(rf"(?s)\S.{{0,{LONGEST_PART}}}+\S*+", message)
    return " ".join([" ".join(part[0].split()) for part in parts])


def _forms(kind: Kind, samples: list[Sample]) -> list[str]:
    layout, openings, messages = kind.layout_expression(), [], []
    for sample in samples:
        layers, message = layers_of(sample.text, layout)
        access = access_in(layers)
        template = " ".join(filter(None, (access["method"], MASK, access["status"]))) if access else ""
        openings.append(f"{level_in(layers, message)}{template}{_BETWEEN}")
        messages.append(message)
    outlined = outlines(messages, kind.masks)
    masked = {outline: _single_spaced(completed(outline).replace(PADDING, "")) for outline in set(outlined)}
    return [opening + masked[outline] for opening, outline in zip(openings, outlined, strict=True)]
