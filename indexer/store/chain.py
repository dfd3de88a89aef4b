"""Telling whether items are still part of a stream, since Redis may go back to an earlier state and be fed anew.

Commits that add items form a chain of links. Only the process that began a link extends it, and only from where it
left off. So a link's id and a number of items name those items for good, in whatever state Redis comes back.
"""

import os
import secrets
from typing import NamedTuple

_MOST_LINKS = 64
"""What was derived under an older link is made again."""
_MOST_STREAMS = 100_000


class Link(NamedTuple):
    id: str
    items: int
    """The stream's items from its very first, not only those that were added under this id."""


Chain = tuple[Link, ...]

_own_links: set[tuple[int, Link]] = set()
"""The links as this process left them. A forked process has another pid, and begins its own."""


def begun(items: int) -> Chain:
    return (Link(secrets.token_hex(8), items),)


def extended(chain: Chain, items: int) -> Chain:
    """The chain for a commit that brings the stream to this many items. The commit need not succeed."""
    if len(_own_links) > _MOST_STREAMS:
        _own_links.clear()
    try:
        _own_links.remove((os.getpid(), chain[-1]))
        chain = (*chain[:-1], chain[-1]._replace(items=items))
    except KeyError:
        chain = (*chain, *begun(items))[-_MOST_LINKS:]
    _own_links.add((os.getpid(), chain[-1]))
    return chain


def includes(chain: Chain, part: Link) -> bool:
    return any(link.id == part.id and link.items >= part.items for link in chain)
