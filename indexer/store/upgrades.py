"""Bringing each stored value of an earlier format up to the present one, as it is read.

A function gets a value in the plain form of its format, and returns it in that of the next. What it returns is spelt
out here rather than taken from the classes of today, so that it stays right when those change.

Jobs and heartbeats have no version. A job waits in the queue of one worker, whose name ends with its process.
"""

from collections.abc import Callable
from typing import Any, NoReturn

from indexer.base.errors import ServiceError

Plain = dict[str, Any]


def _unchanged(value: Any) -> Any:
    return value


def _batch_from_1(batch: Plain) -> Plain:
    """Its items have no fields, and no place in a file."""
    return batch | {"fields": {}, "sources": [(None, len(batch["contents"]))], "steps": {}}


def _manifest_from_1(manifest: Plain) -> Plain:
    """Every kind had its first rules, and no stream had been indexed again."""
    segments = [[*segment, False] for segment in manifest["segments"]]
    chain = [["", manifest["items"]]]
    return manifest | {"segments": segments, "rules": 1, "edition": 0, "chain": chain, "unindexed": []}


def _nettree_state_from_1(state: Plain) -> Plain:
    return state | {"link": ["", 0]}


def _checkpoint_from_1(checkpoint: Plain) -> Plain:
    """It does not say where its file went, nor when that was changed."""
    return checkpoint | {"place": checkpoint["path"], "modified": 0}


def _refused(value: Any) -> NoReturn:
    """What a worker worked out under other rules cannot be put right, only worked out again."""
    raise ServiceError(
        "A worker of an earlier release is still running. Restart `indexer serve`, or every `indexer worker`."
    )


UPGRADES: dict[int, dict[str, Callable[[Any], Any]]] = {
    1: {
        "settings": _unchanged,
        "batch": _batch_from_1,
        "segment": _unchanged,  # its pages are batches, each with a version of its own
        "manifest": _manifest_from_1,
        "checkpoint": _checkpoint_from_1,
        "Nettree state": _nettree_state_from_1,
        "export": _unchanged,  # frame by frame; the values in the frames have versions of their own
        "answer": _refused,
        "count": _refused,
        "counts": _refused,
    },
}
"""By the format that they read, and by what the value is."""
