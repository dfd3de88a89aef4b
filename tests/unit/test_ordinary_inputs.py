"""Tables, scripts, sequences and frames that are easy to misread, with their right answers."""

import base64
import json
from datetime import datetime

import pandas
import polars
import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from indexer import Index, InputError
from indexer.ingest.options import ReadOptions
from indexer.ingest.posted import otlp
from indexer.ingest.posted.receipts import to_batch
from indexer.model.kinds import KINDS
from indexer.model.queries import Timeline
from tests.reading import Read, saved
from tests.support import index_of, run_indexer, spelt


def found(*arguments):
    return [json.loads(line) for line in run_indexer("find", *arguments).stdout.splitlines()]


def test_an_undated_row_among_dated_ones_lies_in_no_window(tmp_path):
    path = saved(tmp_path, "a.csv", "date,text\nn/a,oil rose\n1987-03-02,oil fell\n,oil held\n")
    assert found(path, "--phrase", "oil", "--since", "2020-01-01") == []
    index = Index()
    index.add_batch(Read(path).batch)
    assert [match.text for match in index.find("oil", until="2020-01-01")] == ["oil fell"]
    every = index.find("oil")
    assert ([match.time and match.time.year for match in every], every.first_seen.year) == ([None, 1987, None], 1987)
    assert (sum(index.ask(Timeline(pattern="oil")).y), index.find("rose").first_seen) == (1, None)
    assert "oil" in run_indexer("find", path, "--phrase", "rose", "--format", "table").stdout


@pytest.mark.parametrize(
    "table", ["id,date,stars\n1,2024-03-05,4\n2,2024-03-06,5\n", "id\n1\n2\n", "id,price\n1,2.5\n"]
)
def test_a_table_of_numbers_has_no_text(tmp_path, table):
    with pytest.raises(InputError, match="--field among"):
        Read(saved(tmp_path, "a.csv", table))


@pytest.mark.parametrize(
    ("name", "content", "row"),
    [
        ("a.csv", "text,stars\n,1\nit jams,2\n", 3),
        ("a.csv", 'Tickets\n\ntext,stars\n"two\nlines",1\n,\nit jams,2\n', 6),
        ("a.txt", "fine\n\nit jams\n", 3),
        ("a.log", "fine\n  really\nit jams\n", 3),
        ("a.jsonl", '{"text": "fine"}\n{"other": 1}\n{"text": "it jams"}\n', 3),
        ("a.json", '[\n"fine",\n"it jams"\n]', 3),
    ],
)
@pytest.mark.parametrize("block", [9, 1 << 20])
def test_a_match_names_its_row(tmp_path, monkeypatch, name, content, row, block):
    monkeypatch.setattr("indexer.ingest.files.reading._MINING_BLOCK", block if "Tickets" not in content else 1 << 20)
    read = Read(path := saved(tmp_path, name, content))
    (index := Index(read.kind)).add_batch(read.batch)
    assert [(match.source, match.row) for match in index.find("jams")] == [(str(path), row)]


def test_the_table_shows_a_matchs_row_and_fields(tmp_path):
    path = saved(tmp_path, "a.csv", "text,stars\n,1\nit jams,2\n")
    table = run_indexer("find", path, "--phrase", "jams", "--fields", "stars", "--format", "table").stdout
    heading, text = map(str.split, table.splitlines())
    assert (heading[0], heading[3:], text) == ("a.csv:3", ["stars=2"], ["it", "«jams»"])


@pytest.mark.parametrize("kind", ["words", "log"])
@pytest.mark.parametrize(
    ("records", "phrase"),
    [
        (["İptal talebi alındı", "yeni iptal talebi"], "iptal talebi"),
        (["ฉันลืมรหัสผ่าน", "เขาลืมรหัสผ่านอีกแล้ว"], "ลืมรหัสผ่าน"),
        (["ຂ້ອຍລືມລະຫັດ", "ລາວລືມລະຫັດອີກ"], "ລືມລະຫັດ"),
        (["ខ្ញុំភ្លេចលេខ", "គាត់ភ្លេចលេខទៀត"], "ភ្លេចលេខ"),
        *(
            ([f"reset my pass{mark}word", "reset my password"], "reset my password")
            for mark in "\xad\u200b\u200d\u2060"
        ),
    ],
)
def test_words_in_any_script(kind, records, phrase):
    (row,) = index_of(kind, *records).phrases(2, min_length=2)
    assert ((" " if " " in phrase else "").join(row.pattern), row.support) == (phrase, 2)


