"""A stream is indexed again only when its kind's `rules` rise, so symbols must not change without that.

After changing how a kind splits or masks, raise its `rules` if a release has had the present number, and record the
new symbols with `python -m tests.unit.test_rules`. The sample is the first member of each pair in the fixture.
"""

import json
from pathlib import Path

import pytest

from indexer.ingest.symbols import encode
from indexer.model.kinds import KINDS

RECORD = Path(__file__).parents[1] / "fixtures" / "symbols.json"


def symbols_of(name, item):
    """Joined by bars, with ? for an unknown one."""
    encoded = encode(KINDS[name], [item])
    return "|".join("?" if symbol < 0 else encoded.symbols[symbol] for symbol in encoded.ids.tolist())


@pytest.mark.parametrize("name", KINDS)
def test_symbols_change_only_with_the_rules(name):
    recorded = json.loads(RECORD.read_text())[name]
    assert recorded["rules"] == KINDS[name].rules, "Record the symbols of the new rules, as this file's top says."
    now = [[item, symbols_of(name, item)] for item, _ in recorded["symbols"]]
    assert now == recorded["symbols"], f"The symbols of {name} have changed. Raise its `rules`."


def record():
    kinds = []
    for name, recorded in json.loads(RECORD.read_text()).items():
        pairs = ",\n".join(f"  {json.dumps([item, symbols_of(name, item)])}" for item, _ in recorded["symbols"])
        kinds.append(f'"{name}": {{"rules": {KINDS[name].rules}, "symbols": [\n{pairs}\n]}}')
    RECORD.write_text("{" + ",\n".join(kinds) + "}\n")


if __name__ == "__main__":
    record()
