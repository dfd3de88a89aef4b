"""What a worker does for each job."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from indexer.base.errors import IndexerError, StorageError, UnknownStreamError
from indexer.base.run import Run
from indexer.model.queries import GapQuery, Query, query_from_plain
from indexer.model.results import Answer, Result
from indexer.store import jobs, roster
from indexer.store.boards import Board
from indexer.store.connection import Store, StoreError
from indexer.store.segments import Segment
from indexer.store.streams import State, StoredStream
from indexer.store.tickets import Ticket
from workers.crew import Coordinator, help_with
from workers.held import HeldStream, HeldStreams
from workers.indexing import Indexing, StaleStateError
from workers.presence import Presence

log = logging.getLogger(__name__)

_CHECK_SECONDS = 0.3
_SAVE_SECONDS = 5.0


class CalledOffError(Exception):
    """Nobody waits for this work any more, or the worker is stopping."""


class Jobs:
    def __init__(self, store: Store, presence: Presence, held: HeldStreams) -> None:
        self._store, self._presence, self._held = store, presence, held
        self._chores_due = 0.0
        self.allowed: dict[str, Callable[..., None]] = {
            jobs.INDEX: self.index,
            jobs.ANSWER: self.answer,
            jobs.HELP: self.help,
        }
        """The only functions that a job can name."""

    def index(self, name: str, stream_id: str) -> None:
        with self._working(roster.indexing(stream_id)) as run, suppress(UnknownStreamError):
            try:
                indexing = self._indexing(StoredStream(self._store, name, stream_id), run)
                indexing.catch_up(should_pause=self._has_job_waiting)
                indexing.tidy()
            except StorageError as error:
                log.error("%r cannot be indexed: %s", name, error)
            else:
                held = self._held.by_id.get(stream_id)
                if held and not held.can_follow(indexing.state):
                    del self._held.by_id[stream_id]

    def answer(self, name: str, stream_id: str, token: str, plain_query: dict[str, Any]) -> None:
        stream = StoredStream(self._store, name, stream_id)
        ticket = Ticket(stream, token)
        with self._working(f"answering {stream_id}") as run:
            run.watchers.append(_while_wanted(lambda run: ticket.claim(self._presence.name, run.progress)))
            try:
                if ticket.claim(self._presence.name):  # it may hold even if its reply is lost
                    self._reply(ticket, stream, plain_query, run)
            except (CalledOffError, StoreError):
                self._presence.unreleased.append(ticket)
                raise

    def help(self, name: str, stream_id: str, token: str) -> None:
        """Count slices for another worker. If this fails, that worker counts them itself."""
        stream, board = StoredStream(self._store, name, stream_id), Board(self._store, token)
        with self._working(roster.helping(stream_id)) as run, suppress(IndexerError, StaleStateError):
            run.watchers.append(_while_wanted(lambda run: board.is_open()))
            help_with(board, lambda: self._held.current(stream, stream.state_to_work_on(), run), run)

    def between_jobs(self) -> None:
        """Once a second: do what the sweep found, let go of dropped streams, and store Nettree state."""
        if time.monotonic() < self._chores_due:
            return
        backlogged, self._presence.backlogged = self._presence.backlogged, []
        for stream in backlogged:
            self.index(stream.name, stream.id)
        with self._working(""):
            self._held.keep_only({stream.id for stream in StoredStream.every(self._store)})
            for held in self._held.by_id.values():
                held.save_tracked(older_than=_SAVE_SECONDS)
        self._chores_due = time.monotonic() + 1

    def _reply(self, ticket: Ticket, stream: StoredStream, plain_query: dict[str, Any], run: Run) -> None:
        try:
            query = query_from_plain(plain_query)
            ticket.answer(query, *self._answer(stream, query, run))
        except (CalledOffError, StoreError):
            raise
        except IndexerError as error:
            ticket.fail(error)
        except Exception as error:
            log.exception("A query on %r failed", stream.name)
            self._held.by_id.pop(stream.id, None)
            cause = f"{type(error).__name__}: {error}"
            ticket.fail(IndexerError(f"The worker failed on this query ({cause}). Its log has more."))

    def _answer(self, stream: StoredStream, query: Query, run: Run) -> tuple[Answer[Any], State]:
        held, state = self._current(stream, run)
        if isinstance(query, GapQuery):
            held.restore_tracked(query.gap)
            held.engine.whole.gaps.crew = Coordinator(held, self._presence)
        answer = held.engine.answer(query, run)
        if isinstance(query, GapQuery) and isinstance(answer, Result) and answer.scanned:
            held.unsaved.setdefault(query.gap, time.monotonic())
            if answer.scanned >= held.engine.corpus.size:
                held.save_tracked()
        if lost := state.manifest.left_out:
            answer.notes.append(f"{lost:,} items could not be indexed and are left out. `indexer status` says why.")
        return answer, state

    def _current(self, stream: StoredStream, run: Run) -> tuple[HeldStream, State]:
        """The stream in memory, with everything that has been acknowledged so far."""
        while True:
            indexing = self._indexing(stream, run)
            indexing.catch_up()
            with suppress(StaleStateError):
                return self._held.current(stream, indexing.state, run), indexing.state

    def _indexing(self, stream: StoredStream, run: Run) -> Indexing:
        def committed(segment: Segment, first_item: int) -> None:
            if held := self._held.by_id.get(stream.id):
                held.take(segment, first_item, indexing.state)

        indexing = Indexing(stream, run, committed)
        return indexing

    def _has_job_waiting(self) -> bool:
        return not jobs.queue_of(self._store, self._presence.name).is_empty()

    @contextmanager
    def _working(self, task: str) -> Iterator[Run]:
        def stop_with_worker(run: Run) -> None:
            if self._presence.stopping.is_set():
                raise CalledOffError

        with self._presence.busy_with(task), suppress(CalledOffError):
            try:
                yield Run(stop_with_worker, threads=self._presence.threads)
            except MemoryError:
                self._held.by_id.clear()  # one may be half updated, and the worker goes on
                raise
        self._held.trim()


def _while_wanted(is_wanted: Callable[[Run], bool]) -> Callable[[Run], None]:
    """A watcher that asks now and then, and calls the work off at the first no."""
    due = time.monotonic() + _CHECK_SECONDS

    def watch(run: Run) -> None:
        nonlocal due
        if time.monotonic() > due:
            if not is_wanted(run):
                raise CalledOffError
            due = time.monotonic() + _CHECK_SECONDS

    return watch
