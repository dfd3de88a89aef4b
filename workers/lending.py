"""Lending the streams in memory to a worker's threads, each to one thread at a time."""

import copy
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from weakref import WeakSet, WeakValueDictionary

from indexer.base.arrays import Column
from indexer.base.errors import IndexerError
from indexer.base.run import Run
from indexer.corpus.corpus import Corpus
from indexer.corpus.originals import Originals
from indexer.corpus.vocabulary import Vocabulary
from indexer.engine.engine import Engine
from indexer.engine.log import Log, LogViews
from indexer.engine.scope import Scope
from indexer.store.connection import StoreError
from workers.held import HeldStream, HeldStreams
from workers.indexing import StaleStateError
from workers.presence import CalledOffError

_WORTH_WAITING_SECONDS = 0.1
"""A loan that is younger may well end soon, and a copy lacks the live view and the tracked patterns."""
_TICK_SECONDS = 0.1


class _Loan(NamedTuple):
    stream_id: str
    own: HeldStreams
    since: float
    nbytes: int


class Lending:
    """A stream is off the shelf while it is lent. Its items change, and it is copied, only in the stream's turn."""

    def __init__(self, shelf: HeldStreams) -> None:
        self._shelf, self._returned = shelf, threading.Condition()
        self._loans: list[_Loan] = []
        self._copies: WeakSet[HeldStream] = WeakSet()
        self._turns: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    def on_shelf(self) -> list[HeldStream]:
        with self._returned:
            return list(self._shelf.by_id.values())

    @contextmanager
    def turn(self, stream_id: str, run: Run, patience: float = float("inf")) -> Iterator[None]:
        """Inside, no other thread indexes or loads this stream."""
        deadline = time.monotonic() + patience
        with self._returned:
            lock = self._turns.setdefault(stream_id, threading.Lock())
        while not lock.acquire(timeout=_TICK_SECONDS):
            run.tick()
            if time.monotonic() > deadline:
                raise CalledOffError
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def loan(self, stream_id: str, needed_since: float | None = None) -> Iterator[HeldStreams]:
        """Streams for the caller alone, with this one if it is on the shelf. Whatever they hold in the end goes back.

        With `needed_since`, in the stream's turn, one that is out is awaited for a moment and then copied.
        """
        own = HeldStreams()
        with self._returned:
            while needed_since and (seconds := self._worth_waiting(stream_id, needed_since)) > 0:
                self._returned.wait(seconds)
            held = self._shelf.by_id.pop(stream_id, None)
            out = [lent for loan in self._loans if (lent := loan.own.by_id.get(stream_id))]
            loan = _Loan(stream_id, own, time.monotonic(), held.engine.nbytes if held else 0)
            self._loans.append(loan)
            if held:
                own.by_id[stream_id] = held
        try:
            if needed_since and out and not held:
                own.by_id[stream_id] = self._copy_of(out[-1])
            yield own
        except (CalledOffError, IndexerError, StaleStateError, StoreError):
            raise
        except BaseException:
            own.by_id.clear()  # it may be half updated
            raise
        finally:
            self._take_back(loan)

    def trim(self) -> None:
        with self._returned:
            self._shelf.trim()
            self._shelf.nbytes += sum(loan.nbytes for loan in self._loans)

    def keep_only(self, stream_ids: set[str]) -> None:
        with self._returned:
            self._shelf.keep_only(stream_ids)
        self.trim()

    def _worth_waiting(self, stream_id: str, needed_since: float) -> float:
        starts = [loan.since for loan in self._loans if loan.stream_id == stream_id]
        if stream_id in self._shelf.by_id or not starts:
            return 0
        return min(needed_since, starts[-1]) + _WORTH_WAITING_SECONDS - time.monotonic()

    def _copy_of(self, held: HeldStream) -> HeldStream:
        """The same items under new miners, since a query is changing the old ones."""
        twin: HeldStream = _copied(held)
        twin.unsaved.clear()
        with self._returned:
            self._copies.add(twin)
        return twin

    def _take_back(self, loan: _Loan) -> None:
        with self._returned:
            self._loans.remove(loan)
            held = loan.own.by_id.get(loan.stream_id)
            if held and not (held in self._copies and loan.stream_id in self._shelf.by_id):
                self._shelf.by_id[loan.stream_id] = held
            loan.own.by_id.clear()  # a job's closures may outlive it, and must not keep a stream that was replaced
            self._returned.notify_all()


def _copied(value: Any) -> Any:
    """A copy of whatever new items would change. Symbols are only ever appended, so both can read the same ones."""
    if isinstance(value, list | dict | set):
        return value.copy()
    if isinstance(value, Column):
        return Column.of(value.values.copy())
    if isinstance(value, Scope):
        return Scope(_copied(value.corpus), tracking=True)
    if isinstance(value, LogViews):
        return LogViews(tracking=True)
    if not isinstance(value, HeldStream | Engine | Log | Corpus | Originals | Vocabulary):
        return value
    twin = copy.copy(value)
    for name, part in list(vars(value).items()):
        is_shared = isinstance(value, Corpus) and part is value.symbols
        setattr(twin, name, Column.of(part.values) if is_shared else _copied(part))
    return twin
