import csv
import gzip
import io
import json
import random
import subprocess
import sys
import tracemalloc
import unicodedata
from datetime import datetime

import pytest
import zstandard

from indexer import InputError, LimitError
from indexer.ingest.files.finding import Files
from indexer.ingest.files.reading import read_batches
from indexer.ingest.notes import Notes
from indexer.ingest.options import ReadOptions
from indexer.model.items import UNDATED
from indexer.model.kinds import KINDS
from tests.reading import Read, saved
from tests.support import DATA, index_of, needs_data, printed, run_indexer, spelt

TEXTS = ["the café, closed", 'say "hi"; twice', "two\nlines here"]
DAYS = [datetime(2024, 3, day).timestamp() for day in (5, 14, 2)]


def table(delimiter=",", dates=("2024-03-05", "2024-03-14", "2024-03-02"), header=("id", "date", "text")):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(
        [header, *zip("123", dates, TEXTS, strict=True)]
    )
    return file.getvalue()


OBJECTS = list(csv.DictReader(io.StringIO(table())))
JSON_LINES = "".join(json.dumps(row) + "\n" for row in OBJECTS)


@pytest.fixture
def block(monkeypatch):
    return lambda size: monkeypatch.setattr("indexer.ingest.files.reading._MINING_BLOCK", size)


SAME_ROWS = {
    "clean.csv": table(),
    "semicolons.csv": table(";"),
    "tabs.tsv": table("\t"),
    "tabs.csv": table("\t"),
    "unicode text.txt": table("\t").encode("utf-16"),
    "table without a suffix": table(),
    "hint.csv": "sep=;\n" + table(";"),
    "title.csv": "Tickets, March\n\n" + table(),
    "padded title.csv": "Tickets,,\n,,\n" + table() + ",,\n\n",
    "totals.csv": table() + "Total,3,\n",
    "capitals.CSV": table(header=("ID", " Date", "Text ")),
    "other name.csv": "Report\n" + table(header=("id", "date", "remark")),
    "american.csv": table(dates=("3/5/2024", "3/14/2024", "3/2/2024")),
    "british.csv": table(dates=("05/03/24", "14/03/24", "02/03/24")),
    "spelt.csv": table(dates=("March 5, 2024", "14-Mar-2024", "02.03.2024")),
    "serial.csv": table(dates=("45356", "45365", "45353")),
    "crlf.csv": table().replace("\n", "\r\n"),
    "cr.csv": table().replace("\n", "\r"),
    "bom.csv": table().encode("utf-8-sig"),
    "windows.csv": table("\t").replace("\n", "\r\n").encode("utf-16"),
    "packed.csv.gz": gzip.compress(table().encode()),
    "packed.csv.zst": zstandard.compress(table().encode()),
    "lines.jsonl": JSON_LINES + "\n",
    "lines.json": JSON_LINES,
    "no suffix": gzip.compress(JSON_LINES.rstrip().encode()),
    "list.json": json.dumps(OBJECTS),
    "pretty.json": json.dumps(OBJECTS, indent=2),
    "envelope.json": json.dumps({"count": 3, "results": OBJECTS}),
    "nested.json": json.dumps({"ok": True, "links": [{"to": "x"}], "data": {"items": OBJECTS, "tags": ["a"]}, "n": 3}),
    "nested": json.dumps({"data": {"page": {"items": OBJECTS}}, "note": "all is well"}, indent=1),
    "pages.json": "\n".join(json.dumps({"items": rows}, indent=1) for rows in (OBJECTS[:1], [], OBJECTS[1:])),
    "pretty.jsonl": "\n".join(json.dumps(row, indent=2) for row in OBJECTS),
}


@pytest.mark.parametrize("name", SAME_ROWS)
def test_rows_as_people_save_them(tmp_path, name):
    read = Read(saved(tmp_path, name, SAME_ROWS[name]))
    assert (read.kind, read.contents, read.ids, read.times) == ("words", TEXTS, ["1", "2", "3"], DAYS)


