"""Finding the words that vary between otherwise equal messages.

A word's *context* is all the rest of its message. A message's hash is a sum over its words, so that of a context is
one subtraction, and a round over all words takes no longer for long messages than for short ones.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from indexer.base.arrays import Array, bounds_of
from indexer.base.compiled import inlined, kernel
from indexer.logs.outcomes import is_outcome

_MANY_WORDS = 4
"""Three would fold the likes of read, write and seek."""
_TELLING_CONTEXT = 3
"""With this many constant words around it, one `<*>` is evidence enough that a place varies."""
_MOST_ROUNDS = 8
"""Real logs settle in three or four. The limit keeps the time linear on any input."""

_SPACE, _PUNCTUATION, _LETTER = range(3)
_CLASSES = np.full(129, _PUNCTUATION, np.uint8)
_CLASSES[list(b" ,:;.|/*=-")] = _SPACE
_CLASSES[[*range(48, 58), *range(65, 91), *range(97, 123), *b"_$@%+~#", 128]] = _LETTER
_OPEN, _STAR, _CLOSE, _EQUALS = b"<*>="
_DOT, _DASH, _SLASH, _APOSTROPHE = b".-/'"

_SLOT, _FREE, _FIXED, _END = range(4)
"""What a word is. An empty last word carries the punctuation that ends a message."""
_SEED, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x9E3779B97F4A7C15)
_HALF, _NO_WORD = np.uint64(32), np.uint64(0)


class _Words(NamedTuple):
    """Of all messages, one after the other."""

    starts: Array
    stops: Array
    roles: Array
    hashes: Array
    gaps: Array
    """The hash of the text between a word and the one before."""
    joinable: Array
    """Whether that text may lie within a slot."""


def slots_of(messages: Sequence[str]) -> tuple[Array, Array]:
    """The character range of every slot, one a row, and the bounds of each message's rows."""
    offsets = bounds_of(np.fromiter(map(len, messages), np.int64, len(messages)))
    words = _joined(_words_of("".join(messages), offsets))
    for _ in range(_MOST_ROUNDS):
        varying = _varying(words)
        if not len(varying):
            break
        words.roles[varying], words.hashes[varying] = _SLOT, _NO_WORD
        words = _joined(words)
    slots = np.flatnonzero(words.roles == _SLOT)
    owners = np.searchsorted(np.flatnonzero(words.roles == _END), slots)
    spans = np.column_stack([words.starts[slots], words.stops[slots]]) - offsets[owners, None]
    return spans, bounds_of(np.bincount(owners, minlength=len(messages)))


def _words_of(text: str, offsets: Array) -> _Words:
    characters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    size = _count_words(characters, _CLASSES, offsets)
    words = _Words(*(np.empty(size, sort) for sort in (np.int64, np.int64, np.uint8, np.uint64, np.uint64, np.bool_)))
    _split(characters, _CLASSES, offsets, *words)
    free = np.flatnonzero(words.roles == _FREE)
    samples, word_of = _distinct(words.hashes[free])
    spans = zip(words.starts[free[samples]].tolist(), words.stops[free[samples]].tolist(), strict=True)
    fixed = np.fromiter((is_outcome(text[start:stop]) for start, stop in spans), np.bool_, len(samples))
    words.roles[free[fixed[word_of]]] = _FIXED
    return words


def _varying(words: _Words) -> Array:
    """The indexes of the words that this round turns into slots."""
    contexts, telling = np.empty(len(words.roles), np.uint64), np.empty(len(words.roles), np.uint8)
    ends = np.flatnonzero(words.roles == _END)
    _hash_contexts(words.roles, words.hashes, words.gaps, ends, contexts, telling)
    sizes = np.diff(ends, prepend=-1)
    is_first = np.zeros(len(ends), np.bool_)  # messages that have become equal count once
    is_first[_distinct(contexts[ends])[0]] = True

    places = np.flatnonzero((words.roles <= _FREE) & (telling > 0))
    samples, group_of = _distinct(contexts[places])
    is_free = words.roles[places] == _FREE
    variety = np.bincount(group_of[np.repeat(is_first, sizes)[places]], minlength=len(samples))
    has_slot = np.bincount(group_of[~is_free], minlength=len(samples)) > 0
    folds = (variety >= _MANY_WORDS) | (has_slot & (telling[places[samples]] >= _TELLING_CONTEXT))
    varying: Array = places[is_free & folds[group_of]]
    return varying


