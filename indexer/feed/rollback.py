"""Telling a Redis that went back to an earlier state from another feeder of the same file."""

from collections.abc import Sequence

from indexer.store import codec
from indexer.store.streams import SourceMove, StoredStream


def was_rolled_back(stream: StoredStream, refused: Sequence[SourceMove]) -> bool:
    """Another feeder would have left a later checkpoint than the expected one, not an earlier one."""
    stored = stream.store.retrying(stream.offsets)
    return any(_saved(stored.get(move.source, b"")) < _saved(move.expected) for move in refused)


def _saved(checkpoint: bytes) -> float:
    return float(codec.decode("checkpoint", checkpoint)["saved"]) if checkpoint else 0.0
