"""Finding the items that fail among good ones, so that the good ones can be indexed."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from indexer.base.errors import IndexerError
from indexer.base.run import Run
from indexer.ingest.symbols import encode
from indexer.model.items import Batch, Content
from indexer.model.kinds import Kind

Built = TypeVar("Built")

Failures = dict[int, str]
"""Items that could not be indexed, by their index, each with the reason."""


def failing(kind: Kind, contents: Sequence[Content], run: Run) -> Iterator[tuple[int, str]]:
    """Each failure may take a second, as with a user's expression. In two steps an item fails only twice."""
    step = math.isqrt(len(contents)) + 1
    for start in range(0, len(contents), step):
        run.progress = f"looking for items that fail: {start:,} of {len(contents):,}"
        if _failure(kind, contents[start : start + step], run):
            for item in range(start, min(start + step, len(contents))):
                run.progress = f"looking for items that fail: {item:,} of {len(contents):,}"
                if reason := _failure(kind, contents[item : item + 1], run):
                    yield item, reason


def without(failures: Failures, batch: Batch, first: int = 0) -> Batch:
    """The items that failed stay in their places, and are empty. The batch starts with the item `first`."""
    if not failures:
        return batch
    return replace(
        batch, contents=[[] if item in failures else text for item, text in enumerate(batch.contents, first)]
    )


def or_reason(build: Callable[[], Built]) -> Built | str:
    try:
        return build()
    except MemoryError:
        raise  # says nothing about the items
    except Exception as error:
        return str(error) if isinstance(error, IndexerError) else f"{type(error).__name__}: {error}"


def _failure(kind: Kind, contents: Sequence[Content], run: Run) -> str | None:
    run.tick()
    outcome = or_reason(lambda: encode(kind, contents))
    return outcome if isinstance(outcome, str) else None
