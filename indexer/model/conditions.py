"""Conditions on an item's fields, such as `status>=500`."""

import operator
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from indexer.base.errors import InputError, quoted
from indexer.model.levels import LEVEL_NAMES, severity

_CONDITION = re.compile(r"\s*([^=!<>]*[^=!<>\s])\s*(==?|!=|<=|>=|<|>)(.*)", re.DOTALL)
_NUMBER = re.compile(r"[-+]?(?:\d{1,200}+(?:\.\d*+)?|\.\d++)(?:[eE][-+]?\d\d?)?")
"""With a longer exponent it is an id, such as 123e4567."""
_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Condition(NamedTuple):
    field: str
    relation: str
    value: str

    @classmethod
    def read(cls, text: object) -> "Condition":
        if not (isinstance(text, str) and (parts := _CONDITION.fullmatch(text))):
            raise InputError(
                f"`where=` is {quoted(text)}. Give a field, one of = != < <= > >=, and a value, such as 'status>=500'."
            )
        value = parts[3].strip()
        is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
        return cls(parts[1], parts[2].replace("==", "="), value[1:-1] if is_quoted else value)

    @property
    def is_on_level(self) -> bool:
        return self.field.lower() == "level"

    def test(self) -> Callable[[str | None], bool]:
        """Whether a value meets it. An item without the field meets only `!=`. A number and a word are in no order."""
        wanted = {self._comparable(each) for each in (self.value, *map(str.strip, self.value.split(",")))}
        bound_sort, bound = self._comparable(self.value)

        def holds(value: str | None) -> bool:
            if value is None:
                return self.relation == "!="
            if self.relation not in _ORDERS:
                return (self._comparable(value) in wanted) == (self.relation == "=")
            sort, own = self._comparable(value)
            return sort == bound_sort and _ORDERS[self.relation](own, bound)

        return holds

    def check_level(self) -> None:
        if not all(map(severity, self.value.split(","))):
            raise InputError(f"{quoted(self.value)} is no level. Choose among: {', '.join(filter(None, LEVEL_NAMES))}.")

    def _comparable(self, value: str) -> tuple[str, Any]:
        if _NUMBER.fullmatch(value):
            return "number", int(value) if value.lstrip("+-").isdecimal() else float(value)
        return ("level", severity(value)) if self.is_on_level and severity(value) else ("text", value)
