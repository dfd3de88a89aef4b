"""Searching entries as they were written."""

import re

import numpy as np

from indexer.base.arrays import Array
from indexer.base.compiled import int64, kernel
from indexer.base.errors import InputError
from indexer.base.words import SEEDS
from indexer.logs.shapes import read_only
from indexer.logs.sieves import may_hold, numbers_in
from indexer.logs.written_words import next_word, spellings
from indexer.model.kinds import MASK
from indexer.model.texts import Texts

_ANY = np.uint64(0)
"""In place of a word's hash."""
_NOT_REACHED = 1 << 62
_SAME, _LOWER = np.arange(256, dtype=np.uint8), np.frombuffer(bytes(range(256)).lower(), np.uint8).copy()


class Phrase:
    """Whole words and values in any letter case, whatever stands between them.

    `<*>` is any one value: words with no space or quote among them. An entry is read once, whatever the phrase.
    """

    def __init__(self, text: str) -> None:
        hashes: list[int] = []
        for part in text.split(MASK):
            data = np.frombuffer(part.encode(), np.uint8)
            found = np.empty(len(data), np.uint64)
            hashes += [*found[: _hash_words(data, spellings(), SEEDS, found)].tolist(), int(_ANY)]
        self._words = np.array(hashes[:-1], np.uint64)
        if not len(self._words):
            raise InputError(f"{text!r} holds no word. Give at least one, or search for any text with `grep=`.")
        plain = re.sub(r"(?:\x1b|\\u001[bB])\[[\d;]*m|\\u[0-9a-fA-F]{4}", " ", text)
        self._needle = max(re.findall(r"(?a)(?:\w|(?<=\d)\.(?=\d))+", plain), key=len, default="").lower()
        self._numbers = numbers_in(Texts.of([text if text == plain else ""]))

    def may_be_in(self, sieves: list[bytes]) -> bool:
        return not len(self._numbers) or any(may_hold(sieve, self._numbers) for sieve in sieves)

    def in_each(self, entries: Texts) -> Array:
        """How often each entry holds it."""
        counts = np.zeros(len(entries), np.int64)
        likely = np.flatnonzero(_holding(entries, self._needle, _LOWER))
        counts[likely] = self._matches(entries[likely])[:, 0]
        return counts

    def first_in(self, entry: str) -> tuple[int, int]:
        """Its range of characters."""
        texts = Texts.of([entry])
        _, start, stop = self._matches(texts)[0].tolist()
        before, match = (len(str(part.data, "utf-8")) for part in (texts.data[:start], texts.data[start:stop]))
        return before, before + match

    def _matches(self, entries: Texts) -> Array:
        """For each entry, their number and where in the buffer the first starts and stops."""
        found, reached = np.zeros((len(entries), 3), np.int64), np.empty(len(self._words) + 1, np.int64)
        _match(read_only(entries.data), entries.starts, entries.stops, spellings(), SEEDS, self._words, reached, found)
        return found


def holding(texts: Texts, text: str) -> Array:
    """Which hold this very text."""
    return _holding(texts, text, _SAME)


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


@kernel
def _hash_words(data: Array, spelling: Array, seeds: Array, hashes: Array) -> int:
    count, word = 0, next_word(data, int64(0), len(data), spelling, seeds)
    while word.start < len(data):
        hashes[count], count = word.hash, count + 1
        word = next_word(data, word.stop, len(data), spelling, seeds)
    return count


@kernel
def _match(
    data: Array, starts: Array, stops: Array, spelling: Array, seeds: Array, words: Array, reached: Array, found: Array
) -> None:
    """`reached[n]` is the earliest start of a match of the first n words that ends here. None is past `furthest`."""
    last = len(words)
    for entry in range(len(starts)):
        stop, furthest = stops[entry], 0
        word = next_word(data, starts[entry], stop, spelling, seeds)
        while word.start < stop:
            is_escape = word.may_be_escape and word.stop == word.start + 1
            top, furthest = furthest, 0
            reached[top + 1] = _NOT_REACHED
            for n in range(top + 1, 0, -1):
                wanted, start = words[n - 1], _NOT_REACHED
                if wanted == word.hash or (wanted == _ANY and not is_escape):
                    start = reached[n - 1] if n > 1 else word.start
                elif word.may_be_escape and wanted == word.hash_of_rest:
                    start = reached[n - 1] if n > 1 else word.start + 1
                if is_escape or (wanted == _ANY and word.is_joined):
                    start = min(start, reached[n])
                reached[n] = start
                furthest = max(furthest, n if start != _NOT_REACHED else 0)
            end, word = word.stop, next_word(data, word.stop, stop, spelling, seeds)
            if furthest == last:
                while words[last - 1] == _ANY and word.start < stop and word.is_joined and not word.may_be_escape:
                    end, word = word.stop, next_word(data, word.stop, stop, spelling, seeds)
                if not found[entry, 0]:
                    found[entry, 1], found[entry, 2] = reached[last], end
                found[entry, 0], furthest = found[entry, 0] + 1, 0
