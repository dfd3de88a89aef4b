"""The names that rotation and compression give to a file's older copies."""

import os
import re
import stat
from collections.abc import Iterator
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


def named_alike(path: str, other: str) -> bool:
    """Whether one scheme of rotation gives both names. It does not give `app.log.1` and `app-2.log`."""
    first, second = (re.sub(r"\d+", "0", _COMPRESSED.sub("", Path(name).name)) for name in (path, other))
    return first == second


def may_become(earlier: str, later: str) -> bool:
    """Whether rotation or compression may give a file this other name. `part-1` does not become `part-2`."""
    original = origins(earlier)[0]
    is_rotated = original == earlier or original.endswith("log") or Path(original).is_file()
    is_of_family = later != original and original in origins(later)
    return (is_rotated and is_of_family) or _COMPRESSED.sub("", earlier) == _COMPRESSED.sub("", later)


def status_of(path: str) -> os.stat_result | None:
    """None unless a regular file is there."""
    with suppress(OSError):
        return status if stat.S_ISREG((status := Path(path).stat()).st_mode) else None
    return None


class Families:
    """A folder's files by their original paths. It is listed once, however many of them are asked about."""

    def __init__(self) -> None:
        self._folders: dict[Path, tuple[int, dict[str, list[str]]]] = {}

    def forget(self) -> None:
        self._folders.clear()

    def members(self, original: str, *, recheck: bool = False) -> Iterator[str]:
        """With `recheck`, a folder that has changed is listed again."""
        folder = Path(original).parent
        with suppress(FileNotFoundError, NotADirectoryError):
            if folder not in self._folders or (recheck and self._folders[folder][0] != folder.stat().st_mtime_ns):
                changed, families = folder.stat().st_mtime_ns, dict[str, list[str]]()
                for file in map(str, folder.iterdir()):
                    for origin in set(origins(file)):
                        families.setdefault(origin, []).append(file)
                self._folders[folder] = changed, families
            yield from self._folders[folder][1].get(original, ())

    def copies(self, path: str, *, recheck: bool) -> list[str]:
        """The files that may be its rotated copies, the latest first, less archives that are still being made."""
        members = self.members(path, recheck=recheck)
        changed = {file: status.st_mtime_ns for file in members if file != path and (status := status_of(file))}
        whole = [file for file in changed if not _COMPRESSED.search(file) or _COMPRESSED.sub("", file) not in changed]
        return sorted(whole, key=lambda file: (changed[file], oldest_first(Path(file))), reverse=True)


def oldest_first(file: Path) -> tuple[str, int, str]:
    """Sorts by name, except that a log comes after its rotated copies, whose numbers count backwards."""
    original = original_name(file.name)
    if not original.endswith("log"):
        return file.name, 0, ""
    added = _COMPRESSED.sub("", file.name)[len(original) + 1 :]
    return (original, -int(added), "") if added.isdecimal() and len(added) <= 3 else (original, 0, added or "~")
