"""Finding the words that vary between otherwise equal messages.

A word's *context* is the rest of its message. Its hash is made of those of the text before and after the word, so a
round over all words takes no longer for long messages than for short ones. docs/logs.md states the rule.
"""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from indexer.base.arrays import Array, bounds_of
from indexer.base.compiled import inlined, int64, kernel
from indexer.logs.outcomes import is_outcome
from indexer.model.kinds import MASK

Slots = tuple[tuple[int, int], ...]
"""Ranges of characters, in order."""

_ENOUGH = 16
_PLAIN_WEIGHT, _QUALIFIED_WEIGHT, _WORDING_WEIGHT = _ENOUGH // 4, _ENOUGH // 2, 1
"""Four plain words show that a place varies; three would fold read, write and seek."""
_is_wording = re.compile(r"[a-z]++[A-Z][a-z]\w*+|.{3,}(?i:ed|ing)").fullmatch
"""A function's name or a participle, which seldom is a value."""
_TELLING_CONTEXT = 3
"""With this many constant words around it, one `<*>` is evidence enough that a place varies."""
_MOST_ROUNDS = 8
"""Real logs settle in three or four. The limit keeps the time linear on any input."""

_SEPARATOR, _PUNCTUATION, _LETTER = range(3)
_NOT_ASCII = 128
_CLASSES = np.full(_NOT_ASCII + 1, _PUNCTUATION, np.uint8)
_CLASSES[list(b" ,:;.|/*=-")] = _SEPARATOR
_CLASSES[[*range(48, 58), *range(65, 91), *range(97, 123), *b"_$@%+~#", _NOT_ASCII]] = _LETTER
_OPEN, _STAR, _CLOSE, _EQUALS, _QUOTE, _COLON = b'<*>=":'
_DOT, _DASH, _SLASH, _APOSTROPHE = b".-/'"

_SLOT, _FREE, _FIXED, _END = range(4)
"""A word's role. An empty last word carries the punctuation that ends a message."""
_JOINABLE, _PAIR_VALUE, _HOST = 1, 2, 4
"""A word's traits: only separators precede it; it follows an equals sign; it looks like a host, by a dot or a port."""
_SEED, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x9E3779B97F4A7C15)
_HALF, _NO_WORD = np.uint64(32), np.uint64(0)
_SALT = np.uint64(int.from_bytes(os.urandom(8)))
"""So that no input can crowd one part of a hash table. Results do not depend on it."""


class _Words(NamedTuple):
    """Of all messages, one after the other."""

    starts: Array
    stops: Array
    roles: Array
    hashes: Array
    gaps: Array
    """The hash of the text between a word and the one before."""
    traits: Array
    weights: Array


def word_templates(messages: Sequence[str]) -> Iterator[tuple[str, Slots]]:
    """The text and the slots of each."""
    starts, stops, bounds = _slots_of(messages)
    spans = list(zip(starts.tolist(), stops.tolist(), strict=True))
    for message, (first, last) in zip(messages, pairwise(bounds.tolist()), strict=True):
        slots = tuple(spans[first:last])
        yield with_slots(message, slots), slots


def with_slots(text: str, slots: Slots) -> str:
    constants, at = [], 0
    for start, stop in slots:
        constants.append(text[at:start])
        at = stop
    return MASK.join([*constants, text[at:]])


def _slots_of(messages: Sequence[str]) -> tuple[Array, Array, Array]:
    """Where every slot starts and stops within its message, and the bounds of each message's slots."""
    offsets = bounds_of(np.fromiter(map(len, messages), np.int64, len(messages)))
    words = _joined(_words_of("".join(messages), offsets))
    for _ in range(_MOST_ROUNDS):
        varying = _varying(words)
        if not len(varying):
            break
        words.roles[varying], words.hashes[varying], words.weights[varying] = _SLOT, _NO_WORD, _PLAIN_WEIGHT
        words = _joined(words)
    slots = np.flatnonzero(words.roles == _SLOT)
    owners = np.searchsorted(np.flatnonzero(words.roles == _END), slots)
    bounds = bounds_of(np.bincount(owners, minlength=len(messages)))
    return words.starts[slots] - offsets[owners], words.stops[slots] - offsets[owners], bounds


