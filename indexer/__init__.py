"""Finds what repeats in live streams: maximal phrases, and patterns with periodic gaps."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from indexer.base.errors import (
    IndexerError,
    InputError,
    LimitError,
    ServiceError,
    StorageError,
    StreamFullError,
    UnknownStreamError,
)

if TYPE_CHECKING:
    from indexer.api.index import Index
    from indexer.api.service import connect

__all__ = [
    "Index",
    "IndexerError",
    "InputError",
    "LimitError",
    "ServiceError",
    "StorageError",
    "StreamFullError",
    "UnknownStreamError",
    "connect",
]

_LAZY = {"Index": "indexer.api.index", "connect": "indexer.api.service"}


def __getattr__(name: str) -> Any:
    """Load Numba only for `Index`, and Redis only for `connect`."""
    if name not in _LAZY:
        raise AttributeError(f"module 'indexer' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
