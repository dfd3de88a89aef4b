"""The command's entry point: its subcommands, and how errors end it."""

import gc
import os
import sys

import click

from indexer.base.errors import IndexerError
from indexer.cli import mining, serving, streams, watch
from indexer.cli.terminal import say
from indexer.cli.wording import in_flags


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="pattern-indexer")
def indexer() -> None:
    """Find what repeats in files and live streams, exactly.

    \b
    indexer templates app.log
    indexer phrases news.jsonl --min-docs 15
    indexer patterns genome.fa --gap 9,12 --min-ratio 3e-5 --max-length 13
    indexer serve --demo
    """


for command in (*mining.COMMANDS, watch.watch, *streams.COMMANDS, *serving.COMMANDS):
    indexer.add_command(command)


def main() -> None:
    # No work here is linear algebra, and BLAS would start a spinning thread for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Loading Numba and reading files make many objects that stay, and each collection would walk them all.
    gc.set_threshold(100_000)
    try:
        status = indexer.main(prog_name="indexer", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except click.Abort:
        say("Stopped.")
        status = 130
    except IndexerError as error:
        say(f"Error: {in_flags(str(error))}")
        status = error.exit_status
    except MemoryError:
        say("Error: this machine is out of memory. Ask for less, or use a window.")
        status = 1
    except OSError as error:
        say(f"Error: {error}")
        status = 1
    gc.freeze()
    sys.exit(status)
