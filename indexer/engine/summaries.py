"""What is in a log: its templates."""

import re

import numpy as np

from indexer.base.arrays import Array
from indexer.base.compiled import int64, kernel
from indexer.base.errors import InputError
from indexer.engine.log import Folded, Log
from indexer.model.levels import LEVEL_NAMES
from indexer.model.results import TemplateTable

TREND_BINS = 20

_SHORTEST_BIN_SECONDS = 0.001


def templates(log: Log, items: Array | None, times: Array, limit: int | None) -> TemplateTable:
    """The commonest first. Each entry lies in exactly one."""
    folded, counts = log.folded(), log.counts_of(items)
    forms = np.flatnonzero(counts)
    supports, levels = np.zeros(len(folded.texts), np.int64), np.zeros(len(folded.texts), np.int8)
    np.add.at(supports, folded.of_form[forms], counts[forms])
    np.maximum.at(levels, folded.of_form[forms], log.levels.values[forms])
    shown = _commonest(supports, folded.texts, limit)
    rows = np.full(len(folded.texts) + 1, -1, np.int32)
    rows[shown] = np.arange(len(shown))

    entries, owners = log.entries_of(items)
    times = times if owners is None else times[owners]
    start, step = _bins(times)
    trends, seen = np.zeros((len(shown), TREND_BINS), np.int64), np.tile([np.inf, -np.inf], (len(shown), 1))
    _tally(entries, times, rows[folded.of_form], start, step, trends, seen)
    columns = zip(shown, supports[shown].tolist(), levels[shown].tolist(), seen.tolist(), trends.tolist(), strict=True)
    return TemplateTable(
        total=int(np.count_nonzero(supports)),
        table=[
            [folded.texts[template], folded.id_of(template), support, LEVEL_NAMES[level], *ends, trend]
            for template, support, level, ends, trend in columns
        ],
        entries=len(entries),
        start=start,
        step=step,
        worst_hidden=LEVEL_NAMES[levels[rows[:-1] < 0].max(initial=0)],
    )


def _commonest(supports: Array, texts: list[str], limit: int | None) -> list[int]:
    """Only those that can be shown are sorted by their text."""
    used = np.flatnonzero(supports)
    least = np.sort(supports[used])[-limit] if limit and limit < len(used) else 0
    contenders: list[int] = used[supports[used] >= least].tolist()
    return sorted(contenders, key=lambda template: (-supports[template], texts[template]))[:limit]


def _bins(times: Array) -> tuple[float, float]:
    """Where the first starts, and their width."""
    is_dated = np.isfinite(times)
    first, last = float(times.min(where=is_dated, initial=np.inf)), float(times.max(where=is_dated, initial=-np.inf))
    return (first, max((last - first) / TREND_BINS, _SHORTEST_BIN_SECONDS)) if first <= last else (0.0, 1.0)


def templates_named(folded: Folded, asked: str) -> list[int]:
    """That with this id or this very text, or else all whose text holds it."""
    text, templates = " ".join(asked.split()), range(len(folded.texts))
    is_id = re.fullmatch("[0-9a-f]{8}", text)
    found = [each for each in templates if folded.texts[each] == text or (is_id and folded.id_of(each) == text)]
    found = found or [each for each in templates if text.lower() in folded.texts[each].lower()]
    if not found and folded.texts:
        raise InputError(f"No template has the id or the text {asked!r}. Ask for `templates`, and give one of theirs.")
    return found


@kernel
def _tally(forms: Array, times: Array, rows: Array, start: float, step: float, trends: Array, seen: Array) -> None:
    """Count each dated entry in its row's bin of time, and keep each row's earliest and latest time."""
    for entry in range(len(forms)):
        row, time = rows[forms[entry]], times[entry]
        if row >= 0 and time >= start:
            trends[row, min(int64((time - start) / step), trends.shape[1] - 1)] += 1
            seen[row, 0], seen[row, 1] = min(seen[row, 0], time), max(seen[row, 1], time)
