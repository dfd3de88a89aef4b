"""Compiles every kernel, or loads it from the cache, by mining a small sample. Run it with `python -m`."""

import random

import numpy as np

from indexer.api.index import Index
from indexer.base.run import Run
from indexer.corpus.corpus import Corpus
from indexer.gaps.tracked import Tracked
from indexer.ingest.formats.log_blocks import LogBlocks
from indexer.ingest.options import ReadOptions
from indexer.ingest.symbols import encode
from indexer.model.kinds import KINDS
from indexer.model.queries import Gap
from indexer.phrases.live_view import LiveView


def warm_up() -> None:
    dna = Index("dna")
    dna.add(["".join(random.Random(0).choices("AAAACGT", k=30_000))])
    dna.patterns((0, 3), 0.01, 4, maximal=True, limit=1, examples=1)  # the dense way, in float32
    dna.patterns((0, 300), 0.05, 6)  # and in float64

    events = Index("events", tracking=False)
    events.add([range(300)])
    events.patterns((0, 0), 0, 3, order="depth")  # the sparse way, in integers
    events.count(range(12), (0, 99))  # and in floats
    many = Index("events")
    many.add([range(40_000)])
    many.count([0, 1], (0, 0))  # with symbol codes past 16 bits

    words = Index("words")
    for text in ("to be or not to be", "to be or not"):  # by growth, then by the live view
        words.add([text] * 3, keys=[None, "chunked", "chunked"])
        words.phrases(2, contains="be", examples=1)
    words.phrases(2, last=4)
    log = Index("log")
    log.add(["took 300ms", "took 41ms"], times=[0, 1])
    log.values(log.templates(grep="took")[0].id)
    log.phrases(2)
    log.find("took <*>")
    LogBlocks(log.kind, ReadOptions()).read(np.frombuffer(b"10:00:00 up\n", np.uint8), after_stamp=False)
    Tracked(Gap(0, 0)).keep(np.ones(1, np.bool_))

    corpus, view = Corpus(), LiveView()
    corpus.extend(encode(KINDS["words"], ["to be", "to be"]), [None, None])
    view.catch_up(corpus, Run())
    view.expire(corpus, 1, np.arange(1), Run())
    view.look_up(1, closed=False)


if __name__ == "__main__":
    warm_up()
