"""Gap patterns on other gaps and alphabets."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from indexer.model.results import Result
from scripts.benchmarks.bench import Bench, random_text, report, timed
from scripts.benchmarks.gaps import indexed, joined
from scripts.running import require

Case = tuple[str, str, tuple[int, int], float, int]

_LETTERS = "".join(chr(code) for code in range(1, 256) if chr(code) not in "\t\n\r")


def run(bench: Bench) -> None:
    for name, text, gap, ratio, length in _cases(bench):
        baseline, expected = bench.mapd(text, gap, ratio, length)
        seconds, result = timed(partial(_mine, text, gap, ratio, length), 3)
        require(joined(result) == expected, name)
        work = f"{name}, gap {gap[0]},{gap[1]}, ratio {ratio:g}, length {length} ({len(result):,} patterns)"
        report(work, seconds, "mapd.c", baseline)


def _mine(text: str, gap: tuple[int, int], ratio: float, length: int) -> Result:
    return indexed("chars", text).patterns(gap, ratio, length)


def _cases(bench: Bench) -> Iterator[Case]:
    short, long = bench.dna("AL158070"), bench.dna("BA000025")
    yield "BA000025", long, (0, 0), 1e-6, 40
    yield "BA000025", long, (0, 0), 1e-7, 13
    yield "BA000025", long, (0, 0), 1e-5, 60
    yield "BA000025", long, (0, 1), 1e-5, 16
    yield "BA000025", long, (0, 1), 1e-4, 12
    yield "20 Mb of random DNA", random_text("ACGT", np.ones(4), 20_000_000), (0, 0), 1e-3, 12
    yield "BA000025", long, (0, 3), 1e-3, 12
    yield "AL158070", short, (0, 2), 2e-6, 16
    yield "AL158070", short, (0, 9), 1e-4, 10
    yield "AL158070", short, (0, 20), 1e-4, 9
    yield "AL158070", short, (50, 60), 1e-4, 10
    proteins = "".join(bench.proteins())
    yield "Globins, joined", proteins, (9, 12), 1e-6, 8
    yield "Globins, joined", proteins, (0, 3), 2e-6, 10
    yield "Globins, joined", proteins, (0, 20), 2e-5, 6
    events = " ".join(bench.event_records("hdfs_abnormal")).split()
    text = "".join(_LETTERS[int(event)] for event in events)
    yield "HDFS events, joined", text, (0, 3), 1e-4, 16
    yield "HDFS events, joined", text, (0, 9), 1e-3, 12
    for alphabet, gap, ratio in ((30, (0, 3), 1e-5), (100, (0, 9), 1e-5), (250, (0, 1), 1e-6), (250, (2, 6), 1e-5)):
        text = random_text(_LETTERS[:alphabet], 1 / np.arange(1, alphabet + 1), 1_000_000)
        yield f"{alphabet} Zipf events", text, gap, ratio, 8
    yield "250 uniform events", random_text(_LETTERS[:250], np.ones(250), 1_000_000), (0, 20), 1e-5, 4