def test_u_is_t_in_dna_alone():
    assert index_of("dna", "AUGGCu").count("A T G", (0, 0)).support == 1
    assert index_of("dna", "ATGGCT").count("G C U", (0, 0)).support == 1
    assert index_of("protein", "AUG").count("A T G", (0, 0)).support == 0


GENBANK = """\
LOCUS       AB1                       12 bp    DNA     linear   PLN 21-JUN-1999
DEFINITION  A cat and a gnat.
FEATURES             Location/Qualifiers
     CDS             1..12
                     /translation="MEFC"
ORIGIN
        1 atggaattct
       11 gc
//
"""
EMBL = """\
ID   AB1; SV 1; linear; mRNA; STD; PLN; 12 BP.
DE   A cat and a gnat.
SQ   Sequence 12 BP; 3 A; 2 C; 3 G; 4 T; 0 other;
     atggaattct gc                                                        12
//
"""


@pytest.mark.parametrize("name", ["a", "a.txt"])
@pytest.mark.parametrize("entry", [GENBANK, EMBL, "# made by a tool, in March\n>AB1\nATGGAATTCT\n# half way\nGC\n"])
@pytest.mark.parametrize("block", [20, 1 << 20])
def test_annotations_are_not_sequence(tmp_path, monkeypatch, name, entry, block):
    monkeypatch.setattr("indexer.ingest.files.reading._MINING_BLOCK", block)
    read = Read(saved(tmp_path, name, entry * 2))
    (index := Index(read.kind)).add_batch(read.batch)
    assert (read.kind, spelt(index.phrases(1))) == ("dna", {"A T G G A A T T C T G C": 2})
    assert [(match.id, match.position) for match in index.find("GAATTC")] == [("AB1", 3)] * 2


def test_a_position_in_a_split_sequence_counts_from_its_start(tmp_path):
    path = saved(tmp_path, "a.fa", ">chr1\nAAAAAAAAAACCGAATTCCC\n>chr2\nAGAATTC\n")
    matches = found(path, "--split", 10, "--phrase", "GAATTC")
    assert [(match["id"], match["position"]) for match in matches] == [("chr1", 12), ("chr2", 1)]


@pytest.mark.parametrize("library", [pandas, polars])
def test_a_frame_is_read_by_its_rows(library):
    assert spelt(index_of_frame(library.DataFrame({"text": ["good food"] * 2})).phrases(2)) == {"good food": 2}
    days = [datetime(2024, 3, 5), None, datetime(2024, 3, 7)]
    frame = library.DataFrame({"id": [7, 8, 9], "date": days, "review": ["good food", "good wine", None]})
    matches = index_of_frame(frame).find("good")
    assert [(match.id, match.time and match.time.day) for match in matches] == [(7, 5), (8, None)]
    with pytest.raises(InputError, match="'stars'"):
        index_of_frame(library.DataFrame({"stars": [1, 2]}))


def index_of_frame(frame):
    (index := Index("words")).add(frame)
    return index


def otlp_items(records):
    batch, receipt = to_batch(KINDS["log"], records, otlp.with_own_fields(ReadOptions(key_field="trace_id")))
    assert receipt.rejected == 0
    return list(zip(batch.contents, batch.keys, strict=True))


def test_otlp_ids_and_bodies():
    logs = [
        {"traceId": "0" * 32, "body": {"stringValue": "a", "later": 1}},
        {"traceId": "AB" * 16, "body": {"bytesValue": base64.b64encode("café".encode()).decode()}, "later": {}},
        {"traceId": "ab" * 16, "body": {"later": 1, "stringValue": "c"}},
    ]
    expected = [("a", None), ("café", "ab" * 16), ("c", "ab" * 16)]
    export = {"resourceLogs": [{"scopeLogs": [{"logRecords": logs}]}]}
    assert otlp_items(otlp.json_records([export])) == expected
    request = ExportLogsServiceRequest()
    records = request.resource_logs.add().scope_logs.add().log_records
    for text, key in expected:
        records.add(trace_id=bytes.fromhex(key or "0" * 32)).body.bytes_value = text.encode()
    assert otlp_items(otlp.protobuf_records(request.SerializeToString())) == expected
