"""The disk under `indexer serve` fills up, or loses power."""

import os
import random
import signal

import pytest

from indexer import StreamFullError
from indexer.ingest.calls import make_batch
from scripts.fault_run.machinery import fill, last_append_only_file, small_disk
from tests.service.running import RunningService, wait_until
from tests.support import spelt


@pytest.fixture
def on_a_small_disk(tmp_path):
    with small_disk(tmp_path / "disk", 20) as is_mounted:
        if not is_mounted:
            pytest.skip("this user may not mount a small disk")
        running = RunningService(tmp_path / "disk" / "data", "--workers", "1", "--port", "0")
        running.log = tmp_path / "serve.log"
        with running:
            yield running


def noise(rng):
    return [rng.randbytes(100_000).hex()]


def test_the_service_never_fills_the_disk_itself(on_a_small_disk):
    running, rng, taken = on_a_small_disk, random.Random(0), 0
    redis_pid, passing = running.redis_pid(), running.client.stream("passing", "events")
    passing.configure(keep_items=2)
    for _ in range(100):  # the disk holds less than half of what this writes
        passing.add(noise(rng))
        assert passing.phrases(9).records <= 2

    growing = running.client.stream("growing", "events")
    with pytest.raises(StreamFullError, match="disk is nearly full"):
        for taken in range(1000):  # noqa: B007
            growing.add_batch(make_batch(growing.kind, noise(rng)), patience=1)
    assert growing.phrases(2).records == taken > 5
    running.client.drop("growing")
    passing.add(noise(rng))
    assert running.redis_pid() == redis_pid


def test_a_disk_that_a_neighbour_fills_stops_only_appends_and_only_until_there_is_room(on_a_small_disk):
    running, disk = on_a_small_disk, on_a_small_disk.folder.parent
    stream = running.client.stream("steady", "words")
    stream.add(["x", "x"])
    fill(disk)
    wait_until(lambda: running.http.get("/healthz").json() == {"status": "disk full"})
    for restarts in range(2):
        with pytest.raises(StreamFullError, match="disk is nearly full"):
            stream.add_batch(make_batch(stream.kind, ["refused"]), patience=0)
        assert [spelt(stream.phrases(2, limit=limit + 9 * restarts)) for limit in range(1, 9)] == [{"x": 2}] * 8
        os.kill(running.redis_pid(), signal.SIGKILL)
        wait_until(lambda: running.client.trouble().label == "disk full")
    running.restart()
    assert spelt(stream.phrases(1)) == {"x": 2}
    assert "disk is nearly full" in running.run("status", status=1).stderr

    (disk / "filler").unlink()
    stream.add(["x"])
    os.kill(running.redis_pid(), signal.SIGKILL)
    assert spelt(stream.phrases(1)) == {"x": 3}
    wait_until(lambda: running.http.get("/healthz").is_success)


def test_zeros_after_the_last_write_are_cut_off(own_service):
    running = own_service("--workers", "0", "--port", "0")
    stream = running.client.stream("cut", "words")
    for number, torn in enumerate([b"", b"*1\r\n$5\r\nMULTI\r\n*3\r\n$3\r\nSET\r\n$90\r\nhalf a ke"], 1):
        stream.add(["x"])
        running.stop()
        path = last_append_only_file(running.folder)
        path.write_bytes(damaged := path.read_bytes() + torn + bytes(3 << 20))
        running.start()
        assert running.client.status()["streams"]["cut"]["acknowledged"] == number
        assert damaged in [copy.read_bytes() for copy in running.folder.glob("*.damaged")]
        assert "ended in zeros" in running.log.read_text()
