"""Sharing a long count among workers. The coordinator counts whatever is unclaimed or late, so it never hangs."""

import time
from collections.abc import Callable

from indexer.base.run import Run
from indexer.gaps.counting import Assignment, Counter, Counts, Slice
from indexer.store import jobs
from indexer.store.boards import Board, Posting
from workers.held import HeldStream
from workers.presence import Presence

_GRACE_SECONDS = 0.25
"""A slice is late once the coordinator has waited this much longer than its own slowest slice took."""


class Coordinator:
    """The `Crew` of one query."""

    def __init__(self, held: HeldStream, presence: Presence) -> None:
        self._stream, self._presence = held.stream, presence
        self._origin = held.link, held.engine.version.first_item

    def size(self) -> int:
        return len(self._presence.free_peers(self._stream.id))

    def count(self, counter: Counter, assignment: Assignment, slices: list[Slice]) -> list[Counts]:
        stream, vocabulary = self._stream, counter.corpus.vocabulary
        board, slowest = Board(stream.store), 0.0
        done: dict[int, list[Counts]] = {}
        board.post(Posting(*self._origin, counter.gap, counter.depth, counter.tight, assignment, slices), vocabulary)
        try:
            for peer in self._presence.free_peers(stream.id):
                jobs.enqueue(stream.store, peer.name, jobs.HELP, stream.name, stream.id, board.token)
            while 0 <= (index := board.claim()) < len(slices):
                started = time.monotonic()
                done[index] = counter.count_slice(assignment, slices[index])
                slowest = max(slowest, time.monotonic() - started)
            late = time.monotonic() + slowest + _GRACE_SECONDS
            while len(done) < len(slices):
                counter.run.tick()
                if handed_in := board.collect(0.05, vocabulary):
                    done.setdefault(*handed_in)
                elif time.monotonic() > late:
                    index = min(set(range(len(slices))) - done.keys())
                    done[index] = counter.count_slice(assignment, slices[index])
        finally:
            board.close()
        return [counts for index in sorted(done) for counts in done[index]]


def help_with(board: Board, load: Callable[[], HeldStream], run: Run) -> None:
    """Count slices until none is left, if this worker's symbols and positions mean the same as the coordinator's."""
    if not board.is_open():
        return
    held = load()
    corpus, first_item = held.engine.corpus, held.engine.version.first_item
    posting = board.read(corpus.vocabulary)
    if posting is None or not held.includes(posting.link) or posting.first_item != first_item:
        return
    whole = posting.slices[0].start, posting.slices[-1].stop
    counter, index = Counter(corpus, posting.gap, posting.depth, posting.tight, run, *whole), board.claim()
    while 0 <= index < len(posting.slices):
        index = board.hand_in(index, counter.count_slice(posting.assignment, posting.slices[index]), corpus.vocabulary)
