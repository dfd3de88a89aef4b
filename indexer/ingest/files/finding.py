"""Finding the files that the user named, and telling their kind."""

import os
from collections.abc import Container, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from indexer.base.errors import InputError
from indexer.ingest.files.rotation import oldest_first, origins, status_of
from indexer.ingest.files.source import STANDARD_INPUT, FileId, Source, is_pipe, looks_binary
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
                raise InputError(f"{path} is not a file or a folder. Check the path, or name a stream with `stream=`.")
        self._named, self._options, self._notes = named, options, notes
        self._folders = {path for path in named if path != STANDARD_INPUT and Path(path).is_dir()}
        self.may_change = bool(self._folders) or not all(map(is_pipe, named))
        self._seen: dict[str, tuple[int, ...] | None] = {}
        """By real path, what the file was like when it was last given."""
        self._pipes: dict[str, Source] = {}
        self.paths = [path for path, in_folder in self._listed() if not in_folder or self._holds_text(path)]

    def changed(self, followed: Container[tuple[str, FileId]]) -> Iterator[str]:
        """The files that have appeared or changed since they were last given, other than those that are open."""
        earlier, self._seen = self._seen, {}
        for path, in_folder in self._listed():
            real, status = os.path.realpath(path), status_of(path)
            if is_pipe(path) or status is None or (path, (status.st_dev, status.st_ino)) in followed:
                self._seen[real] = None
            elif earlier.get(real) != self._seen[real]:
                if not self._is_ready(path):
                    self._seen[real] = None
                elif not in_folder or self._holds_text(path):
                    yield path

    def open(self, path: str) -> Source:
        """A file that has vanished is empty."""
        try:
            return self._pipes.pop(path, None) or Source(path, self._options.encoding)
        except (FileNotFoundError, NotADirectoryError):
            self._notes.add(f"{path} vanished before it was read.")
            return Source(os.devnull, self._options.encoding)

    def kind(self, *, masked: bool) -> str | None:
        """The kind that the first files plainly are of. None if they are all empty."""
        examples: dict[str, str] = {}
        for path in self.paths[:_FILES_LOOKED_AT]:
            with closing(self.open(path)) as source:
                if kind := inference.kind_of(source.head(), source.suffix, self._options.input_format):
                    examples.setdefault("log" if masked and kind == "words" else kind, source.name)
                if kind == "words" and not masked and inference.looks_like_events(source.head()):
                    self._notes.add("Names such as a.b are cut into words. To keep them whole, give `kind=events`.")
                if not source.is_file:
                    self._pipes[path] = source
        if len(examples) > 1:
            kinds = ", ".join(f"{name} looks like {kind}" for kind, name in examples.items())
            raise InputError(f"The files are not of one kind: {kinds}. Name fewer files, or give `kind=`.")
        return next(iter(examples), None)

    def _listed(self) -> Iterator[tuple[str, bool]]:
        """Each path, and whether it was found in a folder."""
        for name in self._named:
            for path in _files_below(name) if name in self._folders else [name]:
                if (real := os.path.realpath(path)) not in self._seen:
                    status = status_of(path)
                    self._seen[real] = status and (status.st_ino, status.st_ctime_ns, status.st_size)
                    yield path, name in self._folders

    def _is_ready(self, path: str) -> bool:
        """What a file will be cannot be told while it is empty, or only repeats the log that it is named after."""
        with closing(self.open(path)) as source:
            if not source.can_grow and source.seconds_unchanged() <= _SETTLING_SECONDS:
                return False
            head = source.head()
        for original in filter(status_of, set(origins(path)) - {str(Path(path))}):
            with closing(self.open(original)) as source:
                if source.head().startswith(head):
                    return False
        return bool(head)

    def _holds_text(self, path: str) -> bool:
        with closing(self.open(path)) as source:
            binary = looks_binary(source.head())
        self._notes.count("Files that are not text", binary, path, "They were left out.")
        return not binary


def _files_below(folder: str) -> Iterator[str]:
    """Hidden files and folders are passed over, as are links to folders."""
    entries = []
    with suppress(FileNotFoundError, NotADirectoryError):
        entries = sorted(Path(folder).iterdir(), key=oldest_first)
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if entry.is_file():
            yield str(entry)
        elif entry.is_dir() and not entry.is_symlink():
            yield from _files_below(str(entry))
