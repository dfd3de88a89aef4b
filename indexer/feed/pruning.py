"""Forgetting the checkpoints of files that are gone, once their items have expired too."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress

from indexer.base.errors import InputError
from indexer.feed.checkpoints import Checkpoint, Checkpoints, identity
from indexer.feed.tail import Tail
from indexer.ingest.files.rotation import files_in, origins


def prune(
    checkpoints: Checkpoints, kept_since: float, in_use: Sequence[Checkpoint], open_file: Callable[[str], Tail]
) -> None:
    """Where a file cannot be read, or the folder changes meanwhile, its relatives' checkpoints stay for now."""
    local, open_sources = checkpoints.local(), {checkpoint.source for checkpoint in in_use}
    # A checkpoint is stamped before its batch arrives, so only a later stamp shows that this batch has expired.
    before = max((c.saved for group in local.values() for c in group if c.saved < kept_since), default=0)
    for folder, group in local.items():
        expired = {c.source for c in group if c.saved < before} - open_sources
        with suppress(OSError):
            if not expired:
                continue
            files = files_in(folder)
            alive = {*map(identity, files), *(checkpoint.path for checkpoint in in_use)}
            doubtful = _removable(group, expired, alive)
            held = set(_held(doubtful, list(files), checkpoints, open_file))
            if files_in(folder) == files:
                checkpoints.forget(_removable(group, expired - held, alive))


def _removable(group: list[Checkpoint], unwanted: set[str], alive: set[str]) -> list[Checkpoint]:
    """A path keeps its first and its last generation for as long as it has a file, or another generation."""
    staying = alive | {c.path for c in group if c.source not in unwanted}
    last = {c.path: c.generation for c in sorted(group, key=lambda checkpoint: checkpoint.generation)}
    return [c for c in group if c.source in unwanted and (c.path not in staying or 0 < c.generation < last[c.path])]


def _held(
    doubtful: list[Checkpoint], files: list[str], checkpoints: Checkpoints, open_file: Callable[[str], Tail]
) -> Iterator[str]:
    """The sources of those from which one of these files may still be resumed."""
    families: dict[str, set[str]] = {}
    for checkpoint in doubtful:
        families.setdefault(origins(checkpoint.path)[0], set()).add(checkpoint.source)
    for file in files:
        if not (related := {source for origin in origins(identity(file)) for source in families.get(origin, ())}):
            continue
        try:
            with closing((tail := open_file(file)).source):
                alike = [c for c in checkpoints.of_relatives(file, tail.source.head()) if c.source in related]
                if len(alike) > 1:  # generations start alike, so read on, and keep one for each text
                    alike = list({c.digest: c for c in reversed(alike) if tail.skip_to(c)}.values())
            yield from (checkpoint.source for checkpoint in alike)
        except InputError:
            yield from related