@pytest.mark.parametrize("seed", range(12))
def test_the_size_of_blocks_changes_nothing(tmp_path, block, seed):
    rng = random.Random(seed)
    texts = ["x" + "".join(rng.choices('ab é日😀,"\n]{', k=rng.randint(0, 30))) for _ in range(60)]
    letters = ["".join(rng.choices("ACGT", k=rng.choice([0, 3, 200]))) for _ in range(20)]
    rows = io.StringIO()
    csv.writer(rows).writerows([["n", "text"], *enumerate(texts)])
    block(rng.randint(16, 90))
    assert Read(saved(tmp_path, "a.csv", rows.getvalue().encode("utf-16"))).contents == texts
    assert Read(saved(tmp_path, "a.json", json.dumps([*texts, 12345], indent=seed % 2 or None))).contents == [
        *texts,
        "12345",
    ]
    lines = "".join(json.dumps({"text": text}, ensure_ascii=False) + "\r\n" for text in texts)
    assert Read(saved(tmp_path, "a.jsonl", lines)).contents == texts
    width = rng.choice([7, 500])
    wrapped = ["\n".join(s[at : at + width] for at in range(0, len(s), width)) for s in letters]
    fasta = Read(saved(tmp_path, "a.fa", "".join(f">n {n}\n;note\n{s}\n" for n, s in enumerate(wrapped))))
    assert ["".join(record) for record in fasta.records] == letters
    assert list(dict.fromkeys(fasta.ids)) == [f"n {n}" for n in range(20)]
    fastq = "".join(
        f"@r\n{w}\n+\n{''.join(rng.choices('@+I', k=len(s)))}\n" for w, s in zip(wrapped, letters, strict=True)
    )
    assert Read(saved(tmp_path, "a.fq", fastq), kind="dna").contents == letters


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "title,body\nbig news,it is so\n", {}, "--field among: 'title', 'body'"),
        ("a.csv", table(), {"field": "txt"}, "no field 'txt'. Its fields are: 'id', 'date', 'text'"),
        ("a.csv", table(), {"time_field": "when"}, "no field 'when'"),
        ("a.csv", table(dates=["01/02/2024"] * 3), {}, "line 2: '01/02/2024'.*--date-order"),
        ("a.csv", 'id,text\n1,fine\n2,"open\n3,more\n', {}, "line 3: a quote"),
        ("a.csv", "id,text\n1,fine\n2,fine\n3,one, two\n", {}, "line 4: this row has 3 cells"),
        ("a.csv", "1,some words\n2,more words\n", {}, "line 1: .*header"),
        ("a.csv", "ann,the printer jams\nbob,no paper left\n", {}, "line 1: .*'ann'.*--no-header"),
        ("a.csv", "ann,thanks\nbob,no paper left\n", {}, "line 1: .*--no-header"),
        ("a.csv", "text,it jams\nimage,no paper\ntext,it works\n", {}, "line 1: .*--no-header"),
        ("a.csv", "the printer jams\n", {}, "line 1: .*--no-header"),
        ("a.json", '["a"]', {"no_header": True}, "--no-header does not apply"),
        ("a.json", '{"a": [{"text": "x"}], "b": {"c": [{"text": "y"}]}}', {}, "--list-field among: 'a', 'b.c'"),
        ("a.json", '{"a": {"b": []}}', {"list_field": "b"}, "no list 'b'. Its lists are: 'a.b'"),
        ("a.jsonl", '{"a": {"b": [{"text": "x"}]}}\n', {}, "line 1: .*--list-field a.b"),
        ("a.txt", b"fine\ncaf\xe9\n", {}, "line 2: .*--encoding"),
        ("a.txt", "fine\n".encode("utf-16-le"), {}, "NUL.*--encoding"),
        ("a.txt", "fine", {"encoding": "base64"}, "no encoding 'base64'"),
        ("a.txt", "fine", {"id_field": "id"}, "--id-field does not apply"),
        ("a.txt", "fine", {"key": "a", "split": 3}, "--key and --split"),
        ("a.txt.gz", gzip.compress(b"fine\n" * 99)[:-9], {}, "cannot be read"),
        ("a.txt.zst", zstandard.compress(b"fine\n" * 99)[:-3], {}, "cannot be read"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": \n', {}, "line 3: this is not JSON"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": [1.5]}\n', {}, "line 3: Symbols"),
        ("a.json", '[\n"a",\n"b"', {}, "line 3: the JSON list is not closed"),
        ("a.json", '["a",\n"\\ud800"]', {}, "line 2: .*surrogate"),
        ("a.fa", ">a\nACGT\nAC?T\n", {}, "line 3: '\\?' is not a letter"),
        ("a.fq", "@a\nACGT\n+\nIIII\n@b\nAC\n", {}, "line 5: .*cut short"),
        ("a.fq", "@a\nACGT\n+\nIIIII\n", {}, "line 1: .*qualities"),
        ("a.txt", "1 -1 2 -1 -2\n1 2 -1 3 -1 -2\n", {}, "line 2: an itemset"),
    ],
)
def test_bad_input_is_refused_with_its_cause(tmp_path, name, content, options, message):
    with pytest.raises(InputError, match=message):
        Read(saved(tmp_path, name, content), **options)