def _words_of(text: str, offsets: Array) -> _Words:
    characters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    size = _count_words(characters, _CLASSES, offsets)
    sorts = np.int64, np.int64, np.uint8, np.uint64, np.uint64, np.uint8
    columns = [np.empty(size, sort) for sort in sorts]
    _split(characters, _CLASSES, offsets, *columns)
    words = _Words._make([*columns, np.full(size, _PLAIN_WEIGHT, np.uint8)])
    free = np.flatnonzero(words.roles == _FREE)
    samples, word_of = _distinct(words.hashes[free])
    spans = zip(words.starts[free[samples]].tolist(), words.stops[free[samples]].tolist(), strict=True)
    words.weights[free] = np.fromiter((_weight(text[start:stop]) for start, stop in spans), np.uint8)[word_of]
    words.roles[words.weights == 0] = _FIXED
    return words


def _weight(word: str) -> int:
    """How much it adds to the evidence that its place varies. A word without weight never becomes a slot."""
    if is_outcome(word):
        return 0
    if _is_wording(word):
        return _WORDING_WEIGHT
    return _QUALIFIED_WEIGHT if word.count(".") > 1 else _PLAIN_WEIGHT


def _varying(words: _Words) -> Array:
    """The indexes of the words that this round turns into slots."""
    contexts, constants = np.zeros(len(words.roles), np.uint64), np.zeros(len(words.roles), np.uint8)
    _hash_contexts(words.roles, words.hashes, words.gaps, words.traits, contexts, constants)
    places = np.flatnonzero((words.roles <= _FREE) & (constants > 0))
    _, group_of = _distinct(contexts[places])
    is_shared = (np.bincount(group_of) > 1)[group_of]
    places, group_of = places[is_shared], group_of[is_shared]

    different, _ = _distinct(contexts[places] + words.hashes[places])
    evidence = np.bincount(group_of[different], words.weights[places[different]])
    is_free = words.roles[places] == _FREE
    has_slot = np.bincount(group_of[~is_free], minlength=len(evidence)) > 0
    folds = (evidence >= _ENOUGH)[group_of] | (has_slot[group_of] & (constants[places] >= _TELLING_CONTEXT))
    varying: Array = places[is_free & folds]
    return varying


def _joined(words: _Words) -> _Words:
    """Slots in a row become one, as masked values do."""
    is_slot = words.roles == _SLOT
    goes_on = is_slot & np.roll(is_slot, 1) & (words.traits & _JOINABLE > 0)
    if not goes_on.any():
        return words
    joined = _Words(*(column[~goes_on] for column in words))
    return joined._replace(stops=words.stops[~np.roll(goes_on, -1)])


