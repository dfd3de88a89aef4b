"""Forgetting the checkpoints of files that are gone, once their items have expired too."""

from collections.abc import Container, Iterator
from contextlib import suppress

from indexer.api.producer import SourceMovedError
from indexer.feed.checkpoints import Checkpoint, Checkpoints, file_at
from indexer.ingest.files.rotation import Families, origins, status_of


def prune(checkpoints: Checkpoints, kept_since: float, in_use: Container[Checkpoint]) -> None:
    """Only files that were seen on this machine can be known to be gone."""
    local = [c for c in checkpoints.stored if checkpoints.host in (c.machine, c.taken_by)]
    # A checkpoint is stamped before its batch arrives, so only a later stamp shows that this batch has expired.
    before = max((c.saved for c in local if c.saved < kept_since), default=0)
    by_family: dict[tuple[str, str], list[Checkpoint]] = {}
    for checkpoint in sorted(local, key=lambda c: -c.generation):
        by_family.setdefault((checkpoint.machine, origins(checkpoint.path)[0]), []).append(checkpoint)
    families, gone = Families(), list[Checkpoint]()
    for (_, origin), family in by_family.items():
        with suppress(OSError):  # a folder that cannot be listed may hold anything
            files = set(families.members(file_at(origin)))
            gone += [c for c in _without_file(family, files, in_use) if c.saved < before]
    for checkpoint in sorted(gone, key=lambda c: c.saved)[:-1]:  # the last to go may be on its way back
        with suppress(SourceMovedError):  # another feeder has used it since
            checkpoints.make(checkpoints.removed(checkpoint))


def _without_file(family: list[Checkpoint], files: set[str], in_use: Container[Checkpoint]) -> Iterator[Checkpoint]:
    """Each file keeps one: that which was last seen there, or else the latest, as rotation deletes the oldest."""
    unplaced = []
    for checkpoint in family:
        status = status_of(file := file_at(checkpoint.place))
        if file in files and status and (checkpoint.place == checkpoint.path or status.st_ino == checkpoint.inode):
            files.remove(file)
        elif checkpoint not in in_use:
            unplaced.append(checkpoint)
    yield from unplaced[len(files) :]
