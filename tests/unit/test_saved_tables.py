"""Tables and JSON under names, and in shapes, that do not say what they are."""

import json
from datetime import datetime

import pytest

from indexer import InputError
from tests.reading import Read, saved
from tests.support import run_indexer

TEXTS = ["printer is out of paper", "the printer is out of toner", "cannot log in today", "cannot log in at all"]


@pytest.mark.parametrize(
    ("top", "row"),
    [
        ("Ticket No\tStatus\tDescription", "{n}\tOpen\t{text}"),
        ("ID\tCost (EUR)\tText", "{n}\t10\t{text}"),
        ("Ticket report\n\nid\tcreated_at\ttext", "{n}\t2027-01-01 10:00\t{text}"),
        ("Ticket export;;\nGenerated 04.01.2027;;\n;;\nNr;Datum;Beschreibung", "{n};13.01.2026;{text}"),
    ],
)
def test_a_spreadsheet_saved_as_text(tmp_path, top, row):
    lines = [top, *(row.format(n=n, text=text) for n, text in enumerate(TEXTS))]
    assert Read(saved(tmp_path, "export.txt", "\r\n".join(lines).encode("utf-16"))).contents == TEXTS


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        ("words", ["Well, it rained", "Later, it stopped", "Then, we left", "Sadly, it was late", "So, we ran"]),
        ("words", ["A title", "Some words here", "And more of them", "One more line", "Name, date"]),
        ("log", ["INFO|app|started", *(f"INFO|app|took {n} ms" for n in range(5))]),
    ],
)
def test_lines_with_delimiters_are_no_table(tmp_path, kind, lines):
    assert Read(saved(tmp_path, "lines.txt", "\n".join(lines)), kind=kind).contents == lines


def test_a_table_of_log_entries_under_any_name(tmp_path):
    rows = "".join(f"{n},2027-01-01,INFO,{text}\n" for n, text in enumerate(TEXTS))
    assert Read(saved(tmp_path, "export", f"Line,Date,Level,Content\n{rows}"), kind="log").contents == TEXTS


def test_indented_json_in_a_log_file(tmp_path):
    objects = "".join(json.dumps({"level": "info", "msg": text}, indent=2) + "\n" for text in TEXTS)
    read = Read(saved(tmp_path, "app.log", objects))
    assert (read.kind, [json.loads(entry)["msg"] for entry in read.contents]) == ("log", TEXTS)
    assert Read(saved(tmp_path, "app.log", '{\n  "port": 80\n}\nstarted\n')).contents[-1] == "started"


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("Date,Time", "2026-01-13,18:30:00"),
        ("Time,Date", "6:30 PM,1/13/2026"),
        ("Date,Time", "2026-01-13 18:30,0:45"),
        ("Created,Time", "2026-01-13 18:30,45"),
    ],
)
def test_a_time_in_one_column_or_two(tmp_path, names, cells):
    read = Read(saved(tmp_path, "events.csv", f"{names},Message\n{cells},disk full\n"))
    assert (read.contents, read.times) == (["disk full"], [datetime(2026, 1, 13, 18, 30).timestamp()])


def test_a_window_over_items_without_times_is_explained(tmp_path):
    for name, is_explained in (("Raised", True), ("Date", False)):
        file = saved(tmp_path, "tickets.csv", f"{name},Text\n2026-01-13,disk full\n")
        assert ("--time-field" in run_indexer("phrases", file, "--min-docs", 1, "--since", "1h").stderr) == is_explained


def test_json_saved_column_by_column(tmp_path):
    assert Read(saved(tmp_path, "lists.json", json.dumps({"id": [1, 2, 3, 4], "text": TEXTS}))).contents == TEXTS
    with pytest.raises(InputError, match="orient"):
        Read(saved(tmp_path, "frame.json", json.dumps({"text": dict(enumerate(TEXTS))})))


def test_an_object_with_a_text_and_a_list_of_texts(tmp_path):
    read = Read(saved(tmp_path, "search.json", json.dumps({"text": "query", "hits": [{"text": t} for t in TEXTS]})))
    assert (read.contents, "--list-field hits" in read.notes) == (["query"], True)


def test_a_header_that_is_one_name_short(tmp_path):
    rows = "".join(f"Error,Spooler,7036,{text}\n" for text in TEXTS)
    with pytest.raises(InputError, match="one name short"):
        Read(saved(tmp_path, "events.csv", f"Level,Source,Event ID\n{rows}"))


@pytest.mark.parametrize("kind", ["words", "log", "events"])
def test_sequences_are_not_read_as_words(tmp_path, kind):
    with pytest.raises(InputError, match="--kind dna"):
        Read(saved(tmp_path, "genome.fa", ">one\nACGT\n"), kind=kind)
