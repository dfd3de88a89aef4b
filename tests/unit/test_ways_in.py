"""Files, `add` and posted bodies give the same items, and the right ones."""

import json
import logging
import math
import random
from datetime import UTC, datetime

import pytest

from indexer import Index, InputError, LimitError
from indexer.ingest.calls import make_batch
from indexer.ingest.options import ReadOptions
from indexer.ingest.posted.framing import json_records, text_records
from indexer.ingest.posted.receipts import to_batch
from indexer.ingest.symbols import encode
from indexer.model.kinds import KINDS, kind_named
from tests.reading import Read, saved
from tests.support import index_of, run_indexer, spelt

T = "2026-03-14T09:00:00Z"
NINE = datetime(2026, 3, 14, 9, tzinfo=UTC).timestamp()
TRACE = [f"{T} ERROR failed", "java.lang.IllegalStateException: no", "\tat shop.Cart.add(Cart.java:12)"]
TRACE_MESSAGE = "failed java.lang.IllegalStateException: no at shop.Cart.add(Cart.java:<*>)"


def items(batch):
    times = [None if math.isnan(time) else time for time in batch.times.tolist()]
    return list(zip(batch.contents, times, batch.keys, batch.ids, strict=True))


def messages(batch, layout=None):
    encoded = encode(kind_named("log-events", None, layout), batch.contents)
    return [encoded.symbols[symbol] for symbol in encoded.ids]


def posted(lines, kind="log", layout=None, **options):
    body = "\n".join(lines).encode()
    records = json_records(body, by_line=True) if all(line[:1] == "{" for line in lines) else text_records(body)
    return to_batch(kind_named(kind, None, layout), records, ReadOptions(**options))


@pytest.fixture
def read(tmp_path, monkeypatch):
    """A log's messages and times, once every way in has agreed on them."""

    def read(lines, layout=None, **options):
        path = saved(tmp_path, "app.log", "\n".join(lines) + "\n")
        file = Read(path, layout=layout, **options).batch
        others = [posted(lines, layout=layout, **options)[0]]
        others += [] if options else [make_batch(kind_named("log", None, layout), file.contents)]
        monkeypatch.setattr("indexer.ingest.files.reading._MINING_BLOCK", 150)
        others.append(Read(path, layout=layout, **options).batch)
        for other in others:
            assert messages(other, layout) == messages(file, layout)
            assert ([item[1:] for item in items(other)], other.fields) == (
                [item[1:] for item in items(file)],
                file.fields,
            )
        return list(zip(messages(file, layout), (item[1] for item in items(file)), strict=True))

    return read


def wrapped(lines, **members):
    return [json.dumps({"log": line} | members) for line in lines]


PARTS = {
    "CRI": [f"{T} stdout P payment was dec", f"{T} stderr F cache is cold", f"{T} stdout F lined by bank"],
    "Docker": [
        json.dumps({"log": text, "stream": stream, "time": T})
        for text, stream in (
            ("payment was dec", "stdout"),
            ("cache is cold\n", "stderr"),
            ("lined by bank\n", "stdout"),
        )
    ],
    "Fluent Bit": [
        json.dumps({"date": NINE, "stream": stream, "logtag": tag, "log": text})
        for text, stream, tag in (
            ("payment was dec", "a", "P"),
            ("cache is cold", "b", "F"),
            ("lined by bank", "a", "F"),
        )
    ],
    "journald": [
        json.dumps(
            {"__CURSOR": text, "__REALTIME_TIMESTAMP": f"{NINE:.0f}000000", "PRIORITY": level, "MESSAGE": text} | more
        )
        for text, level, more in (
            ("payment was dec", "6", {"CONTAINER_PARTIAL_MESSAGE": "true", "CONTAINER_PARTIAL_ORDINAL": "1"}),
            ("cache is cold", "3", {}),
            ("lined by bank", "6", {"CONTAINER_PARTIAL_LAST": "true", "CONTAINER_PARTIAL_ORDINAL": "2"}),
        )
    ],
}
PARTS["CRI, shipped"] = wrapped(PARTS["CRI"])


@pytest.mark.parametrize("runtime", PARTS)
def test_the_parts_of_a_containers_line_are_one_entry(read, runtime):
    assert read(PARTS[runtime]) == [("payment was declined by bank", NINE), ("cache is cold", NINE)]