@pytest.mark.parametrize("name", ["a.txt", "a.log", "a.csv", "a.jsonl", "a.json"])
def test_the_limit_on_a_line(tmp_path, monkeypatch, block, name):
    monkeypatch.setattr("indexer.base.limits.MAX_ITEM_SIZE", 1000)
    start, end = {"a.csv": ("text\n", "\n"), "a.jsonl": ('"a"\n"', '"\n'), "a.json": ('["a",\n"', '"]')}.get(
        name, ("a\n", "\n")
    )
    for size in (100, 1 << 20):
        block(size)
        assert Read(saved(tmp_path, name, start + "x" * 990 + end)).contents[-1] == "x" * 990
        with pytest.raises(LimitError, match=r"line 2: .*1,000"):
            Read(saved(tmp_path, name, start + "x" * 1001 + end))


@pytest.mark.parametrize(
    ("name", "content", "kind", "records"),
    [
        ("a", "one line\n\n \nanother", "words", [["one line"], ["another"]]),
        ("a", "> you wrote\nand so I reply to it\n", "words", [["> you wrote"], ["and so I reply to it"]]),
        ("a", ">chr1\nAC\n>chr1\ngt\n> name\n", "dna", [["AC"], ["gt"], [""]]),
        ("a", ">p\nMKVLE\nFQ*\n", "protein", [["MKVLEFQ*"]]),
        ("a", "@r\nACGT\n+\n@@@@\n", "dna", [["ACGT"]]),
        ("a", "ACGT" * 6 + "\nAC\n", "dna", [["ACGT" * 6 + "AC"]]),
        ("a", "@CONVERTED\n1 -1 22 -1 -2\n3 -1 -2\n", "events", [["1 22"], ["3"]]),
        ("a", '["a b", "c"]\n["d"]\n', "events", [[["a b", "c"]], [["d"]]]),
        ("a.json", "[[1, 2], [3]]", "events", [[["1", "2"]], [["3"]]]),
        ("a.json", '["one text", "two"]', "words", [["one text"], ["two"]]),
        ("a.jsonl", '{"text": ""}\n{"text": null}\n', "words", [[""], [""]]),
        ("a.jsonl", '{"level": "info", "msg": "up"}', "log", [['{"level": "info", "msg": "up"}']]),
        ("syslog", "Jan  2 10:00:00 web cron[1]: up\n", "log", [["Jan  2 10:00:00 web cron[1]: up"]]),
        ("a.csv", "text\none, two; three\nfour, five; six\n", "words", [["one, two; three"], ["four, five; six"]]),
        ("a.tsv", 'id\ttext\n1\t"Well, no\n2\tsaid "he"\n', "words", [['"Well, no'], ['said "he"']]),
        ("a.csv", "", "words", []),
        ("a", "AGCCCT\n", "dna", [["AGCCCT"]]),
        ("a", "acgtacgtag ctagRtagca\ntc\n", "dna", [["acgtacgtag ctagRtagcatc"]]),
        ("a", "MVLSPEDKTN" * 6 + "\nKF\n", "protein", [["MVLSPEDKTN" * 6 + "KF"]]),
        ("a", "C A A T\n", "words", [["C A A T"]]),
        ("a", "international\ncommunication\n", "words", [["international"], ["communication"]]),
        ("a", "> to be or not\n", "words", [["> to be or not"]]),
        ("a", "> 引用\n返事です\n", "words", [["> 引用"], ["返事です"]]),
        ("a", "[1, 2]\n[3]\n", "events", [[["1", "2"]], [["3"]]]),
        ("a", "[1] See above\n", "words", [["[1] See above"]]),
        ("a", "time, and again\nwell, yes\n", "words", [["time, and again"], ["well, yes"]]),
        ("a.jsonl", '{"id": 1, "events": ["Add", "Pay"]}\n', "events", [[["Add", "Pay"]]]),
        ("a.json", '[{"id": 1, "events": ["Add", "Pay"]}]', "events", [[["Add", "Pay"]]]),
        ("a.jsonl", '{"severity": "low", "title": "the tray jams"}\n', "words", [["the tray jams"]]),
        ("a.jsonl", '{"level": "warn", "took": 3}\n', "log", [['{"level": "warn", "took": 3}']]),
        ("a.json", '[{"level": "info", "msg": "up"}]', "log", [['{"level":"info","msg":"up"}']]),
        ("a.log", '{"msg": "up", "tags": []}\n', "log", [['{"msg": "up", "tags": []}']]),
        ("a.log", '[{"level": "info", "msg": "up"}]', "log", [['{"level":"info","msg":"up"}']]),
        ("a", "INFO:root:up\nWARNING:db:slow\n", "log", [["INFO:root:up"], ["WARNING:db:slow"]]),
        ("a", "[    0.000000] boot\n", "log", [["[    0.000000] boot"]]),
        ("a", "9780306406157 A title\n", "words", [["9780306406157 A title"]]),
        ("a", "1710428966000 up\n", "log", [["1710428966000 up"]]),
        ("a.json", '{"data": {"rows": [{"level": "info", "msg": "up"}]}}', "log", [['{"level":"info","msg":"up"}']]),
        ("a.json", '{"status": "ok", "data": ["one text", "two"]}', "words", [["one text"], ["two"]]),
        ("a.json", '{"title": "it jams", "tags": ["new york"]}', "words", [["it jams"]]),
        ("a.json", '{"text": "up", "user": {"roles": [{"text": "x"}]}}', "words", [["up"]]),
        ("a.json", '{"id": 1, "events": ["Add", "Pay"]}', "events", [[["Add", "Pay"]]]),
        ("a.json", '{"data": {"items": []}}', "words", []),
        ("a.log", '["main"] up\n', "log", [['["main"] up']]),
    ],
)
def test_formats_and_kinds_are_told_where_they_are_plain(tmp_path, name, content, kind, records):
    read = Read(saved(tmp_path, name, content))
    assert (read.kind, read.records) == (kind, records)


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        ("words", ["[10:02:11] Ann: are you there?", "[10:02:15] Bob: in room 4"]),
        ("words", ["14/03/2024, 10:02 - Ann Lee: bin gleich da", "14/03/2024, 10:03 - Bob: bis dann"]),
        ("words", ["2024-03-14 10:02 <ann> build is red", "2024-03-14 10:03 <bob> on it"]),
        ("words", ["10:02:11 ann: did you push?", "10:02:15 bob: not yet"]),
        ("words", ["10:02:11 From Ann to Everyone: hi all", "10:02:15 From Bob to Everyone: morning"]),
        ("log", ["[    0.100000] ACPI: ready", "[    0.200000] PCI: probing"]),
        ("log", ["10:02:11 worker: job done", "10:02:15 server: stopped"]),
        ("log", ["10:02:11 Worker: job 1 done", "10:02:15 Server: I/O took 3ms"]),
        ("log", ["10:02:11 Error: did you set it?", "10:02:15 Warning: no paper"]),
    ],
)
def test_a_chat_is_not_a_log(tmp_path, kind, lines):
    read = Read(saved(tmp_path, "a.txt", "\n".join(lines)))
    assert (read.kind, read.contents) == (kind, lines)


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("author,comment\n", {}),
        ("Sent By,Customer Remarks\n", {}),
        ("wer,was_gesagt\n", {}),
        ("Kunde,Bemerkung\n", {"field": "bemerkung"}),
        ("", {"no_header": True}),
        ("", {"no_header": True, "field": "2"}),
    ],
)
def test_a_table_of_text_alone_keeps_every_row(tmp_path, header, options):
    path = saved(tmp_path, "a.csv", header + "ann,the printer jams\nbob,no paper\nann,the printer jams\n")
    assert Read(path, **options).contents == ["the printer jams", "no paper", "the printer jams"]


