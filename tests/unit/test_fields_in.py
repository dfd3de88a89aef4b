"""The fields that items are given on their way in."""

import json

import numpy as np
import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from indexer import Index, InputError
from indexer.ingest.options import ReadOptions
from indexer.ingest.posted import otlp
from indexer.ingest.posted.bounds import BodyTooLargeError
from indexer.ingest.posted.receipts import to_batch
from indexer.model.kinds import KINDS
from tests.reading import Read, saved
from tests.support import run_indexer

TABLE = "ID,Date,Time,Review,Stars,Who\n1,2027-01-02,0.25,it jams a lot,1,ann\n2,2027-01-03,7,it works well,5,\n"
LOG_TABLE = "time,Level,host,message\n2027-01-02T10:00,W,a,disk low\n2027-01-02T10:01,,b,ERROR: disk full\n"


def counted(index, field, **selection):
    return {row.value: row.support for row in index.values(of=field, **selection)}


def test_a_star_keeps_the_columns_that_have_no_other_role(tmp_path):
    path, others = saved(tmp_path, "a.csv", TABLE), {"Time": ["0.25", "7"], "Stars": ["1", "5"]}
    assert Read(path).batch.fields == {}
    assert Read(path, fields="*").batch.fields == others | {"Who": ["ann", None]}
    assert Read(path, fields="*, id", key_field="who").batch.fields == others | {"id": ["1", "2"]}
    assert Read(saved(tmp_path, "a.txt", "plain words\n"), fields="*").batch.fields == {}


def test_a_star_reaches_into_objects():
    records = [{"text": "a", "key": "k", "user": {"name": "ann", "tags": ["x"]}, "bad": "\ud800"}, {"log": "b", "n": 0}]
    batch, receipt = to_batch(KINDS["words"], records, ReadOptions(fields="*"))
    assert batch.fields == {"user.name": ["ann", None], "user.tags": ['["x"]', None], "n": [None, 0]}
    assert receipt.rejected == 0


def test_ever_new_names_are_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr("indexer.ingest.files.reading._MINING_BLOCK", 2000)
    lines = (json.dumps({"text": "a b", f"user{n}": 1, "stars": n}) for n in range(1000))
    read = Read(saved(tmp_path, "a.jsonl", "\n".join(lines)), fields="*")
    assert (len(read.batch.fields), read.batch.fields["stars"]) == (200, list(range(1000)))
    assert "kept unasked: 801" in read.notes


def test_mined_files_have_all_their_columns(tmp_path):
    found = run_indexer("find", saved(tmp_path, "a.csv", TABLE), "--phrase", "it", "--where", "stars<3").stdout
    assert [json.loads(line)["fields"]["Who"] for line in found.splitlines()] == ["ann"]


def test_a_log_from_a_table_keeps_its_level(tmp_path):
    path = saved(tmp_path, "a.csv", LOG_TABLE)
    assert Read(path, kind="log").batch.fields == {"level": ["W", None]}
    (index := Index("log")).add_batch(Read(path, kind="log", fields="*").batch)
    assert (counted(index, "level"), counted(index, "host", level="error")) == ({"warn": 1, "error": 1}, {"b": 1})
    records = [{"severity": "ERROR", "line": "lost"}]
    assert to_batch(KINDS["log"], records, ReadOptions(field="line"))[0].fields == {"level": ["ERROR"]}


def test_fields_in_python():
    index = Index("log")
    index.add(["up", "down", "odd"], fields=[{"n": np.int64(1), "a": {"b": True}}, {"Level": "error", "n": 2.0}, None])
    assert (counted(index, "n"), counted(index, "a.b")) == ({"1": 1, "2": 1}, {"true": 1})
    assert [row.template for row in index.templates(level="warn")] == ["down"]
    for bad in ([{"a": 1}, {}], {"a": 1}, ["a"], [{1: 2}], [{"a": "\ud800"}], [dict.fromkeys(map(str, range(201)), 1)]):
        with pytest.raises(InputError):
            index.add(["one"], fields=bad)
    assert len(index) == 3


def test_a_frames_other_columns():
    frame = pytest.importorskip("pandas").DataFrame({"text": ["a b", "a c"], "stars": [1, None], "id": [7, 8]})
    (index := Index()).add(frame, fields=[{"shop": "x"}, {}])
    assert [match.fields for match in index.find("a")] == [{"stars": 1, "shop": "x"}, {}]


def pairs(**values):
    return [{"key": name, "value": value} for name, value in values.items()]


def from_otlp(encoding, logs, attributes=(), **options):
    scopes = [{"scope": {"name": "shop.cart"}, "logRecords": logs}]
    export = {"resourceLogs": [{"resource": {"attributes": list(attributes)}, "scopeLogs": scopes}]}
    if encoding == "json":
        records = otlp.json_records([export])
    else:
        records = otlp.protobuf_records(ParseDict(export, ExportLogsServiceRequest()).SerializeToString())
    return to_batch(KINDS["log"], records, otlp.with_own_fields(ReadOptions(**options)))[0]


@pytest.mark.parametrize("encoding", ["json", "protobuf"])
def test_otlp_keeps_severity_and_attributes(encoding):
    own = pairs(n={"intValue": "0"}, ok={"boolValue": False}, ids={"arrayValue": {"values": [{"doubleValue": 1.5}]}})
    structured = {"kvlistValue": {"values": pairs(msg={"stringValue": "paid"}, user={"stringValue": "ann"})}}
    logs = [
        {"body": {"stringValue": "lost"}, "severityNumber": 18, "attributes": own, "timeUnixNano": "17" + "0" * 17},
        {"body": structured, "severityText": "Warning", "attributes": pairs(host={"stringValue": "own"})},
        *({"body": {"stringValue": line}} for line in ("java.io.IOException: no", "\tat shop.Cart.add(Cart.java:1)")),
        {"body": {"stringValue": "  indented"}, "severityNumber": 9},
    ]
    batch = from_otlp(encoding, logs, pairs(host={"stringValue": "web"}))
    assert batch.contents == ["lost", "paid", "java.io.IOException: no\n\tat shop.Cart.add(Cart.java:1)", "  indented"]
    assert batch.fields == {
        "level": ["error", "warn", None, "info"],
        "host": ["web", "own", "web", "web"],
        "logger": ["shop.cart"] * 4,
        "n": [0, None, None, None],
        "ok": [False, None, None, None],
        "ids": ["[1.5]", None, None, None],
        "user": [None, "ann", None, None],
    }
    assert set(from_otlp(encoding, logs, fields="n").fields) == {"n", "level"}


@pytest.mark.parametrize("encoding", ["json", "protobuf"])
def test_a_resource_cannot_multiply_a_body_without_bound(encoding):
    with pytest.raises(BodyTooLargeError, match="smaller batches"):
        from_otlp(encoding, [{"body": {"stringValue": "a"}}] * 300, pairs(huge={"stringValue": "x" * (1 << 20)}))
