"""The templates of masked messages. They depend on the set of messages, never on its order."""

from collections.abc import Sequence
from typing import NamedTuple

from indexer.logs.folding import word_templates
from indexer.logs.pairs import has_only_pairs, pair_templates


class Template(NamedTuple):
    text: str
    slots: tuple[tuple[int, int], ...]
    """For each `<*>` of the text, the range of characters in the message that it stands for."""


def templates_of(messages: Sequence[str]) -> list[Template]:
    """One for each of these distinct messages. Messages with equal `text` are one template."""
    paired = list(filter(has_only_pairs, messages))
    by_pairs = zip(paired, pair_templates(paired), strict=True)
    known = {message: Template(text, slots) for message, (text, slots) in by_pairs if text}
    by_words = word_templates([message for message in messages if message not in known])
    return [known.get(message) or Template(*next(by_words)) for message in messages]
