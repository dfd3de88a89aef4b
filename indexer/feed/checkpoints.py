"""How far each file has been fed into a stream."""

import hashlib
import os
import re
import socket
import time
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, fields
from itertools import islice, product
from typing import Any

from indexer.api.producer import SourceMovedError
from indexer.ingest.files.rotation import origins
from indexer.model.items import generated_key
from indexer.store import codec
from indexer.store.streams import SourceMove, StoredStream

HEAD_CHARACTERS = 1024
_TWINS = 16
"""Of the checkpoints that share their text and one more clue, so many are tried. Thousands of files may be equal."""


@dataclass(eq=False)
class Checkpoint:
    """The text that was fed of one file, and where that file was last seen."""

    machine: str
    """The feeder's host name."""
    path: str
    """What the file was called before any rotation."""
    generation: int
    """When its feeding began, in nanoseconds. It orders the files that a path has had."""
    place: str
    """`path`, or a rotated name. Empty if the file has left for a place that is not known."""
    inode: int = 0
    modified: int = 0
    """The file's time of change when it was last read, in nanoseconds."""
    characters: int = 0
    """How much of its text has been fed. Compression and encoding do not change that."""
    digest: bytes = b""
    """Of all those characters."""
    head: bytes = b""
    """The digest of the first of them, which spares reading a file that is plainly another."""
    reading: dict[str, Any] | None = None
    records: dict[str, Any] | None = None
    saved: float = 0.0
    taken_by: str = ""
    """The other host name under which feeding went on from here."""
    source: str = field(default="", init=False)
    """The name that it is stored under, once it is."""

    def leave(self) -> None:
        if self.place == self.path:
            self.place = ""

    def encode(self) -> bytes:
        return codec.encode("checkpoint", {f.name: getattr(self, f.name) for f in fields(self) if f.init})


def head_digest(text: str) -> bytes:
    return hashlib.sha256(text[:HEAD_CHARACTERS].encode()).digest()[:8]


def identity(path: str) -> str:
    """With links resolved, and without bytes that are not text."""
    return os.fsencode(os.path.realpath(path)).decode(errors="backslashreplace")


def file_at(place: str) -> str:
    """The reverse of `identity`."""
    return os.fsdecode(re.sub(rb"\\x([89a-f][0-9a-f])", lambda byte: bytes([int(byte[1], 16)]), place.encode()))


class Checkpoints:
    """A stream's checkpoints, each with the stored value that the next one must replace.

    A path's latest generation is stored under a name that any feeder would choose, so two cannot both begin a file.
    """

    def __init__(self, stream: StoredStream) -> None:
        self._stream, self.host = stream, socket.gethostname()
        self.stored: dict[Checkpoint, bytes] = {}
        self._by_clue: dict[Hashable, dict[Checkpoint, None]] = {}
        self._lengths: defaultdict[bytes, Counter[int]] = defaultdict(Counter)
        self._latest: dict[str, Checkpoint] = {}
        for source, value in stream.store.retrying(stream.offsets).items():
            checkpoint = Checkpoint(**codec.decode("checkpoint", value))
            checkpoint.source = source
            self._remember(checkpoint, value)
        for checkpoint in self.stored:
            if checkpoint.machine == self.host and self._latest[checkpoint.path] is not checkpoint:
                checkpoint.leave()  # format 1 does not say which generations have left

    def latest(self, path: str) -> Checkpoint | None:
        return self._latest.get(identity(path))

    def begin(self, path: str, place: str) -> Checkpoint:
        """A path's next generation. It is stored with its first batch."""
        last = self._latest.get(path)
        return Checkpoint(self.host, path, max(time.time_ns(), last.generation + 1 if last else 0), place)

    def lengths(self, head: str = "") -> Iterable[int]:
        """Those of the texts with this head; without one, those of the texts that are shorter than a head."""
        return self._lengths.get(head_digest(head) if head else b"", ())

    def of_texts(self, digests: set[bytes], place: str, inode: int) -> list[Checkpoint]:
        clues = product(digests, (inode, *origins(place), None))
        found = [checkpoint for clue in clues for checkpoint in islice(self._by_clue.get(clue, ()), _TWINS)]
        found += [last for last in [self._latest.get(place)] if last and last.digest in digests]
        return list(dict.fromkeys(found))

    def generations(self, path: str, head: str) -> Iterable[Checkpoint]:
        """This machine's, of those with this head."""
        return self._by_clue.get((head_digest(head), self.host, path), ())

    def changed(self, checkpoint: Checkpoint, **changes: Any) -> SourceMove:
        """The move that stores these changes. It must be made, or else the feeder must end."""
        if not checkpoint.source:
            self._name(checkpoint)
        expected = self._drop(checkpoint)
        vars(checkpoint).update(changes)
        self._remember(checkpoint, value := checkpoint.encode())
        return SourceMove(checkpoint.source, expected, value)

    def removed(self, checkpoint: Checkpoint) -> SourceMove:
        return SourceMove(checkpoint.source, self._drop(checkpoint), b"")

    def make(self, *moves: SourceMove) -> None:
        """All in one step, which stops whoever else is feeding from these checkpoints."""
        if not self._stream.store.retrying(lambda: self._stream.move_sources(moves)):
            raise SourceMovedError(self._stream.name, moves)

    def _name(self, checkpoint: Checkpoint) -> None:
        common, last = f"{self.host}:{checkpoint.path}#", self._latest.get(checkpoint.path)
        is_latest = last is None or last.generation < checkpoint.generation
        checkpoint.source = common if is_latest else common + generated_key()
        if last and is_latest:
            last.leave()
            self.make(self.removed(last), self.changed(last, source=common + generated_key()))

    def _remember(self, checkpoint: Checkpoint, value: bytes) -> None:
        self.stored[checkpoint] = value
        self._lengths[_long_head(checkpoint)][checkpoint.characters] += 1
        for clue in _clues(checkpoint):
            self._by_clue.setdefault(clue, {})[checkpoint] = None
        last = self._latest.get(checkpoint.path, checkpoint)
        if checkpoint.machine == self.host and last.generation <= checkpoint.generation:
            self._latest[checkpoint.path] = checkpoint

    def _drop(self, checkpoint: Checkpoint) -> bytes:
        """Returns its stored value."""
        if checkpoint not in self.stored:
            return b""
        lengths = self._lengths[_long_head(checkpoint)]
        lengths[checkpoint.characters] -= 1
        if not lengths[checkpoint.characters]:
            del lengths[checkpoint.characters]
        if not lengths:
            del self._lengths[_long_head(checkpoint)]
        for clue in _clues(checkpoint):
            del self._by_clue[clue][checkpoint]
            if not self._by_clue[clue]:
                del self._by_clue[clue]
        if self._latest.get(checkpoint.path) is checkpoint:
            del self._latest[checkpoint.path]
        return self.stored.pop(checkpoint)


def _long_head(checkpoint: Checkpoint) -> bytes:
    return checkpoint.head if checkpoint.characters >= HEAD_CHARACTERS else b""


def _clues(checkpoint: Checkpoint) -> list[Hashable]:
    by_text = product([checkpoint.digest], (checkpoint.inode, origins(checkpoint.path)[0], None))
    return [*by_text, (checkpoint.head, checkpoint.machine, checkpoint.path)]