def test_any_name_above_codes_makes_a_header(tmp_path):
    assert Read(saved(tmp_path, "a.csv", "Nr;Bemerkung\nT-1;kein Papier\n")).contents == ["kein Papier"]


@pytest.mark.parametrize("size", [16, 100, 1 << 20])
def test_an_envelope_that_is_longer_than_the_view_of_it(tmp_path, monkeypatch, block, size):
    monkeypatch.setattr("indexer.ingest.formats.json_values._ENVELOPE_VIEW", 100)
    block(size)
    rows = OBJECTS * 20
    path = saved(tmp_path, "a.json", json.dumps({"errors": [], "data": {"items": rows, "n": 60}, "to": [{"a": 1}]}))
    assert (Read(path).contents, "'data.items'" in Read(path).notes) == (TEXTS * 20, True)
    path.write_text(path.read_text()[:-1])
    with pytest.raises(InputError, match=r"line 1: .*(whole|not JSON)"):
        Read(path)
    path.write_text(json.dumps({"train": rows, "test": OBJECTS}))
    assert Read(path, list_field="test").contents == TEXTS
    with pytest.raises(InputError, match="among: 'train', 'test'"):
        Read(path)


def test_lines_that_are_envelopes(tmp_path):
    path = saved(tmp_path, "a.jsonl", (json.dumps({"data": {"items": OBJECTS}}) + "\n") * 2)
    assert Read(path, list_field="data.items").contents == TEXTS * 2


