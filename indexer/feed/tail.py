"""A file or pipe while it is fed."""

import hashlib
import time
from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import Any

from indexer.feed.checkpoints import HEAD_CHARACTERS, Checkpoint, head_digest
from indexer.ingest.files.reading import Intake, Reading
from indexer.ingest.files.source import FileId, Source


class Tail:
    """An open source, and the digest of what has been used of it. A pipe's checkpoint is not stored."""

    def __init__(self, source: Source, intake: Intake, checkpoint: Checkpoint) -> None:
        self.source, self.reading, self._records = source, Reading(source, intake), intake.records
        self.checkpoint = checkpoint
        self.characters, self.head, self._digest = 0, "", hashlib.sha256()
        self.retired_at: float | None = None

    def close(self) -> None:
        self.source.close()

    def progress(self, used: str) -> dict[str, Any]:
        """What changes in its checkpoint with the batch that used this text."""
        self._advance(used)
        return {
            "characters": self.characters,
            "digest": self._digest.digest(),
            "head": head_digest(self.head),
            "inode": self.source.inode,
            "modified": self.source.modified,
            "reading": deepcopy(self.reading.state),
            "records": deepcopy(self._records.state),
            "saved": time.time(),
            "taken_by": "",
        }

    def digests(self, lengths: Iterable[int]) -> Iterator[bytes]:
        """Pass over the text, and give the digest of its start at each of these lengths that it reaches."""
        wanted = sorted(lengths, reverse=True)
        for text in self.reading.skip(wanted[0] - self.characters) if wanted else ():
            start = self.characters
            while wanted and wanted[-1] <= start + len(text):
                self._advance(text[self.characters - start : wanted.pop() - start])
                yield self._digest.digest()
            self._advance(text[self.characters - start :])

    def skip_to(self, checkpoint: Checkpoint) -> bool:
        """Whether the source starts with exactly the text that was fed up to this checkpoint."""
        list(self.digests([checkpoint.characters]))
        return self._digest.digest() == checkpoint.digest

    def _advance(self, text: str) -> None:
        self.characters += len(text)
        self.head += text[: HEAD_CHARACTERS - len(self.head)]
        self._digest.update(text.encode())


class Followed:
    """The tails that stay open and wait for more."""

    def __init__(self) -> None:
        self.by_checkpoint: dict[Checkpoint, Tail] = {}
        self.by_file: dict[FileId, Tail] = {}

    def __contains__(self, tail: Tail) -> bool:
        return self.by_checkpoint.get(tail.checkpoint) is tail

    def __iter__(self) -> Iterator[Tail]:
        """Some may be added or removed meanwhile."""
        return (tail for tail in list(self.by_checkpoint.values()) if tail in self)

    def add(self, tail: Tail) -> None:
        self.by_checkpoint[tail.checkpoint] = self.by_file[tail.source.id] = tail

    def remove(self, tail: Tail) -> None:
        del self.by_checkpoint[tail.checkpoint]
        self.by_file.pop(tail.source.id, None)

    def close_other(self, tail: Tail) -> None:
        """Close it, unless it is one of these."""
        if tail not in self:
            tail.close()
