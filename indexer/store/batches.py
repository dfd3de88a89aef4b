"""Batches as they are stored: in the log, and as the pages of original text in segments."""

from itertools import groupby

import numpy as np

from indexer.model.items import Batch
from indexer.store import codec


def encode_batch(batch: Batch) -> bytes:
    plain = {name: getattr(batch, name) for name in ("contents", "keys", "ids", "times", "fields")}
    runs = [(source, len(list(run))) for source, run in groupby(batch.sources)]
    numbers = {"rows": batch.rows, "starts": batch.starts}
    steps = {name: np.diff(column, prepend=0) for name, column in numbers.items() if column.any()}
    return codec.encode("batch", plain | {"sources": runs, "steps": steps})


def decode_batch(stored: bytes) -> Batch:
    plain = codec.decode("batch", stored)
    runs = plain.pop("sources")
    numbers = {name: steps.cumsum() for name, steps in plain.pop("steps").items()}
    return Batch.of(**plain, **numbers, sources=[source for source, count in runs for _ in range(count)])
