"""What a kernel's machine code depends on: its own code, and each helper, constant and record type that it reaches."""

from collections.abc import Iterator
from hashlib import blake2b
from types import CodeType, FunctionType, ModuleType
from typing import Any, get_args

import numpy as np


def fingerprint(function: FunctionType) -> str:
    """The same in every process, and for every version of the source in which those are the same."""
    digest = blake2b(digest_size=8)
    for part in _parts(function, set()):
        digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return digest.hexdigest()


def _parts(value: Any, seen: set[Any]) -> Iterator[object]:
    if isinstance(value, ModuleType):
        yield value.__name__
    elif hasattr(value, "py_func"):
        yield from _parts(value.targetoptions, seen)
        yield from _parts(value.py_func, seen)
    elif isinstance(value, FunctionType):
        yield value.__name__
        if value not in seen:
            seen.add(value)
            yield from _parts([value.__code__, value.__defaults__, value.__annotations__, _globals_of(value)], seen)
    elif isinstance(value, CodeType):
        yield from (value.co_code, value.co_names, value.co_varnames)
        yield from _parts(value.co_consts, seen)
    elif isinstance(value, np.ndarray):
        yield from (value.dtype, value.shape, value.tobytes())
    elif isinstance(value, dict):
        yield from _parts(sorted(value.items()), seen)
    elif isinstance(value, set | frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, list | tuple):
        yield len(value)
        for element in value:
            yield from _parts(element, seen)
    else:
        yield value
        if isinstance(value, type):  # a named tuple's fields, or an enumeration's members
            yield getattr(value, "_fields", None) or getattr(value, "__members__", None)
            yield from _parts(getattr(value, "__annotations__", {}), seen)
        yield from _parts(get_args(value), seen)


def _globals_of(function: FunctionType) -> dict[str, Any]:
    """Those that it names, and what it names in the modules of its own package."""
    names, package = set(_names_in(function.__code__)), function.__module__.partition(".")[0]
    found = {name: function.__globals__[name] for name in names & function.__globals__.keys()}
    for module in list(found.values()):
        if isinstance(module, ModuleType) and module.__name__.partition(".")[0] == package:
            found |= {f"{module.__name__}.{name}": getattr(module, name) for name in names & vars(module).keys()}
    return found


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)
