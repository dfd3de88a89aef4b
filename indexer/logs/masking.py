"""Masking the variable values of log messages. What a message becomes depends on that message alone.

A kernel first masks the values that their characters give away. Few distinct *outlines* are left, and
regular expressions then mask the values that only their context gives away, once for each outline.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from indexer.base.arrays import Array
from indexer.base.compiled import inlined, kernel
from indexer.base.expressions import Expression
from indexer.logs.stamps import MONTH, WEEKDAY, ZONE_NAME
from indexer.model.kinds import MASK, MASKED, PADDING

_OTHER, _STOP, _LETTER, _DIGIT, _SLASH, _LINK = range(6)
_CLASSES = np.full(256, _OTHER, np.uint8)
_CLASSES[[*range(33), *b"\"'<>()[]{},;|"]] = _STOP
_CLASSES[[*range(65, 91), *range(97, 123), *b"_$@%+~#", *range(0xC3, 0xE0)]] = _LETTER
_CLASSES[list(b"0123456789")] = _DIGIT
_CLASSES[list(b"/\\")] = _SLASH
_CLASSES[list(b".-")] = _LINK
_MASKED, _PADDING, _COLON, _DOT, _TILDE = f"{MASKED}{PADDING}:.~".encode()

_VALUE = f"{MASKED}{PADDING}*+"
_UNIT = (
    r"(?:[nuµm]?s|[mnu]?secs?|(?:nano|micro|milli)?seconds?|millis|mins?|minutes?|h|hrs?|hours?|days?"
    rf"|[kKMGTP]i?[Bb](?:ps|/s)?|[kmg]b|B|[bB]ytes?|[kMG]?Hz|%|[AP]M|{ZONE_NAME})"
)
_TOP_DOMAIN = "(?:com|net|org|edu|gov|mil|info|biz|io|local|localdomain|internal|lan|arpa)"
_GROUP = rf"(?:{_VALUE}|[a-fA-F]{{1,4}}+)"
_BY_CONTEXT = re.compile(
    rf"""
    (?<![\w.@+-]) (?:
        [\w.+-]++@[\w-]++(?:\.[\w-]++)*+                                     # a mail address
      | (?:[a-z-]++\.)++{_TOP_DOMAIN}(?![\w(]) | (?:[a-z-]++\.){{2,}}+(?!id)[a-z]{{2}}(?![\w(])
      | (?:[a-f]{{8,}}+|[A-F]{{8,}}+)(?!\w)
      | (?<!:){_GROUP}(?:::?{_GROUP}){{2,}}+(?!\w)                           # IPv6 and hardware addresses
      | \[(?:::)?{_VALUE}\]:{_VALUE}                                          # IPv6 with a port
      | (?:(?:{WEEKDAY}|{MONTH}),?\s++){{1,2}}{_VALUE}
    )
    | {_VALUE}\s*+{_UNIT}(?![\w=])
    | (?<=\s)<{_VALUE}(?!>)
    | (?<!\w)"{_VALUE}[^"]*+"(?!\w)
    """,
    re.VERBOSE,
)
_NAMED = re.compile(
    r"""
    (?: (?i:\buser(?:_?name)?(?:=|:\s++) | \b(?:for|by|as|invalid|illegal|unknown)\s++user\s++)
      | (?i:\buser\s++(?=[\w.$@'"-]++\s++(?:logged|signed|connected|disconnected)\b))
      | (?:\b(?:id|host|hostname|session) | _(?i:id) | [a-z]I[dD])=
    ) ["']?+ ([\w.$@-]*\w)
    """,
    re.VERBOSE,
)
"""A name that the words around it mark as a user's, a host's or an id."""
_BETWEEN = r"(?:[\s,:;.|/*=-]|\"-\")*+"
_RUN = re.compile(rf"{_VALUE}(?:{_BETWEEN}(?:{_VALUE}|\((?:{_VALUE})?\)|\[(?:{_VALUE})?\]|\"-\"))++")
_MOST_PASSES = 8

LONGEST_PART = 1 << 18
"""A longer text is searched in parts, since a regular expression stops all other threads while it runs."""


def outlines(messages: Sequence[str], masks: Sequence[str], *, padded: bool = False) -> list[str]:
    """The messages with MASKED for numbers, ids, paths and what `masks` match. If `padded`, each keeps its length."""
    text = "\0".join(messages)
    if masks or MASKED in text or PADDING in text or text.count("\0") >= len(messages):
        patterns = [Expression("The mask", mask) for mask in masks]
        text = "\0".join([_with_masks(message, patterns) for message in messages])
    return _by_characters(text.replace(MASK, MASKED.ljust(len(MASK), PADDING)), padded).split("\0")[: len(messages)]


def completed(outline: str, *, joined: bool = True) -> str:
    """The outline, at the same length, with all its values masked. If `joined`, values in a row become one."""
    if len(outline) > LONGEST_PART:
        return "".join([_completed(part, joined) for part in _parts(outline)])
    return _completed(outline, joined)


def _parts(outline: str) -> Iterator[str]:
    """Cut before a space, if there is one. Padding does not count, so an outline is cut alike with and without it."""
    start, longest = 0, re.compile(f"(?:[^{PADDING}]{PADDING}*+){{{LONGEST_PART}}}+(?=.)", re.DOTALL)
    while part := longest.match(outline, start):
        space = outline.rfind(" ", start + 1, part.end())
        yield outline[start : (start := space if space > 0 else part.end())]
    yield outline[start:]


def _completed(outline: str, joined: bool) -> str:
    for _ in range(_MOST_PASSES):
        before = outline
        outline = _BY_CONTEXT.sub(_mask, _NAMED.sub(_mask_name, outline))
        outline = _RUN.sub(_mask, outline) if joined else outline
        if outline == before:
            break
        if "/" in outline or "\\" in outline:  # what is left of a token may now be a path
            outline = _by_characters(outline, True)
    return outline


def _by_characters(text: str, padded: bool) -> str:
    data = np.frombuffer(text.encode() + b"\0", np.uint8)  # so that the last message ends like the others
    masked = np.empty(len(data), np.uint8)
    size = _mask_values(data, _CLASSES, padded, masked)
    return masked[: size - 1].tobytes().decode()


def _with_masks(message: str, patterns: Sequence[Expression]) -> str:
    message = message.replace("\0", " ").replace(MASKED, " ").replace(PADDING, " ")
    for pattern in patterns:
        message = pattern.sub(_mask, message)
    return message


def _mask(match: re.Match[str]) -> str:
    return MASKED.ljust(len(match[0]), PADDING) if match[0] else ""


def _mask_name(match: re.Match[str]) -> str:
    return match[0].removesuffix(match[1]) + MASKED.ljust(len(match[1]), PADDING)


@inlined
def _token(data: Array, classes: Array, start: int) -> tuple[int, bool]:
    """Where the token at `start` ends, and whether it is a value: it holds a digit, or is a path or a URL."""
    end, digits, slashes, dotted, rooted = start, False, 0, False, False
    while end < len(data):
        byte = data[end]
        sort = classes[byte]
        if sort == _DIGIT:
            digits = True
        elif sort == _SLASH:
            slashes += 1
            rooted |= end == start or (end - start <= 2 and (data[start] == _DOT or data[start] == _TILDE))
        elif sort == _LINK:
            dotted |= slashes > 0 and byte == _DOT and end + 1 < len(data) and classes[data[end + 1]] == _LETTER
        elif sort == _STOP:
            break
        elif sort == _OTHER:
            if byte == _COLON and end + 2 < len(data) and classes[data[end + 1]] == _SLASH:
                rooted |= end - start == 1 or classes[data[end + 2]] == _SLASH  # a drive, or a scheme
            if not rooted and not (0x80 <= byte < 0xC0 and 0xC3 <= data[end - 1] < 0xE0):
                break
        end += 1
    while end - start > 1 and (classes[data[end - 1]] == _LINK or data[end - 1] == _COLON):
        end -= 1
    return end, digits or rooted or dotted or slashes > 1


@kernel
def _mask_values(data: Array, classes: Array, padded: bool, out: Array) -> int:
    """Copy UTF-8 text with MASKED for each value, then PADDING for its other characters if `padded`."""
    at, size = 0, 0
    while at < len(data):
        end, is_value = at + 1, False
        sort = classes[data[at]]
        if sort == _LINK and end < len(data) and classes[data[end]] == _LINK and data[at] != _DOT:
            pass  # a rule of dashes
        elif sort == _LINK and end + 1 < len(data) and classes[data[end]] == classes[data[end + 1]] == _LINK:
            pass  # an ellipsis
        elif sort >= _LETTER:
            end, is_value = _token(data, classes, at)
        if is_value:
            out[size] = _MASKED
            size += 1
            if padded:
                for i in range(at + 1, end):
                    if data[i] & 0xC0 != 0x80:
                        out[size] = _PADDING
                        size += 1
        else:
            for i in range(at, end):
                if padded or data[i] != _PADDING:
                    out[size] = data[i]
                    size += 1
        at = end
    return size
