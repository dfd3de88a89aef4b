"""The words and values of an entry as it was written, for kernels. JSON's escapes and colour codes are seen through."""

import unicodedata
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from indexer.base.arrays import Array
from indexer.base.compiled import inlined, int64
from indexer.base.words import folded_product

_SPACE, _PUNCTUATION = 0, 1
"""In place of a letter's spelling. A quote counts as a space."""
_ALONE = 1 << 30
"""Added to the spelling of a letter that is a word, in scripts without spaces."""
_UNSPACED = ((0xE00, 0x10A0), (0x1780, 0x1800), (0x3040, 0xA000), (0x20000, 0x32400))
_CHARACTERS = 0x32401
"""The last stands for all beyond it."""
_BACKSLASH, _U, _N, _R, _T, _M, _DOT, _ZERO, _NINE, _A, _ESC, _BRACKET, _SEMICOLON = b"\\unrtm.09a\x1b[;"


class Word(NamedTuple):
    start: int
    stop: int
    hash: Any
    is_joined: bool
    """No space lies between it and the word before."""
    may_be_escape: bool
    r"""As in `\ntwo` and `C:\new`, its first letter may or may not belong to it."""
    hash_of_rest: Any


@cache
def spellings() -> Array:
    """For each character: its lower case if it is part of a word."""
    characters = np.arange(_CHARACTERS, dtype=np.uint32).view("U1")
    is_letter = np.strings.isalnum(characters) | (characters == "_")
    is_letter[0x300:0x3100] |= [unicodedata.category(chr(code))[0] == "M" for code in range(0x300, 0x3100)]
    table = np.where(is_letter, np.arange(_CHARACTERS), _PUNCTUATION).astype(np.int32)
    for code in np.flatnonzero(np.strings.isupper(characters) & is_letter).tolist():
        table[code] = ord(chr(code).lower()[0])
    table[ord("ς")] = ord("σ")
    for first, stop in _UNSPACED:
        table[first:stop] += _ALONE * is_letter[first:stop]
    table[np.strings.isspace(characters) | (characters == '"')] = _SPACE
    return table


@inlined
def next_word(data: Array, at: int, stop: int, spelling: Array, seeds: Array) -> Word:
    """The first from `at` on. It starts at `stop` if there is none. A point between two digits is part of it."""
    is_joined, letter, end = True, int64(0), at
    while at < stop:
        code, end = _character(data, at, stop)
        letter = spelling[min(code, _CHARACTERS - 1)]
        if letter > _PUNCTUATION:
            break
        past_colour = _past_colour(data, end, stop) if code == _ESC else end
        is_joined, at = is_joined and letter != _SPACE and past_colour == end, past_colour
    start, whole, rest = at, folded_product(seeds[0] ^ np.uint64(letter), seeds[1]), seeds[0]
    may_be_escape = 0 < at < stop and data[at - 1] == _BACKSLASH and data[at] in (_N, _R, _T)
    at = end if at < stop else stop
    while at < stop and letter < _ALONE:
        code, end = _character(data, at, stop)
        is_point = code == _DOT and _ZERO <= letter <= _NINE and end < stop and _ZERO <= data[end] <= _NINE
        letter = code if is_point else spelling[min(code, _CHARACTERS - 1)]
        if not _PUNCTUATION < letter < _ALONE:
            break
        whole = folded_product(whole ^ np.uint64(letter), seeds[1])
        rest, at = folded_product(rest ^ np.uint64(letter), seeds[1]), end
    return Word(start, at, whole, is_joined, may_be_escape, rest)


@inlined
def _character(data: Array, at: int, stop: int) -> tuple[int, int]:
    """Its code and its end, in UTF-8 or as an escape."""
    first, code = int64(data[at]), _escaped(data, at, stop)
    if code >= 0:
        low = _escaped(data, at + 6, stop) if 0xD800 <= code < 0xDC00 else -1
        return (0x10000 + (code - 0xD800 << 10) + low - 0xDC00, at + 12) if low >= 0xDC00 else (code, at + 6)
    if first < 0xC0:
        return first, at + 1
    size = 2 + (first >= 0xE0) + (first >= 0xF0)
    code, end = first & 0x7F >> size, min(at + size, stop)
    for following in range(at + 1, end):
        code = code << 6 | data[following] & 0x3F
    return code, end


@inlined
def _escaped(data: Array, at: int, stop: int) -> int:
    r"""The code of the `\uXXXX` here, or -1."""
    if at + 6 > stop or data[at] != _BACKSLASH or data[at + 1] != _U:
        return -1
    code = int64(0)
    for place in range(at + 2, at + 6):
        digit, letter = int64(data[place]) - _ZERO, int64(data[place] | 0x20) - _A
        if not (0 <= digit <= 9 or 0 <= letter < 6):
            return -1
        code = code << 4 | (digit if digit <= 9 else letter + 10)
    return code


@inlined
def _past_colour(data: Array, at: int, stop: int) -> int:
    """Where the `[31m` here ends, or `at` if there is none."""
    end = at + 1
    while end < stop and (_ZERO <= data[end] <= _NINE or data[end] == _SEMICOLON):
        end += 1
    return end + 1 if end < stop and data[at] == _BRACKET and data[end] == _M else at
