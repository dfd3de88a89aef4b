"""Turning the log into segments, and merging, expiring and rebuilding them. Each step is one compare-and-set."""

import logging
import secrets
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from indexer.base import limits
from indexer.base.run import Run
from indexer.model.items import Batch
from indexer.store import chain
from indexer.store.batches import decode_batch
from indexer.store.manifest import SegmentInfo, SetAside, Unindexed
from indexer.store.segments import Segment
from indexer.store.streams import Commit, Entry, State, StoredStream
from workers.rebuilding import PAST_SYMBOL_LIMIT, rebuilt
from workers.sifting import Failures, failing, or_reason, without

log = logging.getLogger(__name__)

_BYTES_PER_COMMIT = 32 << 20
_BYTES_PER_SEGMENT = 1 << 20
"""Smaller batches share a segment."""
_ENTRIES_PER_COMMIT = 4096
_MERGE_FACTOR = 8
_LARGEST_MERGE = 8 << 20
_MOST_FAILURES = 10
"""Items of one batch that may be left out singly. Each may take seconds to find."""
_SIFTING_SECONDS = 5

_Outcome = tuple[Segment, bytes] | str
"""A segment with its stored form, or the reason why there is none."""


class StaleStateError(Exception):
    """Another commit came first. Read the state again."""


def load_segment(stream: StoredStream, state: State, info: SegmentInfo) -> Segment:
    stored = stream.segment(info.id)
    if stored is not None:
        return Segment.decode(stored)
    if stream.state().revision != state.revision:
        raise StaleStateError
    raise stream.damaged("a segment is missing")


