"""The templates of masked messages. They depend on the set of messages, never on its order."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from indexer.logs.folding import slots_of
from indexer.model.kinds import MASK


class Template(NamedTuple):
    text: str
    slots: tuple[tuple[int, int], ...]
    """For each `<*>` of the text, the range of characters in the message that it stands for."""


def templates_of(messages: Sequence[str]) -> list[Template]:
    """One for each of these distinct messages. Messages with equal `text` are one template."""
    spans, bounds = slots_of(messages)
    slots = list(zip(spans[:, 0].tolist(), spans[:, 1].tolist(), strict=True))
    rows = zip(messages, pairwise(bounds.tolist()), strict=True)
    return [_with_slots(message, tuple(slots[first:last])) for message, (first, last) in rows]


def _with_slots(message: str, slots: tuple[tuple[int, int], ...]) -> Template:
    constants, at = [], 0
    for start, stop in slots:
        constants.append(message[at:start])
        at = stop
    return Template(MASK.join([*constants, message[at:]]), slots)
