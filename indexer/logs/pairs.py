"""Templates of messages that are nothing but names and values: JSON objects and logfmt lines without a message.

A member is judged by all the values that its name has, so any number of members may vary at once.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from indexer.logs.folding import Slots, with_slots
from indexer.logs.outcomes import is_outcome
from indexer.model.kinds import MASK
from indexer.model.members import LEVELS, QUOTED, TIMES, plain_name

_FEW_VALUES = 8
_FEW_EVENTS = 200
_LONGEST_PREFIX = 100
_names_an_event = re.compile(
    r"(?i)(?:.*[._-])?(?:action|activity|category|cmd|command|event|evt|kind|method|op|operation|outcome|reason|result"
    r"|state|status|type|verb)(?:[._-]?(?:name|type))?"
).fullmatch
_names_someone = re.compile(r"(?:.*[._-])?(?i:id|(?:user|host)(?:[._-]?name)?|session)|.*[a-z]I[dD]").fullmatch

_is_object = re.compile(r'(?s)\{ ?["<].*\}').fullmatch
_JSON_PART = re.compile(
    r"""
    (?: "([^"]*+)"\ ?:\ ? )?+
    ( [{}] | "(?:[^"\\]++ | \\.? | "(?!\ ?[,}\]]))*+"? | \[[^\[\]{}]*+\] | [^\ ,:{}\[\]"]++ )
    """,
    re.VERBOSE,
)
"""Masking leaves no valid JSON: it may take a name along with the values around it, or the backslash of a quote."""
_PAIR = re.compile(rf'([\w.@-]++)=({QUOTED}|[^ "]*+)(?: |$)')
_is_logfmt = re.compile(f"(?:{_PAIR.pattern})++").fullmatch
_WORD = re.compile(r"\w++(?:[-.']\w++)*+")
_MASK = re.compile(re.escape(MASK))


def has_only_pairs(message: str) -> bool:
    return bool(_is_object(message) or ("=" in message and _is_logfmt(message)))


def pair_templates(messages: Sequence[str]) -> Iterator[tuple[str, Slots]]:
    """The text and the slots of each. A message with nothing but a time and a level has an empty text."""
    numbers: dict[tuple[str, str], int] = defaultdict(count().__next__)
    rows = [[(numbers[name, value], at) for name, value, at in _members(message)] for message in messages]
    values = defaultdict(set)
    for name, value in numbers:
        values[name].add(value)
    varying = {name for name, seen in values.items() if _varies(name, seen)}
    shown = [_shown(name, value, name in varying) for name, value in numbers]
    for row in rows:
        text = " ".join(filter(None, [shown[number][0] for number, _ in row]))
        yield text, tuple([(at + start, at + stop) for number, at in row for start, stop in shown[number][1]])


def _members(message: str) -> Iterator[tuple[str, str, int]]:
    """The name of each, as `outer.inner`, its value without quotes, and where that starts."""
    prefixes = [""]
    for part in (_JSON_PART if message[0] == "{" else _PAIR).finditer(message):
        name, value = part.groups("")
        name = name.replace(MASK, "?")  # a name is no slot
        if part.re is _JSON_PART and value == "{":
            prefixes.append(f"{prefixes[-1]}{name}."[-_LONGEST_PREFIX:] if name else prefixes[-1])
        elif part.re is _JSON_PART and value == "}":
            if len(prefixes) > 1:
                prefixes.pop()
        elif value[:1] == '"':
            yield name and prefixes[-1] + name, value[1:].removesuffix('"'), part.start(2) + 1
        else:
            yield name and prefixes[-1] + name, value, part.start(2)


def _varies(name: str, values: set[str]) -> bool:
    if _names_an_event(name):
        return len(values) > _FEW_EVENTS
    return len(values) > _FEW_VALUES or MASK in values or bool(_names_someone(name))


def _shown(name: str, value: str, varies: bool) -> tuple[str, Slots]:
    """A member's text, and its slots within the value. The text of a time or a level is empty."""
    plain = plain_name(name)
    if plain in (*LEVELS, "lvl") or (plain in TIMES and MASK in value):
        return "", ()
    slots = _between_outcomes(value) if varies else tuple(mask.span() for mask in _MASK.finditer(value))
    text = with_slots(value, slots)
    if not text or (" " in text and text[0] != "["):
        text = f'"{text}"'
    return f"{name}={text}" if name else text, slots


def _between_outcomes(value: str) -> Slots:
    """All of a value, except its words of outcome and the spaces around them."""
    edges = [edge for word in _WORD.finditer(value) if is_outcome(word[0]) for edge in word.span()]
    if not edges:
        return ((0, len(value)),)
    slots = []
    for start, stop in zip([0, *edges[1::2]], [*edges[::2], len(value)], strict=True):
        stretch = value[start:stop]
        if MASK in stretch or _WORD.search(stretch):
            slots.append((stop - len(stretch.lstrip()), start + len(stretch.rstrip())))
    return tuple(slots)
