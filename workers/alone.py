"""The process that `workers.apart` starts. It replies to one query, and ends."""

import sys
from contextlib import suppress
from pathlib import Path

import msgpack

from indexer.base.run import Run
from indexer.store.connection import Store, StoreError
from indexer.store.streams import StoredStream
from indexer.store.tickets import Ticket
from workers.apart import NO_REDIS
from workers.held import HeldStreams
from workers.jobs import Jobs
from workers.lifetime import end_with_parent
from workers.presence import Presence


def main() -> None:
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as given:
        url, name, stream_id, token, plain_query = next(msgpack.Unpacker(given))
    end_with_parent()
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")  # when memory runs out, Linux kills this process first
    store, held = Store(url), HeldStreams()
    stream = StoredStream(store, name, stream_id)
    try:
        Jobs(store, Presence(store, held), held).reply(Ticket(stream, token), stream, plain_query, Run())
    except StoreError:
        sys.exit(NO_REDIS)


if __name__ == "__main__":
    main()
