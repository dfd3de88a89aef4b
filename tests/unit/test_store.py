"""Stored formats, and what RQ is allowed to run."""

import pickle

import fakeredis
import msgpack
import numpy as np
import pytest
from rq import Callback, Queue, SimpleWorker

from indexer import InputError, StorageError
from indexer.store import codec
from indexer.store.connection import Store
from indexer.store.jobs import MsgpackSerializer
from workers.worker import AllowedJob


def test_values_come_back_as_they_were_stored():
    arrays = [np.arange(6, dtype=np.int32).reshape(2, 3), np.empty((3, 0)), np.array([10**30, 1], object)]
    value = codec.decode("sample", codec.encode("sample", {"big": [10**40, -(10**40)], "arrays": arrays}))
    assert value["big"] == [10**40, -(10**40)]
    assert [(a.dtype, a.tolist()) for a in value["arrays"]] == [(a.dtype, a.tolist()) for a in arrays]


def test_no_damaged_value_is_misread():
    original = {"text": "to be or not to be " * 5, "numbers": list(range(40))}
    stored = codec.encode("sample", original)
    damaged = [stored[:cut] for cut in range(len(stored))]
    damaged += [
        stored[:at] + bytes([stored[at] ^ 1 << bit]) + stored[at + 1 :] for at in range(len(stored)) for bit in range(8)
    ]
    named = 0
    for value in damaged:
        try:
            assert codec.decode("sample", value) == original  # a few bits of a zstd frame mean nothing
        except StorageError:
            named += 1
    assert named > 0.95 * len(damaged)


def test_a_newer_or_foreign_value_is_named():
    with pytest.raises(StorageError, match=r"format version 3.*Upgrade"):
        codec.decode("segment", msgpack.packb([3, "segment", b"", "more"]))
    with pytest.raises(StorageError, match="segment is damaged"):
        codec.decode("segment", codec.encode("manifest", {}))


@pytest.mark.parametrize(
    "url",
    [
        "http://u:hunter2@host",
        "redis://:hunter2/x@host",
        "redis://:hunter2@host:port",
        "redis://:hunter2@host?replicas=all",
        "redis+sentinel://:hunter2@host",
        "redis+sentinel://:hunter2@host:port/main",
        "redis+sentinel://:hunter2/x@host/main",
    ],
)
def test_a_bad_url_is_refused_without_its_password(url):
    with pytest.raises(InputError) as refusal:
        Store(url)
    assert "hunter2" not in str(refusal.value)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (self.path, "w")


def test_a_job_can_run_only_the_allowed_functions(tmp_path, monkeypatch):
    ran, redis, trap = [], fakeredis.FakeRedis(), str(tmp_path / "trap")
    monkeypatch.setattr(AllowedJob, "allowed", {"note": ran.append})
    queue = Queue("jobs", connection=redis, serializer=MsgpackSerializer)
    named = queue.enqueue("os.mkdir", trap)
    pickled = queue.enqueue("note", "pickled")
    redis.hset(pickled.key, "data", pickle.dumps(Trap(trap)))
    with_callback = queue.enqueue("note", "allowed", on_success=Callback("sys.exit"))

    SimpleWorker("jobs", connection=redis, job_class=AllowedJob, serializer=MsgpackSerializer).work(burst=True)
    assert [job.get_status() for job in (named, pickled, with_callback)] == ["failed", "failed", "finished"]
    assert (ran, list(tmp_path.iterdir())) == (["allowed"], [])