def _joined(words: _Words) -> _Words:
    """Slots in a row become one, as masked values do."""
    is_slot = words.roles == _SLOT
    goes_on = is_slot & np.roll(is_slot, 1) & words.joinable
    if not goes_on.any():
        return words
    joined = _Words(*(column[~goes_on] for column in words))
    return joined._replace(stops=words.stops[~np.roll(goes_on, -1)])


def _distinct(hashes: Array) -> tuple[Array, Array]:
    """The index of one of each value, and the number among those of every value."""
    values, numbers = np.unique(hashes, return_inverse=True)
    samples = np.empty(len(values), np.int64)
    samples[numbers] = np.arange(len(hashes))
    return samples, numbers


@inlined
def _mixed(state: np.uint64, value: np.uint64) -> np.uint64:
    state = (state ^ value) * _PRIME
    state = (state ^ (state >> _HALF)) * _PRIME
    return state ^ (state >> _HALF)


@inlined
def _hash(characters: Array, start: int, stop: int) -> np.uint64:
    state = _SEED
    for at in range(start, stop):
        state = _mixed(state, np.uint64(characters[at]))
    return state


@inlined
def _next_word(characters: Array, classes: Array, at: int, end: int) -> tuple[int, int, int]:
    """The start, the stop and the role of the first word from `at` on."""
    while at < end and classes[min(characters[at], 128)] != _LETTER:
        if at + 2 < end and characters[at] == _OPEN and characters[at + 1] == _STAR and characters[at + 2] == _CLOSE:
            return at, at + 3, _SLOT
        at += 1
    if at == end:
        return end, end, _END
    stop = at + 1
    while stop < end:
        character = characters[stop]
        links = character in (_DOT, _DASH, _SLASH, _APOSTROPHE)
        ahead = stop + 1 if links and stop + 1 < end else stop
        if classes[min(characters[ahead], 128)] != _LETTER:
            break
        stop = ahead + 1
    return at, stop, _FIXED if stop < end and characters[stop] == _EQUALS else _FREE


@kernel
def _count_words(characters: Array, classes: Array, offsets: Array) -> int:
    size = 0
    for message in range(len(offsets) - 1):
        at, role = offsets[message], _FREE
        while role != _END:
            _, at, role = _next_word(characters, classes, at, offsets[message + 1])
            size += 1
    return size


@kernel
def _split(
    characters: Array,
    classes: Array,
    offsets: Array,
    starts: Array,
    stops: Array,
    roles: Array,
    hashes: Array,
    gaps: Array,
    joinable: Array,
) -> None:
    word = 0
    for message in range(len(offsets) - 1):
        at, role = offsets[message], _FREE
        while role != _END:
            start, stop, role = _next_word(characters, classes, at, offsets[message + 1])
            starts[word], stops[word], roles[word] = start, stop, role
            hashes[word] = _NO_WORD if role == _SLOT else _hash(characters, start, stop)
            gaps[word], joinable[word] = _hash(characters, at, start), True
            for between in range(at, start):
                joinable[word] &= classes[min(characters[between], 128)] == _SPACE
            at, word = stop, word + 1


@kernel
def _hash_contexts(roles: Array, hashes: Array, gaps: Array, ends: Array, contexts: Array, telling: Array) -> None:
    """Give each word the hash of its context, and the constant words in that, up to _TELLING_CONTEXT.

    The context of a message's empty last word is the whole message.
    """
    first = 0
    for end in ends:
        total, constants = _NO_WORD, 0
        for word in range(first, end + 1):
            place = _mixed(gaps[word], np.uint64(word - first))
            term = _mixed(place, hashes[word])
            total += term
            contexts[word] = place - term
            constants += roles[word] == _FREE or roles[word] == _FIXED
        for word in range(first, end + 1):
            contexts[word] += total
            telling[word] = min(constants - (roles[word] == _FREE), _TELLING_CONTEXT)
        first = end + 1
