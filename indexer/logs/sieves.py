"""A page's *sieve*: a Bloom filter of the addresses and long numbers in its entries, so that a search can skip it.

Sieves are stored, so neither the hash nor what counts as a number may change.
"""

import numpy as np

from indexer.base.arrays import Array
from indexer.base.compiled import int64, kernel
from indexer.base.words import digits_in, first_marked, hashed, others_in, word_at
from indexer.logs.shapes import read_only
from indexer.model.texts import Texts

_SHORTEST = len("1.1.1.1")
"""It leaves out the seconds of a stamp."""
_DOT, _ZERO, _NINE, _BACKSLASH, _U, _A = b".09\\uA"
_ESCAPE_SIZE = 6
_SEED, _FACTOR = np.uint64(0x243F6A8885A308D3), np.uint64(0x9E3779B97F4A7C15)
_ONE, _PLACE = np.uint64(1), np.uint64(63)
_NUMBERS_PER_WORD = 8
"""A byte each lets about one page in thirty through in vain."""


def numbers_in(texts: Texts) -> Array:
    """The hash of each long run of digits, which goes on over a dot between two of them."""
    hashes = np.empty(2 * int((texts.stops - texts.starts).sum()) // _SHORTEST, np.uint64)
    return hashes[: _hash_numbers(read_only(texts.data), texts.starts, texts.stops, hashes)]


def sieve_of(texts: Texts) -> bytes:
    numbers = numbers_in(texts)
    words = np.zeros(len(numbers) // _NUMBERS_PER_WORD + 1, "<u8")
    np.bitwise_or.at(words, *_places(numbers, len(words)))
    return words.tobytes()


def may_hold(sieve: bytes, numbers: Array) -> bool:
    """An empty sieve says nothing."""
    if not sieve:
        return True
    words = np.frombuffer(sieve, "<u8")
    places, bits = _places(numbers, len(words))
    return bool((words[places] & bits == bits).all())


def _places(numbers: Array, words: int) -> tuple[Array, Array]:
    """Each number's word, and its four bits in it."""
    bits = np.bitwise_or.reduce([_ONE << (numbers >> np.uint64(shift) & _PLACE) for shift in (0, 6, 12, 18)])
    return ((numbers >> np.uint64(32)) * np.uint64(words) >> np.uint64(32)).astype(np.int64), bits


@kernel
def _hash_numbers(data: Array, starts: Array, stops: Array, hashes: Array) -> int:
    count = 0
    for text in range(len(starts)):
        at, stop = starts[text], stops[text]
        while at < stop:
            skipped = first_marked(digits_in(word_at(data, at)))
            start = at = at + skipped
            while skipped < 8 and at < stop:
                digits = first_marked(others_in(word_at(data, at)))
                at = min(at + digits, stop)
                if digits < 8:
                    if not (at + 1 < stop and data[at] == _DOT and _ZERO <= int64(data[at + 1]) <= _NINE):
                        break
                    at += 1
            if at - start >= _SHORTEST:
                hashes[count], count = hashed(_SEED, _FACTOR, data, start, at), count + 1
            follows_letter = starts[text] < start < stop and data[start - 1] >= _A
            for slash in range(max(start - _ESCAPE_SIZE + 1, starts[text]), start - 1 if follows_letter else 0):
                if data[slash] == _BACKSLASH and data[slash + 1] == _U:  # the number may start only after \uXXXX
                    at = min(at, slash + _ESCAPE_SIZE)
    return count
