"""One producer. It notes each acknowledged batch in a journal, and goes on from there if it is killed."""

import itertools
import random
import sys
import time
from contextlib import suppress
from pathlib import Path

from indexer import ServiceError
from indexer.api.interface import Indexed
from indexer.api.service import connect

KINDS = {"documents": "words", "sequences": "dna"}
_CHUNK = 40
"""Symbols in each item of the sequences."""


def add_batch(index: Indexed, seed: int, producer: str, number: int, batch_id: str | None = None) -> None:
    """Add the one batch that these names stand for. Its items have those names as their id."""
    rng = random.Random(f"{seed} {producer} {number}")
    count = rng.choice([1, 1, 2, 20])
    ids = [f"{producer} {number}"] * count
    if index.kind.name == "words":
        texts = [f"document {' '.join(rng.choices('abcdefgh', k=8))}" for _ in range(count)]
        index.add(texts, ids=ids, batch_id=batch_id)
    else:
        chunks = ["".join(rng.choices("ACGT", k=_CHUNK)) for _ in range(count)]
        index.add(chunks, keys=[f"{producer} {rng.randrange(3)}" for _ in chunks], ids=ids, batch_id=batch_id)


def acknowledged(folder: Path, producer: str) -> int:
    journal = folder / producer
    return journal.stat().st_size if journal.exists() else 0


def produce(url: str, folder: Path, seed: int, producer: str) -> None:
    """A producer that may be killed names its batches; the others rely on the client's own numbering."""
    name, role = producer.split("-")
    stream = None
    with (folder / producer).open("ab", buffering=0) as journal:
        for number in itertools.count(acknowledged(folder, producer)):
            while stream is None:
                with suppress(ServiceError):
                    stream = connect(url).stream(name)
                time.sleep(0.05)
            add_batch(stream, seed, producer, number, f"{producer} {number}" if role == "mortal" else None)
            journal.write(b".")
            if (folder / "stop").exists():
                return
            time.sleep(0.02)


if __name__ == "__main__":
    produce(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), sys.argv[4])
