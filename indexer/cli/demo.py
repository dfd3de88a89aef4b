"""Generated sample streams for `indexer serve --demo`."""

import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from indexer.api.service import Service
from indexer.api.stream import Stream
from indexer.base.errors import IndexerError
from indexer.model.queries import Patterns, Phrases, Query, Top, query_from_plain

_STEP_SECONDS = 1.0
_ITEMS_PER_STEP = 5
_KEPT_STEPS = 300
_STORY_SECONDS = 25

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
