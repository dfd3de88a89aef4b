"""Each front end words a remedy in its own terms."""

import ast
import re
from pathlib import Path

import pytest

import indexer
from indexer.cli.wording import in_flags
from indexer.web.wording import in_parameters
from tests.support import run_indexer

BELOW_THE_FRONT_ENDS = ("gaps", "phrases", "engine", "corpus", "model", "logs", "ingest/formats", "ingest/posted")
SOURCES = [path for folder in BELOW_THE_FRONT_ENDS for path in (Path(indexer.__file__).parent / folder).rglob("*.py")]


@pytest.mark.parametrize(
    ("message", "worded"),
    [
        ("Use `max_length=5`, or a smaller `k=`.", "Use --max-length 5, or a smaller -k."),
        ("Give `no_header=True` or `field=`.", "Give --no-header or --field."),
        ("""Give `kind="events"` or `list_field='my rows'`.""", "Give --kind events or --list-field 'my rows'."),
        ("The answer's rows need `limit=`, as the workers' do.", "The answer's rows need --limit, as the workers' do."),
        ("Give `interval=2` or `again=True`.", "Give --interval 2 or --again."),
        ("No command has `tracking=False`.", "No command has `tracking=False`."),
    ],
)
def test_options_become_flags(message, worded):
    assert in_flags(message) == worded


@pytest.mark.parametrize("text", ["`limit=3`", "it's `limit=3`", '"it\'s" `k=` \\', "`limit=3", "a\n`closed=True`"])
def test_quoted_text_is_never_reworded(text):
    assert in_flags(f"`sort=` is {text!r}, not {text!r}. See `k=`.") == f"--sort is {text!r}, not {text!r}. See -k."


def test_options_become_parameters():
    worded = in_parameters("""`k=` is '`k=True`'. Give `closed=True`, `gap="0,0"` or `max_length=5`.""")
    assert worded == "`k` is '`k=True`'. Give `closed=true`, `gap=0,0` or `max_length=5`."


def test_the_command_words_errors_and_notes():
    refused = run_indexer("top", "-", "--gap", "0,1", "-k", "`beam=2`", "--max-length", 2, status=2, input="")
    assert refused.stderr == "Error: -k is '`beam=2`'. Give a whole number of at least 1.\n"
    noted = run_indexer("phrases", "-", "--min-docs", 2, input="a b a b\n").stderr
    assert "with --split where files are read. Or use `patterns` with --gap 0,0," in noted


def strings_in_sources():
    nodes = (node for path in SOURCES for node in ast.walk(ast.parse(path.read_text())))
    return [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def test_nothing_below_the_front_ends_spells_a_flag():
    assert [text for text in strings_in_sources() if re.search(r"(?<![\w-])(--[a-z]|-[a-z]\b)", text)] == []


def test_every_option_that_a_message_names_has_a_flag():
    named = set(re.findall(r"`[a-z_]+=", " ".join(strings_in_sources())))
    assert "`max_length=" in named
    assert [name for name in named if not in_flags(f"{name}`").startswith("-")] == []