@pytest.mark.parametrize(
    ("lines", "options"),
    [
        (TRACE, {}),
        (wrapped(TRACE, stream="stdout"), {}),
        (wrapped([f"{line}\n" for line in TRACE], stream="stdout", time=T), {}),
        (wrapped(TRACE), {"field": "log"}),
        ([f"{T} stderr F {line}" for line in TRACE], {}),
        ([json.dumps({"message": line, "offset": n, "file": "a"}) for n, line in enumerate(TRACE)], {}),
    ],
)
def test_a_stack_trace_is_one_entry_in_any_envelope(read, lines, options):
    assert read(lines * 2, **options) == [(TRACE_MESSAGE, NINE)] * 2


def test_lines_of_different_writers_are_not_joined():
    first, second = (wrapped([TRACE[0], f"\tat {pod}"], pod=pod) for pod in "ab")
    batch, receipt = posted([first[0], second[0], first[1], second[1], json.dumps({"level": "info", "log": " own"})])
    assert (messages(batch), receipt.accepted) == (["failed at a", "failed at b", "own"], 5)


def test_each_element_of_add_is_one_item():
    assert len(index_of("log", *TRACE, *PARTS["CRI"], "")) == 7


@pytest.mark.parametrize(
    "line",
    [
        f'{T} stdout F level=info ts={T} msg="cart saved"',
        f'{T} stdout F level=info msg="cart saved" user=ann',
        f"{T} stderr F I0314 09:00:00.123456       1 cart.go:12] cart saved",
        f"{T} stdout F Mar 14 09:00:00 web shop[41]: cart saved",
        f'{T} stdout F {{"level": "info", "msg": "cart saved"}}',
        f'{T} web dockerd[9]: time="{T}" level=info msg="cart saved"',
        f"{T} web dovecot: cart saved",
        f"{T} web-1 shop: cart saved",
        "2026-03-14T09:00:00.000000+00:00 alpha shop: cart saved",
        f'<34>1 {T} web shop 41 - [meta@1 path="a\\]b" q="\\""][b@1] \ufeffcart saved',
        json.dumps({"MESSAGE": list(b"\x1b[1mcart saved"), "__REALTIME_TIMESTAMP": f"{NINE:.0f}000000"}),
        json.dumps({"time": 12, "timestamp": T, "msg": "cart saved"}),
        json.dumps({"ts": T, "content": "cart saved", "ratio": math.nan, "note": "NaN"}),
    ],
)
def test_every_header_and_envelope_is_dropped(read, line):
    assert read([line]) == [("cart saved", NINE)]


@pytest.mark.parametrize(
    "message", ["payment failed: no card", "cache miss: key", "db-a timeout: gone", "slow query: x"]
)
def test_a_clause_is_no_host_and_program(read, message):
    assert read([f"{T} {message}"]) == [(message, NINE)]


def test_syslog_without_a_time(read):
    assert read([f"{T} up", "<34>1 - web shop 41 ID7 - cart saved"]) == [("up", NINE), ("cart saved", NINE)]


def test_a_header_of_two_lines(read, tmp_path):
    lines = ["Mar 14, 2026 11:58:08 AM com.shop.Pool take", "SEVERE: pool is empty"] * 3
    assert read(lines) == [("pool is empty", datetime(2026, 3, 14, 11, 58, 8).timestamp())] * 3
    assert Read(saved(tmp_path, "catalina", "\n".join(lines))).kind == "log"


def test_a_stamp_after_a_label_starts_an_entry(read):
    lines = [line for n in range(3) for line in (f"ok {T[:-2]}{n}Z cache is warm", f"{T[:-2]}{n}Z cache is cold")]
    assert read(lines) == [(text, NINE + n) for n in range(3) for text in ("ok cache is warm", "cache is cold")]


def test_what_another_writer_printed_does_not_vanish(read):
    lines = [*[f"{T} INFO request served"] * 3, *["connection refused by db"] * 15, f"{T} INFO request served"]
    assert [text for text, _ in read(lines)] == [line.removeprefix(f"{T} INFO ") for line in lines]


@pytest.mark.parametrize("stamp", ["0001-01-01T00:00:00Z", "1970-01-01T00:00:00Z", "2027-02-30T10:00:00Z"])
def test_an_entry_without_a_usable_time_takes_that_of_the_one_before(read, stamp):
    lines = [f"{T} a", f"{stamp} b", json.dumps({"time": stamp, "msg": "c"}), "2026-03-14T09:00:05Z d"]
    assert read(lines) == [("a", NINE), ("b", NINE), ("c", NINE), ("d", NINE + 5)]


