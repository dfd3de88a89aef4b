"""The RQ worker: long-lived, limited to known jobs, and able to outlast Redis."""

import logging
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any, ClassVar

from rq import Queue, SimpleWorker
from rq.exceptions import DequeueTimeout
from rq.job import Job
from rq.suspension import is_suspended

from indexer.store.connection import Store, StoreError
from indexer.store.jobs import MsgpackSerializer, queue_of
from indexer.warm_up import warm_up
from workers import lifetime
from workers.held import HeldStreams
from workers.jobs import Jobs
from workers.presence import Presence
from workers.sweeping import keep_sweeping

log = logging.getLogger(__name__)

_RQ_HEARTBEAT_SECONDS = 20
_HUNG_SECONDS = 600
"""A worker ends if its loop or one of its jobs stands still for this long."""
_SWITCH_SECONDS = 0.0005
"""A small query waits for the interpreter lock hundreds of times, and by default for 5 ms each time."""


class AllowedJob(Job):
    """A job that can run only the functions in `allowed`. RQ would import whatever a job names."""

    allowed: ClassVar[dict[str, Callable[..., None]]] = {}

    @property
    def func(self) -> Callable[..., None]:
        if self.instance is not None or self.func_name not in self.allowed:
            raise PermissionError(f"{self.func_name!r} is not a job that this worker runs")
        return self.allowed[self.func_name]

    success_callback = failure_callback = stopped_callback = property(lambda self: None)

    def send_webhooks(self, *arguments: Any, **options: Any) -> None:
        """A job cannot make the worker call a URL."""


class _Worker(SimpleWorker):
    """Starts jobs in its own process, so that streams stay in memory between them."""

    presence: Presence
    watchdog: "_Watchdog"
    beat_due = 0.0

    def subscribe(self) -> None:
        """Take no commands over pub/sub. Leaving that channel can also stall a stop."""

    def _install_signal_handlers(self) -> None:
        """`run_worker` handles signals. RQ's handler raises in mid-dequeue, which strands a job."""

    def check_for_suspension(self, burst: bool) -> None:
        """The loop below waits instead. RQ's wait outlasts a signal to stop."""

    def heartbeat(self, timeout: int | None = None, pipeline: Any = None) -> None:
        """RQ would beat twice for each job."""
        if time.monotonic() > self.beat_due:
            super().heartbeat(timeout, pipeline)
            self.beat_due = time.monotonic() + _RQ_HEARTBEAT_SECONDS

    def execute_job(self, job: Job, queue: Queue) -> None:
        """Start it and forget it. RQ's records of a run take a dozen round trips, while the next query waits."""
        try:
            job.func(*job.args)
        except Exception as error:
            log.error("A job was refused: %s", error)
        with suppress(StoreError), self.connection.pipeline() as pipeline:
            pipeline.lrem(queue.intermediate_queue_key, 1, job.id)
            pipeline.delete(job.key)
            pipeline.execute()

    def dequeue_job_and_maintain_ttl(self, timeout: int | None, max_idle_time: int | None = None) -> Any:
        """Wait for a job until the worker is told to stop, through any outage of Redis.

        RQ's own loop backs off for up to a minute, and makes five writes a job that each wait for the disk.
        """
        away = False
        while not self.presence.stopping.is_set():
            try:
                self.watchdog.feed()
                self.heartbeat()
                away = False
                if is_suspended(self.connection):
                    self.presence.stopping.wait(1)
                    continue
                return Queue.dequeue_any(self.queues, 1, self.connection, AllowedJob, MsgpackSerializer)
            except DequeueTimeout:
                continue
            except StoreError as error:
                if not away:
                    log.warning("Waiting for Redis: %s", error)
                away, self.beat_due = True, 0.0
                self.presence.stopping.wait(0.2)
        return None


class _Watchdog:
    def __init__(self, presence: Presence) -> None:
        self._presence, self._due = presence, 0.0

    def feed(self) -> None:
        if time.monotonic() > self._due:
            lifetime.end_in(_HUNG_SECONDS - self._presence.longest_stall())
            self._due = time.monotonic() + _HUNG_SECONDS / 100


def run_worker(store: Store) -> None:
    """Serve jobs until SIGTERM or SIGINT."""
    store.check_durable()
    warm_up()
    sys.setswitchinterval(_SWITCH_SECONDS)
    held = HeldStreams()
    presence = Presence(store, held)
    jobs, watchdog = Jobs(store, presence, held), _Watchdog(presence)
    AllowedJob.allowed = jobs.allowed

    def stop(signal_number: int, frame: FrameType | None) -> None:
        threading.Thread(target=presence.stopping.set).start()  # the interrupted code may hold the event's lock

    for signal_number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(signal_number, stop)
    presence.start()
    (sweeper := threading.Thread(target=keep_sweeping, args=(store, presence, jobs), daemon=True)).start()
    log.info("Ready for jobs from %s", store.address)
    while not presence.stopping.is_set():
        watchdog.feed()
        with suppress(StoreError):  # a full Redis refuses RQ's own writes until the sweep's expiry has made room
            queue = queue_of(store, presence.name)
            worker = _Worker(
                [queue], connection=queue.connection, job_class=AllowedJob, serializer=MsgpackSerializer, worker_ttl=20
            )
            worker.presence, worker.watchdog = presence, watchdog
            worker.work(logging_level="ERROR")
        presence.stopping.wait(0.5)
    lifetime.end_in(lifetime.STOP_SECONDS)
    sweeper.join(2)
    jobs.finish()
    with suppress(StoreError):
        jobs.save_tracked()
    presence.stop()
