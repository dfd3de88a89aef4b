"""The options that say how files are read, and the reading itself."""

import math
from collections.abc import Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import click

from indexer.cli.options import together
from indexer.cli.terminal import say, status_line
from indexer.cli.wording import in_flags
from indexer.model import queries
from indexer.model.kinds import KINDS

if TYPE_CHECKING:
    from indexer.api.index import Index
    from indexer.ingest.notes import Notes

options = together(
    click.option("--kind", type=click.Choice(list(KINDS)), help="What a symbol is. Default: inferred from the files."),
    click.option("--mask", metavar="REGEX", multiple=True, help="In logs, also mask what this matches. Repeatable."),
    click.option(
        "--layout",
        metavar="REGEX",
        help="A log entry's parts, as the groups (?P<time>), (?P<level>) and (?P<message>).",
    ),
    click.option(
        "--input-format",
        type=click.Choice(["text", "jsonl", "json", "csv", "tsv", "fasta", "fastq", "genbank", "embl", "spmf"]),
        help="Default: told from each file's name and start.",
    ),
    click.option("--encoding", metavar="NAME", help="Of files without a byte-order mark. Default: utf-8."),
    click.option(
        "--no-header", is_flag=True, help="A table's first row is data. Its columns are named 1, 2 and so on."
    ),
    click.option("--list-field", metavar="NAME", help="The list of rows within a JSON object, such as data.items."),
    click.option("--field", metavar="NAME", help="The JSON field or the column that holds the text."),
    click.option("--time-field", metavar="NAME", help="The one that holds an item's time."),
    click.option("--id-field", metavar="NAME", help="The one that names an item in results."),
    click.option("--fields", metavar="A,B", help="Others to keep with each item, for --where and matches. * is all."),
    click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="How to read a date like 01/02/27."),
    click.option("--key", help="Join all items into the one record with this key."),
    click.option("--key-field", metavar="NAME", help="Make a record for each value of this field, or of NAME=value."),
    click.option("--key-regex", metavar="REGEX", help="Make a record for each text that this, or its group, matches."),
    click.option("--per-file", is_flag=True, help="Make each file one record."),
    click.option("--split", type=click.IntRange(1), metavar="N", help="Cut the input into records of N symbols."),
    click.option("--split-idle", metavar="TIME", help="Start a new record after a silence longer than this: 5m."),
)


def taken_from(given: dict[str, Any]) -> dict[str, Any]:
    """Remove the values of `options` from a command's arguments, and return them."""
    from indexer.ingest.options import ReadOptions

    return {
        name: given.pop(name) for name in ("kind", "mask", "layout", *(field.name for field in fields(ReadOptions)))
    }


def tell(notes: "Notes") -> None:
    for note in notes.untold(totals=True):
        say(in_flags(note))


def index_files(
    paths: Sequence[str],
    query: queries.Query,
    kind: str | None,
    mask: Sequence[str] = (),
    layout: str | None = None,
    **how: Any,
) -> "Index":
    """With no more than this query needs, since a log's text takes far more memory than its index."""
    from indexer.api.index import Index
    from indexer.ingest.files.finding import Files
    from indexer.ingest.files.reading import read_batches
    from indexer.ingest.notes import Notes
    from indexer.ingest.options import ALL_FIELDS, ReadOptions

    by_time = (query.since, query.until) != (None, None)
    as_log = isinstance(query, queries.Templates) or getattr(query, "template", None) is not None
    needs_text = _needs_text(query, knows_levels=False)
    how["fields"] = how.get("fields") or (ALL_FIELDS if needs_text else None)
    read_options, notes = ReadOptions(**how), Notes()
    files = Files(paths, read_options, notes)
    is_log = bool(as_log or mask or layout)
    told = kind or files.kind(masked=is_log) or ("log" if is_log else "words")
    index = Index(told, masks=mask, layout=layout, tracking=False)
    index.keeps_text = needs_text
    lacks_times = (by_time or read_options.idle_seconds is not None) and not index.kind.is_log
    with status_line() as status:
        for batch in read_batches(files, index.kind, read_options, notes):
            lacks_times = lacks_times and all(map(math.isnan, batch.times))
            index.add_batch(batch)
            index.keeps_text = _needs_text(query, knows_levels=index.knows_levels)
            status.show(f"read {len(index):,} items")
    if lacks_times and len(index):
        notes.add("No item has a time of its own, so all count as arriving now. Name its field with --time-field.")
    if kind is None and not (as_log and index.kind.is_log):
        say(f"Read as the kind {index.kind.name}. Choose another with --kind.")
    tell(notes)
    return index


def _needs_text(query: queries.Query, *, knows_levels: bool) -> bool:
    shows_text = isinstance(query, queries.Find | queries.Values) or bool(getattr(query, "examples", 0))
    return shows_text or bool(query.grep) or any(not (knows_levels and each.is_on_level) for each in query.conditions)
