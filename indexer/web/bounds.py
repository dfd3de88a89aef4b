"""What one request, and all of them together, may cost."""

from indexer.base.limits import MB

MAX_BODY_BYTES = 32 * MB
"""Both as it is sent and once it is decompressed."""

MAX_HELD_BYTES = 16 * MAX_BODY_BYTES
"""Of all bodies, while they are read and while they wait for a thread."""

MAX_CONNECTIONS = 1_000
MAX_HEAD_BYTES = MB

MAX_WATCHES, MAX_WATCHED_ROWS = 100, 50_000
"""Each event stream keeps its whole answer."""
