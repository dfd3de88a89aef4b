"""What a worker does for each job. Each runs on a thread, so that a slow one holds up no other."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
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
from workers.apart import reply_apart
from workers.crew import Coordinator, help_with
from workers.held import HeldStream, HeldStreams
from workers.indexing import Indexing, StaleStateError
from workers.lanes import Lane, Lanes, Place
from workers.lending import Lending
from workers.presence import CalledOffError, Presence

log = logging.getLogger(__name__)

_CHECK_SECONDS = 0.3
_INDEXING_THREADS = 2
_GATHERING_SECONDS = 0.025
"""Batches gather for a commit, since a producer must wake a worker again after each. A query does not wait for this."""
_MOST_QUERIES = 10_000
"""A query that waits has a thread, and nothing else."""
_HAND_OVER_SECONDS = 1.0
"""By then a worker that was handed a slow query has said that it is busy."""

_QUERY_LANES = Lane(0.3, 4), Lane(1, 2), Lane(8, 1), Lane(math.inf, 1)
_LOADING_LANES = Lane(0.3, _MOST_QUERIES), Lane(math.inf, 2)
_APART_LANES = Lane(10, 2), Lane(math.inf, 1)


class Jobs:
    def __init__(self, store: Store, presence: Presence, held: HeldStreams) -> None:
        self._store, self._presence, self.lending = store, presence, Lending(held)
        self._queries, self._loading, self._apart = Lanes(*_QUERY_LANES), Lanes(*_LOADING_LANES), Lanes(*_APART_LANES)
        self._answerers, self._indexers = ThreadPoolExecutor(_MOST_QUERIES), ThreadPoolExecutor(_INDEXING_THREADS)
        self.to_index: set[str] = set()
        """Streams that wait for an indexing thread."""
        self._hand_over_due = 0.0
        self.allowed: dict[str, Callable[..., None]] = {
            jobs.INDEX: self.index_soon,
            jobs.ANSWER: partial(_start, self._answerers, self.answer),
            jobs.ANSWER_APART: partial(_start, self._answerers, partial(self.answer, apart=True)),
            jobs.HELP: partial(_start, self._answerers, self.help),
        }
        """The only functions that a job can name."""

    def index_soon(self, name: str, stream_id: str) -> None:
        def index_at(due: float) -> None:
            time.sleep(max(0, due - time.monotonic()))
            self.index(name, stream_id)

        if stream_id not in self.to_index:
            self.to_index.add(stream_id)
            _start(self._indexers, index_at, time.monotonic() + _GATHERING_SECONDS)

    def index(self, name: str, stream_id: str) -> None:
        def committed(segment: Segment, first_item: int) -> None:
            with self.lending.loan(stream_id) as own:
                if held := own.by_id.get(stream_id):
                    held.take(segment, first_item, indexing.state)

        self.to_index.discard(stream_id)
        with (
            self._working(roster.indexing(stream_id), is_awaited=False) as run,
            self.lending.turn(stream_id, run, patience=1),  # a sweep will come back to it
            suppress(UnknownStreamError),
        ):
            try:
                indexing = Indexing(StoredStream(self._store, name, stream_id), run, committed)
                indexing.catch_up(should_pause=lambda: bool(self.to_index - {stream_id}))
                indexing.tidy()
            except StorageError as error:
                log.error("%r cannot be indexed: %s", name, error)
            else:
                with self.lending.loan(stream_id) as own:
                    if (held := own.by_id.get(stream_id)) and not held.can_follow(indexing.state):
                        own.by_id.clear()

    def answer(self, name: str, stream_id: str, token: str, plain_query: dict[str, Any], apart: bool = False) -> None:
        stream = StoredStream(self._store, name, stream_id)
        ticket, reply = Ticket(stream, token), self._reply_apart if apart else self.reply
        with self._working(f"answering {stream_id}") as run:
            run.watchers.append(_while_wanted(lambda run: ticket.claim(self._presence.name, run.progress)))
            try:
                if ticket.claim(self._presence.name):  # it may hold even if its reply is lost
                    reply(ticket, stream, plain_query, run)
            except (CalledOffError, StoreError):
                self._presence.unreleased.append(ticket)
                raise

    def help(self, name: str, stream_id: str, token: str) -> None:
        """Count slices for another worker. If this fails, that worker counts them itself."""

        def load() -> HeldStream:
            with self.lending.turn(stream_id, run):
                own = loans.enter_context(self.lending.loan(stream_id, time.monotonic()))
                return own.current(stream, stream.state_to_work_on(), run)

        stream, board = StoredStream(self._store, name, stream_id), Board(self._store, token)
        with (
            self._working(roster.helping(stream_id)) as run,
            suppress(IndexerError, StaleStateError),
            ExitStack() as loans,
        ):
            run.watchers.append(_while_wanted(lambda run: board.is_open()))
            help_with(board, load, run)

    def save_tracked(self, older_than: float = 0) -> None:
        for stream_id in [held.stream.id for held in self.lending.on_shelf() if held.unsaved]:
            with self.lending.loan(stream_id) as own:
                for held in own.by_id.values():
                    held.save_tracked(older_than)

    def finish(self) -> None:
        """Wait for the jobs of a worker that is stopping, which call themselves off."""
        for pool in (self._answerers, self._indexers):
            pool.shutdown(cancel_futures=True)

    def reply(self, ticket: Ticket, stream: StoredStream, plain_query: dict[str, Any], run: Run) -> None:
        try:
            query = query_from_plain(plain_query)
            answer, state = self._answer(stream, query, run)
            self._presence.finishing()
            ticket.answer(query, answer, state)
        except (CalledOffError, StoreError):
            raise
        except IndexerError as error:
            ticket.fail(error)
        except Exception as error:
            log.exception("A query on %r failed", stream.name)
            cause = f"{type(error).__name__}: {error}"
            ticket.fail(IndexerError(f"The worker failed on this query ({cause}). Its log has more."))

    def _reply_apart(self, ticket: Ticket, stream: StoredStream, plain_query: dict[str, Any], run: Run) -> None:
        try:
            with self._apart.joined() as place:
                while True:
                    place.wait(run)
                    with place.running(run):
                        return reply_apart([self._store.url, stream.name, stream.id, ticket.token, plain_query], run)
        except IndexerError as error:
            ticket.fail(error)

    def _answer(self, stream: StoredStream, query: Query, run: Run) -> tuple[Answer[Any], State]:
        """A query that waits for its lane holds no stream meanwhile."""
        with self._queries.joined() as place:
            run.watchers.append(lambda run: self._hand_over(place))
            while True:
                with self._current(stream, run) as (held, state):
                    if place.take():
                        with place.running(run):
                            return self._mine(held, state, query, run), state
                place.wait(run)

    def _hand_over(self, place: Place) -> None:
        """Let go of a query that waits behind a slow one, so that its client sends it to an idle worker."""
        if place.is_next_behind_slow_work and time.monotonic() > self._hand_over_due and self._presence.has_idle_peer():
            self._hand_over_due = time.monotonic() + _HAND_OVER_SECONDS
            raise CalledOffError

    def _mine(self, held: HeldStream, state: State, query: Query, run: Run) -> Answer[Any]:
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
        return answer

    @contextmanager
    def _current(self, stream: StoredStream, run: Run) -> Iterator[tuple[HeldStream, State]]:
        """The stream in memory for this thread alone, with everything that has been acknowledged so far."""
        needed_since = time.monotonic()
        with ExitStack() as loans:
            with self.lending.turn(stream.id, run), self._loading.joined() as place:
                own = loans.enter_context(self.lending.loan(stream.id, needed_since))
                place.wait(run)
                with place.running(run, pausing=True):
                    current = _caught_up(own, stream, run)
            yield current

    @contextmanager
    def _working(self, name: str, *, is_awaited: bool = True) -> Iterator[Run]:
        """Work that nobody awaits has no timeout, so it must make progress to show that it does not hang."""
        progress = ""

        def watch(run: Run) -> None:
            nonlocal progress
            if self._presence.stopping.is_set():
                raise CalledOffError
            if is_awaited or run.progress != progress:
                task.moved, progress = time.monotonic(), run.progress

        with self._presence.busy_with(name) as task, suppress(CalledOffError):
            try:
                yield Run(watch, threads=lambda: max(1, self._presence.threads() // max(1, self._queries.taken)))
            except MemoryError:
                self.lending.keep_only(set())  # so that the worker can go on
                raise
        self.lending.trim()


def _start(pool: ThreadPoolExecutor, job: Callable[..., None], *arguments: Any) -> None:
    def run() -> None:
        try:
            job(*arguments)
        except StoreError as error:
            log.warning("A job was broken off: %s", error)
        except Exception:
            log.exception("A job failed")

    pool.submit(run)


def _caught_up(own: HeldStreams, stream: StoredStream, run: Run) -> tuple[HeldStream, State]:
    def committed(segment: Segment, first_item: int) -> None:
        if held := own.by_id.get(stream.id):
            held.take(segment, first_item, indexing.state)

    while True:
        indexing = Indexing(stream, run, committed)
        indexing.catch_up()
        with suppress(StaleStateError):
            return own.current(stream, indexing.state, run), indexing.state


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
