"""One file or pipe, as text that arrives in blocks."""

import codecs
import io
import os
import queue
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
import webencodings
from xopen import xopen

from indexer.base.arrays import Array
from indexer.base.errors import InputError
from indexer.ingest.files.rotation import original_name, status_of

STANDARD_INPUT = "-"
FileId = tuple[int, int]
"""Its device and its inode."""

_HEAD_BYTES = 1 << 16
_LARGE_BYTES, _USUAL_COMPRESSION = 1 << 20, 8
_PIPE_SECONDS = 0.1
"""How long one read of a pipe goes on gathering."""
_SAMPLE_BYTES = 4096
_WRITERS_SECONDS = 5
"""How long a look at the files that processes have open is good for."""


class UnreadableTextError(InputError):
    """`lines` more line breaks lie between the text that was returned and the fault."""

    def __init__(self, message: str, lines: int = 0) -> None:
        super().__init__(message)
        self.lines = lines


class Source:
    """Decompresses and decodes. A byte-order mark overrules `encoding`, and every line break becomes a line feed."""

    def __init__(self, path: str, encoding: str | None) -> None:
        self.path, self.name = path, "standard input" if path == STANDARD_INPUT else path
        self.suffix = Path(original_name(Path(path).name.lower())).suffix
        self._encoding = _encoding_named(encoding or "utf-8")
        self._decoder: webencodings.IncrementalDecoder | None = None
        self._line_breaks = io.IncrementalNewlineDecoder(None, translate=True)
        try:
            self._raw = os.fdopen(os.dup(0), "rb") if path == STANDARD_INPUT else Path(path).open("rb")  # noqa: SIM115
        except (FileNotFoundError, NotADirectoryError):
            raise
        except OSError as error:
            raise InputError(
                f"{self.name} cannot be opened: {error.strerror}. Check the path and its rights."
            ) from None
        self._status = os.fstat(self._raw.fileno())
        self.id, self.inode = (self._status.st_dev, self._status.st_ino), self._status.st_ino
        self.modified = self._status.st_mtime_ns
        """Its time of change as of the last bytes that were read."""
        self.is_file = path != STANDARD_INPUT and stat.S_ISREG(self._status.st_mode)
        """If not, it can be read only once."""
        self._file = _decompressed(self._raw) if self.is_file else self._raw
        self._pipe = None if self.is_file else _Pipe(self._raw)
        self.can_grow = self.is_file and self._file is self._raw
        self.exhausted = False
        """The last read reached the end of what there is so far."""
        self._ahead = self._first_bytes = self._last_bytes = b""
        self._hole = 0
        """The NUL bytes before the text, which a writer leaves when it keeps its place in a truncated log."""
        with suppress(OSError):
            self._hole = self._raw.seek(0, os.SEEK_DATA) if self.can_grow else 0

    def close(self) -> None:
        if self.is_file:  # a pipe's thread may be in the middle of a read
            self._file.close()
            self._raw.close()

    @property
    def share_read(self) -> float | None:
        return min(1.0, self._raw.tell() / self._status.st_size) if self.is_file and self._status.st_size else None

    def head(self) -> str:
        """The start of the text, for telling what it is. A pipe is waited for until it has a line."""
        while len(self._ahead) < _HEAD_BYTES and not self.exhausted:
            if self._pipe and b"\n" in self._ahead.lstrip():
                break
            self._ahead += self._read_bytes(_HEAD_BYTES)
        text: str = webencodings.decode(self._ahead[:_HEAD_BYTES], self._encoding)[0]
        return text.lstrip("\0").replace("\r\n", "\n").replace("\r", "\n")

    def read(self, size: int, *, lenient: bool) -> str:
        """The text of about `size` more bytes, or of all there are so far. If `lenient`, bad bytes become U+FFFD."""
        data, self._ahead = self._ahead + self._read_bytes(size), b""
        return self.decoded(data, lenient, final=False) if data else ""

    @property
    def is_large_utf8(self) -> bool:
        """Once its head was read: whether it is a file that is worth reading as bytes."""
        is_utf8 = codecs.lookup(self._encoding.name).name == "utf-8" and self._ahead[:2].isascii()
        size = self._status.st_size * (1 if self.can_grow else _USUAL_COMPRESSION)
        return self.is_file and is_utf8 and "\0" not in self.head() and size > _LARGE_BYTES

    def read_after(self, start: Array, size: int) -> Array:
        """These bytes, and then so many more, undecoded."""
        ahead, self._ahead = np.frombuffer(self._ahead, np.uint8), b""
        data, kept = np.empty(len(start) + len(ahead) + size, np.uint8), len(start) + len(ahead)
        np.concatenate([start, ahead], out=data[:kept])
        with self._reporting():
            read = cast(io.BufferedReader, self._file).readinto(data[kept:].data)
        self.exhausted = read < size
        return data[: kept + read]

    def rest(self, *, lenient: bool) -> str:
        """What was held back in case more follows, such as half a character."""
        return self.decoded(b"", lenient, final=True)

    @property
    def ends_within_line(self) -> bool:
        return self._last_bytes.rstrip(b"\0")[-1:] not in b"\r\n"

    def has_writer(self) -> bool:
        return self.id in _files_open_for_writing(time.monotonic() // _WRITERS_SECONDS)

    def was_overwritten(self) -> bool:
        """Whether the first or the latest bytes that were read are no longer where they were."""
        first, last = self._first_bytes, self._last_bytes
        return self.can_grow and (
            os.pread(self._raw.fileno(), len(first), self._hole) != first
            or os.pread(self._raw.fileno(), len(last), self._raw.tell() - len(last)) != last
        )

    def was_replaced(self) -> bool:
        """Whether it is deleted, or its path now leads to another file, to which something has been written."""
        status = status_of(self.path) if self.is_file else None
        return self.was_deleted() or bool(status and status.st_size and not os.path.samestat(status, self._status))

    def seconds_unchanged(self) -> float:
        return time.time() - os.fstat(self._raw.fileno()).st_mtime if self.is_file else 0.0

    def was_deleted(self) -> bool:
        return self.is_file and not os.fstat(self._raw.fileno()).st_nlink

    def is_at(self, path: str) -> bool:
        return bool((status := status_of(path)) and os.path.samestat(status, self._status))

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:  # each decompressor has errors of its own
            raise InputError(f"{self.name} cannot be read: {error}. Check that the file is whole.") from None

    def _read_bytes(self, size: int) -> bytes:
        with self._reporting():
            data = self._pipe.read(size) if self._pipe else self._file.read(size)
        self.exhausted = self._pipe.ended if self._pipe else len(data) < size
        if data and self.is_file:
            self.modified = os.fstat(self._raw.fileno()).st_mtime_ns
        if not self._first_bytes:
            hole = (len(data) - len(data.lstrip(b"\0"))) // 4 * 4  # a character of UTF-16 or UTF-32 stays whole
            data, self._hole = data[hole:], self._hole + hole
        self._first_bytes += data[: _SAMPLE_BYTES - len(self._first_bytes)]
        self._last_bytes = (self._last_bytes + data[-_SAMPLE_BYTES:])[-_SAMPLE_BYTES:]
        return data

    def decoded(self, data: bytes, lenient: bool, *, final: bool) -> str:
        if self._decoder is None:
            self._decoder = webencodings.IncrementalDecoder(self._encoding, "replace" if lenient else "strict")
        opening = self._decoder.encoding is None
        try:  # the decoder would keep a very short first line, in case it is half a byte-order mark
            text: str = self._decoder.decode(data, final or (opening and len(data) < 3 and data.endswith(b"\n")))
        except UnicodeDecodeError as error:
            lines = error.object[: error.start].count(b"\n")
            raise UnreadableTextError(f"this is not {error.encoding} text. {_NAME_THE_ENCODING}", lines) from None
        text = text.lstrip("\0") if opening else text
        if "\0" in text:
            if not lenient or (opening and looks_binary(text)):
                lines = text.count("\n", 0, text.index("\0"))
                raise UnreadableTextError(f"there are NUL bytes, which text does not hold. {_NAME_THE_ENCODING}", lines)
            text = text.replace("\0", "")  # the hole that a writer leaves in a truncated log
        return self._line_breaks.decode(text, final)


_NAME_THE_ENCODING = (
    "Unpack or save it as UTF-8 text or CSV, or name its encoding with `encoding=`, such as cp1252 or utf-16-le."
)


def is_pipe(path: str) -> bool:
    """Whether it can be read only once."""
    return path == STANDARD_INPUT or status_of(path) is None


@lru_cache(1)
def _files_open_for_writing(_period: float) -> set[FileId]:
    """As far as Linux shows them: a descriptor's link has the rights that it was opened with."""
    files = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            for link in (process / "fd").iterdir():
                with suppress(OSError):
                    if link.lstat().st_mode & stat.S_IWUSR:
                        files.add(((status := link.stat()).st_dev, status.st_ino))
    return files


def looks_binary(text: str) -> bool:
    return (
        text.count("\0") > 1 and len([part for part in text[:_HEAD_BYTES].split("\0") if part]) > text.count("\n") + 2
    )


def _encoding_named(name: str) -> webencodings.Encoding:
    try:
        "a".encode(name)
        return webencodings.Encoding(name, codecs.lookup(name))
    except (LookupError, ValueError):
        raise InputError(f"There is no encoding {name!r}. Name one such as utf-8, cp1252 or utf-16-le.") from None


def _decompressed(file: BinaryIO) -> BinaryIO:
    return xopen(file, "rb", threads=0)


class _Pipe:
    """Read by a thread of its own, so that a slow writer holds nothing up."""

    def __init__(self, raw: BinaryIO) -> None:
        self.ended = False
        self._chunks: queue.Queue[bytes | Exception] = queue.Queue(16)
        threading.Thread(target=self._pump, args=(raw,), daemon=True).start()

    def read(self, size: int) -> bytes:
        data, deadline = bytearray(), time.monotonic() + _PIPE_SECONDS
        while len(data) < size and not self.ended and (left := deadline - time.monotonic()) > 0:
            try:
                chunk = self._chunks.get(timeout=left)
            except queue.Empty:
                break
            if isinstance(chunk, Exception):
                raise chunk
            data += chunk
            self.ended = not chunk
        return bytes(data)

    def _pump(self, raw: BinaryIO) -> None:
        try:
            with raw, cast(io.BufferedReader, _decompressed(raw)) as file:
                while chunk := file.read1(1 << 18):
                    self._chunks.put(chunk)
            self._chunks.put(b"")
        except Exception as error:
            self._chunks.put(error)
