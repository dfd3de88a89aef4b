"""What a symbol is, for each kind of stream."""

import re
import string
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

from indexer.base.errors import InputError
from indexer.base.expressions import Expression

MASK = "<*>"
"""How a masked value is spelt."""

MASKED, PADDING = "\x01", "\x02"
"""Until it is spelt, a masked value is one MASKED, with PADDING where the text must keep its length."""


class Role(IntEnum):
    """What a character does when text is split into symbols."""

    SKIP = 1
    """Lies between symbols."""
    JOIN = 2
    """Forms one symbol with its JOIN neighbours."""
    ALONE = 3
    """Is a symbol of its own."""
    MARK = 4
    """Belongs to the symbol just before it, if there is one."""


@dataclass(frozen=True)
class Kind:
    name: str
    role: Callable[[str], Role]
    fold: Callable[[str], str]
    """A symbol's standard spelling. Given several on lines of their own, it spells each."""
    unknown: frozenset[str] = frozenset()
    separator: str = " "
    """What stands between two symbols when they are shown."""
    letters: bytes | None = None
    """The only characters that its text may hold, if it has such a rule."""
    is_log: bool = False
    """Its text is log entries, of which only the masked messages are mined."""
    whole_messages: bool = False
    """Each masked message is one symbol."""
    masks: tuple[str, ...] = ()
    """Regular expressions for more values to mask."""
    layout: str | None = None
    """A regular expression whose named groups are the parts of an entry."""
    rules: int = 1
    """The version of the rules that split and mask its text. It rises whenever some item's symbols change."""

    @property
    def settings(self) -> dict[str, Any]:
        """What a stream stores of its kind: the arguments of `kind_named`."""
        settings = {"name": self.name, "masks": list(self.masks), "layout": self.layout}
        return {name: value for name, value in settings.items() if value}

    def layout_expression(self) -> Expression | None:
        return Expression("The layout", self.layout) if self.layout else None

    def check(self, text: str) -> None:
        """Refuse text that cannot be of this kind."""
        if self.letters is None or not (strays := text.encode().translate(None, self.letters)):
            return
        stray = strays.decode()[0]
        remedy = "protein" if self.name == "dna" and stray in string.ascii_letters else "chars"
        raise InputError(
            f"{stray!r} is not a letter of {self.name} sequences. Correct the input, or use the kind {remedy}."
        )


_UNSPACED_SCRIPTS = (
    *("CJK ", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "IDEOGRAPHIC", "BOPOMOFO", "YI "),
    *("THAI", "LAO", "KHMER", "MYANMAR", "TAI ", "NEW TAI LUE", "JAVANESE", "BALINESE"),
)
_INVISIBLE = re.compile(
    "[\xad\u034f\u061c\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff\U000e0000-\U000e0fff]"
)
"""Soft hyphens, joiners, direction marks and the like, which leave a word the same."""
_SEQUENCE_LAYOUT = string.whitespace + string.digits + "-."
"""Line numbers, spacing and alignment gaps, which hold no position in a sequence."""


def _word_role(character: str) -> Role:
    if character.isalnum() or character == "_":
        is_unspaced = unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS) and not character.isdecimal()
        return Role.ALONE if is_unspaced else Role.JOIN
    return Role.MARK if unicodedata.category(character).startswith("M") or _INVISIBLE.match(character) else Role.SKIP


def _log_role(character: str) -> Role:
    return {MASKED: Role.ALONE, PADDING: Role.MARK}.get(character) or _word_role(character)


def _token_role(character: str) -> Role:
    return Role.SKIP if character.isspace() else Role.JOIN


def _fold_word(word: str) -> str:
    lower = _INVISIBLE.sub("", word).lower().replace("i\u0307", "i")  # Python gives İ a second dot
    return unicodedata.normalize("NFC", lower)


def _spell_masks(text: str) -> str:
    return text.replace(PADDING, "").replace(MASKED, MASK)


def spelt_message(message: str) -> str:
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", _spell_masks(message)).split()))


def _sequence_kind(name: str, known: str, unknown: str) -> Kind:
    letters = known + unknown
    return Kind(
        name,
        role=lambda character: Role.SKIP if character in _SEQUENCE_LAYOUT else Role.ALONE,
        fold=(lambda letters: letters.upper().replace("U", "T")) if name == "dna" else str.upper,
        unknown=frozenset(unknown),
        separator="",
        letters=(letters + letters.lower() + _SEQUENCE_LAYOUT).encode(),
    )


KINDS = {
    kind.name: kind
    for kind in (
        Kind("words", _word_role, _fold_word, rules=2),
        Kind("log", _log_role, lambda word: _spell_masks(_fold_word(word)), is_log=True, rules=2),
        Kind("log-events", _token_role, spelt_message, is_log=True, whole_messages=True, rules=2),
        Kind("events", _token_role, str),
        replace(_sequence_kind("dna", "ACGTU", "NRYSWKMBDHVX"), rules=2),
        _sequence_kind("protein", string.ascii_uppercase.replace("X", ""), "X*"),
        Kind("chars", lambda character: Role.SKIP if character in "\r\n" else Role.ALONE, str, separator=""),
    )
}


def kind_named(name: str, masks: Iterable[str] | None = None, layout: str | None = None) -> Kind:
    if not isinstance(name, str) or name not in KINDS:
        raise InputError(f"There is no kind {name!r}. Choose one of: {', '.join(KINDS)}.")
    if not masks and layout is None:
        return KINDS[name]
    if not KINDS[name].is_log:
        raise InputError(
            f"Masks and layouts apply to the kinds log and log-events, not {name}. Choose one, or leave them out."
        )
    if layout is not None and not {"time", "message"} & set(Expression("The layout", layout).groups):
        raise InputError(f"The layout {layout!r} names no time or message. Add a group such as (?P<message>.*).")
    patterns = masks if isinstance(masks, Iterable) and not isinstance(masks, str) else [masks] if masks else []
    checked = sorted({Expression("The mask", mask).pattern for mask in patterns})
    return replace(KINDS[name], masks=tuple(checked), layout=layout)
