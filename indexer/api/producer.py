"""Getting batches into the log exactly once."""

import math
import os
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from indexer.base import limits
from indexer.base.errors import InputError, LimitError, ServiceError, StreamFullError
from indexer.base.run import Run
from indexer.model.items import Batch
from indexer.model.kinds import Kind
from indexer.model.texts import Texts
from indexer.store import disk, jobs, roster
from indexer.store.batches import encode_batch
from indexer.store.connection import StoreError
from indexer.store.streams import BATCH_ID_SECONDS, Part, SourceMove, StoredStream

_CHARACTERS_PER_PART = 2 << 20
_BYTES_PER_PACKED_PART = 9 << 20
"""A large log is quick to index, and segments of this size need no merging."""

_NO_ROOM = {
    "backlog": "its backlog is full. Check that workers are running (`indexer status`), or add some",
    "memory": "Redis would pass its memory limit. Drop a stream, set a retention (`indexer configure`), or raise it",
    "disk": disk.NEARLY_FULL,
}


class SourceMovedError(InputError):
    """Another feeder has moved this source's offset."""

    def __init__(self, stream: str, moves: Sequence[SourceMove]) -> None:
        self.moves = moves
        super().__init__(
            f"Another process is feeding the same file into {stream!r}. Leave it to one of them. "
            "If that process has only a copy of the file, as on a cloned machine, or if there is none and the stream "
            "was dropped and made again, start this one again."
        )


class Producer:
    """Numbers its batches, so that Redis recognises one that is sent again after a lost reply."""

    def __init__(self, kind: Kind) -> None:
        self._bytes_per_character = 1.25 if kind.separator else 3
        self._idle: dict[int, list[tuple[str, int]]] = {}
        """By process: batch ids that have nothing in flight, each with its last sequence number."""

    def send(
        self, stream: StoredStream, batch: Batch, batch_id: str | None, move: SourceMove | None, patience: float
    ) -> bool:
        if not len(batch) and move is None:
            return True
        cuts = list(batch.cut(_BYTES_PER_PACKED_PART if isinstance(batch.contents, Texts) else _CHARACTERS_PER_PART))
        parts = Run().map(self._part, cuts, brief=len(cuts) <= 1)
        if sum(len(part.value) for part in parts) > limits.MAX_BATCH_BYTES:
            raise LimitError(
                f"One call adds at most {limits.MAX_BATCH_BYTES >> 20} MB, compressed. Add the items in several."
            )
        if batch_id is not None:
            return _append(stream, f"given:{batch_id}", 0, parts, move, patience)
        idle = self._idle.setdefault(os.getpid(), [])
        try:
            own_id, sequence = idle.pop()
        except IndexError:
            own_id, sequence = secrets.token_hex(12), 0
        _append(stream, own_id, sequence + 1, parts, move, patience)
        idle.append((own_id, sequence + 1))
        return True

    def _part(self, batch: Batch) -> Part:
        value = encode_batch(batch)
        return Part(len(batch), len(value) + int(batch.sizes.sum() * self._bytes_per_character), value)


def retry_set_aside(stream: StoredStream, discard: bool) -> int:
    """Put the batches that were set aside back in the log, or discard them; and likewise unindexed items.

    Returns the number of items.
    """
    state, values = stream.store.retrying(lambda: (stream.state(), stream.set_aside()))
    for entry, items, _ in state.manifest.set_aside:
        if not discard and entry in values:
            _append(stream, f"retry:{entry}", 0, [Part(items, 8 * len(values[entry]), values[entry])], None, 30)
        stream.store.retrying(partial(stream.clear_set_aside, entry))
    if state.manifest.unindexed:
        stream.store.retrying(lambda: stream.clear_unindexed(discard))
    return state.manifest.left_out


def _append(
    stream: StoredStream,
    batch_id: str,
    sequence: int,
    parts: list[Part],
    move: SourceMove | None,
    patience: float,
) -> bool:
    deadline = time.monotonic() + patience
    safe_to_repeat = math.inf if move else BATCH_ID_SECONDS / 2  # an offset tells a repeat for good
    while True:
        try:
            outcome, wake = stream.store.retrying(
                lambda: stream.append(batch_id, sequence, parts, move or SourceMove()),
                min(patience, safe_to_repeat),
            )
        except ServiceError as error:
            raise ServiceError(f"{error} The last batch was not acknowledged, and may or may not be stored.") from None
        if wake:
            _wake_worker(stream)
        if outcome in ("taken", "repeat"):
            return outcome == "taken"
        if outcome == "moved":
            raise SourceMovedError(stream.name, [move] if move else [])
        if outcome == "symbols":
            raise LimitError(
                f"The stream {stream.name!r} holds {limits.MAX_STREAM_SYMBOLS:,} symbols, which is the limit. "
                "Set a retention with `indexer configure`, or use another stream."
            )
        if time.monotonic() >= deadline:
            raise StreamFullError(
                f"Nothing was added to {stream.name!r}: {_NO_ROOM[outcome]}. Then send the items again."
            )
        time.sleep(0.2)


def _wake_worker(stream: StoredStream) -> None:
    with suppress(StoreError):  # the batch is stored, and workers sweep for backlogs anyway
        for worker in roster.ranked(roster.alive(stream.store), stream.id)[:1]:
            jobs.enqueue(stream.store, worker.name, jobs.INDEX, stream.name, stream.id)
