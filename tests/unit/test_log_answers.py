"""What logs answer, against entries that know what they hold."""

import json
import random
import re
from collections import Counter
from datetime import datetime

import pytest

from indexer import Index, InputError
from indexer.base.run import Run
from indexer.ingest.calls import make_batch
from indexer.ingest.symbols import encode
from indexer.model.items import UNDATED
from indexer.model.kinds import KINDS
from indexer.model.queries import Timeline
from tests import planted, reference
from tests.support import index_of, supports
from workers.lending import _copied


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    monkeypatch.setattr("indexer.corpus.originals._SMALLEST_STRETCH", 25)


def filled(rng, kind, keys=(None,), count=150):
    entries, index, start = [planted.entry(rng) for _ in range(count)], Index(kind), 0
    own_keys = rng.choices(keys, k=count)
    while start < count:
        part = slice(start, start := start + rng.choice([1, 5, 40]))
        planted.add(index, entries[part], keys=own_keys[part])
    return index, entries, own_keys


def slot_counts(index, template):
    return {(row.slot, row.value): row.support for row in index.values(template)}


@pytest.mark.parametrize("seed", range(8))
def test_templates_values_and_fields_are_those_that_were_planted(seed):
    rng = random.Random(seed)
    index, entries, _ = filled(rng, ["log", "log-events"][seed % 2])
    for how in [{}, *(planted.selection(rng) for _ in range(6))]:
        planted.check_answers(index, entries, how)


def all_answers(index, how):
    table = index.templates(**how)
    found = [list(index.find(template=row.id, **how)) for row in table] + list(index.find("cache is", **how))
    mined = index.phrases(2, examples=2, **how), index.top((0, 1), 3, 2, **how)
    return [list(table), found, list(index.values(**how)), *map(list, mined), mined[0].records]


