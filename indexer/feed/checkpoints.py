"""How far each file has been fed into a stream."""

import hashlib
import os
import socket
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from indexer.api.producer import SourceMovedError
from indexer.ingest.files.rotation import may_become, origins
from indexer.store import codec
from indexer.store.streams import SourceMove, StoredStream

HEAD_CHARACTERS = 1024


class Checkpoint(NamedTuple):
    """One generation of a file: what its path held until it was rotated or rewritten."""

    machine: str
    """The feeder's host name."""
    path: str
    """With links resolved, and without bytes that are not text."""
    generation: int
    characters: int = 0
    """How much of its text has been fed. Compression and encoding do not change that."""
    digest: bytes = b""
    """Of all those characters."""
    head: bytes = b""
    """The digest of the first of them, which spares reading a file that is plainly another."""
    inode: int = 0
    reading: dict[str, Any] | None = None
    records: dict[str, Any] | None = None
    saved: float = 0.0
    taken_by: str = ""
    """The other host name under which feeding went on from here."""

    @property
    def source(self) -> str:
        return f"{self.machine}:{self.path}#{self.generation}"

    def encode(self) -> bytes:
        return codec.encode("checkpoint", self._asdict())

    def may_open(self, text: str) -> bool:
        """Whether a file that starts with this text may be this generation."""
        return head_digest(text[: self.characters]) == self.head


def head_digest(text: str) -> bytes:
    return hashlib.sha256(text[:HEAD_CHARACTERS].encode()).digest()[:8]


def identity(path: str) -> str:
    return os.fsencode(os.path.realpath(path)).decode(errors="backslashreplace")


def starting_alike(checkpoints: Iterable[Checkpoint], head: str) -> list[Checkpoint]:
    digest = cache(lambda characters: head_digest(head[:characters]))
    return [c for c in checkpoints if c.head == digest(min(c.characters, HEAD_CHARACTERS))]


def _last_generation(place: str, sources: Iterable[str]) -> int | None:
    parts = (source.rpartition("#") for source in sources)
    return max((int(generation) for other, _, generation in parts if other == place), default=None)


class Checkpoints:
    """A stream's checkpoints for this machine, each with the stored value that the next one must replace."""

    def __init__(self, stream: StoredStream) -> None:
        self._stream = stream
        self._stored: dict[str, bytes] = {}
        self._latest: dict[str, int] = {}
        """By path, the last generation that was begun. It is stored only with its first batch."""
        self._by_origin: dict[str, dict[str, Checkpoint]] = {}
        self._folders: dict[str, Path] = {}
        """The folder of each path that this feeder has read."""
        self.host = socket.gethostname()
        self.foreign: dict[str, list[Checkpoint]] = {}
        """By origin, those stored under other host names."""
        for source, value in stream.store.retrying(stream.offsets).items():
            checkpoint, self._stored[source] = Checkpoint(**codec.decode("checkpoint", value)), value
            if checkpoint.machine == self.host:
                self.remember(checkpoint, value)
            else:
                self.foreign.setdefault(origins(checkpoint.path)[0], []).append(checkpoint)

    def replace(self, old: Sequence[Checkpoint], new: Sequence[Checkpoint]) -> None:
        """Exchange stored checkpoints in one step, which stops whoever is feeding from the old ones."""
        moves = {c.source: SourceMove(c.source, self._stored[c.source], b"") for c in old}
        moves |= {checkpoint.source: self.move_to(checkpoint) for checkpoint in new}
        if not self._stream.store.retrying(lambda: self._stream.move_sources(list(moves.values()))):
            raise SourceMovedError(self._stream.name)
        self._drop(checkpoint for checkpoint in old if checkpoint.machine == self.host)
        for checkpoint in new:
            if checkpoint.machine == self.host:
                self.remember(checkpoint, moves[checkpoint.source].offset)

    def generations(self, path: str) -> list[Checkpoint]:
        return [c for c in self._by_origin.get(origins(path)[0], {}).values() if c.path == path]

    def move_to(self, checkpoint: Checkpoint) -> SourceMove:
        return SourceMove(checkpoint.source, self._stored.get(checkpoint.source, b""), checkpoint.encode())

    def remember(self, checkpoint: Checkpoint, value: bytes) -> None:
        self._stored[checkpoint.source] = value
        self._latest[checkpoint.path] = max(checkpoint.generation, self._latest.get(checkpoint.path, 0))
        self._by_origin.setdefault(origins(checkpoint.path)[0], {})[checkpoint.source] = checkpoint

    def latest(self, path: str) -> Checkpoint | None:
        own = identity(path)
        return self._by_origin.get(origins(own)[0], {}).get(Checkpoint(self.host, own, self._latest.get(own, 0)).source)

    def is_latest(self, checkpoint: Checkpoint) -> bool:
        return self._latest[checkpoint.path] == checkpoint.generation

    def fresh(self, path: str) -> Checkpoint:
        """Begin the path's next generation.

        A rival's checkpoint for the same one would stop its first batch, but may have been forgotten since.
        So the last generation that is stored must still be one that this feeder knows as the last.
        """
        own, stream = identity(path), self._stream
        checkpoint = Checkpoint(self.host, own, self._latest.get(own, -1) + 1)
        if own in self._latest:  # else the first generation's checkpoint stops it, since that one stays
            place = checkpoint.source.rpartition("#")[0]
            stored = _last_generation(place, stream.store.retrying(lambda: stream.sources(f"{place}#")))
            if stored not in (None, _last_generation(place, self._by_origin.get(origins(own)[0], ()))):
                raise SourceMovedError(stream.name)
        self._latest[own] = checkpoint.generation
        return checkpoint

    def of_relatives(self, path: str, head: str) -> list[Checkpoint]:
        """Those of the other files from which this one, starting so, may have been rotated, the furthest first."""
        own = identity(path)
        related = [c for origin in set(origins(own)) for c in self._by_origin.get(origin, {}).values()]
        others = [c for c in starting_alike(related, head) if c.path != own and may_become(c.path, own)]
        return sorted(others, key=lambda checkpoint: -checkpoint.characters)

    def found_at(self, checkpoint: Checkpoint, path: str) -> None:
        self._folders[checkpoint.path] = Path(os.path.realpath(path)).parent

    def local(self) -> dict[Path, list[Checkpoint]]:
        """By folder, those of the files that were found, and of their rotated copies."""
        by_folder: dict[Path, list[Checkpoint]] = {}
        for origin, family in self._by_origin.items():
            for checkpoint in family.values():
                if folder := self._folders.get(checkpoint.path) or self._folders.get(origin):
                    by_folder.setdefault(folder, []).append(checkpoint)
        return by_folder

    def forget(self, checkpoints: Sequence[Checkpoint]) -> None:
        """A path's last generation may go only with all its others."""
        self._stream.store.retrying(lambda: self._stream.forget_sources([c.source for c in checkpoints]))
        self._drop(checkpoints)

    def _drop(self, checkpoints: Iterable[Checkpoint]) -> None:
        for checkpoint in checkpoints:
            origin = origins(checkpoint.path)[0]
            del self._stored[checkpoint.source], self._by_origin[origin][checkpoint.source]
            if not self._by_origin[origin]:
                del self._by_origin[origin]
            if self._latest.get(checkpoint.path) == checkpoint.generation:
                del self._latest[checkpoint.path]
                self._folders.pop(checkpoint.path, None)
