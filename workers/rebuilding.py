"""Making a segment again from its original text. No item is lost or moved, whatever the rules make of it."""

from indexer.base.run import Run
from indexer.model.kinds import Kind
from indexer.store.batches import decode_batch
from indexer.store.segments import PlacedPage, Segment
from workers.sifting import Failures, failing, or_reason, without

PAST_SYMBOL_LIMIT = "The stream is past its limit of symbols."


def rebuilt(old: Segment, kind: Kind, room: int, run: Run) -> tuple[Segment, Failures]:
    """An item that fails stays in its place, without symbols. So do all, if they would take more than `room`."""
    pages = old.placed_pages()
    parts: list[Segment] = []
    failures: Failures = {}
    wholes = run.map(lambda page: _attempt({}, old, kind, page), pages, brief=len(pages) == 1)
    for page, part in zip(pages, wholes, strict=True):
        if isinstance(part, str):
            failed = failing(kind, decode_batch(page.stored).contents, run)
            failures |= {page.first + item: reason for item, reason in failed}
            part = _attempt(failures, old, kind, page)
        if isinstance(part, str):  # they fail only together
            failures |= dict.fromkeys(range(page.first, page.stop), part)
            part = _built_without(failures, old, kind, page)
        parts.append(part)
    if sum(len(part.encoded.ids) for part in parts) > room:
        failures = dict.fromkeys(range(len(old)), PAST_SYMBOL_LIMIT)
        parts = [_built_without(failures, old, kind, page) for page in pages]
    return Segment.merged(parts), failures


def _attempt(failures: Failures, old: Segment, kind: Kind, page: PlacedPage) -> Segment | str:
    return or_reason(lambda: _built_without(failures, old, kind, page))


def _built_without(failures: Failures, old: Segment, kind: Kind, page: PlacedPage) -> Segment:
    batch = without(failures, decode_batch(page.stored), page.first)
    return Segment.build(kind, batch, old.arrivals[page.first : page.stop], page.stored)
