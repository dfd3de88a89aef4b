"""Generated sample streams for `indexer serve --demo`."""

import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from indexer.api.service import Service
from indexer.api.stream import Stream
from indexer.base.errors import IndexerError
from indexer.model.queries import Patterns, Phrases, Query, Templates, Top, query_from_plain

_STEP_SECONDS = 1.0
_ITEMS_PER_STEP = 5
_KEPT_STEPS = 300
_STORY_SECONDS = 25
_INCIDENT_EVERY_SECONDS, _INCIDENT_SECONDS = 180, 40

_ROUTINE = {
    "INFO shop.Cart - Added item {item} to the cart of user {user}": 30,
    "INFO shop.Search - Search returned {count} results in {time}ms": 24,
    "INFO shop.Pay - Payment accepted for order {order} in {time}ms": 12,
    "INFO shop.Login - Accepted password for user {user} from {address}": 9,
    "DEBUG shop.Cache - Evicted {count} entries": 6,
    "WARN shop.Login - Failed password for user {user} from 203.0.113.9": 3,
    "WARN shop.Search - Slow query took {slow}ms": 1,
}
_INCIDENT = {
    "ERROR shop.Pay - Payment failed for order {order}: gateway 10.0.4.{gateway} timed out": 45,
    "WARN shop.Pay - Retrying the gateway in {count}s": 20,
    "WARN shop.Pay - Payment failed over to the backup gateway": 4,
}
"""Log entries, with how common each is. These join the routine for a while."""
_USERS = ("ann", "bob", "chen", "dana", "emeka", "farah")
_FIRMS = ("Northwind", "Contoso", "Harbour Freight", "Blue Ridge Mining", "Orchard Foods", "Vela Energy")
_CLAUSES = (
    "said its board declared a quarterly dividend of {} cents a share",
    "agreed in principle to buy {} stores for an undisclosed sum",
    "expects first quarter earnings to rise by {} percent",
    "filed with the exchange to offer {} million common shares",
    "will close {} plants by the end of the year",
)
_ENDINGS = (
    "",
    "",
    " Terms were not disclosed.",
    " A spokesman declined to comment.",
    " The deal is subject to approval.",
)
_BREAKING = (
    "halted trading in its shares pending an announcement",
    "recalled {} thousand units after reports of a faulty battery",
    "warned that the port strike will delay shipments",
    "rejected a takeover bid as too low",
    "named a new chief executive with immediate effect",
    "cut its forecast because of the strong dollar",
    "reported an outage at its main data centre",
    "won a contract worth {} million to supply the navy",
    "asked its lenders for more time to repay",
    "raised prices to offset the cost of fuel",
    "settled a patent dispute out of court",
    "found oil in a test well off the northern coast",
    "sold its stake in the joint venture",
    "had its credit rating lowered by one notch",
)
"""Each is in the news for a while, so that phrases come and go."""
_JOURNEYS = (
    "login search view cart checkout pay logout",
    "login search view view search view logout",
    "login view cart checkout timeout retry timeout retry pay logout",
)


class Sample(NamedTuple):
    name: str
    kind: str
    feed: Callable[[Stream, random.Random, int], None]
    """Adds so many steps' worth of items."""
    query: Query
    command: str
    """The same query, as a person would type it."""
    items_per_step: int = _ITEMS_PER_STEP


def _times(steps: int, items_per_step: int) -> list[float]:
    """Evenly spaced up to now, as if the stream had been running all along."""
    now, count = time.time(), steps * items_per_step
    return [now - (count - 1 - item) * _STEP_SECONDS / items_per_step for item in range(count)]


def _feed_log(stream: Stream, rng: random.Random, steps: int) -> None:
    lines = []
    for moment in _times(steps, _ITEMS_PER_STEP):
        entries = _ROUTINE | _INCIDENT if moment % _INCIDENT_EVERY_SECONDS < _INCIDENT_SECONDS else _ROUTINE
        [entry] = rng.choices(list(entries), list(entries.values()))
        values = {
            "user": rng.choice(_USERS),
            "address": f"192.0.2.{rng.randint(1, 40)}",
            "item": rng.randint(100, 160),
            "order": rng.randint(10_000, 99_999),
            "count": rng.randint(2, 30),
            "time": round(rng.lognormvariate(4, 0.6)),
            "slow": rng.randint(900, 4000),
            "gateway": rng.choice((7, 7, 7, 7, 8)),
        }
        stamp = datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds")
        lines.append(f"{stamp} {entry.format(**values)}")
    stream.add(lines)


def _feed_news(stream: Stream, rng: random.Random, steps: int) -> None:
    stories, times = [], _times(steps, _ITEMS_PER_STEP)
    for moment in times:
        breaking = _BREAKING[int(moment / _STORY_SECONDS) % len(_BREAKING)]
        clause = breaking if rng.random() < 0.3 else rng.choice(_CLAUSES)
        stories.append(f"{rng.choice(_FIRMS)} {clause.format(rng.randint(2, 95))}.{rng.choice(_ENDINGS)}")
    stream.add(stories, times=times)


def _feed_visits(stream: Stream, rng: random.Random, steps: int) -> None:
    visits = [rng.choice(_JOURNEYS).split() for _ in range(_ITEMS_PER_STEP * steps)]
    for visit in visits:
        visit.insert(rng.randrange(len(visit)), rng.choice(["help", "advert", "settings", "refresh"]))
    stream.add(visits, times=_times(steps, _ITEMS_PER_STEP))


def _feed_genome(stream: Stream, rng: random.Random, steps: int) -> None:
    """Random bases, with G, A, T, C planted about one turn of the helix apart."""
    bases = rng.choices("ACGT", k=500 * steps)
    for position in range(0, len(bases) - 50, 100):
        for base in "GATC":
            bases[position], position = base, position + rng.randint(10, 11)
    chunks = ["".join(bases[start : start + 500]) for start in range(0, len(bases), 500)]
    stream.add(chunks, keys=["chromosome"] * steps, times=_times(steps, 1))


SAMPLES = (
    Sample("demo-log", "log", _feed_log, Templates(), "templates"),
    Sample("demo-news", "words", _feed_news, Phrases(min_docs="10%"), "phrases --min-docs 10%"),
    Sample(
        "demo-visits",
        "events",
        _feed_visits,
        query_from_plain({"query": Patterns.name, "gap": "0,1", "min_ratio": 0.03, "max_length": 4, "maximal": True}),
        "patterns --gap 0,1 --min-ratio 0.03 --max-length 4 --maximal",
    ),
    Sample(
        "demo-genome",
        "dna",
        _feed_genome,
        query_from_plain({"query": Top.name, "gap": "9,10", "k": 2, "max_length": 4}),
        "top --gap 9,10 -k 2 --max-length 4",
        items_per_step=1,
    ),
)


def seed(service: Service) -> None:
    """Create the sample streams with a retention, and fill those that are empty."""
    rng = random.Random(0)
    for sample in SAMPLES:
        stream = service.stream(sample.name, sample.kind)
        if not service.status()["streams"][sample.name]["acknowledged"]:
            sample.feed(stream, rng, _KEPT_STEPS)
        stream.configure(keep_items=_KEPT_STEPS * sample.items_per_step)


def keep_moving(service: Service, stopping: threading.Event) -> None:
    """Add a step to each sample stream every second. One that is dropped stays dropped."""
    rng, streams = random.Random(), [service.stream(sample.name) for sample in SAMPLES]
    while not stopping.wait(_STEP_SECONDS):
        for sample, stream in zip(SAMPLES, streams, strict=True):
            with suppress(IndexerError):
                sample.feed(stream, rng, 1)
