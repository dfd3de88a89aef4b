"""The manifest: which segments make up a stream, and how much of the log they cover."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from indexer.base.arrays import Array
from indexer.store import codec
from indexer.store.chain import Chain, Link, begun


class SegmentInfo(NamedTuple):
    id: str
    first_item: int
    items: int
    symbols: int
    size: int
    """Stored bytes."""
    first_arrival: float
    """No item of it that is still kept arrived earlier."""
    outdated: bool = False
    """It must be made again from its original text. Until none is, the stream answers nothing."""

    @property
    def stop_item(self) -> int:
        return self.first_item + self.items


class SetAside(NamedTuple):
    """A batch that could not be indexed. It is kept, unchanged, under its log entry's id."""

    entry: str
    items: int
    reason: str


class Unindexed(NamedTuple):
    """Items of one segment that could not be indexed again. They keep their places and text, and have no symbols."""

    numbers: Array
    """In ascending order."""
    reason: str
    """Why the first of them failed."""

    def lies_in(self, segment: SegmentInfo) -> bool:
        return bool(segment.first_item <= self.numbers[0] < segment.stop_item)


@dataclass(frozen=True)
class Manifest:
    rules: int
    """The version of the kind's rules that made every segment that is not outdated."""
    edition: int = 0
    """Rises when indexed items are to get other symbols. What was derived from another edition is void."""
    through: int = 0
    """The log position, in acknowledged items, up to which batches are indexed or set aside."""
    items: int = 0
    """Items ever indexed."""
    first_item: int = 0
    """The first of them that retention still keeps."""
    chain: Chain = (Link("", 0),)
    """The latest runs of commits that added items. Each edition has its own."""
    segments: tuple[SegmentInfo, ...] = ()
    set_aside: tuple[SetAside, ...] = ()
    unindexed: tuple[Unindexed, ...] = ()

    @property
    def symbols(self) -> int:
        return sum(segment.symbols for segment in self.segments)

    @property
    def outdated(self) -> list[SegmentInfo]:
        return [segment for segment in self.segments if segment.outdated]

    @property
    def left_out(self) -> int:
        """Items that are stored, and that no answer reflects."""
        return sum(batch.items for batch in self.set_aside) + sum(len(items.numbers) for items in self.unindexed)

    def under_rules(self, rules: int) -> "Manifest":
        """The next edition, in which every segment is to be made again."""
        segments = tuple(segment._replace(outdated=True) for segment in self.segments)
        return replace(self._next_edition(), rules=rules, segments=segments)

    def retrying_unindexed(self) -> "Manifest":
        """The next edition, in which the segments that hold unindexed items are to be made again."""
        segments = tuple(
            segment._replace(outdated=True) if any(items.lies_in(segment) for items in self.unindexed) else segment
            for segment in self.segments
        )
        return replace(self._next_edition(), segments=segments, unindexed=())

    def _next_edition(self) -> "Manifest":
        return replace(self, edition=self.edition + 1, chain=begun(self.items))

    def expired_to(self, first_item: int, segments: tuple[SegmentInfo, ...]) -> "Manifest":
        unindexed = tuple(
            Unindexed(numbers[numbers >= first_item], reason)
            for numbers, reason in self.unindexed
            if numbers[-1] >= first_item
        )
        return replace(self, first_item=first_item, segments=segments, unindexed=unindexed)

    def encode(self) -> bytes:
        return codec.encode("manifest", vars(self))

    @classmethod
    def decode(cls, stored: bytes) -> "Manifest":
        plain = codec.decode("manifest", stored)
        rows = {
            "chain": Link._make,
            "segments": SegmentInfo._make,
            "set_aside": SetAside._make,
            "unindexed": Unindexed._make,
        }
        return cls(**plain | {name: tuple(map(make, plain[name])) for name, make in rows.items()})
