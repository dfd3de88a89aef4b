"""A query is declared once, and every interface follows the declaration."""

import inspect
import subprocess
import sys

import pytest
from click.testing import CliRunner

from indexer import Index, InputError
from indexer.api.interface import Indexed, Selection
from indexer.cli.mining import command_for
from indexer.model import queries
from indexer.model.checks import SWITCH, one_of, whole
from indexer.model.options import option
from indexer.model.results import Found
from indexer.web.forms import forms
from indexer.web.openapi import description
from indexer.web.parameters import build_query


class Novel(queries.Query):
    """A query that no front end has heard of."""

    name = "novel"

    min_size: int = option(whole(2, 9), "The least size.", metavar="S", label="Smallest")
    strand: str = option(one_of("plus", "minus"), "Which strand.", default="plus", label="Strand")
    loud: bool = option(SWITCH, "Say more.", default=False, label="Loud")
    z: int | None = option(whole(), "For experts.", default=None, label=None)


@pytest.fixture
def registered(monkeypatch):
    for table in (queries.QUERIES, queries.COMMANDS):
        monkeypatch.setitem(table, Novel.name, Novel)


def test_a_declared_option_reaches_the_command(monkeypatch):
    asked = []
    monkeypatch.setattr(Index, "ask", lambda index, query, run: asked.append(query) or Found(total=0, matches=[]))
    command, runner = command_for(Novel), CliRunner()
    shown = " ".join(runner.invoke(command, ["--help"]).output.split())
    assert Novel.__doc__ in shown
    assert "--min-size S The least size. [required] --strand [plus|minus] Which strand. Default: plus. --loud" in shown
    assert runner.invoke(command, ["-", "--min-size", "3", "--loud", "-z", "1"], input="a\n").exit_code == 0
    assert asked == [Novel(min_size=3, strand="plus", loud=True, z=1)]
    assert "Missing option '--min-size'" in runner.invoke(command, ["-"]).output


def test_a_declared_option_reaches_http():
    assert build_query(Novel, {"min_size": "3", "loud": "", "z": ""}) == Novel(min_size=3, loud=True)
    for given, refusal in (({}, "missing"), ({"min_size": 10}, "limit is 9"), ({"min_size": 2, "strand": "x"}, "plus")):
        with pytest.raises(InputError, match=refusal):
            build_query(Novel, given)


def test_a_declared_option_reaches_openapi(registered):
    operation = description()["paths"]["/v1/streams/{name}/novel"]["get"]
    size, strand, loud = operation["parameters"][1:4]
    assert operation["summary"] == Novel.__doc__
    assert (size["name"], size["required"], size["description"]) == ("min_size", True, "The least size.")
    assert (size["schema"]["type"], loud["schema"]) == ("integer", {"type": "boolean"})
    assert strand["schema"] == {"type": "string", "enum": ("plus", "minus"), "default": "plus"}


def test_a_declared_option_reaches_the_form(registered):
    assert [tuple(field.values()) for field in forms()["queries"]["novel"]] == [
        ("min_size", "Smallest", "The least size.", (), False, False, ""),
        ("strand", "Strand", "Which strand.", ("plus", "minus"), False, False, "plus"),
        ("loud", "Loud", "Say more.", (), True, False, ""),
    ]


@pytest.mark.parametrize("name", queries.COMMANDS)
def test_the_python_signature_agrees_with_the_declaration(name):
    _, *parameters, window = inspect.signature(getattr(Indexed, name)).parameters.values()
    assert (window.name, tuple(Selection.__annotations__)) == ("selection", queries.SELECTION)
    left_out = {*queries.SELECTION, "limit"} if name == "count" else queries.SELECTION  # a count has one row
    declared = {
        each: inspect.Parameter.empty if option.required else option.default
        for each, option in queries.COMMANDS[name].offered().items()
        if each not in left_out
    }
    assert {parameter.name: parameter.default for parameter in parameters} == declared


@pytest.mark.parametrize("query", queries.QUERIES.values())
def test_every_query_is_answered_and_survives_the_way_to_a_worker(query):
    values = {
        "min_docs": "50%",
        "gap": "0,1",
        "min_ratio": "1/3",
        "max_length": 2,
        "k": 1,
        "pattern": "a",
        "phrase": "a",
    }
    asked = query(
        **{name: values[name] for name, option in query.options.items() if option.required or name == "phrase"}
    )
    assert queries.query_from_plain(asked.to_plain()) == asked
    for kind in ["log"] if query is queries.Templates else ["log", "words"]:
        index = Index(kind)
        index.add(["a a", "a b"])
        assert index.ask(asked).records == 2


def test_the_declarations_load_nothing_heavy():
    script = "import sys, indexer.cli.main; sys.exit(str({'numpy', 'numba', 'redis', 'orjson'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr == "set()\n"
