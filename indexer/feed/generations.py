"""Telling which file holds which generation of a log, through renaming, copying and compression."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path

from indexer.base.errors import InputError
from indexer.feed.checkpoints import Checkpoint, Checkpoints
from indexer.feed.tail import Tail
from indexer.ingest.files.finding import Files
from indexer.ingest.files.reading import Intake
from indexer.ingest.files.rotation import is_rotation, named_alike, origins, rotated_from


class Generations:
    """Opens files where their feeding goes on. `followed` is the live list of those that are open already."""

    def __init__(self, files: Files, intake: Intake, checkpoints: Checkpoints, followed: Sequence[Tail]) -> None:
        self._files, self._intake, self._checkpoints, self._followed = files, intake, checkpoints, followed

    def open(self, path: str, checkpoint: Checkpoint | None = None) -> Tail:
        return Tail(self._files.open(path), self._intake, checkpoint)

    def fresh(self, path: str, copy: str | None = None) -> Tail:
        """The path's next generation, which may have been rotated to `copy` already."""
        tail = self.open(copy or path)
        tail.checkpoint = self._checkpoints.fresh(path)
        self._checkpoints.found_at(tail.checkpoint, path)
        return tail

    def resumed(self, path: str, checkpoint: Checkpoint) -> Tail | None:
        """The file, just past the checkpoint, if it starts with exactly the text that was fed."""
        tail = self.open(path, checkpoint)
        if tail.skip_to(checkpoint):
            self._checkpoints.found_at(checkpoint, path)
            return tail
        tail.source.close()
        return None

    def known(self, path: str) -> Tail | None:
        """The file, just past what was fed of it under this name or an earlier one."""
        latest = self._checkpoints.latest(path)
        tail = self.resumed(path, latest) if latest and not self._was_renamed(path, latest) else None
        return tail or self._resumed_copy(path)

    def rest_of(self, path: str, checkpoint: Checkpoint) -> list[Tail]:
        """The rest of a generation in its rotated copy, if there is one, and the generations after it."""
        copies = rotated_from(path)
        for copy in copies:
            tail = None
            with suppress(InputError):
                tail = self.resumed(copy, checkpoint)
            if tail:
                return [*self._unless_followed(tail), *self._missed(path, copies, copy)]
        return []

    def missed_after(self, tail: Tail) -> list[Tail]:
        """The generations that came and went while this one was still being fed."""
        path, checkpoint, missed = tail.source.path, tail.checkpoint, list[Tail]()
        with suppress(FileNotFoundError, InputError):  # a rotation is under way, and takes copies away
            copies = rotated_from(path)
            compressed = (copy for copy in copies if checkpoint and tail.characters and self._holds(copy, checkpoint))
            if fed := next(chain(filter(tail.source.is_at, copies), compressed), None):
                missed.extend(self._missed(path, copies, fed))
        return missed

    def is_new_copy(self, path: str) -> bool:
        """Whether a file that has just appeared is only a followed file's rotated copy.

        `app-2.log` may as well be another writer's log, so such a name counts only if the text starts alike.
        """
        return any(
            is_rotation(path, tail.source.path)
            or tail.source.is_at(path)
            or (tail.head and str(Path(tail.source.path)) in origins(path) and self._head(path).startswith(tail.head))
            for tail in self._followed
        )

    def is_next_copy(self, path: str) -> bool:
        """Whether a followed name is one that rotation gives to each copy of another followed file in turn."""
        others = [tail.source for tail in self._followed if tail.source.path != path]
        return any(
            (is_rotation(path, other.path) and Path(path).with_suffix("") == Path(other.path))
            or (origins(path)[1] == origins(other.path)[1] and other.is_at(path))
            for other in others
        )

    def _head(self, path: str) -> str:
        with closing(self._files.open(path)) as source:
            return source.head()

    def _holds(self, path: str, checkpoint: Checkpoint) -> bool:
        with closing((tail := self.open(path)).source):
            return tail.skip_to(checkpoint)

    def _was_renamed(self, path: str, checkpoint: Checkpoint) -> bool:
        """Whether the very file that was fed now has a rotated name, however alike its successor starts."""
        copies = rotated_from(path) if Path(path).stat().st_ino != checkpoint.inode else ()
        return any(Path(copy).stat().st_ino == checkpoint.inode and self._holds(copy, checkpoint) for copy in copies)

    def _has_moved(self, checkpoint: Checkpoint) -> bool:
        """If the text is still at its own path, a file that starts like it is a copy, and is fed as such."""
        if self._checkpoints.is_latest(checkpoint):
            with suppress(InputError):
                return not self._holds(checkpoint.path, checkpoint) or self._was_renamed(checkpoint.path, checkpoint)
        return True

    def _resumed_copy(self, path: str) -> Tail | None:
        moved = filter(self._has_moved, self._checkpoints.of_relatives(path, self._head(path)))
        return next(filter(None, (self.resumed(path, checkpoint) for checkpoint in moved)), None)

    def _missed(self, path: str, copies: list[str], fed: str) -> Iterator[Tail]:
        """The generations of a log that came after the copy `fed`, oldest first."""
        for copy in reversed(copies[: copies.index(fed)]) if self._intake.kind.is_log else ():
            being_compressed = str(Path(copy).with_suffix("")) in copies
            if named_alike(copy, fed) and not being_compressed and not self._is_fed_by_name(copy):
                # A late write makes an old copy look new, so it may have been fed.
                yield from self._unless_followed(self._resumed_copy(copy) or self.fresh(path, copy))

    def _is_fed_by_name(self, path: str) -> bool:
        latest = self._checkpoints.latest(path)
        return any(tail.source.is_at(path) for tail in self._followed) or bool(latest and self._holds(path, latest))

    def _unless_followed(self, tail: Tail) -> list[Tail]:
        if all(tail.checkpoint != other.checkpoint for other in self._followed):
            return [tail]
        tail.source.close()
        return []
