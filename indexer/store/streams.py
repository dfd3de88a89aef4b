"""One stream's state in Redis, and every operation on it."""

import re
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from redis import OutOfMemoryError

from indexer.base import limits
from indexer.base.errors import InputError, StorageError, UnknownStreamError
from indexer.model.kinds import Kind, kind_named
from indexer.store import codec, keys
from indexer.store.connection import Store, seconds
from indexer.store.keys import StreamKeys
from indexer.store.manifest import Manifest

BATCH_ID_SECONDS = 600
"""How long a batch id is remembered. Producers stop retrying well before."""

_MEMORY_SHARE = 0.7
"""Appends stop where indexing them would take Redis past this share of its maxmemory. Jobs and answers need room."""


class Part(NamedTuple):
    """A batch, or a part of one, on its way into the log."""

    items: int
    weight: int
    """The bytes that it is expected to take once it is indexed, erring high."""
    value: bytes


class Entry(NamedTuple):
    """A batch in the log."""

    through: int
    """The items acknowledged up to and including this batch."""
    value: bytes
    arrived: float
    weight: int
    mark: bytes
    """Random for each append. It is empty in an entry that was imported, or is of format 1."""
    after: bytes
    """The mark of the entry before."""

    def follows(self, earlier: "Entry") -> bool:
        """If not, Redis went back to an earlier state between the reading of the two."""
        return self.after == earlier.mark or not (self.mark and earlier.mark)


class SourceMove(NamedTuple):
    """Moves a file's saved offset with a batch, if it is still `expected` (empty for none)."""

    source: str = ""
    expected: bytes = b""
    offset: bytes = b""


class Commit(NamedTuple):
    manifest: Manifest
    added: dict[str, bytes]
    """New segments, by id."""
    set_aside: dict[str, bytes]
    entries: Sequence[Entry] = ()
    """The part of the log that it replaces."""


@dataclass(frozen=True)
class State:
    """A stream's state at one instant, `now` by Redis's clock."""

    fields: dict[bytes, bytes]
    now: float

    @cached_property
    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = codec.decode("settings", self.fields[b"settings"])
        return settings

    @cached_property
    def kind(self) -> Kind:
        """With the rules of this release, which may not be the stream's."""
        return kind_named(**self.settings)

    @cached_property
    def manifest(self) -> Manifest:
        return Manifest.decode(self.fields[b"manifest"])

    @property
    def acknowledged(self) -> int:
        return int(self.fields[b"acknowledged"])

    @property
    def backlog(self) -> int:
        """The weight of the batches in the log."""
        return int(self.fields[b"backlog"])

    @property
    def revision(self) -> int:
        """Drawn at random for each commit, so that none comes back after Redis has gone back to an earlier state."""
        return int(self.fields[b"revision"])

    def has_same_content(self, other: "State") -> bool:
        return all(self.fields.get(name) == other.fields.get(name) for name in (b"revision", b"acknowledged", b"mark"))

    @property
    def keep_items(self) -> int | None:
        return int(self.fields[b"keep_items"]) or None

    @property
    def keep_seconds(self) -> float | None:
        return float(self.fields[b"keep_seconds"]) or None

    @property
    def needs_reindexing(self) -> bool:
        return self.manifest.rules < self.kind.rules or bool(self.manifest.outdated)

    @property
    def items_to_reindex(self) -> int:
        manifest = self.manifest
        segments = manifest.segments if manifest.rules < self.kind.rules else manifest.outdated
        return sum(segment.stop_item - max(segment.first_item, manifest.first_item) for segment in segments)

    @property
    def has_expired_items(self) -> bool:
        manifest = self.manifest
        if self.keep_items and manifest.items - manifest.first_item > self.keep_items:
            return True
        return bool(
            self.keep_seconds
            and manifest.segments
            and manifest.segments[0].first_arrival < self.now - self.keep_seconds
        )


def new_state(settings: dict[str, Any]) -> dict[bytes, bytes]:
    counters = (b"acknowledged", b"backlog", b"revision", b"symbols", b"keep_items", b"keep_seconds")
    return dict.fromkeys(counters, b"0") | {
        b"settings": codec.encode("settings", settings),
        b"manifest": Manifest(kind_named(**settings).rules).encode(),
    }


def _new_revision() -> int:
    return secrets.randbits(62)  # a worker of format 1 adds to it


def check_name(name: str) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.:-]{0,127}", name):
        raise InputError(
            f"{name!r} cannot name a stream. Use up to 128 letters, digits and _ . : -, a letter or digit first."
        )


