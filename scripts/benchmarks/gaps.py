"""Gap patterns with the paper's settings: from scratch, after appends, and Top-K."""

from collections.abc import Iterable
from statistics import mean

from indexer import Index
from indexer.model.results import Result, Row
from scripts.benchmarks.bench import Bench, duration, report, timed
from scripts.running import INDEXER, require

PAPER = (9, 12), 3e-5, 13
_PREFIXES = {"AL158070": (20_000, 40_000, 80_000, None), "AB038490": (15_000, 30_000, 60_000, None)}


def indexed(kind: str, *records: str) -> Index:
    index = Index(kind)
    index.add(records)
    return index


def joined(rows: Iterable[Row]) -> dict[str, int]:
    return {"".join(row.pattern): row.support for row in rows}


def run(bench: Bench) -> None:
    short, long = bench.dna("AL158070"), bench.dna("BA000025")
    short_baseline = _from_scratch(bench, "AL158070", short, 5)
    long_baseline = _from_scratch(bench, "BA000025", long, 1)

    fasta = bench.scratch / "long.fa"
    fasta.write_text(">long\n" + "".join(long[start : start + 70] + "\n" for start in range(0, len(long), 70)))
    whole = bench.process(
        *INDEXER, "patterns", fasta, "--gap", "9,12", "--min-ratio", 3e-5, "--max-length", 13, repeats=3
    )
    report(
        f"Whole `indexer patterns` process on BA000025 ({whole.megabytes:.0f} MB)",
        whole.seconds,
        "mapd.c",
        long_baseline,
    )

    short_append, grown = _appends(short)
    require(joined(grown) == bench.mapd(short, *PAPER)[1], "patterns after appends")
    report("Append 1,000 symbols to AL158070 and get all patterns, mean of 50", short_append, "mapd.c", short_baseline)
    long_append, _ = _appends(long)
    report("The same on BA000025", f"{duration(long_append)}, {long_append / short_append:.2f} times as long")

    seconds, _ = timed(lambda: indexed("dna", short).top(PAPER[0], 30, 10), 5)
    report("Exact top 30 for lengths up to 10 on AL158070", seconds, "mapd.c's full run", short_baseline)
    accuracies = [_beam_accuracy(bench.dna(name)[:size]) for name, sizes in _PREFIXES.items() for size in sizes]
    report("Beam 1.5, K 30: mean accuracy on the paper's S6 to S13", f"{mean(accuracies):.3f}", "the paper's 0.995")


def _from_scratch(bench: Bench, name: str, sequence: str, repeats: int) -> float:
    baseline, expected = bench.mapd(sequence, *PAPER, repeats=repeats)
    seconds, result = timed(lambda: indexed("dna", sequence).patterns(*PAPER), 5)
    require(joined(result) == expected, name)
    report(f"{name}, gap 9,12, ratio 3e-5, length 13", seconds, "mapd.c", baseline)
    return baseline


def _appends(sequence: str) -> tuple[float, Result]:
    """The sequence's own last 50,000 symbols arrive in 50 chunks."""
    index, history = Index("dna"), len(sequence) - 50_000
    index.append(sequence[:history], key="one")
    index.patterns(*PAPER)

    def append_all() -> Result:
        for start in range(history, len(sequence), 1000):
            index.append(sequence[start : start + 1000], key="one")
            result = index.patterns(*PAPER)
        return result

    seconds, result = timed(append_all)
    return seconds / 50, result


def _beam_accuracy(sequence: str) -> float:
    """The paper's equation 4: the share of the true top patterns found, weighted by length, from length 3."""
    gap, ratio, length = PAPER
    index = indexed("dna", sequence)
    true, found = (joined(index.top(gap, 30, length, min_ratio=ratio, beam=beam)) for beam in (None, 1.5))
    return sum(len(p) for p in true if len(p) >= 3 and p in found) / sum(len(p) for p in true if len(p) >= 3)