class Indexing:
    """Work on one stream. `committed` hears of each new run of items, with its first item's number."""

    def __init__(self, stream: StoredStream, run: Run, committed: Callable[[Segment, int], None]) -> None:
        self._stream, self._run, self._committed = stream, run, committed
        self.state = stream.state_to_work_on()
        self._kind = self.state.kind

    def catch_up(self, should_pause: Callable[[], bool] = lambda: False) -> None:
        """Index all that was acknowledged when this began, apply the retention, and rebuild what is outdated.

        Rebuilding may take long. So new batches are indexed between its steps, and it may be left for later.
        """
        while self.state.manifest.rules < self._kind.rules:
            self._attempt(self._adopt_rules)
        self._index_and_expire()
        while self.state.manifest.outdated:
            self._run.progress = f"re-indexing, {self.state.items_to_reindex:,} items to go"
            self._attempt(self._rebuild)
            self.state = self._stream.state_to_work_on()
            self._index_and_expire()
            if should_pause():
                return

    def _index_and_expire(self) -> None:
        target = self.state.acknowledged
        while self.state.manifest.through < min(target, self.state.acknowledged):  # Redis may have gone back
            self._run.progress = f"indexing {target - self.state.manifest.through:,} items"
            self._attempt(self._index)
        while self.state.has_expired_items:
            self._attempt(self._expire)

    def tidy(self) -> None:
        """Merge small segments in tiers, so that each item is rewritten only a few times."""
        while mergeable(self.state):
            self._attempt(self._merge)

    def _attempt(self, step: Callable[[], None]) -> None:
        self._run.tick()
        try:
            step()
        except StaleStateError:
            self.state = self._stream.state_to_work_on()

    def _commit(self, commit: Commit) -> None:
        state = self._stream.commit(self.state, commit)
        if state is None:
            raise StaleStateError
        self.state = state

    def _index(self) -> None:
        manifest, entries = self.state.manifest, self._next_entries()
        groups = list(_grouped(entries))
        built = self._run.map(self._build, groups, brief=len(groups) == 1 and entries[0].weight < _BYTES_PER_SEGMENT)
        added, set_aside, segments = {}, {}, []
        for group, outcome, failures in self._sifted(groups, built):
            if (
                not isinstance(outcome, str)
                and manifest.symbols + len(outcome[0].encoded.ids) > limits.MAX_STREAM_SYMBOLS
            ):
                outcome = PAST_SYMBOL_LIMIT
            if isinstance(outcome, str):
                for entry in group:
                    log.error("A batch of %r is set aside: %s", self._stream.name, outcome)
                    record = SetAside(f"{entry.through}-0", entry.through - manifest.through, outcome)
                    set_aside[record.entry] = entry.value
                    manifest = replace(manifest, through=entry.through, set_aside=(*manifest.set_aside, record))
                continue
            segment, value = outcome
            info = _describe(segment, value, manifest.items)
            added[info.id] = value
            segments.append((segment, info.first_item))
            manifest = replace(
                manifest, through=group[-1].through, items=info.stop_item, segments=(*manifest.segments, info)
            )
            manifest = replace(manifest, unindexed=manifest.unindexed + self._unindexed(failures, info.first_item))
        entries = [entry for entry in entries if entry.through <= manifest.through]
        manifest = replace(manifest, chain=chain.extended(manifest.chain, manifest.items))
        self._commit(Commit(manifest, added, set_aside, entries))
        for segment, first_item in segments:
            self._committed(segment, first_item)

    def _next_entries(self) -> list[Entry]:
        """Read in doubling steps, since batches may be tiny or huge."""
        entries: list[Entry] = []
        through, size = self.state.manifest.through, 0
        while through < self.state.acknowledged and size < _BYTES_PER_COMMIT and len(entries) < _ENTRIES_PER_COMMIT:
            more = self._stream.entries(through, min(4 + len(entries), 64))
            if not more:
                break
            entries += more
            through, size = more[-1].through, size + sum(entry.weight for entry in more)
        if entries:
            return entries
        if not self._stream.state().has_same_content(self.state):
            raise StaleStateError
        raise self._stream.damaged("its log lacks acknowledged batches")

    def _build(self, entries: list[Entry], failures: Failures | None = None) -> _Outcome:
        def build() -> tuple[Segment, bytes]:
            batches = [decode_batch(entry.value) for entry in entries]
            arrivals = np.repeat([entry.arrived for entry in entries], [len(batch) for batch in batches])
            stored = entries[0].value if len(entries) == 1 else None
            segment = Segment.build(self._kind, without(failures or {}, Batch.joined(batches)), arrivals, stored)
            return segment, segment.encode()

        return or_reason(build)

    def _sifted(
        self, groups: list[list[Entry]], built: list[_Outcome]
    ) -> Iterator[tuple[list[Entry], _Outcome, Failures]]:
        """A group that failed is built batch by batch. That may be slow, so some may be left for the next commit."""
        deadline = time.monotonic() + _SIFTING_SECONDS
        for group, whole in zip(groups, built, strict=True):
            if not isinstance(whole, str):
                yield group, whole, {}
                continue
            for entry in group:
                self._run.tick()
                outcome = whole if len(group) == 1 else self._build([entry])
                failures = self._few_failures(entry) if isinstance(outcome, str) else {}
                yield [entry], self._build([entry], failures) if failures else outcome, failures
                if time.monotonic() > deadline:
                    return

    def _few_failures(self, entry: Entry) -> Failures:
        """None if the batch is better set aside whole."""
        batch = or_reason(lambda: decode_batch(entry.value))
        if isinstance(batch, str) or len(batch) == 1:
            return {}
        failures = dict(islice(failing(self._kind, batch.contents, self._run), _MOST_FAILURES + 1))
        return failures if len(failures) <= min(_MOST_FAILURES, len(batch) - 1) else {}

    def _unindexed(self, failures: Failures, first_item: int) -> tuple[Unindexed, ...]:
        kept = sorted(item for item in failures if first_item + item >= self.state.manifest.first_item)
        if not kept:
            return ()
        log.error("%d items of %r are left unindexed: %s", len(kept), self._stream.name, failures[kept[0]])
        return (Unindexed(first_item + np.array(kept), failures[kept[0]]),)

    def _expire(self) -> None:
        """Move the first item on, drop dead segments, and rewrite the oldest one once half of it is dead."""
        state, manifest = self.state, self.state.manifest
        first = max(manifest.first_item, manifest.items - (state.keep_items or manifest.items))
        cutoff = state.now - state.keep_seconds if state.keep_seconds else -np.inf
        kept, added = list(manifest.segments), {}
        while kept:
            info = kept[0]
            if info.stop_item > first and (len(kept) == 1 or kept[1].first_arrival >= cutoff):
                if 2 * (first - info.first_item) < info.items and info.first_arrival >= cutoff:
                    break
                segment, dead = load_segment(self._stream, state, info), max(0, first - info.first_item)
                young = np.flatnonzero(segment.arrivals[dead:] >= cutoff)
                if len(young):
                    dead += int(young[0])
                    first, kept[0] = (
                        info.first_item + dead,
                        info._replace(first_arrival=float(segment.arrivals[dead])),
                    )
                    if 2 * dead >= info.items:
                        segment = segment.without_first(dead)
                        kept[0] = _describe(segment, value := segment.encode(), first)._replace(outdated=info.outdated)
                        added[kept[0].id] = value
                    break
            first = max(first, kept.pop(0).stop_item)
        self._commit(Commit(manifest.expired_to(first, tuple(kept)), added, {}))

    def _merge(self) -> None:
        manifest, chosen = self.state.manifest, mergeable(self.state)
        parts = manifest.segments[chosen.start : chosen.stop]
        segment = Segment.merged([load_segment(self._stream, self.state, info) for info in parts])
        info = _describe(segment, value := segment.encode(), parts[0].first_item)._replace(
            first_arrival=parts[0].first_arrival
        )
        segments = (*manifest.segments[: chosen.start], info, *manifest.segments[chosen.stop :])
        self._commit(Commit(replace(manifest, segments=segments), {info.id: value}, {}))

    def _adopt_rules(self) -> None:
        """From this commit on, workers with earlier rules keep off the stream."""
        self._commit(Commit(self.state.manifest.under_rules(self._kind.rules), {}, {}))

    def _rebuild(self) -> None:
        """Replace the first outdated segment. Other commits do not undo the work, or appends could starve it."""
        old = self.state.manifest.outdated[0]
        room = limits.MAX_STREAM_SYMBOLS - self.state.manifest.symbols + old.symbols
        segment, failures = rebuilt(load_segment(self._stream, self.state, old), self._kind, room, self._run)
        value = segment.encode()
        while any(info.id == old.id for info in self.state.manifest.segments):
            try:
                self._replace_segment(old, segment, value, failures)
            except StaleStateError:
                self.state = self._stream.state_to_work_on()

    def _replace_segment(self, old: SegmentInfo, segment: Segment, value: bytes, failures: Failures) -> None:
        manifest, new = self.state.manifest, _describe(segment, value, old.first_item)
        segments = tuple(
            new._replace(first_arrival=info.first_arrival) if info.id == old.id else info for info in manifest.segments
        )
        unindexed = [items for items in manifest.unindexed if not items.lies_in(old)]
        unindexed += self._unindexed(failures, old.first_item)
        self._commit(Commit(replace(manifest, segments=segments, unindexed=tuple(unindexed)), {new.id: value}, {}))


