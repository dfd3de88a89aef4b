"""What the user says about how files and bodies are read."""

from dataclasses import dataclass
from functools import cached_property

from indexer.base.errors import InputError
from indexer.base.expressions import Expression
from indexer.base.times import span
from indexer.model.items import checked_text

DATE_ORDERS = ("dmy", "mdy", "ymd")
ALL_FIELDS = "*"
"""Among `fields`, it stands for whatever other columns there are."""
_RECORD_RULES = ("key_field", "key_regex", "per_file")


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the command's option of that name."""

    input_format: str | None = None
    encoding: str | None = None
    no_header: bool = False
    list_field: str | None = None
    field: str | None = None
    time_field: str | None = None
    id_field: str | None = None
    fields: str | None = None
    date_order: str | None = None
    key: str | None = None
    key_field: str | None = None
    key_regex: str | None = None
    per_file: bool = False
    split: int | None = None
    split_idle: str | None = None

    def __post_init__(self) -> None:
        rules = self.given(*_RECORD_RULES) + ([] if self.per_file else self.given("split", "split_idle")[:1])
        rules = rules if self.key_field or self.key_regex else self.given("key") + rules
        if len(rules) > 1:
            raise InputError(f"{rules[0]} and {rules[1]} both say what a record is. Give only one of them.")
        if self.date_order not in (None, *DATE_ORDERS):
            raise InputError(f"`date_order=` is {self.date_order!r}. Choose one of: {', '.join(DATE_ORDERS)}.")
        checked_text(f"{self.key}{self.fields}")
        _ = self.key_expression(), self.idle_seconds

    def given(self, *names: str) -> list[str]:
        """Those of these options that were given, as messages name them."""
        return [f"`{name}=`" for name in names if (self.field_names if name == "fields" else getattr(self, name))]

    def key_expression(self) -> Expression | None:
        return None if self.key_regex is None else Expression("`key_regex=`", self.key_regex)

    @cached_property
    def field_names(self) -> list[str]:
        return [name for name in map(str.strip, (self.fields or "").split(",")) if name not in ("", ALL_FIELDS)]

    @property
    def keeps_all_fields(self) -> bool:
        return ALL_FIELDS in map(str.strip, (self.fields or "").split(","))

    @cached_property
    def idle_seconds(self) -> float | None:
        return None if self.split_idle is None else span("`split_idle=`", self.split_idle)
