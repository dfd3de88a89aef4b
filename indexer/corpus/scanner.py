"""Splitting text into symbols, in one compiled pass over its UTF-8 bytes."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from indexer.base.arrays import Array, bounds_of, ranges
from indexer.base.compiled import inlined, kernel
from indexer.model.kinds import Kind, Role

_SKIP, _JOIN, _MARK = int(Role.SKIP), int(Role.JOIN), int(Role.MARK)
_UNSEEN = 0
_CHARACTERS_PER_PART = 1 << 18


class Scanned(NamedTuple):
    tokens: str
    """The distinct tokens as they are written, each on a line. No token holds a line feed."""
    ids: Array
    lengths: Array
    """Tokens in each text."""


def scan(kind: Kind, texts: list[str]) -> Scanned:
    data, bounds, roles = _prepare(kind, texts)
    ids, lengths = np.empty(len(data), np.int32), np.empty(len(texts), np.int32)
    if not kind.separator and data.max(initial=0) < 0x80:
        letters = np.empty(0x80, np.uint8)
        distinct = _number_letters(data, bounds, roles, np.full(0x80, -1, np.int32), letters, ids, lengths)
        return Scanned("".join(f"{letter:c}\n" for letter in letters[:distinct]), ids[: lengths.sum()], lengths)
    slots = 1 << min(18, len(data).bit_length())
    while True:
        table, firsts = np.zeros((slots, 2), np.uint64), np.empty((slots // 2, 2), np.int64)
        distinct = _number_tokens(data, bounds, roles, table, firsts, ids, lengths)
        if distinct >= 0:
            break
        slots *= 4
    starts, sizes = firsts[:distinct, 0], firsts[:distinct, 1] - firsts[:distinct, 0] + 1
    lines = data.take(ranges(starts, sizes), mode="clip")
    lines[sizes.cumsum() - 1] = ord("\n")
    return Scanned(lines.tobytes().decode(), ids[: lengths.sum()], lengths)


def spans(kind: Kind, text: str) -> Array:
    """The character range of each symbol of `text`, one a row.

    A long text is read in parts, to save memory. A part's last symbol may go on past it, so it starts the next.
    """
    parts, start, size = [], 0, _CHARACTERS_PER_PART
    while start + size < len(text):
        part = _spans(kind, text[start : start + size]) + start
        if len(part) < 2:
            size *= 2
        else:
            parts.append(part[:-1].astype(np.int32))
            start = int(part[-1, 0])
    last = _spans(kind, text[start:])
    return np.concatenate([*parts, last + start], dtype=np.int32) if parts else last


def _spans(kind: Kind, text: str) -> Array:
    data, _, roles = _prepare(kind, [text])
    found = np.empty((len(data), 2), np.int64)
    found = found[: _find_spans(data, roles, found)]
    return found if text.isascii() else bounds_of((data & 0xC0) != 0x80)[found]


@cache
def _roles(role: Callable[[str], Role]) -> Array:
    """The role of each code point. Those past ASCII are filled in when they are first met."""
    roles = np.zeros(0x110000, np.uint8)
    roles[:128] = [role(chr(point)) for point in range(128)]
    return roles


def _prepare(kind: Kind, texts: list[str]) -> tuple[Array, Array, Array]:
    roles = _roles(kind.role)
    encoded = [text.encode() for text in texts]
    if wide := "".join([text for text in texts if not text.isascii()]):
        points = np.frombuffer(wide.encode("utf-32-le"), np.uint32)
        for point in np.unique(points[roles[points] == _UNSEEN]).tolist():
            roles[point] = kind.role(chr(point))
    sizes = np.fromiter(map(len, encoded), np.int64, len(encoded))
    return np.frombuffer(b"".join(encoded), np.uint8), bounds_of(sizes), roles


@inlined
def _character(data: Array, at: int, roles: Array) -> tuple[int, int]:
    """The role of the character at byte `at`, and the byte after it."""
    point = np.int64(data[np.uint64(at)])
    if point < 0x80:
        return roles[np.uint64(point)], at + 1
    size = 2 if point < 0xE0 else 3 if point < 0xF0 else 4
    point &= 0xFF >> (size + 1)
    for i in range(1, size):
        point = point << 6 | data[at + i] & 0x3F
    return roles[point], at + size


@inlined
def _next_token(data: Array, at: int, stop: int, roles: Array) -> tuple[int, int]:
    """The byte range of the first token in `at:stop`; it is empty if there is none."""
    while at < stop:
        first, end = _character(data, at, roles)
        if first != _SKIP and first != _MARK:
            while end < stop:
                role, after = _character(data, end, roles)
                if role != _MARK and (role != _JOIN or first != _JOIN):
                    break
                end = after
            return at, end
        at = end
    return stop, stop


@kernel
def _find_spans(data: Array, roles: Array, found: Array) -> int:
    count = 0
    start, end = _next_token(data, 0, len(data), roles)
    while start < end:
        found[count, 0], found[count, 1] = start, end
        count += 1
        start, end = _next_token(data, end, len(data), roles)
    return count


@kernel
def _number_letters(
    data: Array, bounds: Array, roles: Array, numbers: Array, letters: Array, ids: Array, lengths: Array
) -> int:
    """As `_number_tokens`, where each token is one byte, and so needs no hashing."""
    count, distinct = np.uint64(0), 0
    for text in range(len(lengths)):
        before = count
        for letter in data[bounds[text] : bounds[text + 1]]:
            if roles[letter] != _SKIP:
                if numbers[letter] < 0:
                    numbers[letter], letters[distinct], distinct = distinct, letter, distinct + 1
                ids[count] = numbers[letter]
                count += np.uint64(1)
        lengths[text] = count - before
    return distinct


@kernel
def _number_tokens(
    data: Array, bounds: Array, roles: Array, table: Array, firsts: Array, ids: Array, lengths: Array
) -> int:
    """Number tokens in order of first appearance. Returns how many differ, or -1 if `firsts` is too small.

    A slot of `table` holds a token's signature, then its size and its id + 1. Up to eight bytes are their
    own signature; longer tokens are hashed, so they are compared in full.
    """
    mask, count, distinct = len(table) - 1, 0, 0
    for text in range(len(lengths)):
        before, stop = count, bounds[text + 1]
        start, end = _next_token(data, bounds[text], stop, roles)
        while start < end:
            size, signature = end - start, np.uint64(0)
            for i in range(start, end):
                overflow = (signature >> np.uint64(56)) * np.uint64(0x9E3779B97F4A7C15)
                signature = (signature << np.uint64(8) | np.uint64(data[np.uint64(i)])) ^ overflow
            mixed = (signature ^ signature >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
            slot = np.int64(mixed >> np.uint64(34)) & mask
            while True:
                entry = np.int64(table[slot, 1])
                token = (entry & 0xFFFFFFFF) - 1
                if entry == 0:
                    if distinct == len(firsts):
                        return -1
                    token, distinct = np.int64(distinct), distinct + 1
                    table[slot, 0], table[slot, 1] = signature, size << 32 | distinct
                    firsts[token, 0], firsts[token, 1] = start, end
                    break
                if table[slot, 0] == signature and entry >> 32 == size:
                    same = 0 if size > 8 else size
                    while same < size and data[firsts[token, 0] + same] == data[start + same]:
                        same += 1
                    if same == size:
                        break
                slot = (slot + 1) & mask
            ids[count] = token
            count += 1
            start, end = _next_token(data, end, stop, roles)
        lengths[text] = count - before
    return distinct
