"""The names that rotation and compression give to a file's older copies."""

import os
import re
from contextlib import suppress
from pathlib import Path

_COMPRESSED = re.compile(r"\.(?:gz|zst|bz2|xz)$")
_NUMBERS = r"(?:[-_.]\d+(?:T\d+)?)++"
_AT_THE_END = re.compile(rf"(?<=.)(?:{_NUMBERS}|\.old)$")
_BEFORE_THE_SUFFIX = re.compile(rf"{_NUMBERS}(?=\.\w+$)")


def original_name(name: str) -> str:
    """`app.log`, from `app.log.1.gz` or `app.log-20270102`."""
    return _AT_THE_END.sub("", _COMPRESSED.sub("", name))


def origins(path: str) -> tuple[str, str]:
    """The path with its original name, and the one that it would have if rotation made `app.2027-01-02.log`."""
    file = Path(path)
    other = _BEFORE_THE_SUFFIX.sub("", _COMPRESSED.sub("", file.name))
    return str(file.parent / original_name(file.name)), str(file.parent / other)


def is_rotation(path: str, original: str) -> bool:
    return origins(path)[0] == str(Path(original))


def named_alike(path: str, other: str) -> bool:
    """Whether one scheme of rotation gives both names. It does not give `app.log.1` and `app-2.log`."""
    first, second = (re.sub(r"\d+", "0", _COMPRESSED.sub("", Path(name).name)) for name in (path, other))
    return first == second


def may_become(earlier: str, later: str) -> bool:
    """Whether rotation or compression may give a file this name of its family. `part-1` does not become `part-2`."""
    original = origins(earlier)[0]
    is_rotated = original == earlier or original.endswith("log") or Path(original).is_file()
    return is_rotated or _COMPRESSED.sub("", earlier) == _COMPRESSED.sub("", later)


def files_in(folder: Path) -> dict[str, int]:
    """With their inodes, which show a rotation."""
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        return {entry.path: entry.inode() for entry in entries if entry.is_file()}
    return {}


def rotated_from(path: str) -> list[str]:
    """The files beside this one that may be its rotated copies, the latest first."""
    own = Path(os.path.realpath(path))
    copies = [other for other in own.parent.iterdir() if other != own and str(own) in origins(str(other))]
    copies = sorted(filter(Path.is_file, copies), key=lambda copy: (copy.stat().st_mtime, oldest_first(copy)))
    return [str(copy) for copy in reversed(copies)]


def oldest_first(file: Path) -> tuple[str, int, str]:
    """Sorts by name, except that a log comes after its rotated copies, whose numbers count backwards."""
    original = original_name(file.name)
    if not original.endswith("log"):
        return file.name, 0, ""
    added = _COMPRESSED.sub("", file.name)[len(original) + 1 :]
    return (original, -int(added), "") if added.isdecimal() and len(added) <= 3 else (original, 0, added or "~")
