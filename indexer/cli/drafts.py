"""Writing a file so that it appears whole or not at all, and so that a kill leaves nothing behind."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(file: Path) -> Iterator[BinaryIO]:
    """The draft has no name until it is complete. An earlier file stays whole until the new one is on disk."""
    named = file.with_name(f".{secrets.token_hex(8)}.part")
    with _unnamed(file.parent) as draft:
        yield draft
        draft.flush()
        try:
            _name(draft, named)
            named.replace(file)
        finally:
            named.unlink(missing_ok=True)


def _unnamed(folder: Path) -> BinaryIO:
    try:  # `TemporaryFile` would forbid giving it a name
        return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666), "r+b")
    except (AttributeError, OSError):
        return tempfile.TemporaryFile(dir=folder)


def _name(draft: BinaryIO, path: Path) -> None:
    os.fsync(draft.fileno())
    try:  # with a `src_dir_fd`, which an absolute path ignores, Python makes the call that follows symbolic links
        os.link(f"/proc/self/fd/{draft.fileno()}", path, src_dir_fd=draft.fileno())
    except OSError:  # only Linux can, and not on every file system
        draft.seek(0)
        with path.open("xb") as copy:
            shutil.copyfileobj(draft, copy)
            copy.flush()
            os.fsync(copy.fileno())
