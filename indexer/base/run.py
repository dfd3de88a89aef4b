"""Running a query's work on threads, while the caller stays free to watch and stop it."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

from indexer.base import limits

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_TICK_SECONDS = 0.05
_NANOSECONDS_PER_TASK = 400_000


class Run:
    """One query's threads, progress and stop signal.

    Each of `watchers` is called now and then on the asking thread, and stops the query by raising.
    """

    def __init__(self, *watchers: Callable[["Run"], None], threads: Callable[[], int] = limits.cores) -> None:
        self.watchers = list(watchers)
        self.threads = threads
        self.progress = ""
        self.stop = np.zeros(1, np.int32)
        """Long kernels poll this and return early. It is set only while `map` is failing, which discards their work."""
        self._awaited = 0.0

    def effort(self) -> float:
        """A clock for the asking thread, which runs only while that works or waits for the run's other threads."""
        return time.thread_time() + self._awaited

    def tick(self) -> None:
        for watcher in self.watchers:
            watcher(self)

    def parts(self, nanoseconds: float) -> int:
        """How many tasks to cut work of this estimated duration into; 1 if threads would not pay."""
        return max(1, min(int(nanoseconds / _NANOSECONDS_PER_TASK), 4 * self.threads()))

    def spread(self, work: Callable[[tuple[int, int]], None], rows: int, nanoseconds_each: float) -> None:
        """Call `work` on consecutive ranges that make up so many rows."""
        parts = self.parts(rows * nanoseconds_each)
        self.map(work, [(rows * part // parts, rows * (part + 1) // parts) for part in range(parts)], brief=parts == 1)

    def map(self, work: Callable[[Task], Outcome], tasks: Sequence[Task], *, brief: bool) -> list[Outcome]:
        """The outcome of each task, in order. `brief` work is done on the asking thread."""
        self.tick()
        if brief:
            return [work(task) for task in tasks]
        futures: list[Future[Outcome]] = []
        running: set[Future[Outcome]] = set()
        with ThreadPoolExecutor(cores := limits.cores()) as pool:
            try:
                while running or len(futures) < len(tasks):
                    threads = self.threads()  # in a full pool one more task can wait, so that no thread has to
                    while len(futures) < len(tasks) and len(running) < threads + (threads == cores):
                        futures.append(pool.submit(work, tasks[len(futures)]))
                        running.add(futures[-1])
                    self._awaited -= time.monotonic()
                    done, running = wait(running, _TICK_SECONDS, FIRST_COMPLETED)
                    self._awaited += time.monotonic()
                    for future in done:
                        future.result()
                    self.tick()
            except BaseException:
                self.stop[0] = 1
                pool.shutdown(cancel_futures=True)
                self.stop[0] = 0  # the caller may go on, and a set flag would make kernels skip their work
                raise
        return [future.result() for future in futures]
