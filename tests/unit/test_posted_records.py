"""Reading posted bodies into items, without a server."""

import asyncio
import json
import math
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.exceptions import HTTPException
from starlette.requests import Request

from indexer import InputError
from indexer.base.errors import StreamFullError
from indexer.ingest.mapping import Damaged
from indexer.ingest.options import ReadOptions
from indexer.ingest.posted.framing import json_records, text_records, undeclared_records
from indexer.ingest.posted.receipts import to_batch
from indexer.model.kinds import KINDS
from indexer.web.bodies import Bodies
from tests.reading import Read, saved

AWKWARD = ["plain", "}{", '"}\n{"', "[", "]},{", "\\", "é😀", "a\u2028b", ""]
LAYOUTS = {
    "array": lambda parts: b"[" + b",".join(parts) + b"]",
    "array by line": lambda parts: b"[\n" + b",\n".join(parts) + b"\n]\n",
    "lines": lambda parts: b"\n".join(parts) + b"\n",
    "windows lines": lambda parts: b"\r\n\r\n".join(parts),
    "concatenated": b"".join,
    "spaced": b" ".join,
}
FAULTS = [b'{"log": "caf\xe9"}', b'{"log": "\\ud800"}', b'{"log": nil}', b'{"log" "x"}', b"{log: 1}"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("indent", [None, 2])
def test_a_damaged_record_takes_no_other_with_it(layout, indent):
    rng = random.Random(layout)
    for _ in range(200):
        records = [{"log": rng.choice(AWKWARD), "tags": [{"a": rng.choice(AWKWARD)}]} for _ in range(rng.randint(1, 5))]
        parts = [json.dumps(record, ensure_ascii=False, indent=indent).encode() for record in records]
        for _ in range(rng.randint(0, 2)):
            place = rng.randint(0, len(parts))
            parts.insert(place, rng.choice(FAULTS))
            records.insert(place, None)
        read = json_records(LAYOUTS[layout](parts), by_line="lines" in layout)
        assert [None if isinstance(record, Damaged) else record for record in read] == records


@pytest.mark.parametrize("line", [b'{"log": "cut', b'{"log":', b'not "json" at all', b'{"a": [1,', b"[" * 5000])
@pytest.mark.parametrize("by_line", [True, False])
def test_a_broken_line_is_one_record(line, by_line):
    first, damaged, last = json_records(b'{"log": "a"}\n' + line + b'\n{"log": "b"}', by_line=by_line)
    assert (first, type(damaged), last) == ({"log": "a"}, Damaged, {"log": "b"})


def test_an_array_is_a_batch_as_a_body_and_symbols_as_a_line():
    assert json_records(b'["a b", "c"]', by_line=False) == ["a b", "c"]
    assert json_records(b'["a b", "c"]', by_line=True) == [["a b", "c"]]
    assert json_records(b'[["a b", "c"]]', by_line=False) == [["a b", "c"]]
    assert json_records(b'[{"log": "a"}]\n[{"log": "b"}]', by_line=False) == [{"log": "a"}, {"log": "b"}]
    assert json_records(b" \n", by_line=False) == []
    with pytest.raises(InputError, match="text/plain"):
        json_records(b"just words", by_line=False)


@pytest.mark.parametrize("layout", ["array", "array by line", "lines", "windows lines"])
def test_a_damaged_list_of_symbols_takes_no_other_with_it(layout):
    first, damaged, last = json_records(LAYOUTS[layout]([b'["a"]', b'["caf\xe9"]', b'["b"]']), by_line=False)
    assert (first, type(damaged), last) == (["a"], Damaged, ["b"])


@pytest.mark.parametrize("layout", ["array", "array by line", "concatenated", "spaced"])
@pytest.mark.parametrize("fault", [b'{"log": "open}', b'{"log": "5" disk"}', b'{"log": "x", "tags": [1}'])
def test_an_open_quote_or_bracket_takes_no_later_record_with_it(layout, fault):
    body = LAYOUTS[layout]([b'{"log": "a"}', fault, b'{"log": "b"}', b'{"log": "c"}'])
    first, damaged, *rest = json_records(body, by_line=False)
    assert (first, type(damaged), rest) == ({"log": "a"}, Damaged, [{"log": "b"}, {"log": "c"}])


@pytest.mark.parametrize("first", [b"null", b"7", b"-1.5e3", b"true", b"oops", b"NaN"])
@pytest.mark.parametrize("fault", [b"oops", b'{"log" "x"}', b'"caf\xe9"'])
def test_an_array_is_read_whatever_it_starts_with(first, fault):
    body = b'[%b, %b, {"log": "a"}]' % (first, fault)
    for records in (json_records(body, by_line=False), json_records(body, by_line=True), undeclared_records(body)):
        assert (len(records), type(records[1]), records[2]) == (3, Damaged, {"log": "a"})


@pytest.mark.parametrize("line", ["[Sun Dec 04] up", "[2027-01-02 15:04:05,120] up", '[1, 2] said "x" [sic]'])
def test_a_line_that_opens_with_a_bracket_is_text(line):
    assert undeclared_records(line.encode()) == [line]


def test_the_objects_inside_a_damaged_record_are_not_records():
    body = b'[{"log": "\xe9", "causes": [{"log": "x"}, {"log": "y"}, {"log": "z"}]}, {"log": "b"}]'
    damaged, *rest = json_records(body, by_line=False)
    assert (type(damaged), rest) == (Damaged, [{"log": "b"}])


def test_lines_end_as_in_files_and_bad_bytes_spoil_only_their_own():
    one, damaged, *rest = text_records(b"one\r\ncaf\xe9\n\n \na\x0cb\rlast")
    assert (one, type(damaged), rest) == ("one", Damaged, ["a\x0cb", "last"])


def test_each_faulty_record_is_counted_and_the_others_are_kept():
    records = [
        "ACGT",
        {"log": "hello"},
        None,
        {"other": 1},
        {"text": "AA", "key": [1]},
        {"text": ["A", ""]},
        ["G", "T"],
    ]
    batch, receipt = to_batch(KINDS["dna"], records, ReadOptions())
    assert (batch.contents, receipt.accepted, receipt.rejected) == (["ACGT", "GT"], 2, 5)
    assert [problem["record"] for problem in receipt.problems] == [1, 2, 3, 4, 5]
    assert len(to_batch(KINDS["dna"], [None] * 1000, ReadOptions())[1].problems) == 10


@pytest.mark.parametrize(
    ("fields", "seconds"),
    [
        ({"date": 1700000000.25}, 1700000000.25),
        ({"date": 1700000000250}, 1700000000.25),
        ({"timestamp": "2023-11-14T22:13:20.250000000Z"}, 1700000000.25),
        ({"timestamp": "soon", "date": 1700000000}, 1700000000),
        ({"time": "1969-12-31T23:59:00Z"}, -60),
        ({"time": "0001-01-01T00:00:00Z"}, None),
        ({"date": -60}, -60),
        ({"time": "9999-12-31T23:59:59Z"}, None),
        ({"date": "01/02/2027"}, None),
        ({"date": {"year": 2023}}, None),
    ],
)
def test_times(fields, seconds):
    batch, receipt = to_batch(KINDS["words"], [{"log": "x"} | fields], ReadOptions())
    assert (None if math.isnan(batch.times[0]) else batch.times[0]) == seconds
    assert (receipt.accepted, receipt.malformed_times) == (1, seconds is None)


def test_a_shipped_field_called_key_joins_nothing_unasked():
    records = [{"text": "a", "key": "k"}, {"log": "b", "key": "k", "pod": 7}, {"log": {"level": 1}, "message": "c"}]
    assert to_batch(KINDS["words"], records, ReadOptions())[0].keys == ["k", None, None]
    batch, _ = to_batch(KINDS["words"], records, ReadOptions(key_field="pod", key="rest"))
    assert (batch.contents, batch.keys) == (["a", "b", "c"], ["rest", "7", "rest"])


def test_bodies_share_a_bounded_room_and_give_it_back():
    bodies = Bodies(room=10, stall_seconds=0.01)

    def request(body, stalls=False):
        messages = asyncio.Queue()
        messages.put_nowait({"type": "http.request", "body": body, "more_body": stalls})
        return Request({"type": "http", "headers": []}, messages.get)

    async def read(request):
        async with bodies.held(request) as body:
            return body

    async def crowd():
        async with bodies.held(request(b"123456")):
            with pytest.raises(StreamFullError):
                await read(request(b"12345"))
        with pytest.raises(HTTPException, match="408"):
            await read(request(b"123456", stalls=True))
        return await read(request(b"1234567890"))

    with ThreadPoolExecutor(1) as pool:  # a browser test may have left its event loop on this thread
        assert pool.submit(asyncio.run, crowd()).result() == b"1234567890"


LOG_LINES = [
    {"ts": 1700000000.5, "level": "info", "msg": "cart saved"},
    {"log": "outer", "message": "inner", "time": "2023-11-14T22:13:20Z", "timestamp": "2020-01-01T00:00:00Z"},
    {"@t": "2023-11-14T22:13:20Z", "@mt": "cart {Id} saved"},
    {"MESSAGE": "from the journal", "__REALTIME_TIMESTAMP": "1700000000500000"},
    {"t": {"$date": "2023-11-14T22:13:20Z"}, "fields": {"message": "one level down"}},
    {"asctime": "2023-11-14 22:13:20,120", "event": "spelt out"},
    {"time": 0.25, "message": "2023-11-14T22:13:20Z INFO the field is a duration"},
    {"status": 200, "path": "no message at all"},
]


@pytest.mark.parametrize(
    ("kind", "records", "options"),
    [
        ("log", LOG_LINES, {}),
        ("log-events", LOG_LINES, {}),
        ("log", [{"log": "the line alone", "date": 1700000000.5}], {"field": "log"}),
        ("log", [{"msg": "a", "at": {"utc": -60}}], {"time_field": "at.utc"}),
        ("words", [{"message": "other", "Text": "this", "Created At": "5 March 2027"}], {}),
        ("words", [{"text": "a", "time": 0.25, "date": "25/03/2027"}], {}),
        ("words", [{"text": "a", "t": 3}], {}),
        ("words", [{"text": "a", "time": 1700000000}, {"text": "b", "time": -60}], {}),
        ("words", [{"post": {"title": "a"}, "at": 60}], {"field": "post.title", "time_field": "at"}),
        ("events", [{"events": ["a", "b"], "ts": 1700000000250}, {"events": 7, "ts": 1700000000250}], {}),
        ("dna", [{"seq": "ACGT"}], {}),
    ],
)
def test_a_record_has_the_text_and_time_that_it_has_in_a_file(tmp_path, kind, records, options):
    lines = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    read = Read(saved(tmp_path, "records.jsonl", lines), kind=kind, **options)
    batch, receipt = to_batch(KINDS[kind], records, ReadOptions(**options))
    assert batch.contents == read.contents
    assert [None if math.isnan(time) else time for time in batch.times] == read.times
    assert receipt.problems == []


def test_a_log_entry_with_a_malformed_time_is_kept_and_reported():
    records = [None, {"msg": "a", "time": "soon"}, {"msg": "b", "time": 1700000000}, {"text": ["c", "d"]}]
    batch, receipt = to_batch(KINDS["log"], records, ReadOptions())
    assert (receipt.accepted, receipt.malformed_times, batch.contents[-1]) == (3, 1, ["c", "d"])
    assert [(problem["record"], problem["kept"]) for problem in receipt.problems] == [(0, False), (1, True)]


def test_a_log_entry_that_is_nested_too_deeply_fails_no_batch():
    records = json_records(b'{"msg": "a"}\n{"msg": "b", "deep": %b}' % (b"[" * 500 + b"]" * 500), by_line=True)
    assert to_batch(KINDS["log"], records, ReadOptions())[0].contents == ['{"msg":"a"}']


def test_an_empty_key_joins_nothing():
    records = [{"log": "a", "trace": ""}, {"log": "b", "trace": "t"}]
    assert to_batch(KINDS["words"], records, ReadOptions(key_field="trace"))[0].keys == [None, "t"]


def test_an_envelope_of_log_entries_is_pointed_out():
    receipt = to_batch(KINDS["log"], [{"page": {"events": [{"message": "disk full"}]}}], ReadOptions())[1]
    assert (receipt.accepted, "'page.events'" in receipt.problems[0]["reason"]) == (1, True)
    assert not to_batch(KINDS["log"], [{"msg": "failed", "causes": [{"message": "disk full"}]}], ReadOptions())[
        1
    ].problems
