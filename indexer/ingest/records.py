"""Which items of the input form a record."""

import math
import time
from dataclasses import replace
from typing import Any

import numpy as np

from indexer.ingest.options import ReadOptions
from indexer.model.items import Batch, Content, generated_key
from indexer.model.kinds import Kind


class Records:
    """Gives items their keys. One serves all the files of a call, and `state` lets a later call go on."""

    def __init__(self, kind: Kind, options: ReadOptions) -> None:
        self._kind, self._options = kind, options
        self.state: dict[str, Any] = {"input": generated_key(), "whole": None, "key": None, "symbols": 0, "time": None}

    def keyed(self, batch: Batch, file_key: str, *, chunked: bool) -> Batch:
        """`chunked` items are arbitrary parts of one text."""
        options, kind = self._options, self._kind
        splits = options.split or options.idle_seconds is not None
        if options.given("key_field", "key_regex"):
            return batch
        if options.key or options.per_file:
            batch.keys[:] = [options.key or file_key] * len(batch)
        elif chunked or kind.whole_messages or (splits and not kind.letters):
            batch.keys[:] = [key or self.state["input"] for key in batch.keys]
        return self._split(batch) if splits and len(batch) else batch

    def _split(self, batch: Batch) -> Batch:
        """Cut each record after every `split` symbols, and wherever it was idle. A log entry is never cut."""
        state, most, idle = self.state, self._options.split or math.inf, self._options.idle_seconds
        sizes = self._sizes(batch)
        contents: list[Content] = []
        keys: list[str | None] = []
        items: list[int] = []
        starts: list[int] = []
        for item, moment in enumerate(batch.times_or(time.time()).tolist()):
            whole, dated = batch.keys[item], math.isfinite(batch.times[item])
            comparable = idle is not None and state["time"] is not None and dated == state.get("dated")
            if whole is None or whole != state["whole"] or (comparable and moment - state["time"] > idle):
                state.update(whole=whole, key=None, symbols=0, time=None, start=0)
            if dated or not state.get("dated") or state["time"] is None:
                state["time"], state["dated"] = moment, dated
            for part, symbols in self._parts(batch.contents[item], sizes[item], most):
                if state["key"] is None or state["symbols"] >= most:
                    state.update(key=generated_key(), symbols=0, start=state.get("start", 0) + state["symbols"])
                state["symbols"] += symbols
                contents.append(part)
                keys.append(state["key"])
                items.append(item)
                starts.append(state.get("start", 0) if self._kind.letters else 0)
        return replace(batch.take(items), contents=contents, keys=keys, starts=np.array(starts))

    def _sizes(self, batch: Batch) -> list[int]:
        """The symbols in each item, as far as that matters."""
        if not self._options.split or self._kind.whole_messages:
            return [1] * len(batch)
        from indexer.ingest.symbols import encode  # loads Numba

        sizes: list[int] = encode(self._kind, batch.contents).lengths.tolist()
        return sizes

    def _parts(self, content: Content, size: int, most: float) -> list[tuple[Content, int]]:
        """An item cut where records fill up, with the symbols in each part."""
        room = most - self.state["symbols"] if self.state["symbols"] < most else most
        if size <= room or self._kind.is_log:
            return [(content, size)]
        from indexer.corpus.scanner import spans

        firsts = [0, *range(int(room), size, int(most))]
        cuts = [0, *spans(self._kind, content)[firsts[1:], 0].tolist()] if isinstance(content, str) else firsts
        counts = np.diff([*firsts, size]).tolist()
        return [(content[a:b], n) for a, b, n in zip(cuts, [*cuts[1:], len(content)], counts, strict=True)]
