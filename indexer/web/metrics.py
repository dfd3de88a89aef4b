"""Prometheus metrics: the service's state, read at each scrape, and what this process has served."""

import threading
from collections.abc import Iterator
from contextlib import suppress

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import Response

from indexer.api.stream import Stream
from indexer.base.errors import ServiceError
from indexer.ingest.posted.receipts import Receipt
from indexer.web.backend import Backend

_TEXT_FORMAT = "text/plain; version=0.0.4"
_LATENCY_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120, 600)
_OUTCOMES = ("accepted", "rejected", "malformed_times")

_OF_STREAMS = (
    (GaugeMetricFamily, "items", "items", "Items that are indexed and kept."),
    (GaugeMetricFamily, "backlog_items", "pending", "Items that are acknowledged and not yet indexed."),
    (GaugeMetricFamily, "lag_seconds", "lag", "How long the oldest of those has waited."),
    (GaugeMetricFamily, "symbols", "symbols", "Symbols that are stored."),
    (GaugeMetricFamily, "bytes", "bytes", "Bytes in Redis."),
    (GaugeMetricFamily, "items_per_second", "rate", "The recent rate of arrival, from all producers."),
    (CounterMetricFamily, "acknowledged_items", "acknowledged", "Items ever acknowledged, from all producers."),
)


class Metrics:
    def __init__(self, backend: Backend) -> None:
        self._registry = registry = CollectorRegistry()
        registry.register(_ServiceState(backend))
        ProcessCollector(registry=registry)
        self.query_seconds = Histogram(
            "indexer_query_seconds", "Time to answer over HTTP.", ["query"], buckets=_LATENCY_BUCKETS, registry=registry
        )
        self.errors = Counter("indexer_http_errors", "Refused and failed requests.", ["status"], registry=registry)
        self.errors.labels(401)  # from zero, so that an alert on its increase sees the first
        self.watchers = Gauge("indexer_http_watchers", "Open event streams.", registry=registry)
        self.records = PostedRecords(backend)
        registry.register(self.records)

    def scrape(self, request: Request) -> Response:
        return Response(generate_latest(self._registry), media_type=_TEXT_FORMAT)


class PostedRecords(Collector):
    """Counts go by a stream's creation id, so they end with the stream, whoever drops it."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._counts: dict[str, tuple[str, dict[str, int]]] = {}
        """By id: the stream's name, and its records by outcome."""
        self._lock = threading.Lock()

    def count(self, stream: Stream, receipt: Receipt) -> None:
        if stream.stored.id not in self._counts:  # there may be no scrapes
            self._forget_dropped()
        with self._lock:
            _, counts = self._counts.setdefault(stream.stored.id, (stream.name, dict.fromkeys(_OUTCOMES, 0)))
            for outcome in _OUTCOMES:
                counts[outcome] += getattr(receipt, outcome)

    def collect(self) -> Iterator[Metric]:
        self._forget_dropped()
        metric = CounterMetricFamily("indexer_http_records", "Posted records.", labels=["stream", "outcome"])
        for name, counts in dict(self._counts.copy().values()).items():
            for outcome, count in counts.items():
                metric.add_metric([name, outcome], count)
        yield metric

    def _forget_dropped(self) -> None:
        counted = set(self._counts)  # before asking, so that a stream created meanwhile stays
        with suppress(ServiceError):
            for dropped in counted - self._backend.stream_ids():
                self._counts.pop(dropped, None)


class _ServiceState(Collector):
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def collect(self) -> Iterator[Metric]:
        try:
            status = self._backend.status()
        except ServiceError:
            status = None
        yield GaugeMetricFamily("indexer_redis_up", "Whether Redis answers.", status is not None)
        if status is None:
            return
        redis, workers = status["redis"], status["workers"]
        yield GaugeMetricFamily("indexer_redis_memory_bytes", "Memory that Redis uses.", redis["memory"])
        yield GaugeMetricFamily("indexer_redis_max_memory_bytes", "Its limit, or 0.", redis["max_memory"] or 0)
        yield GaugeMetricFamily("indexer_workers", "Live workers.", len(workers))
        yield GaugeMetricFamily("indexer_workers_busy", "Those at work.", sum(worker["busy"] for worker in workers))
        memory = GaugeMetricFamily("indexer_worker_memory_bytes", "Bytes of streams in memory.", labels=["worker"])
        for worker in workers:
            memory.add_metric([worker["name"]], worker["memory"])
        yield memory
        for family, name, field, meaning in _OF_STREAMS:
            metric = family(f"indexer_stream_{name}", meaning, labels=["stream"])
            for stream, values in status["streams"].items():
                if values.get(field) is not None:
                    metric.add_metric([stream], values[field])
            yield metric
