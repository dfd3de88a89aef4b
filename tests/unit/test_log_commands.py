"""`templates`, `values` and `find` on logs, as a person reads them."""

import csv
import io
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from indexer.cli import render
from indexer.cli.reading import index_files
from indexer.cli.terminal import width_of
from indexer.model.queries import Templates
from tests.support import DATA, command_environment, index_of, needs_data, run_indexer

PAYMENTS = "payment failed\n" * 1000 + "payment failed over to backup\n" * 20
LOGINS = [
    f"2027-01-02T10:{minute:02}:00Z INFO login from 10.0.0.{minute % 3 // 2} took {minute + 1}ms try={minute % 2}"
    for minute in range(60)
]
INCIDENT = "2027-01-02T10:59:00Z ERROR disk full"


def rows_of(*arguments, **options):
    return [json.loads(line) for line in run_indexer(*arguments, **options).stdout.splitlines()]


def lines_of(answer, width=None):
    return list(render.table(answer, width))


def first_screen(*arguments):
    """All that the command writes to a terminal of 100 by 24, which must have room for it."""
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "indexer", *map(str, arguments)]
    environment, shown = command_environment(COLUMNS="100", LINES="24"), b""
    with subprocess.Popen(command, env=environment, stdout=terminal, stderr=subprocess.PIPE) as process:
        os.close(terminal)
        with suppress(OSError):  # how Linux ends a terminal
            while part := os.read(screen, 4096):
                shown += part
        shown += process.stderr.read()
    os.close(screen)
    assert process.returncode == 0
    assert sum(-(-max(1, width_of(line)) // 100) for line in shown.decode().splitlines()) < 24
    return shown.decode()


def test_templates_needs_no_option_and_hides_no_incident():
    rows = rows_of("templates", "-", input=PAYMENTS)
    assert [(row["template"], row["support"]) for row in rows] == [
        ("payment failed", 1000),
        ("payment failed over to backup", 20),
    ]
    assert len(rows_of("find", "-", "--template", rows[1]["id"], input=PAYMENTS)) == 20


def test_what_is_plainly_no_log_has_no_templates():
    assert "kind dna" in run_indexer("templates", "-", input=">x\nACGTACGT\n", status=2).stderr


def test_phrases_of_a_log_point_to_templates():
    for kind in ("log", "words"):
        done = run_indexer("phrases", "-", "--kind", kind, "--min-docs", 2, input=PAYMENTS)
        assert ("indexer templates" in done.stderr) == (kind == "log")


def test_the_table_ends_with_the_other_entries_and_warns_of_their_level():
    log = "\n".join([*LOGINS, INCIDENT]) + "\n"
    done = run_indexer("templates", "-", "--limit", 1, "--format", "table", input=log)
    header, row, rest = map(str.split, done.stdout.splitlines())
    assert header == ["count", "share", "level", "trend", "first", "id", "template"]
    assert row[:5] == ["60", "98.4%", "info", "█" * 10, "10:00:00"]
    assert rest == ["1", "1.6%", "error", "in", "1", "other", "template"]
    assert "hold 1 entry, some of level error" in done.stderr
    assert "·········█  10:59:00" in lines_of(index_of("log", *LOGINS, INCIDENT).templates())[-1]


@pytest.mark.parametrize("width", [40, 60, 80, 100])
def test_the_table_fits_and_tells_long_templates_apart(width):
    long = "2027-01-02T10:00:00Z WARN 東京 " + "and so on " * 20
    lines = lines_of(index_of("log", *LOGINS, long + "failed", long + "passed").templates(), width)
    assert max(map(width_of, lines)) <= width
    assert [line[-4:] for line in lines[2:]] == ["iled", "ssed"]


def test_values_show_each_slot_under_its_template():
    answer = index_of("log", *LOGINS).values("login", limit=2)
    assert [" ".join(line.split()) for line in lines_of(answer)] == [
        f"{answer[0].id} login from <1> took <2> try=<3>",
        "<1> 2 distinct 40× 10.0.0.0, 20× 10.0.0.1",
        "<2> 60 distinct median 30ms, p99 60ms, max 60ms",
        "1× 10ms, 1× 11ms",
        "<3> 2 distinct median 0, p99 1, max 1",
        "30× 0, 30× 1",
    ]


def test_conditions_repeat_and_a_tables_columns_need_no_naming(tmp_path):
    (path := tmp_path / "a.csv").write_text("text,stars,shop\nit jams,1,x\nit jams,2,x\nit jams,2,y\nit runs,5,y\n")
    assert rows_of("values", path, "--of", "shop", "--where", "stars>1", "--where", "stars<5") == [
        {"field": "shop", "value": shop, "support": 1} for shop in "xy"
    ]
    assert [row["field"] for row in rows_of("values", path)] == ["shop", "source", "stars"]
    assert [row["field"] for row in rows_of("values", path, "--fields", "shop")] == ["shop", "source"]


def test_a_matchs_fields_never_cut_its_text():
    line = "2027-01-02T10:00:00Z WARN lost " + " ".join(f"name{letter}={letter * 9}" for letter in "abcdefgh")
    found = index_of("log", line).find("lost")
    heading, text = lines_of(found, 70)
    assert heading.endswith("level=warn  namea=aaaaaaaaa  …")
    assert text.strip() == line.replace("lost", "«lost»")
    assert lines_of(found)[0].endswith("nameh=hhhhhhhhh")


def test_text_stays_text_on_a_terminal():
    index = index_of("log", json.dumps({"msg": "bell \x07 user=\x9b1J", "na\x07me": "\x1b]0;title\x07"}))
    for answer in (
        index.templates(),
        index.values("bell"),
        index.values(),
        index.values(of="na\x07me"),
        index.find("bell"),
    ):
        for width in (None, 100):
            shown = "".join(lines_of(answer, width))
            assert (shown.isprintable(), "\\x07" in shown) == (True, True)


def test_text_stays_text_in_csv():
    def cells(*arguments):
        done = run_indexer(*arguments, "-", "--kind", "log", "--format", "csv", input='=cmd() to="@sum"\n')
        [row] = csv.DictReader(io.StringIO(done.stdout))
        return row

    row = cells("templates")
    assert (row["template"], row["support"], sum(json.loads(row["trend"]))) == ('\'=cmd() to="@sum"', "1", 1)
    assert cells("values", "--of", "to") == {"slot": "", "field": "to", "value": "'@sum", "support": "1", "id": ""}


@needs_data
@pytest.mark.parametrize(
    ("arguments", "answers"),
    [
        (["templates", "Hadoop_2k.log"], ["18:05:27", "some of level fatal"]),
        (["find", "Hadoop_2k.log", "--phrase", "FATAL"], ["in 2 of 2,000", "Hadoop_2k.log:1020"]),
        (["values", "OpenSSH_2k.log", "--template", "Failed password"], ["277× 183.62.140.253", "9× 183.62.140.253"]),
        (["find", "access.log.gz", "--template", "500"], ["in 3 of 10,000"]),
        (["values", "access.log.gz", "--of", "path", "--where", "status=404"], ["61  28.6%  /files/logstash/log"]),
    ],
)
def test_the_answers_of_real_logs_are_on_the_first_screen(arguments, answers):
    query, name, *options = arguments
    shown = first_screen(query, DATA / "logs" / name, *options)
    assert [answer for answer in answers if answer not in shown] == []


def test_a_level_is_selected_without_keeping_the_text(tmp_path):
    (path := tmp_path / "app.log").write_text("\n".join([*LOGINS, INCIDENT]))
    index = index_files([str(path)], Templates(level="warn"), None)
    assert (index.keeps_text, [row.template for row in index.templates(level="warn")]) == (False, ["disk full"])
    path.write_text(PAYMENTS)
    assert "The fields are" in run_indexer("templates", path, "--level", "warn", status=2).stderr
