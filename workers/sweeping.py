"""A worker's chores: finding work that no job announced, and clearing up. An idle stream costs them nothing."""

import logging
import math
from contextlib import suppress

from indexer.base.errors import StorageError, UnknownStreamError
from indexer.store import agenda, roster
from indexer.store.connection import Store, StoreError
from indexer.store.streams import State, StoredStream
from workers.indexing import has_work
from workers.jobs import Jobs
from workers.presence import Presence

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 1.0
_SWEEPS_PER_CLEARING = 5
_FORGET_AFTER_SECONDS = 30.0


def keep_sweeping(store: Store, presence: Presence, jobs: Jobs) -> None:
    """The first sweep looks at every stream, since an upgrade gives work to streams that are not on the agenda."""
    due, sweeps = agenda.Agenda(store), 0
    while not presence.stopping.wait(_SWEEP_SECONDS):
        try:
            for stream in due.streams() if sweeps else StoredStream.every(store):
                if not sweeps or presence.is_first_for(stream.id):
                    _look_at(stream, presence, jobs)
            sweeps += 1
            if not sweeps % _SWEEPS_PER_CLEARING:
                _clear_up(store, presence, jobs)
        except StoreError:  # the main thread reports on Redis
            continue
        except Exception:
            log.exception("A sweep failed")


def _look_at(stream: StoredStream, presence: Presence, jobs: Jobs) -> None:
    with suppress(UnknownStreamError, StorageError):
        state = stream.state_to_work_on()
        stream.forget_old_batch_ids()
        agenda.schedule(stream, state, _next_work(state))
        if has_work(state) and presence.is_first_for(stream.id):
            jobs.index_soon(stream.name, stream.id)


def _next_work(state: State) -> float:
    """When the stream will have work if nothing is added, by Redis's clock."""
    if has_work(state):
        return 0
    segments = state.manifest.segments
    return segments[0].first_arrival + state.keep_seconds if state.keep_seconds and segments else math.inf


def _clear_up(store: Store, presence: Presence, jobs: Jobs) -> None:
    for worker in roster.everyone(store):
        if worker.silent > _FORGET_AFTER_SECONDS and worker.name != presence.name:
            roster.forget(store, worker.name)
    if held := {held.stream.id for held in jobs.lending.on_shelf()}:
        existing = agenda.stream_ids(store)
        if not held <= existing:
            jobs.lending.keep_only(existing)
    jobs.save_tracked(older_than=_SWEEP_SECONDS * _SWEEPS_PER_CLEARING / 2)