def has_work(state: State) -> bool:
    is_behind = state.acknowledged > state.manifest.through
    return is_behind or state.needs_reindexing or state.has_expired_items or bool(mergeable(state))


def mergeable(state: State) -> range:
    """The latest run of up-to-date segments in which none outweighs the rest by much; empty if there is none.

    Under retention, segments stay small beside the stream, so that expired items are soon freed.
    """
    segments = state.manifest.segments
    largest = _LARGEST_MERGE
    if state.keep_items or state.keep_seconds:
        largest = min(largest, sum(segment.size for segment in segments) // 4 + (1 << 16))
    for stop in range(len(segments), _MERGE_FACTOR - 1, -1):
        parts = segments[stop - _MERGE_FACTOR : stop]
        size = sum(part.size for part in parts)
        if size <= largest and 2 * parts[0].size <= size and not any(part.outdated for part in parts):
            return range(stop - _MERGE_FACTOR, stop)
    return range(0)


def _grouped(entries: list[Entry]) -> Iterator[list[Entry]]:
    group: list[Entry] = []
    size = 0
    for entry in entries:
        if group and size + entry.weight > _BYTES_PER_SEGMENT:
            yield group
            group, size = [], 0
        group.append(entry)
        size += entry.weight
    yield group


def _describe(segment: Segment, value: bytes, first_item: int) -> SegmentInfo:
    symbols = len(segment.encoded.ids)
    return SegmentInfo(secrets.token_hex(8), first_item, len(segment), symbols, len(value), float(segment.arrivals[0]))
