"""The fields of the dashboard's forms, from the queries' declarations."""

from typing import Any

from indexer.model.options import Option
from indexer.model.queries import COMMANDS, FILTERS, SELECTION, WINDOW, Query


def forms() -> dict[str, Any]:
    """The selection's fields are apart, since they stay as they are when the query changes."""
    return {
        "window": [_field(name, Query.options[name]) for name in WINDOW],
        "filters": [_field(name, Query.options[name]) for name in FILTERS],
        "queries": {name: _fields(query) for name, query in COMMANDS.items()},
    }


def _fields(query: type[Query]) -> list[dict[str, Any]]:
    offered = query.offered().items()
    return [_field(name, option) for name, option in offered if option.label and name not in SELECTION]


def _field(name: str, option: Option) -> dict[str, Any]:
    return {
        "name": name,
        "label": option.label,
        "hint": option.help,
        "choices": option.values.choices,
        "isSwitch": option.is_switch,
        "repeats": option.values.repeats,
        "preset": "" if option.shown_default is None else str(option.shown_default),
    }
