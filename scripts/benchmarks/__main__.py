"""Runs the benchmarks and prints a Markdown table."""

import tempfile
from importlib import import_module
from pathlib import Path

import click

from indexer.warm_up import warm_up
from scripts.benchmarks.bench import Bench

GROUPS = (
    "gaps",
    "gap_inputs",
    "gap_limits",
    "phrases",
    "phrase_limits",
    "service",
    "operation",
    "logs",
    "templates",
    "http",
    "interfaces",
)


@click.command()
@click.argument("groups", nargs=-1, type=click.Choice(GROUPS))
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The real data sets, as docs/benchmarks.md lays them out. Default: generate input of the same size.",
)
def main(groups: tuple[str, ...], data: Path | None) -> None:
    """Run these groups of benchmarks, or all. Keep the machine otherwise idle."""
    warm_up()
    print(f"Input: {'real' if data else 'generated'}.\n")
    if groups != ("interfaces",):  # which prints a table of its own
        print("| Work | Ours | Against | Ratio |\n| --- | --- | --- | --- |")
    for group in groups or GROUPS:
        with tempfile.TemporaryDirectory() as scratch:
            import_module(f"scripts.benchmarks.{group}").run(Bench(data, Path(scratch)))


main()
