"""Sharing a worker among queries whose cost nobody knows beforehand.

Every query starts in the first lane, and moves to the next when it has had that lane's time. So slow queries fill only
the later lanes, however many there are, and the lanes' places bound the memory that they take.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from indexer.base.run import Run

_TICK_SECONDS = 0.1
_LEAST_EFFORT = 0.5
"""A query stays until it has worked for this share of its lane's time. On a crowded machine, any looks slow."""


class Lane(NamedTuple):
    seconds: float
    """Infinite for the last lane."""
    places: int


class _TurnedOutError(Exception):
    """The work has had its time, and the next lane is full."""


class Lanes:
    def __init__(self, *lanes: Lane) -> None:
        self.lanes, self.lock = lanes, threading.Lock()
        self.free = [lane.places for lane in lanes]
        self.waiting: list[list[Place]] = [[] for _ in lanes]

    @property
    def taken(self) -> int:
        return sum(lane.places for lane in self.lanes) - sum(self.free)

    @contextmanager
    def joined(self) -> Iterator["Place"]:
        place = Place(self)
        try:
            yield place
        finally:
            place.leave()


class Place:
    """One query's way through the lanes."""

    def __init__(self, lanes: Lanes) -> None:
        self._lanes, self._lane, self._arrived = lanes, 0, time.monotonic()
        self._is_in = threading.Event()

    @property
    def is_next_behind_slow_work(self) -> bool:
        return self._lane > 1 and self._lanes.waiting[self._lane][:1] == [self]

    def take(self) -> bool:
        """Whether it has a place in its lane. If not, it is in line for one."""
        lanes, waiting = self._lanes, self._lanes.waiting[self._lane]
        with lanes.lock:
            if not self._is_in.is_set() and self not in waiting:
                if lanes.free[self._lane]:
                    lanes.free[self._lane] -= 1
                    self._is_in.set()
                else:
                    waiting.append(self)
            return self._is_in.is_set()

    def wait(self, run: Run) -> None:
        if not self.take():
            before, run.progress = run.progress, "waiting for other queries"
            while not self._is_in.wait(_TICK_SECONDS):
                run.tick()
            run.progress = before

    @contextmanager
    def running(self, run: Run, *, pausing: bool = False) -> Iterator[None]:
        """Work that finds the next lane full is broken off, which frees its memory; or else it pauses."""
        lanes, started, effort = self._lanes, time.monotonic(), run.effort()

        def move_on(run: Run) -> None:
            nonlocal started, effort
            spent = min(time.monotonic() - started, (run.effort() - effort) / _LEAST_EFFORT)
            if spent > lanes.lanes[self._lane].seconds and self._is_in.is_set():
                if not (pausing or lanes.free[self._lane + 1]):
                    raise _TurnedOutError
                self._move_on()
                self.wait(run)
                started, effort = time.monotonic(), run.effort()

        run.watchers.append(move_on)
        try:
            yield
        except _TurnedOutError:
            self._move_on()
        finally:
            run.watchers.remove(move_on)

    def leave(self, *, overran: bool = False) -> None:
        """Pass the place to the oldest in line. After slow work it goes to the newest, so as to overtake a burst."""
        lanes, waiting = self._lanes, self._lanes.waiting[self._lane]
        with lanes.lock:
            if self in waiting:
                waiting.remove(self)
            elif self._is_in.is_set() and waiting:
                successor = (max if overran else min)(waiting, key=lambda place: place._arrived)
                waiting.remove(successor)
                successor._is_in.set()
            elif self._is_in.is_set():
                lanes.free[self._lane] += 1
            self._is_in.clear()

    def _move_on(self) -> None:
        self.leave(overran=True)
        self._lane += 1
