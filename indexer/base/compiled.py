"""How kernels are compiled: once, cached on disk, and free of the interpreter lock."""

import logging
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

int64 = cast(Callable[[Any], int], np.int64)
"""Widens an integer inside a kernel, so that its helpers are compiled for one type only."""


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says once why the first run is slow. Numba sends this event only when its cache misses."""

    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("indexer."):
            self.announced = True
            logging.getLogger(__name__).warning("Compiling kernels. This happens once, and may take half a minute.")

    def on_end(self, ended: Any) -> None:
        """The message needs no end."""


event.register("numba:compile", _Announcer())


def _compile(function: Function, **options: Any) -> Function:
    # The name picks the cache file. Numba reads a stale one before it checks it, and fails if a class in it is gone.
    function.__qualname__ += f"_{zlib.crc32(Path(function.__code__.co_filename).read_bytes()):08x}"
    return cast(Function, numba.njit(function, cache=True, nogil=True, error_model="numpy", **options))


def kernel(function: Function) -> Function:
    """Compile a function that works in its caller's arrays and allocates none, so needs no reference counts."""
    return _compile(function, _nrt=False)


def summing_kernel(function: Function) -> Function:
    """Compile a kernel whose float sums may be reordered into vector lanes."""
    return _compile(function, _nrt=False, fastmath={"reassoc", "contract", "nsz"})


def inlined(function: Function) -> Function:
    """Compile a helper into each kernel that calls it."""
    return _compile(function, _nrt=False, forceinline=True)
