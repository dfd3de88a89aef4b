"""Reading and decompressing a request's body, within the limit."""

import io
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal

from anyio import move_on_after
from starlette.exceptions import HTTPException
from starlette.requests import Request
from xopen import xopen

from indexer.base.errors import InputError, StreamFullError
from indexer.ingest.posted.bounds import check_count
from indexer.web.bounds import MAX_BODY_BYTES, MAX_HELD_BYTES

_FILE_FORMATS: dict[str, Literal["gz", "zst"]] = {"gzip": "gz", "x-gzip": "gz", "zstd": "zst"}


class Bodies:
    """Bounds the bytes that all requests hold at once."""

    def __init__(self, room: int = MAX_HELD_BYTES, stall_seconds: float = 60) -> None:
        self._room, self._stall_seconds = room, stall_seconds

    @asynccontextmanager
    async def held(self, request: Request) -> AsyncIterator[bytes]:
        _check_size(int(request.headers.get("content-length", 0)))
        arriving, buffer, size = request.stream(), io.BytesIO(), 0
        try:
            while chunk := await self._next(arriving):
                _check_size(size + len(chunk))
                if len(chunk) > self._room:
                    raise StreamFullError("The server holds too many bodies, and nothing was added. Send it again.")
                self._room -= len(chunk)
                size += buffer.write(chunk)
            yield buffer.getvalue()
        finally:
            self._room += size

    async def _next(self, arriving: AsyncIterator[bytes]) -> bytes:
        with move_on_after(self._stall_seconds):
            return await anext(arriving, b"")
        raise HTTPException(
            408, "The body stopped arriving, and nothing was added. Send it again.", {"Connection": "close"}
        )


def decompressed(body: bytes, request: Request) -> bytes:
    """Stops one byte past the limit, however far the body would expand."""
    encoding = request.headers.get("content-encoding", "").strip().lower()
    if encoding in ("", "identity"):
        return body
    if encoding != "deflate" and encoding not in _FILE_FORMATS:
        raise HTTPException(415, f"The Content-Encoding {encoding!r} is not supported. Use gzip, deflate or zstd.")
    try:
        if encoding == "deflate":
            body = _inflated(body)
        else:
            with xopen(io.BytesIO(body), "rb", format=_FILE_FORMATS[encoding], threads=0) as file:
                body = file.read(MAX_BODY_BYTES + 1)
    except Exception as error:  # each of the libraries that xopen may choose has errors of its own
        raise InputError(f"The body is not whole {encoding} data ({error}). Check its Content-Encoding.") from None
    _check_size(len(body))
    return body


def _inflated(body: bytes) -> bytes:
    inflater = zlib.decompressobj()
    body = inflater.decompress(body, MAX_BODY_BYTES + 1)
    if len(body) <= MAX_BODY_BYTES and (not inflater.eof or inflater.unused_data):
        raise EOFError("it is not exactly one stream")
    return body


def _check_size(size: int) -> None:
    check_count(size, MAX_BODY_BYTES, "bytes, uncompressed")
