"""Declaring a query's options once, for the command, HTTP, OpenAPI and the dashboard."""

from dataclasses import MISSING, Field, dataclass, field
from typing import Any, ClassVar, NamedTuple, dataclass_transform

from indexer.model.checks import Values


class Option(NamedTuple):
    values: Values
    help: str
    """Whole sentences that hold in every front end, so with no flag and no metavar."""
    default: Any
    metavar: str | None
    """Stands for the value in the command's help."""
    label: str | None
    """Its name in the dashboard's form. Without one it is not in the form."""

    @property
    def required(self) -> bool:
        return self.default is MISSING

    @property
    def shown_default(self) -> Any:
        """None unless there is a default that does something."""
        return None if self.required else self.default or None

    @property
    def is_switch(self) -> bool:
        return self.values.json_type == "boolean"


def option(values: Values, help: str, *, label: str | None, default: Any = MISSING, metavar: str | None = None) -> Any:
    """A field of a `Declared` class. Without a default it is required, and with None it may be left out."""
    return field(default=default, metadata={Option: Option(values, help, default, metavar, label)})


@dataclass_transform(kw_only_default=True, field_specifiers=(option,))
class Declared:
    """Each subclass is a dataclass of options, which are checked as an instance is made."""

    options: ClassVar[dict[str, Option]] = {}
    """In the order in which people see them: the class's own, then those that it inherits."""

    def __init_subclass__(cls) -> None:
        own = {name: value.metadata[Option] for name, value in vars(cls).items() if isinstance(value, Field)}
        cls.options = own | {name: inherited for name, inherited in cls.options.items() if name not in own}
        dataclass(cls, kw_only=True)

    def __post_init__(self) -> None:
        for name, declared in self.options.items():
            value = getattr(self, name)
            if value is not None or declared.default is not None:
                setattr(self, name, declared.values.check(f"`{name}=`", value))
