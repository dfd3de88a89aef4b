"""Data that a release stored opens whole. A fixture is never regenerated; a new format adds one."""

from pathlib import Path

from indexer.feed.checkpoints import Checkpoints
from tests.support import spelt

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_format_version_1_opens_whole(shared_service, monkeypatch):
    """The stream has segments, a pending batch, a keyed record, a mask, a retention, a checkpoint and Nettree state."""
    monkeypatch.setattr("socket.gethostname", lambda: "web-1")
    with (FIXTURES / "version-1.stream").open("rb") as file:
        stream = shared_service.client.import_stream("version-1", file)

    tracked = stream.patterns((0, 9), 0.2, 20)
    assert (tracked[0].pattern, tracked[0].support, tracked.scanned) == (("tick",) * 20, 1955 * 10**18, 5)
    assert spelt(stream.phrases(2)) == {"took <*> for tenant <*>": 3}
    found = [(match.id, match.time.timestamp(), match.text) for match in stream.find("took 1ms for tenant any")]
    assert found == [
        ("first", 1_700_000_000, "2023-11-14T22:13:20Z INFO took 300ms for tenant acme"),
        (2, 20, "took 41ms for tenant café"),
        (None, 30, "took 7s for tenant other"),
    ]
    fed = Checkpoints(stream.stored).latest("/var/log/app.log")
    assert (fed.characters, fed.may_open("took 7s for tenant other\nand more")) == (25, True)
    stream.append("tock", key="clock")
    assert stream.count(["tick", "tock"], (0, 0)).support == 1
    status = shared_service.settled("version-1")
    assert (status["items"], status["keep_items"], status["keep_seconds"]) == (6, 1000, None)
