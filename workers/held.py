"""The streams that a worker holds in memory. Memory changes only by applying committed segments."""

import logging
import time

from indexer.base import limits
from indexer.base.errors import StorageError
from indexer.base.run import Run
from indexer.engine.engine import Engine
from indexer.gaps.tracked import Tracked
from indexer.model.queries import Gap
from indexer.store import chain
from indexer.store.chain import Link
from indexer.store.segments import Segment
from indexer.store.streams import State, StoredStream
from workers.indexing import StaleStateError, load_segment

log = logging.getLogger(__name__)


class HeldStream:
    def __init__(self, stream: StoredStream, state: State) -> None:
        self.stream, self.edition = stream, state.manifest.edition
        # Answers of two editions must not have the same version, or a watcher would not ask again.
        name = f"{stream.id}.{self.edition}" if self.edition else stream.id
        self.engine = Engine(state.kind, name, first_item=state.manifest.first_item)
        self.unsaved: dict[Gap, float] = {}
        """Gaps whose Nettree state is ahead of the stored one, and since when."""
        self._loaded_from = state.manifest.first_item
        self._adopt_chain(state)

    @property
    def link(self) -> Link:
        """Names exactly the items that it holds."""
        return Link(self._chain[-1].id, self.engine.version.items)

    def includes(self, part: Link) -> bool:
        """Whether it has these items, with the same symbols, and perhaps later ones."""
        return part.items <= self.engine.version.items and chain.includes(self._chain, part)

    def _adopt_chain(self, state: State) -> None:
        self._chain = state.manifest.chain
        self.engine.history = self._chain[-1].id

    def can_follow(self, state: State) -> bool:
        """If not, it must be loaded afresh."""
        return self._is_part_of(state) and not self._is_mostly_expired(state)

    def _is_part_of(self, state: State) -> bool:
        manifest = state.manifest
        return chain.includes(manifest.chain, self.link) and self.engine.version.first_item <= manifest.first_item

    def _is_mostly_expired(self, state: State) -> bool:
        """If so, loading afresh is cheap, and frees the symbols that only expired items used."""
        manifest = state.manifest
        expired = manifest.first_item - self._loaded_from
        return expired > 0 and (
            expired >= manifest.items - manifest.first_item or manifest.first_item >= self.engine.version.items
        )

    def take(self, segment: Segment, first_item: int, state: State) -> None:
        """Apply a segment of this state, if it holds the next item."""
        skip = self.engine.version.items - first_item
        if 0 <= skip < len(segment) and self._is_part_of(state):
            self._adopt_chain(state)
            segment.add_to(self.engine, skip)

    def follow(self, state: State, run: Run) -> None:
        """Come to hold exactly the items of this state's manifest."""
        self._adopt_chain(state)
        missing = [info for info in state.manifest.segments if info.stop_item > self.engine.version.items]
        while missing:
            run.progress = f"loading {len(missing):,} segments"
            infos, missing = missing[:16], missing[16:]
            loaded = run.map(lambda info: load_segment(self.stream, state, info), infos, brief=len(infos) == 1)
            for info, segment in zip(infos, loaded, strict=True):
                self.take(segment, info.first_item, state)
        self.engine.expire(state.manifest.first_item, run)

    def restore_tracked(self, gap: Gap) -> None:
        """Take up the stored Nettree state, if there is none in memory and it covers a part of these items."""
        engine, held = self.engine, self.engine.whole.gaps.tracked
        if gap in held:
            return
        try:
            stored = self.stream.tracked(str(gap))
        except StorageError as error:
            log.warning("%s The patterns of %r will be counted again.", error, self.stream.name)
            return
        if not stored or not self.includes(Link(*stored["link"])):
            return
        if stored["first_item"] == engine.version.first_item and stored["counted"] <= engine.corpus.size:
            held[gap] = Tracked.from_plain(stored, engine.corpus.vocabulary)

    def save_tracked(self, older_than: float = 0) -> None:
        """Store the states that have waited this many seconds."""
        engine, held = self.engine, self.engine.whole.gaps.tracked
        for gap in [gap for gap, since in self.unsaved.items() if time.monotonic() - since >= older_than]:
            if gap in held:
                origin = {"link": self.link, "first_item": engine.version.first_item}
                plain = held[gap].to_plain(engine.corpus.vocabulary) | origin
                self.stream.save_tracked(str(gap), self.edition, plain, [str(other) for other in held])
            del self.unsaved[gap]


class HeldStreams:
    """Within the memory budget, the least recently used stream is let go first."""

    def __init__(self) -> None:
        self.by_id: dict[str, HeldStream] = {}
        self.nbytes = 0

    def current(self, stream: StoredStream, state: State, run: Run) -> HeldStream:
        if state.needs_reindexing:
            raise StaleStateError
        held = self.by_id.pop(stream.id, None)
        if held is None or not held.can_follow(state):
            held = HeldStream(stream, state)
        self.by_id[stream.id] = held
        held.follow(state, run)
        return held

    def trim(self) -> None:
        """The stream in use stays, even if it alone is over the budget."""
        self.nbytes = sum(held.engine.nbytes for held in self.by_id.values())
        while self.nbytes > limits.worker_memory() and len(self.by_id) > 1:
            oldest = self.by_id.pop(next(iter(self.by_id)))
            self.nbytes -= oldest.engine.nbytes
            oldest.save_tracked()

    def keep_only(self, stream_ids: set[str]) -> None:
        self.by_id = {stream_id: held for stream_id, held in self.by_id.items() if stream_id in stream_ids}