@pytest.mark.parametrize(
    ("line", "told"), [("no stamp", "time of arrival"), ("2026-07-14 09:00:00 XYZT [71] LOG:  up", "'XYZT'")]
)
def test_the_present_and_the_local_zone_are_never_taken_in_silence(tmp_path, caplog, line, told):
    assert told in Read(saved(tmp_path, "app.log", line)).notes
    assert told in " ".join(posted([line])[1].notes)
    with caplog.at_level(logging.WARNING):
        index_of("log", line).add([line])
    assert caplog.text.count(told) == 1


def test_a_json_log_is_the_same_in_every_form(tmp_path):
    rows = [{"content": "a", "k": 1.0, "date": "13/04/2024", "id": 5}, {"content": "b", "k": "1", "date": "03/04/2024"}]
    lines = [json.dumps(row, separators=(",", ":")) for row in rows]
    expected = [
        (lines[0], datetime(2024, 4, 13).timestamp(), "1", 5),
        (lines[1], datetime(2024, 4, 3).timestamp(), "1", None),
    ]
    for name, text in (("a.json", json.dumps(rows)), ("a.jsonl", "\n".join(lines))):
        assert items(Read(saved(tmp_path, name, text), kind="log", key_field="k").batch) == expected
    batch = posted(lines, key_field="k")[0]
    assert (items(batch), messages(batch)) == (expected, ["a", "b"])


def test_a_writer_that_keeps_line_breaks_says_nothing_of_another():
    parts = [("a", "cart sa"), ("b", "cart lost"), ("a", "ved\n"), ("b", "cart gone")]
    lines = [json.dumps({"log": text, "stream": "stdout", "time": T, "pod": pod}) for pod, text in parts]
    assert messages(posted(lines)[0]) == ["cart saved", "cart lost", "cart gone"]


def test_a_number_that_lost_digits_gets_no_others():
    batch = posted(['{"text": "a", "id": 123456789012345678901234567890, "key": 1e23}'], "words")[0]
    assert (batch.ids, batch.keys) == (["1.2345678901234568e+29"], ["1e+23"])


def test_not_a_number_in_json_lines(tmp_path):
    lines = [json.dumps({"text": "a NaN", "score": value}) for value in (math.nan, -math.inf)]
    assert Read(saved(tmp_path, "a.jsonl", "\n".join(lines))).contents == ["a NaN"] * 2
    assert posted(lines, "words")[0].contents == ["a NaN"] * 2


LAYOUT = r"(?P<level>\w) <(?P<node>\w+)> @(?P<time>[^@]+)@ (?P<message>.*)"


def test_a_layout_names_the_parts_of_an_entry(read, tmp_path):
    lines = ["E <east> @14 March 2026, 9:00 UTC@ took 3ms", "  in detail", f"I <west> @{NINE + 1}@ took 4ms", f"{T} up"]
    assert read(lines, LAYOUT) == [("took <*> in detail", NINE), ("took <*>", NINE + 1), ("up", NINE)]
    path = saved(tmp_path, "output", "\n".join(lines))
    assert Read(path, layout=LAYOUT, key_field="node").keys == ["east", "west", None]
    done = run_indexer("find", path, "--layout", LAYOUT, "--phrase", "took <*>")
    first = json.loads(done.stdout.splitlines()[0])
    assert (first["fields"], first["text"][slice(*first["spans"][0])]) == (
        {"source": str(path), "level": "error", "node": "east"},
        "took 3ms",
    )
    assert "Entries that the layout does not match: 1" in done.stderr


def test_a_layout_does_not_apply_to_queries():
    index = Index("log", layout=r"(?P<level>\w+) (?P<message>.*)")
    index.add(["note cart saved", "note cart lost"], times=[1, 2])
    assert (spelt(index.phrases(2)), index.find("cart saved").total) == ({"cart": 2}, 1)


@pytest.mark.parametrize(
    ("kind", "layout", "remedy"), [("log", "(", "Correct"), ("log", "x", "Add a group"), ("dna", LAYOUT, "log")]
)
def test_a_bad_layout_is_refused(kind, layout, remedy):
    with pytest.raises(InputError, match=remedy):
        Index(kind, layout=layout)


