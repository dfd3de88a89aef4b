"""`indexer watch`."""

import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from indexer.cli import options
from indexer.cli.declared import query_from, query_options
from indexer.cli.terminal import say
from indexer.cli.wording import in_flags
from indexer.model.queries import WATCHABLE, Query

if TYPE_CHECKING:
    from indexer.api.watching import Update

_LIMIT_HELP = "Watch only the first so many rows. Default: all, or a screenful in a table."

_standing = options.together(
    click.option("--stream", required=True, metavar="NAME", help="The stream to watch."),
    click.option(
        "--format", "form", type=click.Choice(["table", "jsonl"]), help="Default: a table on a terminal, else jsonl."
    ),
    click.option("--interval", metavar="SECONDS", help="The pause between two looks. Default: 0.5."),
    options.service,
)


@click.group()
def watch() -> None:
    """Keep a query standing: a live table on a terminal, else JSONL events for what entered, left or changed.

    \b
    indexer watch templates --stream app --since 10m
    indexer watch phrases --stream news --min-docs 15 --since 10m
    """


def _command_for(query_type: type[Query]) -> click.Command:
    declared = query_options(query_type, limit_help=_LIMIT_HELP, without=["examples"])
    return click.command(query_type.name, help=query_type.__doc__)(declared(_standing(partial(_watch, query_type))))


def _watch(
    query_type: type[Query],
    stream: str,
    form: str | None,
    interval: str | None,
    url: str | None,
    data: str | None,
    **given: Any,
) -> None:
    from indexer.api.watching import DEFAULT_INTERVAL, Standing
    from indexer.cli import live_table

    is_table = form == "table" or (form is None and sys.stdout.isatty())
    if is_table and given["limit"] is None:
        given["limit"] = max(1, shutil.get_terminal_size().lines - live_table.LINES_AROUND_ROWS)
    query = query_from(query_type, given)
    standing = Standing(options.connected(url, data).stream(stream), query, interval or DEFAULT_INTERVAL)
    with suppress(KeyboardInterrupt):
        if is_table:
            live_table.show(f"{query.name} of {stream}", standing.looks())
        else:
            _print_events(standing.updates())


def _print_events(updates: Iterable["Update"]) -> None:
    from indexer.cli.render import write_json_lines

    notes: list[str] = []
    for update in updates:
        write_json_lines(change.to_plain() for change in update.changes)
        sys.stdout.flush()
        said, notes = notes, update.notes
        for note in notes:
            if note not in said:
                say(in_flags(note))


for watchable in WATCHABLE.values():
    watch.add_command(_command_for(watchable))
