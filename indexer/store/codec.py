"""Stored values: msgpack, compressed, with a format version and a checksum."""

from typing import Any

import msgpack
import numpy as np
import zstandard

from indexer.base.errors import StorageError
from indexer.store.upgrades import UPGRADES

FORMAT_VERSION = 2

_ARRAY, _BIG_INTEGER = 1, 2


def encode(what: str, value: Any) -> bytes:
    """`[version, what, payload]`, where the payload is a checksummed zstd frame of msgpack."""
    payload = zstandard.ZstdCompressor(level=1, write_checksum=True).compress(_pack([what, value]))
    return _pack([FORMAT_VERSION, what, payload])


def decode(what: str, stored: bytes) -> Any:
    """The value in the present format, whichever it was stored in."""
    try:
        version, *rest = msgpack.unpackb(stored)
        check_version(what, version)
        label, value = _unpack(zstandard.ZstdDecompressor().decompress(rest[1]))
        if label == rest[0] == what:
            return upgraded(what, version, value)
    except (ValueError, TypeError, LookupError, MemoryError, zstandard.ZstdError):
        pass
    raise StorageError(f"A stored {what} is damaged. Restore the stream from an export, or drop it and feed it again.")


def upgraded(what: str, version: int, value: Any) -> Any:
    for earlier in range(version, FORMAT_VERSION):
        value = UPGRADES[earlier][what](value)
    return value


def is_of_earlier_format(stored: bytes) -> bool:
    """Told by its first bytes: an array of three, and a small number."""
    return stored.startswith(tuple(_pack([version, None, None])[:2] for version in UPGRADES))


def check_version(what: str, version: int) -> None:
    if version > FORMAT_VERSION:
        raise StorageError(
            f"A stored {what} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade pattern-indexer."
        )


def _pack(value: Any) -> bytes:
    packed: bytes = msgpack.packb(value, default=_extension)
    return packed


def _unpack(packed: bytes) -> Any:
    return msgpack.unpackb(packed, ext_hook=_from_extension)


def _extension(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, int):
        return msgpack.ExtType(_BIG_INTEGER, value.to_bytes(value.bit_length() // 8 + 1, "little", signed=True))
    if not isinstance(value, np.ndarray):
        raise TypeError(f"{type(value).__name__} cannot be stored")
    if value.dtype == object:
        return msgpack.ExtType(_ARRAY, _pack(["object", value.shape, value.tolist()]))
    dtype = value.dtype.newbyteorder("<")
    planes = np.ascontiguousarray(value, dtype).reshape(-1).view(np.uint8).reshape(-1, dtype.itemsize).T
    return msgpack.ExtType(_ARRAY, _pack([dtype.str, value.shape, [plane.tobytes() for plane in planes]]))


def _from_extension(code: int, data: bytes) -> Any:
    """Arrays are stored by byte plane, lowest byte first, so that small numbers compress well."""
    if code == _BIG_INTEGER:
        return int.from_bytes(data, "little", signed=True)
    dtype, shape, planes = _unpack(data)
    if dtype == "object":
        return np.array(planes, object)
    joined = np.empty((len(planes[0]), len(planes)), np.uint8)
    for byte, plane in enumerate(planes):
        joined[:, byte] = np.frombuffer(plane, np.uint8)
    return joined.view(dtype).reshape(shape)