@pytest.mark.parametrize("how", [{"masks": ["(a|aa)+$"]}, {"layout": "(?P<message>(a|aa)+)$"}])
def test_an_expression_that_would_run_for_ever_is_stopped(monkeypatch, how):
    monkeypatch.setattr("indexer.base.expressions._SPARE_SECONDS", 0.05)
    index = Index("log", **how)
    with pytest.raises(LimitError, match="takes too long"):
        index.add(["a" * 80 + "!"])
    assert len(index) == 0


STAMPS = {
    "%Y-%m-%dT%H:%M:%SZ INFO {}": True,
    "[%d/%b/%Y:%H:%M:%S +0000] {}": True,
    'level=warn ts=%Y-%m-%dT%H:%M:%SZ msg="{}"': False,
    '{{"level":"info","time":"%Y-%m-%d %H:%M:%S UTC","msg":"{}"}}': False,
}
"""Whether each may have a trace."""


@pytest.mark.parametrize("seed", range(25))
def test_random_logs_come_in_alike(read, tmp_path, seed):
    rng, entries, expected = random.Random(seed), [], []
    for _ in range(rng.randint(1, 25)):
        form, second = rng.choice(list(STAMPS)), rng.randrange(10**9, 2 * 10**9)
        text = " ".join(rng.choices(["cart", "saved", "café", "lost"], k=rng.randint(1, 4)))
        trace = rng.choices(["\tat shop", "Caused by: db"], k=rng.randint(0, 3) * STAMPS[form])
        entries.append([datetime.fromtimestamp(second, UTC).strftime(form).format(text), *trace])
        expected.append((" ".join(" ".join([text, *trace]).split()), second))
    lines = [line for entry in entries for line in entry]
    assert read(lines) == expected
    assert read(wrapped(lines), field="log") == expected
    whole = items(make_batch(KINDS["log"], ["\n".join(entry) for entry in entries]))
    assert items(Read(saved(tmp_path, "b.log", "\n".join(lines))).batch) == whole
    assert items(to_batch(KINDS["log"], lines, ReadOptions())[0]) == whole


@pytest.mark.parametrize("seed", range(25))
def test_random_documents_come_in_alike(tmp_path, seed):
    rng, rows, expected = random.Random(seed), [], []
    names = rng.choice(["text", "Text", "message"]), rng.choice(["time", "Created At", "date"])
    for number in range(rng.randint(1, 20)):
        second, text, key = (
            rng.randrange(10**9, 2 * 10**9),
            f"some wörds {number}",
            rng.choice([1, 1.0, "1", "b", None]),
        )
        spellings = ("%Y-%m-%dT%H:%M:%SZ", "%d %B %Y %H:%M:%S GMT", "%d.%m.%Y %H:%M:%S +00:00")
        time = rng.choice([second, 1000 * second, *map(datetime.fromtimestamp(second, UTC).strftime, spellings)])
        rows.append({names[0]: text, names[1]: time, "id": number, "user": {"n": key}, "stars": number % 5})
        expected.append((text, second, key and ("b" if key == "b" else "1"), number))
    how, lines = {"key_field": "user.n", "fields": "stars"}, list(map(json.dumps, rows))
    batches = [
        Read(saved(tmp_path, *file), **how).batch
        for file in (("a.json", json.dumps(rows)), ("a.jsonl", "\n".join(lines)))
    ]
    for batch in (*batches, posted(lines, "words", **how)[0]):
        assert (items(batch), batch.fields) == (expected, {"stars": [row["stars"] for row in rows]})
    texts, _, keys, ids = zip(*expected, strict=True)
    assert items(make_batch(KINDS["words"], texts, keys, [row[names[1]] for row in rows], ids)) == expected


def test_a_file_stops_at_a_bad_record_and_a_body_counts_it(tmp_path):
    lines = ['{"text": "a", "key": "k"}', '{"text": [""]}', '{"other": 1}', '{"text": "b", "key": "k"}']
    with pytest.raises(InputError, match="line 2: A symbol is empty"):
        Read(saved(tmp_path, "a.jsonl", "\n".join(lines)))
    batch, receipt = posted(lines, "words")
    assert (receipt.accepted, receipt.rejected) == (2, 2)
    file = Read(saved(tmp_path, "a.jsonl", "\n".join(lines[:1] + lines[2:])))
    assert (items(file.batch), "without a text: 1" in file.notes) == (items(batch), True)
    assert Read(tmp_path / "a.jsonl", key_field="").keys == [None, None]
