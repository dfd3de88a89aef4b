"""Feeding files into a stream exactly once, and following them as they grow."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from copy import deepcopy

from indexer.api.stream import Stream
from indexer.feed.adoption import adopt
from indexer.feed.checkpoints import Checkpoints
from indexer.feed.generations import Generations
from indexer.feed.pruning import prune
from indexer.feed.tail import Tail
from indexer.ingest.files.finding import Files
from indexer.ingest.files.reading import FEEDING_BLOCK, Intake
from indexer.ingest.files.source import Source
from indexer.ingest.notes import Notes
from indexer.ingest.options import ReadOptions
from indexer.ingest.records import Records
from indexer.model.items import Batch

_POLL_SECONDS = 0.1
_FOLDER_SECONDS = 0.4
_LATE_WRITER_SECONDS = 30
"""How long a file that was rotated away is still watched, for writers that have not reopened it yet."""


class Feeder:
    """Each batch moves its file's checkpoint in the same step, so a feeder may be killed at any time."""

    def __init__(
        self, stream: Stream, files: Files, options: ReadOptions, notes: Notes, *, follow: bool, again: bool
    ) -> None:
        self._stream, self._files, self._notes, self._follow, self._again = stream, files, notes, follow, again
        self._checkpoints = Checkpoints(stream.stored)
        self._intake = Intake(stream.kind, options, notes, Records(stream.kind, options), FEEDING_BLOCK, follow)
        self._tails: list[Tail] = []
        self._generations = Generations(files, self._intake, self._checkpoints, self._tails)
        adopt(self._checkpoints, files.paths, self._generations.open)
        earlier = [] if again else filter(None, map(self._checkpoints.latest, files.paths))
        last = max(earlier, key=lambda checkpoint: checkpoint.saved, default=None)
        if last and last.records:
            self._intake.records.state = deepcopy(last.records)
        self._next_look = 0.0
        self._closed_any = False
        self.items = self.characters = 0

    def run(self) -> Iterator[Source | None]:
        """Feed everything. After each step it gives the source that was read, or None if there was nothing new."""
        try:
            for path in self._files.paths:
                yield from self._start(path, again=self._again)
            self._prune()
            while self._follow and (self._tails or self._files.folders):
                for tail in list(self._tails):
                    yield from self._poll(tail)
                yield from self._start_new_files()
                if self._closed_any:
                    self._prune()
                if all(tail.reading.idle for tail in self._tails):
                    yield None
                    time.sleep(_POLL_SECONDS)
        finally:
            for tail in self._tails:
                tail.source.close()

    def _prune(self) -> None:
        self._closed_any, stored = False, self._stream.stored
        if kept_since := stored.store.retrying(stored.kept_since):
            in_use = [tail.checkpoint for tail in self._tails if tail.checkpoint]
            prune(self._checkpoints, kept_since, in_use, self._generations.open)

    def _start_new_files(self) -> Iterator[Source]:
        if time.monotonic() < self._next_look:
            return
        self._next_look = time.monotonic() + _FOLDER_SECONDS
        paths = self._files.new_paths()
        adopt(self._checkpoints, paths, self._generations.open)
        for path in paths:
            with suppress(FileNotFoundError):
                if not self._generations.is_new_copy(path):
                    yield from self._start(path)

    def _start(self, path: str, *, again: bool = False) -> Iterator[Source]:
        """Feed what is new in a file, after what was left of the file that had its name before."""
        source = self._files.open(path)
        if not source.is_file:
            yield from self._catch_up(Tail(source, self._intake))
            return
        source.close()
        tail, older = None if again else self._generations.known(path), []
        if tail is None and not again and (latest := self._checkpoints.latest(path)):
            older = self._generations.rest_of(path, latest)
            self._notes.add(f"{path} was rotated or rewritten since it was last fed, so it is fed from its start.")
        current, before = tail or self._generations.fresh(path), self.items
        yield from self._drain(*older)
        yield from self._catch_up(current)
        unchanged = tail is not None and self.items == before and not self._follow
        self._notes.count("Files unchanged since they were fed", unchanged, path, "Use --again to add them once more.")

    def _drain(self, *tails: Tail) -> Iterator[Source]:
        """They are all open beforehand, so a rotation meanwhile changes nothing."""
        with ExitStack() as stack:
            for tail in tails:
                stack.callback(tail.source.close)
            for tail in tails:
                yield from self._read_to_end(tail)
                self._closed_any = True

    def _read_to_end(self, tail: Tail) -> Iterator[Source]:
        while not tail.reading.ended:
            self._send(tail, *tail.reading.step(last=True))
            yield tail.source

    def _catch_up(self, tail: Tail) -> Iterator[Source]:
        """Feed all there is. When following, the source stays open for more."""
        if not self._follow or (tail.source.is_file and not tail.source.can_grow):
            yield from self._drain(tail)
            return
        self._tails.append(tail)
        while tail in self._tails and tail.source.is_file and not tail.source.exhausted:
            yield from self._poll(tail)

    def _poll(self, tail: Tail) -> Iterator[Source]:
        source, reading = tail.source, tail.reading
        if source.was_overwritten():
            yield from self._after_truncation(tail)
        elif tail.retired_at is None and source.is_file and source.was_replaced():
            yield from self._after_replacement(tail)
        else:
            self._send(tail, *reading.step())
            yield source
            if tail.retired_at is not None and not reading.idle:
                tail.retired_at = time.monotonic()
            gone = tail.retired_at is None and source.was_deleted() and self._files.forget(source.path)
            if reading.ended or gone or time.monotonic() - (tail.retired_at or math.inf) > _LATE_WRITER_SECONDS:
                self._tails.remove(tail)
                yield from self._drain(tail)

    def _after_replacement(self, tail: Tail) -> Iterator[Source]:
        """Editors and copying tools put a longer version in a file's place. Anything else is a rotation."""
        path, checkpoint = tail.source.path, tail.checkpoint
        if checkpoint and tail.source.was_deleted() and (longer := self._generations.resumed(path, checkpoint)):
            tail.source.close()
            self._tails[self._tails.index(tail)] = longer
            return
        yield from self._read_to_end(tail)
        tail.retired_at, tail.reading.ended = time.monotonic(), False
        missed = self._generations.missed_after(tail)
        self._follow_successor(path)
        yield from self._drain(*missed)

    def _after_truncation(self, tail: Tail) -> Iterator[Source]:
        self._tails.remove(tail)
        self._closed_any = True
        with closing(tail.source):
            before = self.characters
            if tail.checkpoint and tail.characters:
                yield from self._drain(*self._generations.rest_of(tail.source.path, tail.checkpoint))
            if self.characters == before:  # no copy holds what was read and is not fed yet
                self._send(tail, *tail.reading.finish())
        if tail.retired_at is None and os.access(tail.source.path, os.F_OK):
            self._follow_successor(tail.source.path)

    def _follow_successor(self, path: str) -> None:
        if not self._generations.is_next_copy(path):
            self._tails.append(self._generations.fresh(path))

    def _send(self, tail: Tail, batch: Batch, used: str) -> None:
        if not used and not len(batch):
            return
        checkpoint = tail.checkpoint_after(used)
        move = None if checkpoint is None else self._checkpoints.move_to(checkpoint)
        self._stream.add_batch(batch, move=move, patience=math.inf if self._follow else 60)
        if checkpoint and move:
            tail.checkpoint = checkpoint
            self._checkpoints.remember(checkpoint, move.offset)
        self.items += len(batch)
        self.characters += len(used)
