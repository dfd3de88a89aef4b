"""Reading and hashing bytes eight at a time, inside kernels."""

import secrets
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from indexer.base.arrays import Array
from indexer.base.compiled import inlined

SEEDS = np.array([secrets.randbits(64) | 1 for _ in range(2)], np.uint64)
"""Of this process's hashes, so that no input can be made to collide."""

_WORD, _DOUBLE_WORD = ir.IntType(64), ir.IntType(128)
_ONES, _HIGHS, _LOWS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080), np.uint64(0x7F7F7F7F7F7F7F7F)


def _intrinsic(function: Any) -> Any:
    return intrinsic(function)


@_intrinsic
def _load(context: Any, data: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        return builder.load(builder.bitcast(builder.gep(start, [arguments[1]]), _WORD.as_pointer()), align=1)

    return types.uint64(data, types.int64), generate


@_intrinsic
def folded_product(context: Any, first: Any, second: Any) -> Any:
    """The two halves of the full product, joined by exclusive or."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.mul(*(builder.zext(argument, _DOUBLE_WORD) for argument in arguments))
        high = builder.lshr(product, ir.Constant(_DOUBLE_WORD, 64))
        return builder.xor(builder.trunc(product, _WORD), builder.trunc(high, _WORD))

    return types.uint64(types.uint64, types.uint64), generate


@_intrinsic
def first_marked(context: Any, marks: Any) -> Any:
    """The index of the first byte that has a bit set, or 8."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.lshr(builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 0)), ir.Constant(_WORD, 3))

    return types.int64(types.uint64), generate


@inlined
def word_at(data: Array, at: int) -> Any:
    """The eight bytes from `at` on, the first lowest. Those past the end are zero."""
    if at + 8 <= len(data):
        return _load(data, at)
    word = np.uint64(0)
    for i in range(len(data) - 1, at - 1, -1):
        word = word << np.uint64(8) | np.uint64(data[i])
    return word


@inlined
def digits_in(word: Any) -> Any:
    """The high bit of each byte that is a digit."""
    distances = word ^ _ONES * np.uint64(ord("0"))
    return ~((distances & _LOWS) + _ONES * np.uint64(0x80 - 10) | distances) & _HIGHS


@inlined
def others_in(word: Any) -> Any:
    return digits_in(word) ^ _HIGHS


@inlined
def equal_in(word: Any, byte: int) -> Any:
    """The high bit of each byte that is this one."""
    differences = word ^ _ONES * np.uint64(byte)
    return ~((differences & _LOWS) + _LOWS | differences) & _HIGHS


@inlined
def hashed(state: Any, factor: Any, data: Array, start: int, stop: int) -> Any:
    """The state after these bytes and their number."""
    while stop - start > 7:
        state, start = folded_product(state ^ _load(data, start), factor), start + 8
    rest = np.uint64(stop - start)
    last = word_at(data, start) & (np.uint64(1) << np.uint64(8) * rest) - np.uint64(1)
    return folded_product(state ^ last ^ (rest + np.uint64(1)) << np.uint64(56), factor)
