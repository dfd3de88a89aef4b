"""Feeding files into a stream exactly once, and following them as they grow."""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from copy import deepcopy

from indexer.api.stream import Stream
from indexer.feed.checkpoints import Checkpoint, Checkpoints
from indexer.feed.pruning import prune
from indexer.feed.recognition import Recogniser
from indexer.feed.tail import Followed, Tail
from indexer.ingest.files.finding import Files
from indexer.ingest.files.reading import FEEDING_BLOCK, Intake
from indexer.ingest.files.source import Source, is_pipe
from indexer.ingest.formats.reader import Next
from indexer.ingest.notes import Notes
from indexer.ingest.options import ReadOptions
from indexer.ingest.records import Records
from indexer.model.items import Batch

_POLL_SECONDS = 0.1
_FOLDER_SECONDS = 0.4
_LATE_WRITER_SECONDS = 30
"""How long a file that was replaced or deleted is still watched, for writers that have not reopened it yet."""


class Feeder:
    """Each batch moves its file's checkpoint in the same step, so a feeder may be killed at any time.

    A follower treats any file that is new or has changed, and that it does not have open, as a restart would.
    """

    def __init__(
        self, stream: Stream, files: Files, options: ReadOptions, notes: Notes, *, follow: bool, again: bool
    ) -> None:
        self._stream, self._files, self._notes, self._follow, self._again = stream, files, notes, follow, again
        self._checkpoints, self._followed = Checkpoints(stream.stored), Followed()
        records = Records(stream.kind, options)
        self._intake = Intake(stream.kind, options, notes, records, FEEDING_BLOCK, feeding=True, follow=follow)
        self._recogniser = Recogniser(files, self._intake, self._checkpoints, self._followed)
        self._next_look = self._records_saved = 0.0
        self._may_prune = True
        self.items = self.characters = 0
        for checkpoint in filter(None, map(self._checkpoints.latest, files.paths)):
            self._continue_records(checkpoint)

    def run(self) -> Iterator[Source | None]:
        """Feed everything. After each step it gives the source that was read, or None if there was nothing new."""
        try:
            for path in self._files.paths:
                yield from self._start(path, again=self._again)
            self._prune()
            while self._follow and (self._followed.by_checkpoint or self._files.may_change):
                for tail in self._followed:
                    yield from self._poll(tail)
                yield from self._look()
                self._prune()
                if all(tail.reading.idle for tail in self._followed):
                    yield None
                    time.sleep(_POLL_SECONDS)
        finally:
            for tail in self._followed:
                tail.close()

    def _continue_records(self, checkpoint: Checkpoint) -> None:
        """Records may span files, and go on from the one that was fed last."""
        if checkpoint.records and checkpoint.saved > self._records_saved and not (self._again or self.characters):
            self._intake.records.state, self._records_saved = deepcopy(checkpoint.records), checkpoint.saved

    def _prune(self) -> None:
        stored = self._stream.stored
        if self._may_prune and (kept_since := stored.store.retrying(stored.kept_since)):
            prune(self._checkpoints, kept_since, self._followed.by_checkpoint)
        self._may_prune = False

    def _look(self) -> Iterator[Source]:
        if time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _FOLDER_SECONDS
            for tail in self._followed:
                if tail.retired_at is None and tail.source.was_replaced() and not tail.source.was_overwritten():
                    yield from self._read_to_end(tail, Next.PAUSE)
                    tail.retired_at = time.monotonic()
            self._recogniser.families.forget()
            for path in self._files.changed({(tail.source.path, tail.source.id) for tail in self._followed}):
                yield from self._start(path)

    def _start(self, path: str, *, again: bool = False) -> Iterator[Source]:
        """Feed what is new in a file, after what was left of the files that had its name before."""
        tail = None if is_pipe(path) else self._recogniser.resumed(path)
        if tail and tail in self._followed:
            if tail.source.is_at(path) and not tail.source.is_at(tail.source.path):
                self._recogniser.moved(tail, path)
            return
        if tail and again:
            tail.close()
            self._checkpoints.make(self._checkpoints.removed(tail.checkpoint))
        if tail is None or again:
            with ExitStack() as opened:
                tail = opened.enter_context(closing(self._recogniser.fresh(path)))
                if tail.source.is_file and not again:
                    yield from self._finish_predecessors(path, tail)
                    tail.checkpoint = self._checkpoints.begin(tail.checkpoint.path, tail.checkpoint.place)
                opened.pop_all()
        was_fed, before = bool(tail.characters), self.items
        yield from self._catch_up(tail)
        unchanged = was_fed and self.items == before and not (self._follow or tail.reading.holds_back)
        self._notes.count(
            "Files unchanged since they were fed", unchanged, path, "Give `again=True` to add them once more."
        )

    def _finish_predecessors(self, path: str, successor: Tail | None = None) -> Iterator[Source]:
        """They are all opened beforehand, so a rotation meanwhile changes nothing."""
        last = self._checkpoints.latest(path)
        with ExitStack() as opened:
            tails = list(self._recogniser.predecessors(path))
            for tail in tails:
                opened.callback(self._followed.close_other, tail)
            if last and last not in self._followed.by_checkpoint:
                self._notes.add(f"{path} was rotated or rewritten since it was last fed, so it is fed from its start.")
                if last.place == last.path:
                    self._notes.add(
                        f"No copy of the earlier {path} is beside it, so lines written to that may have been missed. "
                        "If it was moved, feed it where it is now: only what is new in it is added."
                    )
            for tail in tails:
                if not ((successor and successor.source.id == tail.source.id) or tail.source.was_overwritten()):
                    yield from self._read_to_end(tail, Next.PAUSE if tail in self._followed else Next.END)

    def _catch_up(self, tail: Tail) -> Iterator[Source]:
        """Feed all there is. When following, the source stays open for more."""
        self._may_prune = True
        if not self._follow or (tail.source.is_file and not tail.source.can_grow):
            with closing(tail):
                yield from self._read_to_end(tail)
            return
        self._continue_records(tail.checkpoint)
        self._followed.add(tail)
        while tail in self._followed and tail.source.is_file:
            yield from self._poll(tail)
            if tail.source.exhausted:
                break

    def _read_to_end(self, tail: Tail, then: Next | None = None) -> Iterator[Source]:
        self._continue_records(tail.checkpoint)
        for batch, used in tail.reading.to_end(then):
            self._send(tail, batch, used)
            yield tail.source

    def _poll(self, tail: Tail) -> Iterator[Source]:
        source = tail.source
        if source.was_overwritten():
            yield from self._after_truncation(tail)
        else:
            self._send(tail, *tail.reading.step())
            yield source
            if tail.retired_at is not None and not tail.reading.idle:
                tail.retired_at = time.monotonic()
            has_ended = source.exhausted and not source.is_file
            if has_ended or time.monotonic() - (tail.retired_at or math.inf) > _LATE_WRITER_SECONDS:
                self._followed.remove(tail)
                with closing(tail):
                    yield from self._read_to_end(tail, Next.END)
                tail.checkpoint.leave()
                self._may_prune = True

    def _after_truncation(self, tail: Tail) -> Iterator[Source]:
        self._followed.remove(tail)
        self._recogniser.families.forget()
        self._next_look, before = 0.0, self.characters
        with closing(tail):
            yield from self._finish_predecessors(tail.source.path)
            if self.characters == before:  # no copy holds what was read and is not fed yet
                self._send(tail, *tail.reading.finish())

    def _send(self, tail: Tail, batch: Batch, used: str) -> None:
        if not used and not len(batch):
            return
        move = self._checkpoints.changed(tail.checkpoint, **tail.progress(used)) if tail.source.is_file else None
        self._stream.add_batch(batch, move=move, patience=math.inf if self._follow else 60)
        self.items += len(batch)
        self.characters += len(used)
