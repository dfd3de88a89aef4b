"""Finding the service: by URL, or through the data folder of the one that `indexer serve` runs."""

import os
import shlex
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

import platformdirs

from indexer.base.errors import ServiceError
from indexer.store.connection import Store

_LONGEST_SOCKET_PATH = 100


def data_folder(data: str | os.PathLike[str] | None = None) -> Path:
    chosen = data or os.environ.get("INDEXER_DATA") or platformdirs.user_data_dir("pattern-indexer")
    return Path(chosen).expanduser().resolve()


def socket_path(folder: Path) -> Path:
    """In the data folder or, where that path is too long for a socket, in a private folder named after it."""
    path = folder / "redis.sock"
    if len(os.fsencode(path)) <= _LONGEST_SOCKET_PATH:
        return path
    private = Path("/tmp") / f"pattern-indexer-{os.getuid()}-{sha256(os.fsencode(folder)).hexdigest()[:16]}"
    if private.exists() and private.lstat().st_uid != os.getuid():
        raise ServiceError(f"{private} belongs to another user. Remove it, or use a data folder with a shorter path.")
    return private / "redis.sock"


def local_url(folder: Path) -> str:
    return f"unix://{quote(str(socket_path(folder)))}"


def open_store(url: str | None = None, data: str | os.PathLike[str] | None = None) -> Store:
    """An argument wins over the environment, and a URL over a data folder."""
    if url := url or (None if data else os.environ.get("INDEXER_URL")):
        return Store(url)
    option = f" --data {shlex.quote(str(data))}" if data else ""
    hint = f"Start the service with `indexer serve{option}`, or name another with --data or --url."
    return Store(local_url(data_folder(data)), hint)