class StoredStream:
    """A stream of one creation. Once it is dropped, every operation raises UnknownStreamError or does nothing."""

    def __init__(self, store: Store, name: str, stream_id: str | None = None) -> None:
        self.store, self.name, self.id = store, name, stream_id or secrets.token_hex(8)
        self.keys = StreamKeys.of(self.id)
        self._is_closed_to_earlier_workers = False

    @classmethod
    def every(cls, store: Store) -> list["StoredStream"]:
        named = sorted(store.redis.hgetall(keys.STREAMS).items())
        return [cls(store, name.decode(), stream_id.decode()) for name, stream_id in named]

    @classmethod
    def named(cls, store: Store, name: str) -> "StoredStream":
        check_name(name)
        if stream_id := store.redis.hget(keys.STREAMS, name):
            return cls(store, name, stream_id.decode())
        others = [stream.name for stream in cls.every(store)]
        known = f"Streams here: {', '.join(others[:20])}{', ...' * (len(others) > 20)}. " if others else ""
        raise UnknownStreamError(f"There is no stream {name!r}. {known}`indexer feed {name} FILE` would create it.")

    def publish(self, state: dict[bytes, bytes]) -> "StoredStream":
        """Create this stream, and return it; or return the stream that already has its name."""
        check_name(self.name)
        fields = [part for field in state.items() for part in field]
        winner = self.store.durable_script(
            "create", [keys.STREAMS, keys.BACKLOG, keys.AGENDA, *self.keys], self.name, self.id, *fields
        )
        return StoredStream(self.store, self.name, winner.decode())

    def drop(self) -> None:
        self.store.durable_script("drop", [keys.STREAMS, keys.BACKLOG, keys.AGENDA, *self.keys], self.name, self.id)

    def dropped(self) -> UnknownStreamError:
        return UnknownStreamError(f"The stream {self.name!r} was dropped. Create it again to go on.")

    def damaged(self, fault: str) -> StorageError:
        return StorageError(f"The stream {self.name!r} is damaged: {fault}. Restore it from an export, or drop it.")

    def state(self) -> State:
        fields, now = self.store.redis.pipeline(transaction=False).hgetall(self.keys.state).time().execute()
        if not fields:
            raise self.dropped()
        return State(fields, seconds(now))

    def state_to_work_on(self) -> State:
        """A worker may neither read nor write the symbols of rules that it does not know."""
        state = self.state()
        if state.manifest.rules > state.kind.rules:
            raise StorageError(
                f"The stream {self.name!r} is indexed by version {state.manifest.rules} of the rules for "
                f"{state.kind.name}, and a worker has only version {state.kind.rules}. "
                "Upgrade pattern-indexer on every worker."
            )
        return state

    def configure(self, retention: dict[str, float]) -> None:
        fields = [part for field in (retention | {"revision": _new_revision()}).items() for part in field]
        if not self.store.durable_script("configure", [self.keys.state, self.keys.answers, keys.AGENDA], *fields):
            raise self.dropped()

    def append(self, batch_id: str, sequence: int, parts: Sequence[Part], move: SourceMove) -> tuple[str, bool]:
        """The outcome, as `append.lua` names it, and whether a worker should be woken. Safe to repeat."""
        self._close_to_earlier_workers()
        own, shared = self.keys, (keys.BACKLOG, keys.DISK, keys.AGENDA)
        outcome, wake = self.store.durable_script(
            "append",
            [own.state, own.log, own.senders, own.sender_expiry, own.sources, own.answers, *shared],
            *(batch_id, sequence, BATCH_ID_SECONDS, limits.backlog_memory(), limits.MAX_STREAM_SYMBOLS, _MEMORY_SHARE),
            *move,
            secrets.token_hex(8),
            *(field for part in parts for field in part),
        )
        if outcome == b"dropped":
            raise self.dropped()
        return outcome.decode(), bool(wake)

    def _close_to_earlier_workers(self) -> None:
        """They would set aside a batch of this format. Once the manifest has it too, they can commit nothing."""
        if not self._is_closed_to_earlier_workers and codec.is_of_earlier_format(self.state().fields[b"manifest"]):
            self._amend(lambda manifest: manifest)
        self._is_closed_to_earlier_workers = True

    def offsets(self) -> dict[str, bytes]:
        """The saved offset of each source."""
        return {source.decode(): offset for source, offset in self.store.redis.hgetall(self.keys.sources).items()}

    def move_sources(self, moves: Sequence[SourceMove]) -> bool:
        """All of them, or none if any source's offset is neither the expected one nor forgotten."""
        return bool(self.store.script("move_sources", [self.keys.sources], *(part for move in moves for part in move)))

    def kept_since(self) -> float:
        """Every item that arrived before this time has expired. Zero if none has."""
        state = self.state()
        if not state.manifest.first_item:
            return 0.0
        return state.manifest.segments[0].first_arrival if state.manifest.segments else state.now - self.lag(state)

    def entries(self, after: int, count: int | None) -> list[Entry]:
        """The next batches of the log. They follow `after` without a hole only if the revision has not moved."""
        found = self.store.redis.xrange(self.keys.log, f"{after}-1", count=count)
        return [
            Entry(
                int(entry.split(b"-")[0]),
                fields[b"batch"],
                float(fields[b"arrived"]),
                int(fields[b"weight"]),
                fields.get(b"mark", b""),
                fields.get(b"after", b""),
            )
            for entry, fields in found
        ]

    def lag(self, state: State) -> float:
        """Seconds for which the oldest pending batch has waited."""
        oldest = self.entries(state.manifest.through, 1) if state.backlog else []
        return max(0.0, state.now - oldest[0].arrived) if oldest else 0.0

    def segment(self, segment_id: str) -> bytes | None:
        """None if the segment has been merged away or has expired: read the manifest again."""
        value: bytes | None = self.store.redis.hget(self.keys.segments, segment_id)
        return value

    def commit(self, read: State, commit: Commit) -> State | None:
        """The new state, or None if another commit came after `read`, or if the log no longer has these entries."""
        entries, revision = commit.entries, _new_revision()
        if not all(later.follows(earlier) for earlier, later in pairwise(entries)):
            return None
        manifest, own, stored = commit.manifest, self.keys, commit.manifest.encode()
        removed = {segment.id for segment in read.manifest.segments} - {segment.id for segment in manifest.segments}
        won = self.store.script(
            "commit",
            [own.state, own.log, own.segments, own.set_aside, own.tracked, keys.BACKLOG, own.answers, keys.AGENDA],
            *(read.revision, stored, manifest.through, -sum(entry.weight for entry in entries), manifest.symbols),
            *(int(manifest.first_item > read.manifest.first_item), manifest.edition),
            *(len(commit.added), len(removed), len(commit.set_aside)),
            *(revision, len(entries), entries[-1].mark if entries else ""),
            *(field for segment in commit.added.items() for field in segment),
            *removed,
            *(field for batch in commit.set_aside.items() for field in batch),
        )
        return State(read.fields | {b"manifest": stored, b"revision": b"%d" % revision}, read.now) if won else None

    def _amend(self, change: Callable[[Manifest], Manifest]) -> None:
        """Change the manifest alone, whatever else is committed meanwhile."""
        while True:
            state = self.state()
            if self.commit(state, Commit(change(state.manifest), {}, {})):
                return

    def set_aside(self) -> dict[str, bytes]:
        return {entry.decode(): value for entry, value in self.store.redis.hgetall(self.keys.set_aside).items()}

    def clear_set_aside(self, entry: str) -> None:
        self._amend(lambda old: replace(old, set_aside=tuple(batch for batch in old.set_aside if batch.entry != entry)))
        self.store.redis.pipeline(transaction=False).hdel(self.keys.set_aside, entry).delete(
            self.keys.answers
        ).execute()

    def clear_unindexed(self, discard: bool) -> None:
        """Have the items that could not be indexed again tried once more, or else leave them without symbols."""
        self._amend(lambda old: replace(old, unindexed=()) if discard else old.retrying_unindexed())
        self.store.redis.delete(self.keys.answers)

    def forget_old_batch_ids(self) -> None:
        self.store.script("forget_senders", [self.keys.senders, self.keys.sender_expiry])

    def tracked(self, gap: str) -> Any:
        """It may have been counted on other items than the stream has now. Its `link` tells."""
        value = self.store.redis.hget(self.keys.tracked, gap)
        return None if value is None else codec.decode("Nettree state", value)

    def save_tracked(self, gap: str, edition: int, plain: Any, still_tracked: Sequence[str]) -> None:
        """Store a gap's state. Past the budget for tracked patterns, other gaps' states make room."""
        value, redis = codec.encode("Nettree state", plain), self.store.redis
        others = [name.decode() for name in redis.hkeys(self.keys.tracked) if name.decode() != gap]
        full = len(value) + sum(redis.hstrlen(self.keys.tracked, name) for name in others) > limits.tracked_memory()
        removed = [name for name in others if full and name not in still_tracked]
        with suppress(OutOfMemoryError):  # it is only a cache
            self.store.script("save_tracked", [self.keys.state, self.keys.tracked], edition, gap, value, *removed)
