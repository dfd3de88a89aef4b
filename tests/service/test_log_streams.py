"""What a stream of logs answers through real workers, against entries that know what they hold."""

import random
from concurrent.futures import ThreadPoolExecutor

from tests import planted
from tests.service.test_stored_formats import released_service


def feed(stream, entries, rng, sizes):
    for size in sizes:
        entries += (more := [planted.entry(rng) for _ in range(size)])
        planted.add(stream, more)


def test_through_small_and_merged_segments_retention_and_a_restart(own_service):
    service, rng, entries = own_service("--port", "0", "--workers", "2"), random.Random(0), []
    stream = service.client.stream("app", "log")
    stream.configure(keep_items=150)
    for _ in range(3):
        for size in rng.choices([1, 2, 9], k=25):
            feed(stream, entries, rng, [size])
            assert stream.templates().entries == min(len(entries), 150)
        for how in ({}, planted.selection(rng)):
            planted.check_answers(stream, entries[-150:], how)
    assert len(stream.stored.state().manifest.segments) < 30
    stream = service.restart().client.stream("app")
    feed(stream, entries, rng, [5])
    planted.check_answers(stream, entries[-150:], {"where": ["host!=db"], "level": "info"})


def test_while_others_feed_and_ask(shared_service):
    """Each asker's entries have a field of their own, so its answers are known whatever the others have added."""
    stream = shared_service.client.stream("busy-log", "log-events")

    def ask(who):
        rng, entries = random.Random(who), []
        for _ in range(4):
            entries += (more := [planted.entry(rng) for _ in range(300)])
            planted.add(stream, more, fields=[{"who": who}] * 300, keys=[who] * 300)
            how = {"where": f"who={who}"}
            assert stream.top((0, 9), 5, 4, **how).records == 1
            assert stream.templates(**how).entries == len(entries)
            hosts = stream.values(of="host", **how)
            assert sum(row.support for row in hosts) == sum("host" in each.fields for each in entries)
            assert stream.find("cache is warm", **how).occurrences == sum("warm" in each.text for each in entries)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(ask, "abc"))


def test_a_stream_of_format_1_gains_the_fields_of_its_lines(tmp_path):
    with released_service(tmp_path, "--workers", "1") as service:
        stream = service.client.stream("log")
        assert {row.field: row.support for row in stream.values()} == {"level": 10, "host": 4, "program": 4}
        assert [(row.template, row.support) for row in stream.templates(where="host=web")] == [("cart saved", 4)]
        assert [(row.value, row.support) for row in stream.values("İptal for", level="warn")][:2] == [
            ("acme", 3),
            ("30ms", 3),
        ]
