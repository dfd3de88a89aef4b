"""Large logs are read by the shapes of their lines, which must give what reading each line gives."""

import gzip
import json
import random
from datetime import UTC, datetime

import pytest

from indexer import Index
from indexer.ingest.files.finding import Files
from indexer.ingest.files.reading import read_batches
from indexer.ingest.formats.log_lines import LogReader
from indexer.ingest.notes import Notes
from indexer.ingest.options import ReadOptions
from indexer.model.kinds import KINDS
from tests.reading import Read, saved
from tests.support import DATA, needs_data

LAYOUTS = [
    "%Y-%m-%dT%H:%M:%S.%fZ INFO {text}",
    "%Y-%m-%d %H:%M:%S,123 +0230 [main] ERROR shop.Cart - {text}",
    "%b %e %H:%M:%S web{n} shop[{n}]: {text}",
    "%y/%m/%d %H:%M:%S WARN {text}",
    "%y%m%d %H%M%S {n} INFO {text}",
    "%Y%m%d-%-H:%-M:%-S:{n}|shop|{text}",
    "%d/%m/%Y %-I:%M:%S %p {text}",
    '10.0.{n}.1 - - [%d/%b/%Y:%H:%M:%S +0000] "GET /{n} HTTP/1.1" 200 {n}',
    "\x1b[2m%Y-%m-%dT%H:%M:%SZ\x1b[0m é {text}",
    "{epoch}.{n} {text}",
    "[%H:%M:%S INF] {text}",
    "{text}",
    '{{"n": {n}, "level": "info", "ts": {epoch}{n:03}, "msg": "{text}"}}',
    '{{"msg":"é {text}","level":"warn","time":"%Y-%m-%dT%H:%M:%S.{n}+01:00"}}',
    '{{"log":"%H:%M:%S {text}\\n","stream":"stdout","time":"%Y-%m-%dT%H:%M:%SZ"}}',
    "%Y-%m-%dT%H:%M:%S.{n}Z stdout F {text}",
]
BETWEEN = [
    *(
        "\tat shop.Cart.add(Cart.java:12)",
        "java.io.IOException: gone\n\tat a.B\n\nCaused by: x\n",
        "",
        "  ",
        "SELECT 1",
    ),
    *("cannot reach db", "up\nup", "INFO printed", '{"id": 7, "level": "info", "msg": "x"}', "a\rb", "nul\0", "\udcff"),
    *("2027-02-30T10:00:00Z no day", "2026-03-14T09:00:00Z stdout P a par", "2026-07-14 09:00:00 XYZT [7] LOG:  up"),
]


@pytest.fixture
def compared(monkeypatch):
    """Reads a file line by line and in blocks, as a miner and as a feeder does. Gives the blocks that were taken."""
    taken, take_block = [], LogReader.take_block

    def counted(reader, block):
        taken.append(take_block(reader, block))
        return taken[-1]

    def items(read):
        return list(zip(read.contents, read.batch.rows.tolist(), strict=True)), read.notes

    def compare(path, size):
        monkeypatch.setattr("indexer.ingest.files.source._LARGE_BYTES", 1 << 60)
        plain = Read(path, kind="log")
        monkeypatch.setattr(LogReader, "take_block", counted)
        for name in ("files.reading._MINING_BLOCK", "files.large_logs._BLOCK", "files.source._HEAD_BYTES"):
            monkeypatch.setattr(f"indexer.ingest.{name}", size)
        for name in ("_SMALLEST_BLOCK", "_CHARACTERS_BEFORE_BLOCKS"):
            monkeypatch.setattr(f"indexer.ingest.formats.log_lines.{name}", 0)
        as_text = Read(path, kind="log")
        monkeypatch.setattr("indexer.ingest.files.source._LARGE_BYTES", 0)
        for read in (as_text, Read(path, kind="log")):
            assert items(read) == items(plain)
            assert read.batch.times == pytest.approx(plain.batch.times, abs=2e-6, rel=0, nan_ok=True)
        return [batch for batch in taken if batch is not None]

    return compare


def written(rng, layouts, between=()):
    lines = []
    for number in range(1500):
        moment = datetime.fromtimestamp(1_710_500_000 + 37 * number, UTC)
        text = " ".join(rng.choices(["took 7ms", f"id {rng.getrandbits(40):x}", "cart", f"{rng.random():.3}"], k=2))
        n, epoch = rng.randrange(10 ** rng.randint(1, 3)), int(moment.timestamp())
        lines.append(moment.strftime(rng.choice(layouts)).format(text=text, n=n, epoch=epoch))
        lines += [rng.choice(between)] if between and number > 3 and rng.random() < 0.03 else []
    return (rng.choice(["\n", "\r\n"]).join("\n".join(lines).split("\n")) + rng.choice(["", "\n"])).encode(
        errors="surrogateescape"
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_is_read_in_blocks(tmp_path, compared, layout):
    blocks = compared(saved(tmp_path, "app.log", written(random.Random(layout), [layout])), 12_000)
    assert sum(map(len, blocks)) > 2000


@pytest.mark.parametrize("seed", range(30))
def test_blocks_of_any_mixture(tmp_path, compared, seed):
    rng = random.Random(seed)
    layouts = [*rng.sample(LAYOUTS[:10], rng.randint(1, 2)) * 30, *rng.sample(LAYOUTS, seed % 2)]
    text = written(rng, layouts, BETWEEN[:8] if seed % 3 else rng.sample(BETWEEN, 2))
    name, content = ("app.log.gz", gzip.compress(text)) if seed % 5 == 0 else ("app.log", text)
    assert compared(saved(tmp_path, name, content), rng.choice([4000, 12_000])) or seed % 6 in (0, 1, 3, 5)


@needs_data
@pytest.mark.parametrize(
    "name", ["Linux_25k.log.gz", "access.log.gz", "HDFS_2k.log", "HealthApp_2k.log", "OpenStack_2k.log"]
)
def test_real_logs_in_blocks(compared, name):
    assert compared(DATA / "logs" / name, 60_000)


def test_a_log_that_was_read_in_blocks_is_kept_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("indexer.ingest.files.source._LARGE_BYTES", 0)
    lines = [json.dumps({"ts": 1_710_500_000 + n, "level": "info", "msg": f"took {n}ms"}) for n in range(3000)]
    index, how = Index("log"), (ReadOptions(), Notes())
    for batch in read_batches(Files([str(saved(tmp_path, "app.log", "\n".join(lines)))], *how), KINDS["log"], *how):
        index.add_batch(batch)
    assert [(match.text, match.row) for match in index.find("took <*>")] == list(
        zip(lines, range(1, 3001), strict=True)
    )
