"""Moving a whole stream through one file."""

import io
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer import IndexerError
from tests.support import spelt


def test_a_stream_moves_whole(shared_service, own_service, tmp_path):
    source = own_service("--workers", "0")
    stream = source.client.stream("original", "words")
    stream.add(["To be or not", "not to be"], ids=["first", "second"], times=[10, 20])
    stream.append("to", key="open")
    stream.configure(keep_items=100)
    source.run("export", "original", tmp_path / "pending.export")

    shared_service.run("import", "moved", tmp_path / "pending.export")
    shared_service.client.stream("moved").append("be", key="open", time=30)
    assert spelt(shared_service.client.stream("moved").phrases(3)) == {"to be": 3}
    shared_service.run("export", "moved", tmp_path / "indexed.export")
    assert "already a stream" in shared_service.run("import", "moved", tmp_path / "indexed.export", status=2).stderr

    shared_service.run("import", "moved-again", tmp_path / "indexed.export")
    found = shared_service.client.stream("moved-again").find("to be")
    assert [(match.id or match.key, match.time.timestamp()) for match in found] == [
        ("first", 10),
        ("second", 20),
        ("open", 30),
    ]
    assert shared_service.settled("moved-again")["keep_items"] == 100
    redis = shared_service.client.store.redis
    assert redis.ttl(shared_service.client.stream("moved-again").stored.keys.segments) == -1


def test_an_export_of_a_moving_stream_is_a_consistent_instant(shared_service):
    client = shared_service.client
    stream = client.stream("moving", "words")
    with ThreadPoolExecutor(1) as pool:
        feeding = pool.submit(lambda: [stream.add(["same"]) for _ in range(400)])
        for number in range(8):
            stream.export(file := io.BytesIO())
            client.import_stream(f"instant-{number}", io.BytesIO(file.getvalue()))
            found = client.stream(f"instant-{number}").find("same", limit=0)
            assert found.total == client.status()["streams"][f"instant-{number}"]["acknowledged"]
        feeding.result()


def test_a_damaged_export_imports_nothing(shared_service):
    client, rng = shared_service.client, random.Random(0)
    stream = client.stream("sound", "words")
    stream.add(["some words", "more words"])
    stream.phrases(1)
    stream.add(["pending words"])
    stream.export(file := io.BytesIO())
    whole, keys = file.getvalue(), set(client.store.redis.keys("indexer:stream:*:segments"))
    flipped = [
        whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1 :] for at in range(0, len(whole), 3)
    ]
    for damaged in (b"", b"plain text\n", whole[:-1], whole[: len(whole) // 2], whole + whole, *flipped):
        with pytest.raises(IndexerError, match=r"damaged|not an export|format version"):
            client.import_stream("unsound", io.BytesIO(damaged))
    assert "unsound" not in client.streams()
    assert set(client.store.redis.keys("indexer:stream:*:segments")) <= keys


def test_an_export_replaces_only_an_export(shared_service, tmp_path):
    stream = shared_service.client.stream("replacing", "words")
    (table := tmp_path / "tickets.csv").write_text("text\nkeep me\n")
    assert "not an export" in shared_service.run("export", "replacing", table, status=2).stderr
    assert table.read_text() == "text\nkeep me\n"
    assert "no folder" in shared_service.run("export", "replacing", tmp_path / "missing" / "file", status=2).stderr
    for text in ("one", "two"):
        stream.add([text])
        shared_service.run("export", "replacing", tmp_path / "backup")
    shared_service.run("import", "replaced", tmp_path / "backup")
    assert spelt(shared_service.client.stream("replaced").phrases(1)) == {"one": 1, "two": 1}


@pytest.mark.parametrize("can_link", [True, False])
def test_a_killed_export_leaves_nothing(shared_service, tmp_path, can_link):
    def export(*preparations):
        lines = ["import os, indexer.api.stream, indexer.cli.main", *preparations, "indexer.cli.main.main()"]
        if not can_link:
            lines.insert(1, "os.O_TMPFILE = 0")
        command = [sys.executable, "-c", "\n".join(lines), "export", "interrupted", tmp_path / "copy.stream"]
        return subprocess.run(command, env=shared_service.environment).returncode

    shared_service.client.stream("interrupted", "words").add(["x"])
    assert export() == 0
    whole = (tmp_path / "copy.stream").read_bytes()
    assert export("indexer.api.stream.export_stream = lambda *_: os.kill(os.getpid(), 9)") == -9
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [whole]
    assert shared_service.client.import_stream(f"uninterrupted-{can_link}", io.BytesIO(whole)).find("x").total
