"""Batches as they are stored: in the log, and as the pages of original text in segments."""

from itertools import chain, groupby, repeat

import numpy as np

from indexer.base.arrays import bounds_of
from indexer.model.items import Batch
from indexer.model.texts import Texts
from indexer.store import codec


def encode_batch(batch: Batch) -> bytes:
    plain = {name: getattr(batch, name) for name in ("contents", "keys", "ids", "times", "fields")}
    runs = [(source, len(list(run))) for source, run in groupby(batch.sources)]
    if isinstance(texts := batch.contents, Texts) and len(texts):  # with what lies between them, to spare a copy
        text = texts.data[texts.starts[0] : texts.stops[-1]].data
        sizes, gaps = texts.stops - texts.starts, np.append(texts.starts[1:] - texts.stops[:-1], 0)
        plain["contents"] = {"text": text, "sizes": sizes.astype(np.int32), "gaps": gaps.astype(np.int32)}
    elif isinstance(texts, Texts):
        plain["contents"] = []
    numbers = {"rows": batch.rows, "starts": batch.starts}
    differences = {name: np.diff(column, prepend=0) for name, column in numbers.items() if column.any()}
    return codec.encode("batch", plain | {"sources": runs, "steps": differences})


def decode_batch(stored: bytes) -> Batch:
    plain = codec.decode("batch", stored)
    if isinstance(packed := plain["contents"], dict):
        starts = bounds_of(packed["sizes"] + packed["gaps"])[:-1]
        plain["contents"] = Texts(np.frombuffer(packed["text"], np.uint8), starts, starts + packed["sizes"])
    sources = list(chain.from_iterable(repeat(*run) for run in plain.pop("sources")))
    numbers = {name: steps.cumsum() for name, steps in plain.pop("steps").items()}
    return Batch.of(**plain, **numbers, sources=sources)
