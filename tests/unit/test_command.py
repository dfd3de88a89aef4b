"""The `indexer` command on files."""

import csv
import gzip
import json
import subprocess
import sys

import pytest

from tests.support import printed, run_indexer

LONGEST = "168000000000000000000000000"


def test_phrases_from_text_and_compressed_json_lines(tmp_path):
    (tmp_path / "a.txt").write_text("To be, or not\n\n")
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(b'{"text": "not to BE"}\n'))
    done = run_indexer("phrases", tmp_path / "a.txt", tmp_path / "b.jsonl.gz", "--min-docs", "100%")
    assert done.stdout == '{"pattern":["to","be"],"support":2}\n{"pattern":["not"],"support":2}\n'


@pytest.mark.parametrize("form", ["jsonl", "csv", "table"])
def test_every_format_writes_a_huge_support_in_full(form):
    query = ["--gap", "0,9", "--min-ratio", 0.5, "--max-length", 25, "--format", form]
    done = run_indexer("patterns", "-", "--kind", "dna", *query, input="A" * 300)
    lines = done.stdout.splitlines()
    support = {
        "jsonl": lambda: str(json.loads(lines[0])["support"]),
        "csv": lambda: next(csv.DictReader(lines))["support"],
        "table": lambda: lines[1].split()[0],
    }
    assert support[form]() == LONGEST
    assert "reach the max length" in done.stderr


def test_an_inferred_kind_is_told():
    line = "2024-03-14 15:09:26 INFO up\n"
    done = run_indexer("phrases", "-", "--min-docs", 1, input=line)
    assert (printed(done), "kind log" in done.stderr) == ({"up": 1}, True)
    assert "kind" not in run_indexer("phrases", "-", "--min-docs", 1, "--kind", "log", input=line).stderr


def test_a_table_without_a_header():
    done = run_indexer("phrases", "-", "--no-header", "--min-docs", 2, input="ann,it jams\nbob,it jams again\n")
    assert printed(done) == {"it jams": 2}


def test_count_shows_the_nettree_and_takes_a_json_pattern():
    query = ["--gap", "0,3", "--pattern", '["T", "C", "C"]', "--nettree"]
    row = json.loads(run_indexer("count", "-", *query, input=">x\nTTCCT\nccgcg\n").stdout)
    assert [(node["position"], node["paths"]) for node in row["nettree"]] == [(3, 2), (5, 4), (6, 6), (8, 3)]
    assert (row["support"], row["ratio"]) == (15, 15 / 80)


def test_only_the_table_shortens_a_result_and_it_says_so():
    words = "".join(f"word{number}\n" for number in range(80))
    assert len(printed(run_indexer("phrases", "-", "--min-docs", 1, input=words))) == 80
    done = run_indexer("phrases", "-", "--min-docs", 1, "--format", "table", "--kind", "words", input=words)
    assert (len(done.stdout.splitlines()), done.stderr[:21]) == (51, "Showing 50 of 80 rows")


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["phrases", "--min-docs", "2"], "--stream"),
        (["phrases", "missing.txt", "--min-docs", "2"], "missing.txt"),
        (["phrases", "-"], "--min-docs"),
        (["patterns", "-", "--gap", "3", "--min-ratio", "0.1", "--max-length", "3"], "such as 0,3"),
    ],
)
def test_a_wrong_call_exits_with_2(arguments, remedy):
    done = run_indexer(*arguments, status=2, input="")
    assert (remedy in done.stderr, done.stdout) == (True, "")


def test_a_closed_pipe_ends_the_command_quietly():
    query = ["-", "--kind", "chars", "--gap", "0,3", "--min-ratio", "0", "--max-length", "5"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "indexer", "patterns", *query], **pipes) as command:
        command.stdout.close()
        command.stdin.write(b"the quick brown fox jumps over the lazy dog")
        command.stdin.close()
        assert command.stderr.read() == b""


def test_the_client_and_the_command_line_load_no_numba():
    script = "import sys, indexer.cli.main, indexer.api.service; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
