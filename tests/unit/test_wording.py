"""Each front end words a remedy in its own terms."""

import pytest

from indexer.cli.wording import in_flags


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
