"""Data that a release stored opens whole. A fixture is never regenerated; a new format adds one."""

import json
import shutil
import socket
from pathlib import Path

import msgpack
import pytest
import zstandard

from indexer import Index, ServiceError
from indexer.feed.checkpoints import Checkpoints, head_digest
from indexer.model.kinds import KINDS
from indexer.model.queries import Gap
from indexer.store import codec, keys
from indexer.store.streams import StoredStream
from indexer.store.tickets import Ticket
from tests.service.running import RunningService, wait_until
from tests.service.stepping import answers_of, load, work_on
from tests.support import spelt

FIXTURES = Path(__file__).parents[1] / "fixtures"
VERSION_1 = FIXTURES / "version-1"
"""A data folder, an export of its stream `words`, the files that were fed to it, and the items that were added.

Each stream of `ADDED` has segments and Nettree state. `chars` has cached answers, and the others have pending batches.
`words` also has a merged segment, a retention that has cut into it, and a batch that was set aside.
"""
ADDED = json.loads((VERSION_1 / "added.json").read_text())


def test_format_version_1_opens_whole(shared_service, monkeypatch):
    """The stream has segments, a pending batch, a keyed record, a mask, a retention, a checkpoint and Nettree state."""
    monkeypatch.setattr("socket.gethostname", lambda: "web-1")
    with (FIXTURES / "version-1.stream").open("rb") as file:
        stream = shared_service.client.import_stream("version-1", file)

    tracked = stream.patterns((0, 9), 0.2, 20)
    assert (tracked[0].pattern, tracked[0].support) == (("tick",) * 20, 1955 * 10**18)
    assert tracked.scanned == 6300  # all of it: the rules for logs have changed, so the Nettree state is void
    assert spelt(stream.phrases(2)) == {"took <*> for tenant <*>": 3}
    found = [
        (match.id, match.time.timestamp(), match.text) for match in stream.find(["took", "<*>", "for", "tenant", "<*>"])
    ]
    assert found == [
        ("first", 1_700_000_000, "2023-11-14T22:13:20Z INFO took 300ms for tenant acme"),
        (2, 20, "took 41ms for tenant café"),
        (None, 30, "took 7s for tenant other"),
    ]
    fed = Checkpoints(stream.stored).latest("/var/log/app.log")
    assert (fed.characters, fed.head, fed.place) == (25, head_digest("took 7s for tenant other\n"), "/var/log/app.log")
    stream.append("tock", key="clock")
    assert stream.count(["tick", "tock"], (0, 0)).support == 1
    status = shared_service.settled("version-1")
    assert (status["items"], status["keep_items"], status["keep_seconds"]) == (6, 1000, None)


def released_service(folder, *arguments):
    shutil.copytree(VERSION_1 / "data", folder / "data")
    return RunningService(folder / "data", "--port", "0", *arguments)


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    with released_service(tmp_path_factory.mktemp("upgraded"), "--workers", "1") as running:
        yield running


def fresh_index(name, more=()):
    added = ADDED[name]
    index, first = Index(added["kind"], masks=added["masks"]), -(added["keep_items"] or 0) + len(more)
    index.add(added["items"][first:], **{column: added[column][first:] for column in ("keys", "ids", "times")})
    index.add(more)
    return index


def in_format_1(what, value):
    return msgpack.packb([1, what, zstandard.compress(msgpack.packb([what, value]))])


@pytest.mark.parametrize("name", ADDED)
def test_a_data_folder_of_format_1_answers_as_a_fresh_index(upgraded, name):
    """It is re-indexed without being asked. Nettree state is kept only if the kind's rules are the same."""
    stream, added = upgraded.client.stream(name), ADDED[name]
    wait_until(lambda: not upgraded.settled(name)["reindexing"])
    status = upgraded.settled(name)
    assert stream.stored.state().manifest.rules == stream.kind.rules
    assert (status["items"], status["keep_items"]) == (added["keep_items"] or len(added["items"]), added["keep_items"])
    assert sum(batch["items"] for batch in status["set_aside"]) == len(added["set_aside"])

    counted, expected = stream.patterns((0, 2), 0.02, 3), fresh_index(name)
    assert (counted.scanned < expected.patterns((0, 2), 0.02, 3).scanned) == (KINDS[name].rules == 1)
    assert counted.version.items == len(added["items"])
    assert answers_of(stream.ask) == answers_of(expected.ask)
    assert list(stream.phrases(2)) == list(expected.phrases(2))  # the release has cached this for `chars`


