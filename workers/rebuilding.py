"""Making a segment again from its original text. No item is lost or moved, whatever the rules make of it."""

from collections.abc import Sequence
from dataclasses import replace

from indexer.base.run import Run
from indexer.ingest.symbols import encode
from indexer.model.items import Content
from indexer.model.kinds import Kind
from indexer.store.batches import decode_batch
from indexer.store.segments import PlacedPage, Segment

Failures = dict[int, str]
"""Items that could not be indexed, by their index in the segment, each with the reason."""

PAST_SYMBOL_LIMIT = "The stream is past its limit of symbols."


def rebuilt(old: Segment, kind: Kind, room: int, run: Run) -> tuple[Segment, Failures]:
    """An item that fails stays in its place, without symbols. So do all, if they would take more than `room`."""
    pages = run.map(lambda page: _rebuilt_page(old, kind, page), old.placed_pages(), brief=len(old.pages) == 1)
    if sum(len(part.encoded.ids) for part, _ in pages) > room:
        failures = dict.fromkeys(range(len(old)), PAST_SYMBOL_LIMIT)
        parts = [_built_without(failures, old, kind, page) for page in old.placed_pages()]
        return Segment.merged(parts), failures
    failures = {item: reason for _, failed in pages for item, reason in failed.items()}
    return Segment.merged([part for part, _ in pages]), failures


def _rebuilt_page(old: Segment, kind: Kind, page: PlacedPage) -> tuple[Segment, Failures]:
    try:
        return _built_without({}, old, kind, page), {}
    except MemoryError:
        raise  # says nothing about the items
    except Exception:
        failures = _failures(kind, decode_batch(page.stored).contents, page.first)
        return _built_without(failures, old, kind, page), failures


def _built_without(failures: Failures, old: Segment, kind: Kind, page: PlacedPage) -> Segment:
    batch = decode_batch(page.stored)
    if failures:
        contents = ["" if item in failures else content for item, content in enumerate(batch.contents, page.first)]
        batch = replace(batch, contents=contents)
    return Segment.build(kind, batch, old.arrivals[page.first : page.stop], page.stored)


def _failures(kind: Kind, contents: Sequence[Content], first: int) -> Failures:
    """Found by halving, since they are expected to be few."""
    try:
        encode(kind, contents)
    except MemoryError:
        raise
    except Exception as error:
        if len(contents) == 1:
            return {first: f"{type(error).__name__}: {error}"}
        half = len(contents) // 2
        return _failures(kind, contents[:half], first) | _failures(kind, contents[half:], first + half)
    return {}
