"""A query's declared options as those of a command."""

from collections.abc import Callable, Collection
from typing import Any

import click

from indexer.cli.options import Command, together
from indexer.model.options import Option
from indexer.model.queries import Query


def query_options(
    query_type: type[Query], *, limit_help: str, without: Collection[str] = ()
) -> Callable[[Command], Command]:
    """A command has its own default for the limit, since a table is shorter than an answer."""
    offered = query_type.offered()
    offered["limit"] = offered["limit"]._replace(help=limit_help)
    return together(*(_click_option(name, option) for name, option in offered.items() if name not in without))


def query_from(query_type: type[Query], given: dict[str, Any]) -> Query:
    """The query checks the values, and has the defaults for those that were left out."""
    return query_type(**{name: value for name, value in given.items() if value is not None})


def _click_option(name: str, option: Option) -> Callable[[Any], Any]:
    flag = f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"
    if option.is_switch:
        return click.option(flag, is_flag=True, help=option.help)
    default = "" if option.shown_default is None else f" Default: {option.shown_default}."
    return click.option(
        flag,
        type=click.Choice(option.values.choices) if option.values.choices else option.values.from_text,
        required=option.required,
        multiple=option.values.repeats,
        metavar=option.metavar,
        help=option.help + " Repeatable." * option.values.repeats + default,
    )
