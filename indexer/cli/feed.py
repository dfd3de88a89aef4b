"""`indexer feed`."""

import math
import resource
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from indexer.base.errors import InputError
from indexer.cli import options, reading
from indexer.cli.terminal import say, status_line
from indexer.model.kinds import kind_named

if TYPE_CHECKING:
    from indexer.api.stream import Stream
    from indexer.feed.feeder import Feeder
    from indexer.ingest.notes import Notes


@click.command()
@click.argument("name")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@click.option("--follow", "-f", is_flag=True, help="Keep feeding what is written, through rotation, until Ctrl-C.")
@click.option("--again", is_flag=True, help="Feed files from their start, even if they were fed before.")
@reading.options
@options.service
def feed(
    name: str,
    paths: tuple[str, ...],
    follow: bool,
    again: bool,
    kind: str | None,
    mask: tuple[str, ...],
    layout: str | None,
    url: str | None,
    data: str | None,
    **how: Any,
) -> None:
    """Add files or folders to the stream NAME, creating it if need be. "-" is standard input.

    The stream remembers how far each file was fed, so feeding it again adds only what is new.
    """
    from indexer.api.producer import SourceMovedError
    from indexer.feed.feeder import Feeder
    from indexer.feed.rollback import was_rolled_back
    from indexer.ingest.files.finding import Files
    from indexer.ingest.files.reading import check_start
    from indexer.ingest.files.source import is_pipe
    from indexer.ingest.notes import Notes
    from indexer.ingest.options import ReadOptions

    read_options, notes = ReadOptions(**how), Notes()
    files, service = Files(paths, read_options, notes), options.connected(url, data)
    if name not in service.streams():
        kind = kind or files.kind(masked=bool(mask or layout))
        if kind is None:
            raise InputError("There is no text yet to tell the new stream's kind by. Give `kind=`.")
        check_start(files, kind_named(kind, mask, layout), read_options, follow=follow)
    stream = service.stream(name, kind, masks=mask, layout=layout)
    if follow:
        _allow_open_files()
        service.store.patience = math.inf
    while True:
        try:
            return _run(Feeder(stream, files, read_options, notes, follow=follow, again=again), notes, stream, follow)
        except SourceMovedError as error:
            if again or any(map(is_pipe, paths)) or not was_rolled_back(stream.stored, error.moves):
                raise
            say("Redis has gone back to an earlier state. Feeding goes on from what it has now.")
            files = Files(paths, read_options, notes)


def _run(feeder: "Feeder", notes: "Notes", stream: "Stream", follow: bool) -> None:
    try:
        _show_progress(feeder, notes, follow)
    except BaseException as error:
        if not (follow and isinstance(error, KeyboardInterrupt)):
            if feeder.items:
                _sum_up(feeder, notes, stream)
            raise
    _sum_up(feeder, notes, stream)


def _allow_open_files() -> None:
    """Each followed file stays open, and the usual soft limit is 1,024."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with suppress(ValueError, OSError):  # macOS refuses its own hard limit
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def _sum_up(feeder: "Feeder", notes: "Notes", stream: "Stream") -> None:
    reading.tell(notes)
    say(f"Added {feeder.items:,} item{'s' * (feeder.items != 1)} to {stream.name}, of the kind {stream.kind.name}.")


def _show_progress(feeder: "Feeder", notes: "Notes", follow: bool) -> None:
    started = time.monotonic()
    with status_line() as status:
        for source in feeder.run():
            for note in notes.untold(totals=False) if follow else ():
                status.clear()
                say(note)
            seconds = max(time.monotonic() - started, 1e-3)
            rate = f"{feeder.items / seconds:,.0f} items/s, {feeder.characters / seconds / 1e6:.1f} MB/s"
            if source is None or (follow and source.exhausted):
                status.show(f"fed {feeder.items:,} items, {rate}; following")
            else:
                share = "" if source.share_read is None else f"{source.share_read:.0%} of "
                status.show(f"fed {feeder.items:,} items, {rate}; {share}{source.name}")
