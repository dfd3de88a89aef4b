"""The commands that look after the service's streams."""

from pathlib import Path
from typing import Any, BinaryIO, cast

import click

from indexer.base.errors import InputError
from indexer.cli import options
from indexer.cli.drafts import replacing
from indexer.cli.feed import feed
from indexer.cli.status import retention_of, status
from indexer.cli.terminal import say


@click.command()
@click.argument("name")
@click.option("--keep-items", metavar="N", help="Keep only the latest N items. 0 lifts this limit.")
@click.option(
    "--keep", metavar="AGE", help="Keep only the items that arrived within this time, such as 24h. 0 lifts this limit."
)
@options.service
def configure(name: str, url: str | None, data: str | None, **retention: Any) -> None:
    """Set how much the stream NAME keeps. Without a retention, it never discards."""
    service = options.connected(url, data)
    service.stream(name).configure(**retention)
    say(f"{name} keeps: {retention_of(service.status()['streams'][name])}.")


@click.command()
@click.argument("name")
@options.service
def drop(name: str, url: str | None, data: str | None) -> None:
    """Remove the stream NAME and everything in it."""
    options.connected(url, data).drop(name)
    say(f"Dropped {name}.")


@click.command()
@click.argument("name")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@options.service
def export(name: str, file: Path, url: str | None, data: str | None) -> None:
    """Write the whole stream NAME to one checksummed FILE. "-" is standard output."""
    stream = options.connected(url, data).stream(name)
    if str(file) == "-" or (file.exists() and not file.is_file()):
        with click.open_file(str(file), "wb") as output:
            stream.export(cast(BinaryIO, output))
    else:
        _check_replaceable(file)
        with replacing(file.resolve()) as draft:
            stream.export(draft)
    say(f"Exported {name}.")


def _check_replaceable(file: Path) -> None:
    from indexer.store.archive import is_export

    if not file.resolve().parent.is_dir():
        raise InputError(f"There is no folder {file.parent}. Make it, or export to another.")
    if file.exists() and file.stat().st_size:
        with file.open("rb") as earlier:
            if not is_export(earlier):
                raise InputError(
                    f"{file} exists and is not an export, so it was left as it is. Name another file. "
                    "For a spreadsheet, give a query --format csv instead."
                )


@click.command("import")
@click.argument("name")
@click.argument("file", type=click.File("rb"))
@options.service
def import_(name: str, file: BinaryIO, url: str | None, data: str | None) -> None:
    """Create the stream NAME from an exported FILE. "-" is standard input."""
    options.connected(url, data).import_stream(name, file)
    say(f"Imported {name}.")


@click.command()
@click.argument("name")
@click.option("--discard", is_flag=True, help="Remove them for good instead.")
@options.service
def retry(name: str, discard: bool, url: str | None, data: str | None) -> None:
    """Index again the batches of the stream NAME that were set aside."""
    items = options.connected(url, data).stream(name).retry(discard=discard)
    say(f"{'Discarded' if discard else 'Queued'} {items:,} items that were set aside.")


COMMANDS = (feed, status, configure, export, import_, retry, drop)
