"""A JSON list that is saved again with more elements."""

import json

import pytest

from tests.service.feeding import lines


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("around", [lambda rows: rows, lambda rows: {"data": {"items": rows}, "count": len(rows)}])
def test_only_the_new_elements_are_fed(fed, tmp_path, around, indent):
    for count in (100, 101, 101, 150):
        rows = [{"text": line} for line in lines(0, count)]
        (path := tmp_path / "a.json").write_text(json.dumps(around(rows), indent=indent) + "\n")
        fed.feed_here(path, kind="words")
        assert fed.texts() == lines(0, count)
