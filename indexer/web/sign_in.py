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


def invitation(page: str, token: str, folder: Path) -> str:
    """For standard error. Only a terminal is shown the token, since files and pipes are kept and passed on."""
    if sys.stderr.isatty():
        return f"Dashboard: {link(page, token)}"
    source = "INDEXER_TOKEN" if os.environ.get("INDEXER_TOKEN") else folder / "token"
    return f"Dashboard: {page} (the token is in {source})"


def open_in_browser(link: str, folder: Path) -> None:
    """Through a private page that redirects, since other users can read a browser's command line."""
    page = folder / "sign-in.html"
    page.touch(mode=0o600)
    page.write_text(f'<!doctype html><meta http-equiv="refresh" content="0; url={html.escape(link)}">')
    threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
