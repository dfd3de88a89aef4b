"""The commands that ask a question, of files or of a stream."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from indexer.base.errors import InputError
from indexer.cli import options, reading
from indexer.cli.terminal import status_line

if TYPE_CHECKING:
    from indexer.api.interface import Indexed

_TABLE_ROWS = 50


def _symbols(context: click.Context, parameter: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    from indexer.model.queries import typed_symbols

    return typed_symbols(text)


window = options.together(
    click.option("--since", metavar="TIME", help="Only items from this time on: 15m, or 2027-01-02T15:00."),
    click.option("--until", metavar="TIME", help="Only items before this time."),
    click.option("--last", metavar="N", help="Only the latest N items."),
)
_source = options.together(
    click.argument("files", nargs=-1),
    click.option("--stream", metavar="NAME", help="Ask a stream of the service, in place of FILES."),
    window,
    click.option(
        "--format",
        "form",
        type=click.Choice(["table", "jsonl", "csv"]),
        help="Default: a table on a terminal, else jsonl.",
    ),
    click.option("--limit", metavar="N", help=f"At most N rows. Default: all, or {_TABLE_ROWS} in a table."),
    reading.options,
    options.service,
    click.option(
        "--timeout", type=float, metavar="SECONDS", help="Give up on a stream's answer after this long. Default: 600."
    ),
)
_examples = click.option(
    "--examples", default="0", metavar="N", help="Show up to N occurrences of each row in their text."
)
_gap = click.option(
    "--gap", required=True, metavar="M,N", help="Between M and N symbols lie between each two of the pattern."
)
_max_length = click.option("--max-length", required=True, metavar="D", help="The longest pattern to look for.")


phrase_options = options.together(
    click.option(
        "--min-docs", required=True, metavar="N", help="The least records that must contain a phrase: 15, or 1%."
    ),
    click.option(
        "--closed", is_flag=True, help="Also show phrases that more records hold than any longer one around them."
    ),
    click.option("--min-length", default="1", metavar="L", help="Hide shorter phrases."),
    click.option("--max-length", metavar="L", help="Hide longer phrases."),
    click.option(
        "--contains",
        metavar="WORD",
        callback=_symbols,
        help="Only phrases that hold this word, or these words in a row.",
    ),
    click.option(
        "--sort",
        type=click.Choice(["coverage", "support", "length"]),
        default="coverage",
        help="Default: coverage, which is length times support.",
    ),
)
pattern_options = options.together(
    _gap,
    click.option(
        "--min-ratio", required=True, metavar="R", help="The least share of its length's offsets that a pattern needs."
    ),
    _max_length,
    click.option("--maximal", is_flag=True, help="Hide patterns that are part of a longer frequent one."),
    click.option(
        "--order", type=click.Choice(["breadth", "depth"]), help="MAPB or MAPD. The answer is the same. Default: depth."
    ),
)
top_options = options.together(
    _gap,
    click.option("-k", required=True, metavar="K", help="Patterns for each length."),
    _max_length,
    click.option("--min-ratio", metavar="R", help="Only among the patterns that are frequent at this ratio."),
    click.option(
        "--beam", metavar="E", help="Extend only the best E times K of each length: quicker, and approximate."
    ),
)


@click.command()
@phrase_options
@_examples
@_source
def phrases(**given: Any) -> None:
    """The maximal phrases that many records share."""
    _answer("phrases", **given)


@click.command()
@pattern_options
@_examples
@_source
def patterns(**given: Any) -> None:
    """The frequent patterns with a periodic gap."""
    _answer("patterns", **given)


@click.command()
@top_options
@_examples
@_source
def top(**given: Any) -> None:
    """The K gap patterns of highest support for each length."""
    _answer("top", **given)


@click.command()
@_gap
@click.option("--pattern", required=True, callback=_symbols, help='Its symbols, as "A T G" or as a JSON array.')
@click.option("--nettree", is_flag=True, help="Also show its end positions and their path counts.")
@_examples
@_source
def count(**given: Any) -> None:
    """The support of one gap pattern."""
    _answer("count", **given)


@click.command()
@click.option("--phrase", required=True, callback=_symbols, help="Its text, or its symbols as a JSON array.")
@_source
def find(**given: Any) -> None:
    """The records that contain a phrase, with context."""
    _answer("find", **given)


COMMANDS = (phrases, patterns, top, count, find)


def _answer(
    name: str,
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
    from indexer.model.queries import QUERIES

    how = reading.taken_from(given)
    query, form = QUERIES[name](**given), form or ("table" if sys.stdout.isatty() else "jsonl")
    if form == "table" and query.limit is None and name != "top":
        query = replace(query, limit=_TABLE_ROWS)
    if bool(files) == (stream is not None):
        raise InputError('Name either files ("-" is standard input) or a stream with --stream NAME.')
    source: Indexed
    if stream is None:
        source = reading.index_files(files, by_time=(query.since, query.until) != (None, None), **how)
    else:
        source = options.connected(url, data, timeout).stream(stream)
        unused = [option for option, value in how.items() if value and (option, value) != ("kind", source.kind.name)]
        if unused:
            raise InputError(
                f"--{unused[0].replace('_', '-')} says how files are read. Give it to `feed`, not with --stream."
            )
    with status_line() as status:
        answer = source.ask(query, Run(lambda run: status.show(run.progress)))
    render.write(answer, form)
