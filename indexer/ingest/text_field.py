"""Telling from the first rows of a table, a file or a frame which field holds the text."""

import re
from collections.abc import Sequence
from typing import Any

from indexer.base.errors import InputError
from indexer.ingest.notes import Notes
from indexer.ingest.options import ReadOptions
from indexer.model.kinds import Kind
from indexer.model.members import TIMES, flattened, holds_name, listed, own_text_names, present, text_names

SAMPLE_ROWS = 200

_LETTER = re.compile(r"[^\W\d_]")
_PROSE = re.compile(r"[^\W\d_]\S*\s+\S*[^\W\d_]|[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]{4}")


def is_prose(value: object) -> bool:
    """Whether it is text of several words."""
    return isinstance(value, str) and bool(_PROSE.search(value[:200]))


def text_field(rows: list[Any], kind: Kind, options: ReadOptions, notes: Notes, source: str) -> str | None:
    """None where the usual names will do. Else it is the one field with sentences, or the one with words or lists."""
    sample: dict[str, list[Any]] = {}
    for row in rows[:SAMPLE_ROWS]:
        for name, value in flattened(row) if isinstance(row, dict) else [(options.field or "text", row)]:
            sample.setdefault(name, []).extend([] if value in ("", None) else [value])
    if options.field:
        check_fields([options.field], list(sample), source)
    if options.field or holds_name(sample, own_text_names(kind.name)):
        return options.field or next(iter(present(own_text_names(kind.name), tuple(sample)) * kind.is_log), None)
    roles = present(
        (*TIMES, "id", *filter(None, (options.time_field, options.id_field, options.key_field))), (*sample,)
    )
    others = [name for name in sample if name and name not in roles]
    textual = [name for name in others if _mostly(_LETTER, sample[name], lists=True)]
    prose = [name for name in textual if _mostly(_PROSE, sample[name], lists=kind.name == "events")]
    candidates = prose or textual or others or list(sample)
    if len(candidates) != 1 and holds_name(sample, text_names(kind.name)):
        return None
    if len(candidates) > 1 and all(re.search(r"\.\d+$", name) for name in candidates):
        raise InputError(
            f'{source} holds a table column by column. Save it row by row, as CSV or with pandas\' orient="records".'
        )
    if len(candidates) != 1 or not (textual or kind.name in ("events", "chars")):
        raise InputError(
            f"{source} has no one field that plainly holds the text. Choose with `field=` among: {listed(candidates)}."
        )
    notes.add(f"The text is read from the field {candidates[0]!r}. Choose another with `field=`.")
    return candidates[0]


def check_fields(wanted: Sequence[str | None], names: list[str], source: str) -> None:
    for name in filter(None, wanted):
        if not holds_name(names, [name]):
            raise InputError(f"{source} has no field {name!r}. Its fields are: {listed(names)}.")


def _mostly(pattern: re.Pattern[str], values: Sequence[Any], *, lists: bool) -> bool:
    fitting = [pattern.search(v[:200]) if isinstance(v, str) else lists and isinstance(v, list) for v in values]
    return 2 * sum(map(bool, fitting)) >= max(1, len(values))