def test_lines_of_lists_are_never_taken_for_one_list(tmp_path):
    lists = [["Ab"] * 20_000, ["a", "b"]]
    path = saved(tmp_path, "a.txt", "".join(json.dumps(symbols) + "\n" for symbols in lists))
    assert Read(path, kind="events").contents == Read(path, input_format="jsonl").contents == lists
    with pytest.raises(InputError, match=r"line 2: .*--input-format jsonl"):
        Read(path)


def test_event_names_that_are_read_as_words_get_a_note(tmp_path):
    path = saved(tmp_path, "a.txt", "user.login cart-add pay\n")
    assert "--kind events" in Read(path).notes
    assert not Read(path, kind="words").notes
    assert not Read(saved(tmp_path, "b.txt", "A well-known fact, e.g. this one.\n")).notes


def test_named_fields(tmp_path):
    rows = [{"at": 1_700_000_000_000, "n": 7, "user": {"name": "ann"}, "said": "hi"}, {"at": "soon", "said": "yo"}]
    read = Read(
        saved(tmp_path, "a.json", json.dumps(rows)), field="said", time_field="at", id_field="n", key_field="user.name"
    )
    assert (read.contents, read.times, read.ids, read.keys) == (
        ["hi", "yo"],
        [1.7e9, UNDATED],
        [7, None],
        ["ann", None],
    )
    assert "Times that cannot be read: 1" in read.notes
    assert "without the key: 1" in read.notes
    clicks = saved(tmp_path, "export", "Session ID;page\na;home\nb;home\na;cart\n".encode("cp1252"))
    assert Read(clicks, kind="events", key_field="session_id").records == [["home", "cart"], ["home"]]
    assert Read(saved(tmp_path, "a.txt", "café".encode("cp1252")), encoding="cp1252").contents == ["café"]
    dated = saved(tmp_path, "a.csv", "date,text\n01/02/2024,a\n")
    assert Read(dated, date_order="mdy").times == [datetime(2024, 1, 2).timestamp()]


def test_a_whole_number_is_one_key_however_it_is_written(tmp_path):
    path = saved(tmp_path, "a.json", '[{"n": 1, "text": "a"}, {"n": 1.0, "text": "b"}, {"n": "1", "text": "c"}]')
    assert Read(path, key_field="n").records == [["a", "b", "c"]]


def test_folders(tmp_path):
    for name, content in {"b.txt": "b1\nb2", "a/x.txt": "a", ".hidden": "no", "c.png": b"\x89\0a\0b\0c\0d"}.items():
        saved(tmp_path, name, content)
    read = Read(tmp_path, tmp_path / "b.txt", per_file=True)
    assert read.records == [["a"], ["b1", "b2"]]
    assert "c.png" in read.notes
    assert Read(tmp_path, key="all").records == Read(tmp_path, kind="log-events").records == [["a", "b1", "b2"]]
    assert Read(tmp_path, kind="chars").records == [["a", "b1\nb2"]]
    saved(tmp_path, "d.fa", ">a\nACGT\n")
    with pytest.raises(InputError, match=r"d\.fa looks like dna"):
        Read(tmp_path)


def test_rotated_logs_in_a_folder_come_oldest_first(tmp_path):
    names = ["app.log.10", "app.log.2", "app.log.1", "app.log"]
    for name in names:
        saved(tmp_path, name, name)
    assert Read(tmp_path).contents == names