@pytest.mark.parametrize("seed", range(8))
def test_after_expiry_a_log_answers_as_a_fresh_one(seed):
    rng = random.Random(seed)
    index, entries, keys = filled(rng, ["log", "log-events"][seed % 2], [[None], [None, "a", "b"]][seed // 2 % 2])
    for first in (rng.randint(1, 30), rng.randint(31, 70)):
        all_answers(index, {"where": "host=db"})
        index._engine.expire(first, Run())
        entries, keys = entries + (more := [planted.entry(rng) for _ in range(9)]), keys + [None] * 9
        planted.add(index, more)
        planted.add(fresh := Index(index.kind.name), entries[first:], keys=keys[first:])
        for how in ({}, {"where": "host=db"}, planted.selection(rng)):
            assert all_answers(index, how) == all_answers(fresh, how)


def places(matches):
    return [(match.record, match.key, match.position, match.time) for match in matches]


@pytest.mark.parametrize("seed", range(24))
def test_mining_a_log_equals_mining_its_symbols(seed):
    """An index of events gets each item's symbols, and its level and host as plain fields."""
    rng, kind = random.Random(seed), KINDS[["log", "log-events"][seed % 2]]
    log, events, words = Index(kind.name), Index("events"), ["up", "down", "Up", "took 3ms", "7", "db"]
    for _ in range(12):
        lines = [" ".join(rng.choices(words, k=rng.randint(0, 5))) for _ in range(rng.randint(1, 8))]
        items = [
            [line, *filter(None, lines[:2])] if line and seed % 4 > 1 and rng.random() < 0.5 else line for line in lines
        ]
        columns = {
            "times": [rng.randrange(50) for _ in items],
            "keys": rng.choices([None, "a", "b"] if seed % 3 == 0 else [None], k=len(items)),
            "fields": [{"level": rng.choice(planted.LEVELS), "n": rng.randrange(4)} for _ in items],
        }
        log.add(items, **columns)
        events.add([[e.symbols[n] for n in e.ids] for e in (encode(kind, [item]) for item in items)], **columns)
        how = rng.choice([{}, {}, {"since": 20}, {"last": 9}, {"level": "info"}, {"where": "n>0", "until": 40}])
        for options in ({}, {"closed": True, "sort": "support"}, {"contains": ["up"], "min_length": 2}):
            ours, theirs = (index.phrases(2, examples=2, **options, **how) for index in (log, events))
            assert [(*row[:2], places(row.examples)) for row in ours] == [
                (*row[:2], places(row.examples)) for row in theirs
            ]
            assert ours.records == theirs.records
        assert supports(log.top((0, 1), 5, 3, **how)) == supports(events.top((0, 1), 5, 3, **how))
        for pattern in [*(list(row.pattern) for row in log.phrases(2, closed=True, limit=4, **how)), ["none"]]:
            ours, theirs = (index.find(pattern, **how) for index in (log, events))
            assert (places(ours), ours.occurrences, ours.seen) == (places(theirs), theirs.occurrences, theirs.seen)
            ours, theirs = (list(index.ask(Timeline(pattern=pattern, bins=7, **how))) for index in (log, events))
            assert ours == theirs


@pytest.mark.parametrize("kind", ["words", "events", "log", "chars", "dna"])
def test_every_query_of_every_kind_obeys_the_selection(kind):
    rng, index, entries = random.Random(kind), Index(kind), []
    letters, space = ("ACG", "") if kind in ("chars", "dna") else ("acg", " ")
    for _ in range(60):
        fields = {"level": rng.choice(planted.LEVELS), "host": rng.choice(["web1", "db", "x"])}
        fields |= {"size": str(rng.randrange(99)), "status": "404", "v1": "/var/a"} if rng.random() < 0.8 else {}
        text = space.join(rng.choices(letters, k=rng.randint(1, 5)))
        entries.append(planted.Entry(text, planted.START + rng.randrange(600), "", [], fields))
        planted.add(index, entries[-1:], fields=[fields])
    for _ in range(40):
        how = planted.selection(rng)
        how |= {"grep": space.join(letters[:2])} if "grep" in how else {}
        records = [list(entries[n].text.replace(" ", "")) for n in planted.chosen(entries, **how)]
        gapped, pair = reference.gap_supports(records, (0, 1), 2), tuple(letters[:2])
        assert supports(index.phrases(2, **how)) == reference.phrases(records, 2)
        assert supports(index.patterns((0, 1), 0.1, 2, **how)) == reference.frequent(gapped, "0.1")
        assert index.count(pair, (0, 1), **how).support == gapped[pair]
        assert index.find(pair, **how).total == reference.phrase_supports(records)[pair]
    for how in ({"where": "hots=db"}, {"where": "hots!=db", "until": 1}):
        with pytest.raises(InputError, match=r"No item has the field 'hots'.*'host'"):
            index.phrases(2, **how)


def test_a_time_of_day_is_the_latest_such_moment_in_the_data():
    index, times = Index("log"), [datetime(2024, 3, day, hour) for day in (13, 14) for hour in (9, 12, 20)][:-1]
    index.add(["up"] * 5, times=times)
    windows = [{"since": "10:00"}, {"since": "18:05"}, {"until": "10:00"}, {"since": "18:05", "until": "10:00"}]
    assert [index.templates(**how)[0].support for how in windows] == [1, 3, 4, 2]


def test_undated_entries_count_but_lie_in_no_trend():
    batch, index = make_batch(KINDS["log"], ["up", "up", "up", "ERROR: down"], times=[0, 100, 5, 5]), Index("log")
    batch.times[2:] = UNDATED
    index.add_batch(batch)
    up, down = index.templates()
    assert (up.support, up.trend, down.first_seen, sum(down.trend)) == (3, (1, *[0] * 18, 1), None, 0)
    assert (index.templates(limit=1).worst_hidden, index.templates().worst_hidden) == ("error", None)


def test_ids_are_not_compared_as_numbers():
    ids = ["123e4567", "456e7890", "9" * 5000, "1e3"]
    (index := Index()).add(["a"] * 5, fields=[{"n": each} for each in [*ids, 1e300]])
    for each, where in zip(ids, ["n=123e4567", "n=456e7890", f"n={ids[2]}", "n=1000"], strict=True):
        assert [match.fields["n"] for match in index.find("a", where=where)] == [each]


def test_templates_depend_on_neither_order_nor_selection():
    rng, names = random.Random(0), ["ann", "bob", "cy", "dee", "eve"]
    lines = [
        f"{rng.choice(['Moved', 'Kept'])} {rng.choice(names)} to the {rng.choice(names[:2])} pile" for _ in "x" * 99
    ]
    table = list(index_of("log", *lines).templates())
    assert {row.template for row in table} == {f"{a} <*> to the {b} pile" for a in ("Moved", "Kept") for b in names[:2]}
    shuffled = index_of("log", *rng.sample(lines, len(lines)))
    assert [row[:4] for row in shuffled.templates()] == [row[:4] for row in table]
    assert {row.id for row in shuffled.templates(grep="eve")} <= {row.id for row in table}


@pytest.mark.parametrize(
    "form",
    [
        "Moved {0} to shelf {1} at {2}",
        "2024-03-14 15:09:26 INFO  Moved  {0}  e\u0301 to   shelf [{1}] at {2}.",
        '{{"ts": 1710428966, "action": "move", "owner": "{0}", "shelf": {1}, "to": {{"place": "{2}"}}}}',
        'action=move owner="{0}" shelf={1} place={2}',
        '2024-03-14T15:09:26Z stdout F {{"action":"move","owner":"{0}","shelf":{1},"place":"{2}"}}',
        'level=info msg="Moved {0} to shelf {1} at {2}" ts=1710428966',
    ],
)
@pytest.mark.parametrize("is_wrapped", [False, True])
def test_the_values_of_folded_words_and_of_pairs(form, is_wrapped):
    rng, names = random.Random(0), ["ann", "bob", "cy", "dee", "zoë", "fay", "gil", "hal", "ivy", "日本", "x7"]
    rows = [(rng.choice(names), str(rng.randrange(999)), rng.choice(["10.0.0.1", "/a/é"])) for _ in range(99)]
    lines = [form.format(*row) for row in rows]
    index = index_of("log", *(json.dumps({"log": line}) if is_wrapped else line for line in lines))
    (row,) = index.templates()
    assert slot_counts(index, row.id) == Counter(pair for row in rows for pair in enumerate(row, 1))


def test_a_message_is_told_from_a_member_that_says_the_same():
    index = index_of("log", *(json.dumps({"event": f"a {n}", "msg": f"a {m}", "time": 1}) for n, m in ("11", "23")))
    assert slot_counts(index, "a <*>") == {(1, "1"): 1, (1, "3"): 1}
    index = index_of("log", '{"msg": "up", "event": "login", "ts": 1710428966}', "10:00:00 INFO ran time=3s text=a")
    assert {row.field for row in index.values()} == {"event", "level", "time", "text"}


def test_a_long_row_of_values_and_a_long_template_are_bounded():
    numbers = list(map(str, range(40)))
    assert [row.value for row in index_of("log", f"saw {' '.join(numbers)}").values("saw")][-2:] == [
        "30",
        " ".join(numbers[31:]),
    ]
    values = index_of("log", "é 1 " * 20_000).values("é")
    assert (len(values), values.exact, bool(re.search("first 1,000", values.notes[0]))) == (1000, False, True)


@pytest.mark.parametrize("keys", [[None], [None, "a"]])
def test_a_copy_for_another_thread_shares_nothing_that_changes(keys):
    rng = random.Random(0)
    index, entries, _ = filled(rng, "log", keys)
    before, twin = all_answers(index, {"where": "host=db"}), Index("log")
    twin._engine = _copied(index._engine)
    planted.add(twin, more := [planted.entry(rng) for _ in range(50)])
    twin._engine.expire(30, Run())
    assert all_answers(index, {"where": "host=db"}) == before
    planted.add(index, others := [planted.entry(rng) for _ in range(50)])
    for each, held in ((twin, entries[30:] + more), (index, entries + others)):
        assert {row.template: row.support for row in each.templates()} == Counter(entry.template for entry in held)
        hosts = Counter(entry.fields["host"] for entry in held if "host" in entry.fields)
        assert {row.value: row.support for row in each.values(of="host")} == hosts
