"""How kernels are compiled: once, cached on disk, and free of the interpreter lock."""

import logging
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event

from indexer.base.fingerprints import fingerprint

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


class _Cache(caching.NullCache):  # type: ignore[misc]
    """Numba's own cache looks only at a kernel's file, and fails where it cannot write."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    @cached_property
    def _files(self) -> Any:
        """Chosen at the first call, by when the kernel's helpers are all defined."""
        function = self._dispatcher.py_func
        # The name picks the file. Numba reads a stale one before it checks it, and fails if a class in it is gone.
        function.__qualname__ += f"_{fingerprint(self._dispatcher)}"
        try:
            return caching.FunctionCache(function)
        except RuntimeError:
            _warn_of_no_cache()
            return caching.NullCache()

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return self._files.load_overload(signature, context)
        except OSError:
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            self._files.save_overload(signature, compiled)
        except OSError:
            _warn_of_no_cache()


@cache
def _warn_of_no_cache() -> None:
    logging.getLogger(__name__).warning(
        "Kernels cannot be saved, so every start compiles them again. Set NUMBA_CACHE_DIR to a writable folder."
    )


def _compile(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(function, nogil=True, error_model="numpy", **options)
    dispatcher._cache = _Cache(dispatcher)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile a function that works in its caller's arrays and allocates none, so needs no reference counts."""
    return _compile(function, _nrt=False)


def summing_kernel(function: Function) -> Function:
    """Compile a kernel whose float sums may be reordered into vector lanes."""
    return _compile(function, _nrt=False, fastmath={"reassoc", "contract", "nsz"})


def inlined(function: Function) -> Function:
    """Compile a helper into each kernel that calls it."""
    return _compile(function, _nrt=False, forceinline=True)