def test_an_export_of_format_1_answers_as_a_fresh_index(upgraded):
    with (VERSION_1 / "words.stream").open("rb") as file:
        stream = upgraded.client.import_stream("imported", file)
    assert answers_of(stream.ask) == answers_of(fresh_index("words").ask)
    assert stream.retry() == 2
    assert list(stream.phrases(1)) == list(fresh_index("words", ADDED["words"]["set_aside"]).phrases(1))


@pytest.mark.parametrize(
    ("name", "options", "more", "items"),
    [
        ("app.log", "--kind log", "2026-03-14T09:00:09Z ERROR order 9 failed\n  at pay(Shop.java:3)\n", 13),
        (
            "reviews.csv",
            "--kind words --field text --id-field id --time-field time",
            'r9,2026-03-14T09:01:09Z,"the cooperative, bank"\n',
            7,
        ),
        (
            "visits.jsonl",
            "--kind events --field text --key-field user --time-field time",
            '{"time": "2026-03-14T09:02:09Z", "user": "u0", "text": "leave"}\n',
            9,
        ),
    ],
)
def test_feeding_goes_on_from_a_checkpoint_of_format_1(upgraded, tmp_path, name, options, more, items):
    """The checkpoint is moved to this host and folder, and is otherwise as the release wrote it."""
    path, stream = tmp_path.resolve() / name, upgraded.client.stream(name)
    path.write_bytes((VERSION_1 / name).read_bytes() + more.encode())
    redis, sources = upgraded.client.store.redis, stream.stored.keys.sources
    [(source, value)] = redis.hgetall(sources).items()
    _, checkpoint = msgpack.unpackb(zstandard.decompress(msgpack.unpackb(value)[2]))
    checkpoint |= {"machine": socket.gethostname(), "path": str(path), "inode": path.stat().st_ino}
    redis.hdel(sources, source)
    redis.hset(sources, f"{socket.gethostname()}:{path}#0", in_format_1("checkpoint", checkpoint))

    for target in (name, name, f"whole-{name}"):
        upgraded.run("feed", target, path, *options.split())
    assert upgraded.settled(name)["items"] == items

    def phrases_of(source):
        return [
            (row.pattern, row.support, [(match.text, match.time, match.key) for match in row.examples])
            for row in source.phrases(1, examples=100)
        ]

    assert phrases_of(stream) == phrases_of(upgraded.client.stream(f"whole-{name}"))


def test_a_worker_of_format_1_can_do_no_harm(tmp_path):
    """It reads no manifest of a later format, and commits only if the revision is the one that it read."""
    with released_service(tmp_path, "--workers", "0") as running:
        stream, redis = running.client.stream("events"), running.client.store.redis
        before = stream.stored.state()
        stream.add(["a batch that it would set aside"])
        after = stream.stored.state()
        assert [msgpack.unpackb(state.fields[b"manifest"])[0] for state in (before, after)] == [1, codec.FORMAT_VERSION]
        assert after.revision != before.revision

        ticket = Ticket(stream.stored)
        redis.rpush(keys.reply(ticket.token), in_format_1("answer", {"rows": []}))
        with pytest.raises(ServiceError, match="worker of an earlier release"):
            ticket.wait(1)

        words = StoredStream.named(running.client.store, "words")
        nettree_state = redis.hget(words.keys.tracked, "0,2")
        work_on(words)
        redis.hset(words.keys.tracked, "0,2", nettree_state)
        held = load(words)
        held.restore_tracked(Gap(0, 2))
        assert not held.engine.whole.gaps.tracked
        assert "Re-indexing, 12 of 12 items to go" in running.run("status", "--format", "table", status=1).stdout
