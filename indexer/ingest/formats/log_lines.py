"""Log files, whose lines may be text, JSON or both."""

import math
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from indexer.base import limits
from indexer.ingest.formats.reader import Next, Reader
from indexer.ingest.joining import Joiner
from indexer.ingest.notes import Findings
from indexer.ingest.timing import LONGEST_DURATION, Timing
from indexer.model.items import Batch
from indexer.model.members import Objects

if TYPE_CHECKING:
    from indexer.ingest.formats.log_blocks import Block, LogBlocks

_SMALLEST_BLOCK = 1 << 20
_CHARACTERS_BEFORE_BLOCKS = 16 << 20
"""Less is read before Numba would have loaded."""
_MOST_MINUTES = 1 << 17


class LogReader(Reader):
    has_fields = True
    _characters = 0

    def take(self, text: str, then: Next) -> tuple[Batch, int]:
        self._characters, self.is_quick = self._characters + len(text), False
        if then is Next.MORE and len(text) >= _SMALLEST_BLOCK and self._characters > _CHARACTERS_BEFORE_BLOCKS:
            data = np.frombuffer(text.encode(), np.uint8)
            block = self.blocks and (cut := self.blocks.cut(data)) and self.blocks.read(data[:cut], after_stamp=True)
            if block and (batch := self.take_block(block)) is not None:
                self.is_quick = True
                return batch, len(text) - len(str(data[cut:].data, "utf-8"))
        lines, used = self.whole_lines(text, then)
        joiner = Joiner(self.kind, self.options, self.state)
        joined = joiner.joined(lines, more_follow=then is Next.MORE, may_go_on=then is Next.PAUSE)
        if waiting := lines[joined.used :]:
            used -= sum(map(len, waiting)) + len(waiting)
        if self.options.field and joined.entries.objects:
            self.choose_field(joined.entries.objects.members)
        batch = self.items(joined.entries, joined.starts)
        if then is Next.PAUSE:  # what comes after a silence is not of this time
            self.state["time"] = None
        return batch, used

    @cached_property
    def blocks(self) -> "LogBlocks | None":
        """None if an option asks for more of each entry than its text and its time."""
        named = self.options.given("field", "time_field", "id_field", "key_field", "key_regex")
        if named or self.kind.layout or self.options.fields not in (None, "*"):
            return None
        from indexer.ingest.formats.log_blocks import LogBlocks  # loads Numba

        return LogBlocks(self.kind, self.options)

    def take_block(self, block: "Block") -> Batch | None:
        """None if an entry is too long or a time is in doubt, which the general way must then explain."""
        from indexer.ingest.formats.log_shapes import Clock

        batch, found, known = Batch.of(block.entries), Findings(), self._minutes
        timing = Timing(batch, Objects([]), self.kind, self.options, self.state, found)
        hashes = block.minute_hashes.tolist()
        if len(known) > _MOST_MINUTES:
            known.clear()
        new = np.array([minute for minute, own in enumerate(hashes) if own not in known], np.int64)
        clocks = block.clocks[new].tolist()
        texts = zip(clocks, block.minutes[new], block.zones[new], strict=True)
        starts = timing.starts_of(["20" * (c == Clock.DATE_WITHOUT_CENTURY) + day + zone for c, day, zone in texts])
        if starts is None or batch.sizes.max(initial=0) > limits.MAX_ITEM_SIZE:
            return None
        known.update(
            (hashes[n], 0.0 if c == Clock.EPOCH else start) for n, c, start in zip(new, clocks, starts, strict=True)
        )
        np.add(np.array(list(map(known.__getitem__, hashes))).take(block.of_entry), block.seconds, out=batch.times)
        if Clock.EPOCH in block.clocks and np.nanmin(batch.times, initial=math.inf) <= LONGEST_DURATION:
            return None
        timing.inherit()
        found.tell(self.notes, lambda index: self.place.at(int(block.firsts[index])))
        self.state["stamped"] = self.state.get("stamped") or block.has_stamps
        return self.placed(batch, block.firsts)

    @cached_property
    def _minutes(self) -> dict[int, float]:
        """The start of each that was read, by its hash."""
        return {}
