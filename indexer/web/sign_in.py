"""The bearer token, and the link that hands it to a browser."""

import html
import os
import re
import secrets
import sys
import tempfile
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from indexer.base.errors import InputError


def token(folder: Path) -> str:
    """INDEXER_TOKEN, or else the one in the data folder, which is generated if there is none."""
    if given := os.environ.get("INDEXER_TOKEN"):
        return _checked(given, "INDEXER_TOKEN")
    path = folder / "token"
    if not path.exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            print(secrets.token_urlsafe(32), file=draft, flush=True)
            os.fsync(draft.fileno())
            os.link(draft.name, path)  # whole and private, and the first of two racing starts wins
    return _checked(path.read_text(errors="replace"), str(path))


def _checked(text: str, source: str) -> str:
    if not re.fullmatch(r"[!-~]+", text.strip()):
        raise InputError(f"{source} holds no usable token. Use printable ASCII without spaces, or remove it.")
    return text.strip()


def link(page: str, token: str) -> str:
    """The token is in the fragment, which a browser sends to no server."""
    return f"{page}#token={quote(token)}"


def printable_link(page: str, token: str) -> str:
    """For standard error. A given token is shown only on a terminal, and none goes to systemd's journal."""
    output = os.fstat(sys.stderr.fileno())
    is_journal = os.environ.get("JOURNAL_STREAM") == f"{output.st_dev}:{output.st_ino}"
    is_withheld = is_journal or (os.environ.get("INDEXER_TOKEN") and not sys.stderr.isatty())
    return page if is_withheld else link(page, token)


def open_in_browser(link: str, folder: Path) -> None:
    """Through a private page that redirects, since other users can read a browser's command line."""
    page = folder / "sign-in.html"
    page.touch(mode=0o600)
    page.write_text(f'<!doctype html><meta http-equiv="refresh" content="0; url={html.escape(link)}">')
    threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