def _distinct(hashes: Array) -> tuple[Array, Array]:
    """The index of one of each value, and the number among those of every value."""
    table = np.zeros(1 << (len(hashes) * 3 // 2).bit_length(), np.int32)
    samples, numbers = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int32)
    return samples[: _number(hashes, _SALT, table, samples, numbers)], numbers


@inlined
def _mixed(state: np.uint64, value: np.uint64) -> np.uint64:
    state = (state * _SEED + value) * _PRIME
    state = (state ^ (state >> _HALF)) * _PRIME
    return state ^ (state >> _HALF)


@kernel
def _number(hashes: Array, salt: np.uint64, table: Array, samples: Array, numbers: Array) -> int:
    """Number the values as they first come, and return how many differ. `table` holds each number plus one."""
    size, last = 0, len(table) - 1
    for at in range(len(hashes)):
        cell = int64(_mixed(salt, hashes[at])) & last
        while table[cell] and hashes[samples[table[cell] - 1]] != hashes[at]:
            cell = (cell + 1) & last
        if not table[cell]:
            samples[size] = at
            size += 1
            table[cell] = size
        numbers[at] = table[cell] - 1
    return size


@inlined
def _hash(characters: Array, start: int, stop: int) -> np.uint64:
    state = _SEED
    for at in range(start, stop):
        state = _mixed(state, np.uint64(characters[at]))
    return state


@inlined
def _next_word(characters: Array, classes: Array, at: int, end: int) -> tuple[int, int, int]:
    """The start, the stop and the role of the first word from `at` on."""
    while at < end and classes[min(characters[at], _NOT_ASCII)] != _LETTER:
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
        if classes[min(characters[ahead], _NOT_ASCII)] != _LETTER:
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


@inlined
def _traits(characters: Array, classes: Array, gap: int, start: int, stop: int, end: int) -> int:
    """Of the word from `start` to `stop`. The one before it stops at `gap`, and the message at `end`."""
    traits = _JOINABLE
    for at in range(gap, start):
        if classes[characters[at]] != _SEPARATOR:
            traits = 0
    sign = start - 2 if start > gap and characters[start - 1] == _QUOTE else start - 1
    if sign >= gap and characters[sign] == _EQUALS:
        traits |= _PAIR_VALUE
    for at in range(start, stop):
        if characters[at] == _DOT:
            traits |= _HOST
    if stop + 1 < end and characters[stop] == _COLON and characters[stop + 1] == _OPEN:
        traits |= _HOST
    return traits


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
    traits: Array,
) -> None:
    word = 0
    for message in range(len(offsets) - 1):
        at, end, role = offsets[message], offsets[message + 1], _FREE
        while role != _END:
            start, stop, role = _next_word(characters, classes, at, end)
            starts[word], stops[word], roles[word] = start, stop, role
            hashes[word] = _NO_WORD if role == _SLOT else _hash(characters, start, stop)
            gaps[word], traits[word] = _hash(characters, at, start), _traits(characters, classes, at, start, stop, end)
            at, word = stop, word + 1


@inlined
def _add_side(
    roles: Array,
    hashes: Array,
    gaps: Array,
    traits: Array,
    contexts: Array,
    constants: Array,
    start: int,
    stop: int,
    step: int,
) -> None:
    """Add to each word's context the text on one side: before it if `step` is 1, and after it if -1."""
    state, count = _SEED if step > 0 else _PRIME, 0
    run_state, run_count, in_run = state, count, False
    for word in range(start, stop, step):
        crossed = word if step > 0 else word + 1
        if word != start or step > 0:
            state = _mixed(state, gaps[crossed])
        if not (in_run and traits[crossed] & _JOINABLE):
            run_state, run_count = state, count
        is_host = roles[word] == _FREE and traits[word] & _HOST > 0
        in_run = is_host or roles[word] == _SLOT
        contexts[word] += run_state if is_host else state
        constants[word] += min(run_count if is_host else count, _TELLING_CONTEXT)
        is_constant = roles[word] == _FIXED or (roles[word] == _FREE and not traits[word] & _PAIR_VALUE)
        state = _mixed(state, hashes[word] if is_constant else _NO_WORD)
        count += is_constant


@kernel
def _hash_contexts(roles: Array, hashes: Array, gaps: Array, traits: Array, contexts: Array, constants: Array) -> None:
    """Give each word the hash of its context, and the number of constant words in that, as far as it matters.

    The values of pairs are left out, so that several may vary at once. A host's context leaves out the hosts and slots
    next to it as well, since masking would have joined them had it known the host.
    """
    first = 0
    for end in range(len(roles)):
        if roles[end] != _END:
            continue
        _add_side(roles, hashes, gaps, traits, contexts, constants, first, end + 1, 1)
        _add_side(roles, hashes, gaps, traits, contexts, constants, end, first - 1, -1)
        first = end + 1
