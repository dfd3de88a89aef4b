"""Finding the files that the user named, and telling their kind."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from indexer.base.errors import InputError
from indexer.ingest.files.rotation import oldest_first
from indexer.ingest.files.source import STANDARD_INPUT, Source, looks_binary
from indexer.ingest.formats import inference
from indexer.ingest.notes import Notes
from indexer.ingest.options import ReadOptions

_FILES_LOOKED_AT = 200
_SETTLING_SECONDS = 2
"""A compressed file cannot be read while it is written, so a new one must have been still for this long."""


class Files:
    """Files, pipes and the text files below folders, each once, in the order named and then by name."""

    def __init__(self, named: Sequence[str], options: ReadOptions, notes: Notes) -> None:
        for path in named:
            if path != STANDARD_INPUT and not Path(path).exists():
                raise InputError(f"{path} is not a file or a folder. Check the path, or name a stream with --stream.")
        self._options, self._notes = options, notes
        self.folders = [path for path in named if path != STANDARD_INPUT and Path(path).is_dir()]
        self._seen: set[str] = set()
        self._pipes: dict[str, Source] = {}
        self.paths = [path for name in named for path in self._unseen(name)]

    def new_paths(self) -> list[str]:
        """The files that have appeared in the folders since the last look."""
        paths: list[str] = []
        for folder in self.folders:
            with suppress(FileNotFoundError):  # it changed during the look, and the next one will do
                paths.extend(self._unseen(folder, only_ready=True))
        return paths

    def forget(self, path: str) -> bool:
        """Let `new_paths` find a path again. False if it is in none of the folders."""
        self._seen.discard(os.path.realpath(path))
        return any(Path(path).is_relative_to(folder) for folder in self.folders)

    def open(self, path: str) -> Source:
        return self._pipes.pop(path, None) or Source(path, self._options.encoding)

    def kind(self, *, masked: bool) -> str | None:
        """The kind that the first files plainly are of. None if they are all empty."""
        examples: dict[str, str] = {}
        for path in self.paths[:_FILES_LOOKED_AT]:
            with closing(self.open(path)) as source:
                if kind := inference.kind_of(source.head(), source.suffix, self._options.input_format):
                    examples.setdefault("log" if masked and kind == "words" else kind, source.name)
                if kind == "words" and not masked and inference.looks_like_events(source.head()):
                    self._notes.add("Names such as a.b are cut into words. To keep them whole, give --kind events.")
                if not source.is_file:
                    self._pipes[path] = source
        if len(examples) > 1:
            kinds = ", ".join(f"{name} looks like {kind}" for kind, name in examples.items())
            raise InputError(f"The files are not of one kind: {kinds}. Name fewer files, or give --kind.")
        return next(iter(examples), None)

    def _unseen(self, name: str, *, only_ready: bool = False) -> Iterator[str]:
        in_folder = name in self.folders
        for path in _files_below(name) if in_folder else [name]:
            identity = os.path.realpath(path) if Path(path).is_file() else path
            if identity not in self._seen and (not only_ready or self._is_ready(path)):
                self._seen.add(identity)
                if not in_folder or self._holds_text(path):
                    yield path

    def _is_ready(self, path: str) -> bool:
        """What an empty file will be, a log or a copy of one, cannot be told yet."""
        if not Path(path).stat().st_size:
            return False
        with closing(self.open(path)) as source:
            return source.can_grow or source.seconds_unchanged() > _SETTLING_SECONDS

    def _holds_text(self, path: str) -> bool:
        with closing(self.open(path)) as source:
            binary = looks_binary(source.head())
        self._notes.count("Files that are not text", binary, path, "They were left out.")
        return not binary


def _files_below(folder: str) -> Iterator[str]:
    """Hidden files and folders are passed over, as are links to folders."""
    for entry in sorted(Path(folder).iterdir(), key=oldest_first):
        if entry.name.startswith("."):
            continue
        if entry.is_file():
            yield str(entry)
        elif entry.is_dir() and not entry.is_symlink():
            yield from _files_below(str(entry))
