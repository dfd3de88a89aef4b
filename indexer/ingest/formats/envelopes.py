"""The list of rows within a JSON object, such as `{"data": {"items": [...]}}`, found without reading all of it."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from indexer.ingest.text_field import is_prose
from indexer.model.members import flattened, holds_name

_MEMBER = re.compile(r'\s*+(?:(\})|,?\s*+("(?:[^"\\]++|\\.)*+")\s*+:\s*+(?=\S))')
_LIST_OPENING = re.compile(r"\[\s*+")
_OBJECTS, _WITH_PROSE, _WITH_TEXT = 2, 3, 4

decode = json.JSONDecoder(strict=False, parse_constant=lambda name: None).raw_decode


class Member(NamedTuple):
    """A value that is no object, and that only objects enclose."""

    path: list[str]
    start: int
    value: Any
    """Of a list, no more than its first element."""

    @property
    def name(self) -> str:
        return ".".join(self.path)


def members_of(text: str, at: int, within: list[str]) -> tuple[list[Member], int | None]:
    """The members from `at` on, which lies `within` these nested objects, and where the outermost object ends.

    The end is None if the text stops, or stops being JSON, before it.
    """
    members: list[Member] = []
    path = list(within)
    try:
        while member := _MEMBER.match(text, at):
            at = member.end()
            if member[1]:
                if not path:
                    return members, at
                path.pop()
            elif text[at] == "{":
                path.append(decode(member[2])[0])
                at += 1
            else:
                members.append(Member([*path, decode(member[2])[0]], at, _opening(text, at)))
                at = decode(text, at)[1]
    except (ValueError, RecursionError):
        pass
    return members, None


def holds_text(members: list[Member], text_names: Sequence[str]) -> bool:
    """Whether their object is a row itself."""
    return holds_name((member.name for member in members if rank(member, text_names) < _OBJECTS), text_names)


def columns_of_sentences(members: list[Member], text_names: Sequence[str]) -> list[Member]:
    """The text fields that list whole sentences, as in a table saved column by column."""
    lists = (member for member in members if rank(member, text_names) == 1 and holds_name([member.name], text_names))
    return [member for member in lists if isinstance(first := member.value[0], str) and len(first.split()) > 2]


def lists_with_text(members: list[Member], text_names: Sequence[str]) -> list[Member]:
    return [member for member in members if rank(member, text_names) == _WITH_TEXT]


def likeliest_lists(members: list[Member], text_names: Sequence[str], *, of_symbols: bool) -> list[Member]:
    """The lists that are best suited to hold the rows. If `of_symbols`, a flat list beside other members is no rows."""
    lists = [member for member in members if isinstance(member.value, list)]
    best = max((rank(member, text_names) for member in lists), default=0)
    lists = [member for member in lists if rank(member, text_names) == best]
    if best >= _OBJECTS or len(members) == 1:
        return lists
    strings = [member.value for member in members if isinstance(member.value, str)]
    if best == 0:
        return [] if strings else lists[:1]
    has_prose = any(map(is_prose, strings))
    return [
        member
        for member in lists
        if (isinstance(member.value[0], list) and not has_prose)
        or (not of_symbols and (not strings or (is_prose(member.value[0]) and not has_prose)))
    ]


def rank(member: Member, text_names: Sequence[str]) -> int:
    """Lowest for an empty list, then come other values, objects, objects with sentences and objects with the text."""
    if not isinstance(member.value, list) or not member.value:
        return 0
    if not isinstance(member.value[0], dict):
        return 1
    fields = dict(flattened(member.value[0]))
    if holds_name(fields, text_names):
        return _WITH_TEXT
    return _WITH_PROSE if any(map(is_prose, fields.values())) else _OBJECTS


def _opening(text: str, at: int) -> Any:
    if opening := _LIST_OPENING.match(text, at):
        return [] if text.startswith("]", opening.end()) else [decode(text, opening.end())[0]]
    return decode(text, at)[0]
