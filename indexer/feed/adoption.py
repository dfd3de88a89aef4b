"""Recognising files that were fed under another host name, as after a container was replaced."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from indexer.base.errors import InputError
from indexer.feed.checkpoints import HEAD_CHARACTERS, Checkpoint, Checkpoints, identity, starting_alike
from indexer.feed.tail import Tail
from indexer.ingest.files.rotation import files_in, may_become, origins

Lineage = list[Checkpoint]
"""One host name's checkpoints of one path, by generation."""


def adopt(checkpoints: Checkpoints, paths: Sequence[str], open_file: Callable[[str], Tail]) -> None:
    """Go on from the foreign lineage whose text these files and their relatives hold most of, if it beats our own.

    It is copied, because its machine may live on with a file of its own, as the original of a clone does. It is also
    marked, which stops a feeder of the very same file. Another that was never used since its mark is removed.
    """
    lineages, folders = _later_lineages(checkpoints, paths)
    held = {checkpoint.source for checkpoint in _held_in(folders, lineages, open_file)}

    def evidence(lineage: Lineage) -> int:
        return sum(checkpoint.characters for checkpoint in lineage if checkpoint.source in held)

    by_path: dict[str, list[Lineage]] = {}
    for lineage in sorted(filter(evidence, lineages), key=lambda x: (evidence(x), x[-1].saved, not x[-1].taken_by)):
        by_path.setdefault(lineage[0].path, []).append(lineage)
    own = {path: checkpoints.generations(path) for path in by_path if checkpoints.latest(path)}
    held |= {checkpoint.source for checkpoint in _held_in(folders, list(own.values()), open_file)}

    old: list[Checkpoint] = []
    new: list[Checkpoint] = []
    for path, (*others, best) in by_path.items():
        if evidence(best) <= evidence(own.get(path, [])):
            continue
        old += own.get(path, [])
        old += [checkpoint for lineage in others if lineage[-1].taken_by for checkpoint in lineage]
        new += [checkpoint._replace(machine=checkpoints.host, taken_by="") for checkpoint in best]
        new.append(next(c for c in reversed(best) if c.source in held)._replace(taken_by=checkpoints.host))
    if new:
        checkpoints.replace(old, new)


def _later_lineages(checkpoints: Checkpoints, paths: Sequence[str]) -> tuple[list[Lineage], set[Path]]:
    """Those of these files' families that were fed after this host name's, and their folders. Each is given once."""
    lineages: dict[tuple[str, str], Lineage] = {}
    folders: set[Path] = set()
    for path in paths if checkpoints.foreign else ():
        for origin in origins(identity(path)):
            for checkpoint in sorted(checkpoints.foreign.pop(origin, ()), key=lambda c: c.generation):
                lineages.setdefault((checkpoint.machine, checkpoint.path), []).append(checkpoint)
                folders.add(Path(os.path.realpath(path)).parent)

    def is_later(lineage: Lineage) -> bool:
        own = checkpoints.latest(lineage[0].path)
        return own is None or own.saved < lineage[-1].saved

    return list(filter(is_later, lineages.values())), folders


def _held_in(folders: set[Path], lineages: list[Lineage], open_file: Callable[[str], Tail]) -> Iterator[Checkpoint]:
    families: dict[str, list[Checkpoint]] = {}
    for lineage in lineages:
        families.setdefault(origins(lineage[0].path)[0], []).extend(lineage)
    for folder in folders if families else ():
        with suppress(OSError):
            for file in files_in(folder):
                if related := [c for origin in set(origins(identity(file))) for c in families.get(origin, ())]:
                    yield from _held(file, related, open_file)


def _held(file: str, related: list[Checkpoint], open_file: Callable[[str], Tail]) -> Iterator[Checkpoint]:
    """Two machines' logs may open with the same few lines, so a short text counts only in the very same file."""
    own = identity(file)
    with suppress(InputError), closing((tail := open_file(file)).source):
        for checkpoint in sorted(starting_alike(related, tail.source.head()), key=lambda c: c.characters):
            telling = checkpoint.characters >= HEAD_CHARACTERS or checkpoint.inode == tail.source.inode
            if telling and (checkpoint.path == own or may_become(checkpoint.path, own)) and tail.skip_to(checkpoint):
                yield checkpoint
