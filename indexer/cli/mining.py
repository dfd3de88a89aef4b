"""The commands that ask a question, of files or of a stream."""

import shutil
import sys
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from indexer.base.errors import InputError
from indexer.cli import options, reading
from indexer.cli.declared import query_from, query_options
from indexer.cli.terminal import status_line
from indexer.model import queries

if TYPE_CHECKING:
    from indexer.api.interface import Indexed

_TABLE_ROWS = 50
_VALUES_OF_A_SLOT = 5
_LEAST_SCREENFUL, _LINES_AROUND_ROWS = 10, 7
_LIMIT_HELP = f"At most so many rows. Default: all, or {_TABLE_ROWS} in a table."
_OWN_LIMIT_HELP: dict[type[queries.Query], str] = {
    queries.Templates: "At most so many rows. Default: all, or a screenful in a table.",
    queries.Values: f"At most so many values of each slot or field. Default: all; a table shows {_VALUES_OF_A_SLOT} "
    "of each slot, or a screenful of a field.",
}

_source = options.together(
    click.argument("files", nargs=-1),
    click.option("--stream", metavar="NAME", help="Ask a stream of the service, in place of FILES."),
    click.option(
        "--format",
        "form",
        type=click.Choice(["table", "jsonl", "csv"]),
        help="Default: a table on a terminal, else jsonl.",
    ),
    reading.options,
    options.service,
    click.option(
        "--timeout", type=float, metavar="SECONDS", help="Give up on a stream's answer after this long. Default: 600."
    ),
)


def command_for(query_type: type[queries.Query]) -> click.Command:
    declared = query_options(query_type, limit_help=_OWN_LIMIT_HELP.get(query_type, _LIMIT_HELP))
    return click.command(query_type.name, help=query_type.__doc__)(declared(_source(partial(_answer, query_type))))


def _answer(
    query_type: type[queries.Query],
    files: tuple[str, ...],
    stream: str | None,
    form: str | None,
    url: str | None,
    data: str | None,
    timeout: float | None,
    **given: Any,
) -> None:
    from indexer.base.run import Run
    from indexer.cli import render

    how = reading.taken_from(given)
    query, form = query_from(query_type, given), form or ("table" if sys.stdout.isatty() else "jsonl")
    if form == "table" and query.limit is None:
        query = replace(query, limit=_table_limit(query))
    if bool(files) == (stream is not None):
        raise InputError('Name either files ("-" is standard input) or a stream with --stream NAME.')
    source: Indexed
    if stream is None:
        source = reading.index_files(files, query, **how)
    else:
        source = options.connected(url, data, timeout).stream(stream)
        unused = [option for option, value in how.items() if value and (option, value) != ("kind", source.kind.name)]
        if unused:
            raise InputError(f"`{unused[0]}=` says how files are read. Give it to `feed`, not with --stream.")
    with status_line() as status:
        answer = source.ask(query, Run(lambda run: status.show(run.progress)))
    render.write(answer, form)


def _table_limit(query: queries.Query) -> int | None:
    """A summary's first rows matter most, so they must not scroll away."""
    if isinstance(query, queries.Values) and query.template is not None and query.of is None:
        return _VALUES_OF_A_SLOT
    if isinstance(query, queries.Templates | queries.Values) and sys.stdout.isatty():
        return max(_LEAST_SCREENFUL, shutil.get_terminal_size().lines - _LINES_AROUND_ROWS)
    return None if isinstance(query, queries.Top) else _TABLE_ROWS


COMMANDS = [command_for(query_type) for query_type in queries.COMMANDS.values()]
