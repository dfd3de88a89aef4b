"""What an option can take. Each check gets the option's name for its message, and returns the value to use."""

from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from functools import partial
from numbers import Integral
from typing import Any, Literal, NamedTuple

from indexer.base import times
from indexer.base.errors import InputError, LimitError
from indexer.model.conditions import Condition
from indexer.model.kinds import KINDS
from indexer.model.levels import LEVEL_NAMES, severity

Number = float | str | Fraction | Decimal
JsonType = Literal["string", "integer", "number", "boolean"]

_LARGEST_WHOLE = 1 << 31


class Values(NamedTuple):
    check: Callable[[str, Any], Any]
    json_type: JsonType = "string"
    choices: tuple[str, ...] = ()
    from_text: Callable[[str], Any] = str
    """Reads what a person typed, where that means something else than the same string does in Python."""
    repeats: bool = False
    """It may be given several times, and is then a list."""


def whole_number(name: str, value: object, least: int = 1, most: int = _LARGEST_WHOLE) -> int:
    if isinstance(value, str) and value.strip().isdecimal() and len(value) < 20:
        value = int(value)
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name} is {value!r}. Give a whole number of at least {least}.")
    if int(value) > most:
        raise LimitError(f"{name} is {value}, and the limit is {most:,}. Give a smaller number.")
    return int(value)


def exact_number(name: str, value: Number, least: int, most: int) -> Fraction:
    """The number as it is written, so that 3e-5 is 3/100000 and 1% is 1/100."""
    text = str(value).strip()
    try:
        if "/" in text:
            number = Fraction(text)
        elif abs((decimal := Decimal(text.removesuffix("%"))).adjusted()) <= 400:
            number = Fraction(decimal) / (100 if text.endswith("%") else 1)
        else:
            number = None
    except (InvalidOperation, ValueError, OverflowError, ZeroDivisionError):
        number = None
    if number is None or not least <= number <= most:
        upper = "100%" if text.endswith("%") else most
        raise InputError(f"{name} is {value!r}. Give a number from {least} to {upper}.")
    return number


def whole(least: int = 1, most: int = _LARGEST_WHOLE) -> Values:
    return Values(partial(whole_number, least=least, most=most), "integer")


def number(least: int, most: int) -> Values:
    return Values(partial(exact_number, least=least, most=most), "number")


def one_of(*choices: str) -> Values:
    def check(name: str, value: object) -> object:
        if value not in choices:
            raise InputError(f"{name} is {value!r}. Choose one of: {', '.join(choices)}.")
        return value

    return Values(check, choices=choices)


def _switch(name: str, value: object) -> bool:
    if value not in (True, False):
        raise InputError(f"{name} is {value!r}. Give True or False.")
    return bool(value)


def _count_or_percentage(name: str, value: object) -> int | str:
    if isinstance(value, str) and value.endswith("%"):
        exact_number(name, value, 0, 1)
        return value
    return whole_number(f"{name} (a count, or a percentage such as 1%)", value)


def _moment(name: str, value: Any) -> Any:
    """It stays as it was given, since a duration counts back from the time of each answer."""
    if not times.is_time_of_day(value):
        times.resolve(value, 0)
    return value


def _symbols(name: str, value: Any) -> Any:
    from indexer.model.items import checked_content  # `indexer --help` reads the declarations, and loads no NumPy

    return checked_content(KINDS["events"], value)


def _text(name: str, value: Any) -> str:
    from indexer.model.items import checked_text

    if not isinstance(value, str) or not value:
        raise InputError(f"{name} is {value!r}. Give some text.")
    return checked_text(value)


def _conditions(name: str, value: Any) -> list[str] | None:
    texts = list(value) if isinstance(value, list | tuple) else [value]
    for text in texts:
        Condition.read(_text(name, text))
    return texts or None


def _level(name: str, value: Any) -> str:
    Condition("level", ">=", str(value).replace(",", " ")).check_level()
    return str(LEVEL_NAMES[severity(value)])


def _typed_symbols(text: str) -> Any:
    """Symbols as a person types them: text, or a JSON array."""
    import orjson

    try:
        return orjson.loads(text) if text.lstrip().startswith("[") else text
    except orjson.JSONDecodeError:
        return text


SWITCH = Values(_switch, "boolean")
SHARE = Values(partial(exact_number, least=0, most=1))
COUNT_OR_PERCENTAGE = Values(_count_or_percentage)
TEXT = Values(_text)
CONDITIONS = Values(_conditions, repeats=True)
LEVEL = Values(_level)
MOMENT = Values(_moment)
SYMBOLS = Values(_symbols, from_text=_typed_symbols)
