"""A file or pipe while it is fed."""

import hashlib
import time
from copy import deepcopy

from indexer.feed.checkpoints import HEAD_CHARACTERS, Checkpoint, head_digest
from indexer.ingest.files.reading import Intake, Reading
from indexer.ingest.files.source import Source


class Tail:
    """An open source, and the digest of what has been used of it. A pipe has no checkpoint."""

    def __init__(self, source: Source, intake: Intake, checkpoint: Checkpoint | None = None) -> None:
        self.source, self.checkpoint, self._records = source, checkpoint, intake.records
        self.reading = Reading(source, intake, deepcopy(checkpoint and checkpoint.reading))
        self.characters, self.head, self._digest = 0, "", hashlib.sha256()
        self.retired_at: float | None = None

    def checkpoint_after(self, used: str) -> Checkpoint | None:
        """The one to store with the batch that used this text."""
        if self.checkpoint is None:
            return None
        self._advance(used)
        return self.checkpoint._replace(
            characters=self.characters,
            digest=self._digest.digest(),
            head=head_digest(self.head),
            inode=self.source.inode,
            reading=deepcopy(self.reading.state),
            records=deepcopy(self._records.state),
            saved=time.time(),
            taken_by="",
        )

    def _advance(self, text: str) -> None:
        self.characters += len(text)
        self.head += text[: HEAD_CHARACTERS - len(self.head)]
        self._digest.update(text.encode())

    def skip_to(self, checkpoint: Checkpoint) -> bool:
        """Whether the source starts with exactly the text that was fed up to this checkpoint."""
        for text in self.reading.skip(checkpoint.characters - self.characters):
            self._advance(text)
            if len(self.head) == HEAD_CHARACTERS and not checkpoint.may_open(self.head):
                return False
        return self._digest.digest() == checkpoint.digest
