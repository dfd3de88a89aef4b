"""Phrases: from scratch, after one more document, and the memory that they take."""

import re
import sys
from functools import partial
from statistics import median

from indexer import Index
from indexer.api.interface import Indexed
from indexer.base.run import Run
from indexer.corpus.corpus import Corpus
from indexer.ingest.symbols import encode
from indexer.model.kinds import KINDS
from indexer.model.results import Result
from indexer.phrases.live_view import LiveView
from indexer.phrases.miner import PhraseMiner
from scripts.baselines.phrases import maximal_phrases
from scripts.benchmarks.bench import BASELINES, Bench, report, timed
from scripts.running import INDEXER, require

HELD_BACK = 41
"""Documents that are added one at a time, each followed by a threshold that was not asked before."""


def run(bench: Bench) -> None:
    texts, baselines = bench.news(), {}
    for min_docs in (15, 2):
        baselines[min_docs], expected = timed(partial(maximal_phrases, texts, min_docs), 3)
        seconds, result = timed(partial(_mine, texts, min_docs), 5)
        require({row.pattern: row.support for row in result} == expected, f"phrases at {min_docs}")
        report(f"Reuters at {min_docs}, from strings to the result", seconds, "phrases.py", baselines[min_docs])

    theirs = bench.process(sys.executable, BASELINES / "phrases.py", bench.news_file(), 15, repeats=3)
    ours = bench.process(*INDEXER, "phrases", bench.news_file(), "--min-docs", 15, repeats=3)
    report("Whole `indexer phrases` process on Reuters at 15", ours.seconds, "phrases.py", theirs.seconds)

    work = "Add one document, then the top 100 at a new threshold, median"
    report(work, live_latency(Index(), texts), "phrases.py at 15", baselines[15])
    _memory(texts)
    tenfold = [re.sub(r"\w+", rf"\g<0>{letter}", text) for letter in "0123456789" for text in texts]
    baseline, _ = timed(partial(maximal_phrases, tenfold, 15))
    report("The same on ten times as much distinct text", live_latency(Index(), tenfold), "phrases.py at 15", baseline)


def live_latency(index: Indexed, texts: list[str]) -> float:
    index.add(texts[:-HELD_BACK])
    index.phrases(100, limit=100)

    def add_and_ask(text: str, min_docs: int) -> None:
        index.add([text])
        require(len(list(index.phrases(min_docs, limit=100))) == 100, "the top 100")

    steps = enumerate(texts[-HELD_BACK:])
    return median(timed(partial(add_and_ask, text, HELD_BACK + 1 - step))[0] for step, text in steps)


def _mine(texts: list[str], min_docs: int) -> Result:
    index = Index()
    index.add(texts)
    return index.phrases(min_docs)


def _memory(texts: list[str]) -> None:
    corpus, view = Corpus(), LiveView()
    corpus.extend(encode(KINDS["words"], list(texts)), [None] * len(texts))
    lists = sum(column.nbytes for column in PhraseMiner(corpus).pair_lists()) + corpus.symbols.values.nbytes
    report("Memory a word: pair lists, with the symbols", f"{lists / corpus.size:.1f} bytes")
    view.catch_up(corpus, Run())
    view.look_up(2, closed=False)
    report("Memory a word: live view", f"{view.nbytes / corpus.size:.1f} bytes")
