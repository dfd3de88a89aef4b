"""Searching entries as they were written."""

import json
import re
from collections.abc import Iterator

import numpy as np

from indexer.base.arrays import Array
from indexer.base.compiled import int64, kernel
from indexer.base.errors import InputError
from indexer.logs.masking import LONGEST_PART
from indexer.logs.shapes import read_only
from indexer.logs.stamps import uncoloured
from indexer.model.kinds import MASK
from indexer.model.texts import Texts

_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff"
_LETTER = rf"[^\W{_UNSPACED}]"
_WORD = re.compile(rf"{re.escape(MASK)}|(?:{_LETTER}|[\u0300-\u0dff]|(?<=\d)\.(?=\d))+|[{_UNSPACED}]")
_is_unspaced = re.compile(f"[{_UNSPACED}]").match
_START = rf"(?:(?<!{_LETTER})|(?<=\\[nrt]))(?!(?<=\d\.)\d)"
_END = rf"(?!{_LETTER})(?!(?<=\d)\.\d)"
_BETWEEN = r"(?:\\[nrt]|\W)"
_ANY_VALUE = r"\w[^\s\"]{0,2000}?"
_SAME, _LOWER = np.arange(256, dtype=np.uint8), np.frombuffer(bytes(range(256)).lower(), np.uint8).copy()


class Phrase:
    """Whole words and values in any letter case, whatever stands between them. `<*>` is any one of them."""

    def __init__(self, text: str) -> None:
        words = _WORD.findall(text)
        if not words:
            raise InputError(f"{text!r} holds no word. Give at least one, or search for any text with `grep=`.")
        pattern = "" if _is_unspaced(words[0]) else _START
        for word, following in zip(words, [*words[1:], ""], strict=True):
            is_spaced = not (_is_unspaced(word) or _is_unspaced(following))
            pattern += _ANY_VALUE if word == MASK else "".join(map(_as_written, word))
            pattern += (_END if is_spaced else "") + (f"{_BETWEEN}{'+' if is_spaced else '*'}?" if following else "")
        last = r"[^\s\"]*\w|" if words[-1] == MASK else ""
        self._pattern = re.compile(f"{pattern}(?:{last})", re.IGNORECASE)
        self._needle = max(re.findall(r"[0-9A-Za-z_.]+", " ".join(words)), key=len, default="").lower()

    def in_each(self, entries: Texts) -> Array:
        """How often each entry holds it."""
        counts = np.zeros(len(entries), np.int32)
        likely = np.flatnonzero(_holding(entries, self._needle, _LOWER))
        counts[likely] = [self._count(uncoloured(entry)) for entry in entries[likely]]
        return counts

    def first_in(self, entry: str) -> tuple[int, int]:
        return next(self._spans(uncoloured(entry)), (0, 0))

    def _count(self, entry: str) -> int:
        return len(self._pattern.findall(entry)) if len(entry) <= LONGEST_PART else sum(1 for _ in self._spans(entry))

    def _spans(self, entry: str) -> Iterator[tuple[int, int]]:
        """A match that starts in one part may go on through a quarter of the next."""
        start = 0
        while start < len(entry):
            stop = end = start + LONGEST_PART
            for found in self._pattern.finditer(entry, start, stop + LONGEST_PART // 4):
                if found.start() < stop:
                    yield found.span()
                    end = max(stop, found.end())
            start = end


def holding(texts: Texts, text: str) -> Array:
    """Which hold this very text."""
    return _holding(texts, text, _SAME)


def _as_written(character: str) -> str:
    """JSON may write it as an escape."""
    if character.isascii():
        return re.escape(character)
    escapes = {json.dumps(each)[1:-1] for each in (character.lower(), character.upper())}
    return f"(?:{'|'.join(map(re.escape, [character, *sorted(escapes)]))})"


def _holding(texts: Texts, text: str, spelling: Array) -> Array:
    needle, holds = np.frombuffer(text.encode(), np.uint8), np.ones(len(texts), np.bool_)
    if len(needle):
        skips = np.full(256, len(needle), np.int64)
        skips[needle[:-1]] = np.arange(len(needle) - 1, 0, -1)
        _search(read_only(texts.data), texts.starts, texts.stops, needle, spelling, skips[spelling], holds)
    return holds


@kernel
def _search(
    data: Array, starts: Array, stops: Array, needle: Array, spelling: Array, skips: Array, holds: Array
) -> None:
    """Horspool's search."""
    last = len(needle) - 1
    for text in range(len(starts)):
        at, stop, found = starts[text] + last, stops[text], False
        while at < stop and not found:
            matched = int64(0)
            while matched <= last and spelling[data[np.uint64(at - matched)]] == needle[np.uint64(last - matched)]:
                matched += 1
            at, found = at + skips[data[np.uint64(at)]], matched > last
        holds[text] = found
