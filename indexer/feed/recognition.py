"""Knowing a file again by the text that was fed, whatever has become of its name, its folder or the host name.

A file continues a checkpoint if it starts with that text, if the match is telling, and if the earlier file is not
still there beside it. The checkpoint then belongs to this file, so no second one continues it.
"""

from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from copy import deepcopy
from dataclasses import replace
from itertools import chain
from pathlib import Path

from indexer.base.errors import InputError
from indexer.feed.checkpoints import HEAD_CHARACTERS, Checkpoint, Checkpoints, file_at, identity
from indexer.feed.tail import Followed, Tail
from indexer.ingest.files.finding import Files
from indexer.ingest.files.reading import Intake
from indexer.ingest.files.rotation import Families, may_become, named_alike, origins, status_of


class Recogniser:
    """Opens files where their feeding goes on."""

    def __init__(self, files: Files, intake: Intake, checkpoints: Checkpoints, followed: Followed) -> None:
        self._files, self._intake, self._checkpoints, self._followed = files, intake, checkpoints, followed
        self.families = Families()
        self._former_names: set[tuple[str, str]] = set()
        """Other host names, each with a path of which one generation has been found on this machine."""

    def fresh(self, path: str, copy: str | None = None) -> Tail:
        """The path's next generation, which may have been rotated to `copy` already."""
        checkpoint = self._checkpoints.begin(identity(path), identity(copy or path))
        return Tail(self._files.open(copy or path), self._intake, checkpoint)

    def resumed(self, path: str) -> Tail | None:
        """The file, just past what was fed of it. That may be one which is followed already."""
        with ExitStack() as opened:
            tail = opened.enter_context(closing(self.fresh(path)))
            if same := self._followed.by_file.get(tail.source.id):
                return same
            matches = self._matches(tail)
            checkpoint = next((match for match in matches if not self._is_elsewhere(match, tail)), None)
            if checkpoint is None:
                return None
            if earlier := self._followed.by_checkpoint.get(checkpoint):
                if not (earlier.source.was_deleted() and tail.source.can_grow):
                    return earlier
                self._followed.remove(earlier)  # editors and copying tools put a longer version in a file's place
                earlier.close()
            if tail.characters > checkpoint.characters:
                tail.close()
                tail = opened.enter_context(closing(self.fresh(path)))
                if not tail.skip_to(checkpoint):
                    return None
            tail.checkpoint = self._claim(checkpoint, tail.checkpoint.place, tail.source.inode, matches)
            tail.reading.state = deepcopy(checkpoint.reading or tail.reading.state)
            opened.pop_all()
        return tail

    def moved(self, tail: Tail, path: str) -> None:
        """Go on following a file under its new name."""
        self._followed.remove(tail)
        tail.source.path, tail.retired_at = path, None
        if tail.characters:
            tail.checkpoint = self._claim(tail.checkpoint, identity(path), tail.source.inode, [])
        else:
            tail.checkpoint = self._checkpoints.begin(identity(path), identity(path))
        self._followed.add(tail)

    def predecessors(self, path: str) -> Iterator[Tail]:
        """The rotated copy of what was last fed under this name, and a log's copies after that, oldest first."""
        last = self._checkpoints.latest(path)
        copies = self.families.copies(file_at(identity(path)), recheck=last is not None)
        known = self._last_known(path, copies, last.generation if last else 0)
        if known is None:
            return
        for copy in reversed(copies[: copies.index(known) + 1]):
            if named_alike(copy, known):
                if tail := self.resumed(copy):
                    yield tail
                elif self._intake.kind.is_log:
                    yield self.fresh(path, copy)

    def _last_known(self, path: str, copies: list[str], generation: int) -> str | None:
        """The copy that holds this generation, or else an earlier one. A late write makes an old copy look new."""
        earlier = None
        for copy in copies:
            with suppress(InputError):
                if tail := self.resumed(copy):
                    self._followed.close_other(tail)
                    if tail.checkpoint.path == identity(path):
                        if tail.checkpoint.generation >= generation:
                            return copy
                        earlier = earlier or copy
        return earlier

    def _matches(self, tail: Tail) -> list[Checkpoint]:
        """The checkpoints that this file may continue, the likeliest first."""
        checkpoints, place, inode = self._checkpoints, tail.checkpoint.place, tail.source.inode
        digests = set(tail.digests([*checkpoints.lengths(), HEAD_CHARACTERS]))
        if tail.characters == HEAD_CHARACTERS:
            digests.update(tail.digests(checkpoints.lengths(tail.head)))

        def likelihood(checkpoint: Checkpoint) -> tuple[float, ...]:
            near = checkpoint.place == place or checkpoint.inode == inode
            furthest = checkpoint.saved if near else checkpoint.characters
            return near, furthest, checkpoint.machine == checkpoints.host, not checkpoint.taken_by

        found = [c for c in checkpoints.of_texts(digests, place, inode) if self._is_telling(c, tail)]
        # A log may be written to, and fed, between being copied and being truncated or deleted.
        return sorted(found, key=likelihood, reverse=True) or [
            checkpoint
            for origin in set(origins(place)) - {place}
            for checkpoint in checkpoints.generations(origin, tail.head)
            if checkpoint.generation <= tail.source.modified <= checkpoint.modified
            and tail.characters < checkpoint.characters
        ]

    def _is_telling(self, checkpoint: Checkpoint, tail: Tail) -> bool:
        """Unrelated files may open with the same few lines, inodes are reused, and machines share their paths."""
        place, is_long = tail.checkpoint.place, checkpoint.characters >= HEAD_CHARACTERS
        former = _former_path(checkpoint, place)
        is_named_so = checkpoint.place == checkpoint.path if former == place else may_become(former, place)
        is_beside = is_named_so and former == checkpoint.path
        # `job-2/out.log` may well get the inode of a deleted `job-1/out.log`, but not its time of change.
        is_moved = is_named_so and (former != place or checkpoint.modified == tail.source.modified)
        if checkpoint.inode == tail.source.inode and (is_long or is_beside or is_moved):
            return True
        if checkpoint.machine == self._checkpoints.host or (checkpoint.machine, checkpoint.path) in self._former_names:
            return is_long or is_beside
        return is_long and is_beside

    def _is_elsewhere(self, checkpoint: Checkpoint, tail: Tail) -> bool:
        """Whether another file is the one that was fed: by its inode, or else by being where that one was."""
        if earlier := self._followed.by_checkpoint.get(checkpoint):
            return not (earlier.source.was_deleted() or earlier.source.was_overwritten())
        here, there = file_at(tail.checkpoint.place), file_at(checkpoint.place)
        files = chain([there, here], self.families.members(file_at(checkpoint.path)))
        same_inode = (file for file in files if (status := status_of(file)) and status.st_ino == checkpoint.inode)
        holders = (file for file in chain(same_inode, [there]) if file == here or self._holds(file, checkpoint))
        return next(holders, here) != here

    def _holds(self, path: str, checkpoint: Checkpoint) -> bool:
        if status_of(path):
            with suppress(InputError), closing(self.fresh(path)) as tail:
                return tail.skip_to(checkpoint)
        return False

    def _claim(self, checkpoint: Checkpoint, place: str, inode: int, matches: list[Checkpoint]) -> Checkpoint:
        """Store where the file is now.

        Another host name's checkpoint is copied, because its machine may live on, as the original of a clone does.
        It is also marked, which stops a feeder of the very same file. Those not used since their mark are removed.
        """
        checkpoints = self._checkpoints
        path = former if (former := _former_path(checkpoint, place)) in origins(place) else place
        is_own = checkpoint.machine == checkpoints.host
        if is_own and path == checkpoint.path and (place != path or checkpoints.latest(file_at(path)) is checkpoint):
            if (place, inode) != (checkpoint.place, checkpoint.inode):
                checkpoints.make(checkpoints.changed(checkpoint, place=place, inode=inode))
            return checkpoint
        generation = (checkpoints.begin(path, place) if place == path else checkpoint).generation
        own = replace(checkpoint, machine=checkpoints.host, path=path, generation=generation, place=place)
        spent = [match for match in matches if match.taken_by and match is not checkpoint]
        checkpoints.make(
            checkpoints.changed(own, inode=inode, taken_by=""),
            checkpoints.removed(checkpoint) if is_own else checkpoints.changed(checkpoint, taken_by=checkpoints.host),
            *map(checkpoints.removed, spent),
        )
        self._former_names.add((checkpoint.machine, checkpoint.path))
        return own


def _former_path(checkpoint: Checkpoint, place: str) -> str:
    """Its path, had it been in the folder where this file is."""
    return str(Path(place).with_name(Path(checkpoint.path).name))
