"""A large log file that is read once: as bytes, with the next blocks taken apart on other threads."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count

import numpy as np

from indexer.base import limits
from indexer.base.arrays import Array
from indexer.ingest.files.source import Source
from indexer.ingest.formats.log_blocks import Block, LogBlocks

_BLOCK = 4 << 20
_MOST_THREADS = 4
"""The calling thread keeps up with no more."""


def blocks_of(source: Source, blocks: LogBlocks) -> Iterator[tuple[Array, bool, Block | None]]:
    """Each block's bytes, whether an entry ends with it, and its entries if their shapes were enough to read them."""
    threads, rest, follows_cut = min(limits.cores(), _MOST_THREADS), np.empty(0, np.uint8), True
    ahead: deque[tuple[Array, bool, Future[Block | None] | None]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for number in count():
            data = source.read_after(rest, _BLOCK)
            cut = len(data) if source.exhausted else blocks.cut(data)
            task = pool.submit(blocks.read, data[:cut], after_stamp=number > 0) if cut and follows_cut else None
            ahead.append((data[: cut or None], source.exhausted or cut > 0, task))
            rest, follows_cut = data[cut or len(data) :], cut > 0
            while len(ahead) > (0 if source.exhausted else threads):
                data, is_whole, task = ahead.popleft()
                yield data, is_whole, task.result() if task else None
            if source.exhausted:
                return
