"""The examples in the README and the docs run, and print what they show."""

import gzip
import json
import os
import random
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    found = re.findall(rf"^ *```{language}\n(.*?)^ *```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
    assert found
    return [textwrap.dedent(block) for block in found]


def shell(script, environment, folder):
    environment = environment | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    done = subprocess.run(["bash", "-ec", script], env=environment, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_readme_commands_print_what_it_shows(tmp_path):
    for block in blocks("README.md", "console"):
        command, shown = re.split(r"(?<!\|)\n", block.removeprefix("$ "), maxsplit=1)
        assert shell(command, dict(os.environ), tmp_path) == shown


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_examples_hold(page):
    for block in blocks(page, "python"):
        assert "assert" in block
        exec(block, {})


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("system-log", '"template":"authentication failure for user <*>"'),
        ("boilerplate", '"written","consent"'),
        ("genome", '["A","T","A","T"]'),
    ],
)
def test_the_how_to_pages_run(page, expected, shared_service, tmp_path):
    rng = random.Random(0)
    lines = (f"Jan  2 10:00:{n:02} web sshd[{n}]: authentication failure for user u{n}\n" for n in range(50))
    (tmp_path / "system.log").write_text("".join(lines) + "Jan  2 10:01:00 web sshd[7]: error: lost 203.0.113.9\n")
    stories = ({"text": f"Story {n}. No part may be copied in any form without written consent."} for n in range(30))
    (tmp_path / "news.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, stories)).encode()))
    (tmp_path / "genome.fa").write_text(
        ">one\n" + "".join(f"{''.join(rng.choices('ACGT', k=60))}\n" for _ in range(1200))
    )
    assert expected in shell("".join(blocks(f"docs/how-to/{page}.md", "sh")), shared_service.environment, tmp_path)


def test_every_link_between_pages_leads_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md")):
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
