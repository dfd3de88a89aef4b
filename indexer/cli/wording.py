"""Errors and notes in the command's terms."""

import shlex
from collections.abc import Iterator
from functools import cache

import click

from indexer.base.errors import reworded


def in_flags(message: str) -> str:
    """`max_length=5` becomes --max-length 5, `k=` becomes -k, and `no_header=True` becomes --no-header."""
    return reworded(message, _as_flag)


def _as_flag(name: str, value: str) -> str | None:
    if (option := _options().get(name)) is None:
        return None
    flag = option.opts[0]
    if option.is_flag:
        return f"no {flag}" if value == "False" else flag
    return f"{flag} {shlex.quote(value)}" if value else flag


@cache
def _options() -> dict[str | None, click.Option]:
    from indexer.cli.main import indexer  # its commands import this module

    return {option.name: option for option in _options_within(indexer)}


def _options_within(command: click.Command) -> Iterator[click.Option]:
    yield from (parameter for parameter in command.params if isinstance(parameter, click.Option))
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            yield from _options_within(subcommand)
