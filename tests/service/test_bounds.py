"""Retention, full backlogs and a full Redis."""

import random
import time

import pytest

from indexer import Index, InputError, StreamFullError
from indexer.ingest.calls import make_batch
from tests.service.running import wait_until
from tests.support import spelt


@pytest.mark.parametrize("keys", [[None], ["endless"], ["x", "y", None]])
def test_answers_equal_a_fresh_index_of_what_is_kept(shared_service, keys):
    rng, items = random.Random(len(keys)), []
    stream = shared_service.client.stream(f"kept-{len(keys)}-{keys[0]}", "words")
    stream.configure(keep_items=12)
    for step in range(45):
        batch = [
            (
                " ".join(rng.choices(["a", "b", f"only{step // 6}"], k=rng.randint(0, 6))),
                rng.choice(keys),
                len(items) + n,
            )
            for n in range(rng.choice([1, 1, 2, 5, 15]))
        ]
        items += batch
        fresh = Index()
        for target, some in ((stream, batch), (fresh, items[-12:])):
            texts, item_keys, times = zip(*some, strict=True)
            target.add(texts, keys=item_keys, times=times)
        for ask in (
            lambda source: source.phrases(2, closed=True, examples=2),
            lambda source: source.patterns((0, 2), 0.02, 4),
            lambda source: source.find("a b", last=7),
        ):
            if rng.random() < 0.6:
                assert list(ask(stream)) == list(ask(fresh))
    assert stream.phrases(1).version[1:] == (len(items), len(items) - 12)


def test_old_items_expire_by_arrival_with_nobody_asking(shared_service):
    stream = shared_service.client.stream("ageing", "words")
    stream.configure(keep="1h")
    stream.add(["an old log line"], times=["1999-01-01"])
    assert spelt(stream.phrases(1)) == {"an old log line": 1}
    assert "keeps: 0.2s" in shared_service.run("configure", "ageing", "--keep", "200ms").stderr
    wait_until(lambda: shared_service.settled("ageing")["bytes"] == 0)
    assert not stream.phrases(1)
    with pytest.raises(InputError, match="duration"):
        stream.configure(keep=True)
    stream.configure(keep=0)
    stream.add(["here to stay"])
    time.sleep(0.3)
    assert spelt(stream.phrases(1)) == {"here to stay": 1}


def test_storage_stays_flat_under_retention(shared_service):
    stream, sizes = shared_service.client.stream("flat", "words"), []
    stream.configure(keep_items=500)
    rng = random.Random(0)
    for _ in range(100):
        stream.add([f"{rng.random()} {rng.random()}" for _ in range(50)])
        assert stream.phrases(1, limit=0).records <= 500
        sizes.append(shared_service.client.status()["streams"]["flat"]["bytes"])
    assert max(sizes) < 2.2 * max(sizes[:10])
    assert shared_service.client.store.redis.hlen(stream.stored.keys.senders) == 1


def noise(rng):
    return [rng.randbytes(100_000).hex()]


def test_a_refused_batch_that_is_sent_again_counts_once(own_service, monkeypatch):
    monkeypatch.setenv("INDEXER_BACKLOG_MB", "1")
    running, rng = own_service("--workers", "0"), random.Random(0)
    stream = running.client.stream("full", "events")
    while running.client.status()["streams"]["full"]["bytes"] < 1 << 20:
        stream.add(noise(rng))
    batch = make_batch(stream.kind, ["refused"])
    with pytest.raises(StreamFullError, match=r"Nothing was added.*backlog"):
        stream.add_batch(batch, batch_id="try", patience=0)

    running.arguments = ("--workers", "1")
    running.restart()
    assert [stream.add_batch(batch, batch_id="try") for _ in range(2)] == [True, False]
    assert stream.find("refused").total == 1


def test_a_full_redis_refuses_items_and_still_answers_and_drops(own_service):
    running, rng, taken = own_service("--max-memory", "16", "--workers", "1"), random.Random(0), 0
    small, large = (running.client.stream(name, "events") for name in ("small", "large"))
    small.add(["x", "x"])
    with pytest.raises(StreamFullError, match="memory limit"):
        for taken in range(1000):  # noqa: B007
            large.add_batch(make_batch(large.kind, noise(rng)), patience=0)
            running.settled("large")
    assert large.phrases(2).records == taken

    workers, redis = running.worker_pids(), running.client.store.redis
    redis.config_set("maxmemory", 4 << 20)  # now Redis itself refuses every ordinary write
    time.sleep(1.2)
    large.configure(keep_items=1)
    wait_until(lambda: running.settled("large")["items"] == 1)
    wait_until(lambda: redis.info("memory")["used_memory"] < 4 << 20, 10)
    assert large.phrases(2).records == 1
    running.client.drop("large")
    small.add(["x"])
    assert spelt(small.phrases(2)) == {"x": 3}
    assert running.worker_pids() == workers


def test_admission_leaves_room_for_the_index_of_text_that_compresses_well(own_service):
    running = own_service("--max-memory", "16", "--workers", "0")
    stream, rng, taken = running.client.stream("bases", "dna"), random.Random(0), 0
    batch = make_batch(stream.kind, ["".join(rng.choices("ACGT", k=1000)) * 200])
    with pytest.raises(StreamFullError):
        for taken in range(1000):  # noqa: B007
            stream.add_batch(batch, patience=0)
    running.arguments = ("--max-memory", "16", "--workers", "1")
    running.restart()
    assert stream.top((0, 0), 1, 1).records == taken > 5
    assert running.client.status()["redis"]["memory"] < 0.8 * (16 << 20)
    running.client.drop("bases")
    assert running.client.store.redis.get("indexer:backlog") == b"0"
