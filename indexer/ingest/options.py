"""What the user says about how files are read."""

import re
from dataclasses import dataclass
from functools import cached_property

from indexer.base.errors import InputError
from indexer.base.times import span
from indexer.model.items import checked_text
from indexer.model.kinds import regex

_RECORD_RULES = ("key", "key_field", "key_regex", "per_file")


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
    date_order: str | None = None
    key: str | None = None
    key_field: str | None = None
    key_regex: str | None = None
    per_file: bool = False
    split: int | None = None
    split_idle: str | None = None

    def __post_init__(self) -> None:
        rules = self.given(*_RECORD_RULES) + ([] if self.per_file else self.given("split", "split_idle")[:1])
        if len(rules) > 1:
            raise InputError(f"{rules[0]} and {rules[1]} both say what a record is. Give only one of them.")
        checked_text(self.key or "")
        _ = self.key_pattern, self.idle_seconds

    def given(self, *names: str) -> list[str]:
        """Those of these options that were given, as they are typed."""
        return [f"--{name.replace('_', '-')}" for name in names if getattr(self, name)]

    @cached_property
    def key_pattern(self) -> re.Pattern[str] | None:
        return None if self.key_regex is None else regex("--key-regex", self.key_regex)

    @cached_property
    def idle_seconds(self) -> float | None:
        return None if self.split_idle is None else span("--split-idle", self.split_idle)
