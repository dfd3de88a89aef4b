"""`indexer status`."""

import sys
from typing import Any

import click

from indexer.base.errors import ServiceError
from indexer.cli import options
from indexer.cli.terminal import table_lines


@click.command()
@click.option(
    "--format", "form", type=click.Choice(["table", "json", "jsonl"]), help="Default: a table on a terminal, else json."
)
@options.service
def status(form: str | None, url: str | None, data: str | None) -> None:
    """Show Redis, the workers and the streams. Exits 0 only if the service can take items and answer."""
    import orjson

    service = options.connected(url, data)
    report = service.status()
    if form == "table" or (form is None and sys.stdout.isatty()):
        print(*_status_lines(report), sep="\n")
    else:
        print(orjson.dumps(report).decode())
    if trouble := service.trouble():
        raise ServiceError(trouble.message)


def _status_lines(report: dict[str, Any]) -> list[str]:
    redis, streams = report["redis"], report["streams"]
    most = f" of {_megabytes(redis['max_memory'])}" if redis["max_memory"] else ""
    lines = [
        f"Redis {redis['version']} at {redis['address']}, pid {redis['pid']}, {_megabytes(redis['memory'])}{most}",
        "",
    ]
    workers = [[str(w["pid"]), _megabytes(w["memory"]), _state(w), w["host"]] for w in report["workers"]]
    lines += [*table_lines(["worker", "holds", "state", "host"], workers, right=["holds"]), ""]
    if hindered := [[str(w["pid"]), w["hindrance"]] for w in report["workers"] if w["hindrance"]]:
        lines += [*table_lines(["worker", "cannot work because"], hindered), ""]
    rows = [
        [
            name,
            s["kind"],
            f"{s['items']:,}",
            f"{s['pending']:,}",
            f"{s['symbols']:,}",
            _megabytes(s["bytes"]),
            retention_of(s),
        ]
        for name, s in streams.items()
        if "error" not in s
    ]
    headers = ["stream", "kind", "items", "pending", "symbols", "stored", "keeps"]
    lines += (
        table_lines(headers, rows, right=headers[2:]) if streams else ["No streams yet. Try `indexer feed NAME FILE`."]
    )
    notes = [[name, note] for name, stream in streams.items() for note in _notes(stream)]
    return [*lines, "", *table_lines(["stream", "note"], notes)] if notes else lines


def _state(worker: dict[str, Any]) -> str:
    if worker["hindrance"]:
        return "hindered"
    return "busy" if worker["busy"] else "idle"


def _notes(stream: dict[str, Any]) -> list[str]:
    if "error" in stream:
        return [stream["error"]]
    notes = [f"{batch['items']:,} items set aside: {batch['reason']}" for batch in stream["set_aside"]]
    notes += [f"{part['items']:,} items not indexed: {part['reason']}" for part in stream["unindexed"]]
    if stream["reindexing"]:
        notes.append(f"Re-indexing, {stream['reindexing']:,} of {stream['items']:,} items to go. Queries wait for it.")
    return notes


def _megabytes(size: int) -> str:
    return f"{size / (1 << 20):,.1f} MB"


def _age(seconds: float) -> str:
    unit, size = next(
        ((unit, size) for unit, size in (("d", 86400), ("h", 3600), ("m", 60)) if seconds % size == 0), ("s", 1)
    )
    return f"{seconds / size:g}{unit}"


def retention_of(stream: dict[str, Any]) -> str:
    items, seconds = stream["keep_items"], stream["keep_seconds"]
    return (
        ", ".join(filter(None, [items and f"{items:,} item{'s' * (items != 1)}", seconds and _age(seconds)])) or "all"
    )