@pytest.mark.parametrize("seed", range(8))
def test_split_cuts_records_of_so_many_symbols(tmp_path, block, seed):
    rng = random.Random(seed)
    block(rng.choice([20, 1 << 20]))
    size, lines = rng.randint(1, 9), [rng.choices(["é", "bb", "c"], k=rng.randint(1, 12)) for _ in range(15)]
    words = [word for line in lines for word in line]
    read = Read(saved(tmp_path, "a.txt", "\n".join(map(" ".join, lines))), split=size)
    assert [" ".join(record).split() for record in read.records] == [
        words[n : n + size] for n in range(0, len(words), size)
    ]
    entries = ["".join(rng.choices("ACGT", k=rng.randint(1, 50))) for _ in range(4)]
    read = Read(saved(tmp_path, "a.fa", "".join(f">s\n{entry}\n" for entry in entries)), split=size)
    assert list(map("".join, read.records)) == [e[n : n + size] for e in entries for n in range(0, len(e), size)]


@pytest.mark.parametrize("text", ["A\nATT", "aa\nTt", "AAT\r\nt\r\n"])
def test_wrapping_and_case_do_not_change_a_sequence(tmp_path, text):
    path = saved(tmp_path, "a.fa", f">s\n{text}")
    found = printed(run_indexer("patterns", path, "--gap", "0,0", "--min-ratio", "0.01", "--max-length", 2))
    assert found == {"A A": 1, "A T": 1, "T T": 1, "A": 2, "T": 2}


@pytest.mark.parametrize("name", ["chr1", " name"])
def test_entries_of_one_name_are_two_records(name):
    assert printed(run_indexer("phrases", "-", "--min-docs", 2, input=f">{name}\nACG\n" * 2)) == {"A C G": 2}


@pytest.mark.parametrize(
    ("name", "start", "unit", "end", "most"),
    [
        ("a.fa", ">one\n", "ACGT", "", 2_000_000),
        ("a.json", "[", '"' + "x" * 997 + '",', '""]', 2_000_000),
        ("a.json", '{"data": {"items": [', '{"text": "' + "x" * 9997 + '"},', '""]}}', 9_000_000),
    ],
    ids=["sequence", "list", "envelope"],
)
def test_memory_does_not_grow_with_a_file_on_one_line(tmp_path, block, name, start, unit, end, most):
    block(1 << 16)
    path = saved(tmp_path, name, start + unit * (16_000_000 // len(unit)) + end)
    options, notes = ReadOptions(), Notes()
    tracemalloc.start()
    batches = read_batches(
        Files([str(path)], options, notes), KINDS["dna" if name == "a.fa" else "words"], options, notes
    )
    size = sum(len(content) for batch in batches for content in batch.contents)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size > 15_900_000
    assert peak < most


def test_words_beyond_english():
    assert spelt(index_of("words", "Café", unicodedata.normalize("NFD", "CAFÉ")).phrases(2)) == {"café": 2}
    assert spelt(index_of("words", "हिन्दी भाषा।", "हिन्दी भाषा").phrases(2)) == {"हिन्दी भाषा": 2}
    assert spelt(index_of("words", "東京タワーへ", "a東京タワー").phrases(2)) == {"東 京 タ ワ ー": 2}


def test_output_cannot_act_on_a_spreadsheet_or_a_terminal(tmp_path):
    path = saved(tmp_path, "a.jsonl", json.dumps({"id": "@x", "text": "=1+1 \x1b]0;title\x07\x9b2J"}))
    ask = ("find", path, "--kind", "events", "--phrase", "=1+1", "--format")
    (row,) = csv.DictReader(io.StringIO(run_indexer(*ask, "csv").stdout))
    assert (row["id"], row["text"][:5]) == ("'@x", "'=1+1")
    assert r"«=1+1» \x1b]0;title\x07\x9b2J" in run_indexer(*ask, "table").stdout


def test_a_producer_does_not_load_numba():
    script = (
        "import sys, indexer.feed.feeder, indexer.ingest.formats.log_lines; "
        "from indexer.ingest.calls import make_batch; from indexer.model.kinds import KINDS;"
        "make_batch(KINDS['log'], ['10:00:00 up']); print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@needs_data
def test_the_real_files():
    news = Read(DATA / "text/reuters.jsonl.gz")
    assert (news.kind, len(news.records), news.times.count(UNDATED)) == ("words", 21_578, 1)
    proteins, genome = Read(DATA / "dna/globins630.fa"), Read(DATA / "dna/BA000025.fa.gz")
    assert (proteins.kind, len(proteins.records)) == ("protein", 630)
    assert (genome.kind, [len("".join(record)) for record in genome.records]) == ("dna", [2_229_817])
