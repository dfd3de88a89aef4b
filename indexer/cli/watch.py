"""`indexer watch`."""

import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from indexer.cli import mining, options
from indexer.cli.terminal import say
from indexer.cli.wording import in_flags

if TYPE_CHECKING:
    from indexer.api.watching import Update

_standing = options.together(
    click.option("--stream", required=True, metavar="NAME", help="The stream to watch."),
    mining.window,
    click.option(
        "--format", "form", type=click.Choice(["table", "jsonl"]), help="Default: a table on a terminal, else jsonl."
    ),
    click.option("--limit", metavar="N", help="Watch only the first N rows. Default: all, or a screenful in a table."),
    click.option("--interval", metavar="SECONDS", help="The pause between two looks. Default: 0.5."),
    options.service,
)


@click.group()
def watch() -> None:
    """Keep a query standing: a live table on a terminal, else JSONL events for what entered, left or changed.

    \b
    indexer watch phrases --stream news --min-docs 15 --since 10m
    """


@watch.command()
@mining.phrase_options
@_standing
def phrases(**given: Any) -> None:
    """Watch the maximal phrases."""
    _watch("phrases", **given)


@watch.command()
@mining.pattern_options
@_standing
def patterns(**given: Any) -> None:
    """Watch the frequent gap patterns."""
    _watch("patterns", **given)


@watch.command()
@mining.top_options
@_standing
def top(**given: Any) -> None:
    """Watch the K gap patterns of highest support for each length."""
    _watch("top", **given)


def _watch(
    name: str, stream: str, form: str | None, interval: str | None, url: str | None, data: str | None, **given: Any
) -> None:
    from indexer.api.watching import DEFAULT_INTERVAL, Standing, watched_query
    from indexer.cli import live_table

    is_table = form == "table" or (form is None and sys.stdout.isatty())
    if is_table and given["limit"] is None:
        given["limit"] = shutil.get_terminal_size().lines
    query = watched_query(name, given)
    standing = Standing(options.connected(url, data).stream(stream), query, interval or DEFAULT_INTERVAL)
    with suppress(KeyboardInterrupt):
        if is_table:
            live_table.show(f"{name} of {stream}", standing.looks())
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
