"""A log's templates."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime

from indexer.base.times import to_datetime
from indexer.cli.layouts.layout import Layout, counted, percentage
from indexer.cli.terminal import fitted, table_lines, width_of
from indexer.model.levels import severity
from indexer.model.results import TemplateRow, TemplateTable

_BARS = "·▁▂▃▄▅▆▇█"
_SPARKLINE_WIDTH = 10
_LEAST_TEMPLATE_WIDTH = 36
_FIRST_TO_GO = ("first", "share", "trend")
"""The columns that a narrow terminal does without."""
_DAY_SECONDS = 86_400


def _table(answer: TemplateTable, width: int | None) -> Iterator[str]:
    seconds = _seconds(answer)
    rows = [_cells(row, seconds) for row in answer]
    if rest := _other_entries(answer):
        others = f"in {counted(answer.total - len(answer), 'other template')}"
        level = answer.worst_hidden or ""
        rows += [{"count": str(rest), "share": percentage(rest / answer.entries), "level": level, "template": others}]
    headers = [name for name in ("count", "share", "level", "trend", "first", "id") if any(r.get(name) for r in rows)]

    def room(width: int) -> int:
        return width - sum(2 + max(len(name), *(width_of(row.get(name, "")) for row in rows)) for name in headers)

    for name in _FIRST_TO_GO:
        if width and name in headers and room(width) < _LEAST_TEMPLATE_WIDTH:
            headers.remove(name)
    texts = _told_apart([row["template"] for row in rows], width and max(room(width), len("template")))
    cells = [[*(row.get(name, "") for name in headers), text] for row, text in zip(rows, texts, strict=True)]
    return table_lines([*headers, "template"], cells, right=("count", "share"))


def _cells(row: TemplateRow, seconds: float) -> dict[str, str]:
    cells = {"count": str(row.support), "share": percentage(row.share), "level": row.level or ""}
    if seconds >= 1:  # entries without times of their own arrive within a moment
        first = f"{row.first_seen:{'%H:%M:%S' if seconds < _DAY_SECONDS else '%b %d'}}" if row.first_seen else ""
        cells |= {"trend": _sparkline(row.trend), "first": first}
    return cells | {"id": row.id, "template": row.template}


def _sparkline(trend: Sequence[int]) -> str:
    """Against the row's own peak. Only a time without entries is a dot."""
    size = math.ceil(len(trend) / _SPARKLINE_WIDTH)
    counts = [sum(trend[start : start + size]) for start in range(0, len(trend), size)]
    return "".join(_BARS[math.ceil((len(_BARS) - 1) * count / max(1, *counts))] for count in counts)


def _told_apart(templates: list[str], width: int | None) -> list[str]:
    """Those that would look alike without their ends lose their middles."""
    cuts = Counter(fitted(template, width) for template in templates)
    return [fitted(template, width, keep_end=cuts[fitted(template, width)] > 1) for template in templates]


def _seconds(answer: TemplateTable) -> float:
    """How long the selected entries span."""
    return answer.step * len(answer[0].trend) if len(answer) else 0


def _other_entries(answer: TemplateTable) -> int:
    return answer.entries - sum(row.support for row in answer)


def _period(start: datetime, stop: datetime) -> str:
    return f"from {start:%Y-%m-%d %H:%M:%S} to {stop:{'' if stop.date() == start.date() else '%Y-%m-%d '}%H:%M:%S}"


def _remarks(answer: TemplateTable) -> Iterator[str]:
    if not answer.total:
        return
    seconds = _seconds(answer)
    when = f", {_period(to_datetime(answer.start), to_datetime(answer.start + seconds))}" if seconds >= 1 else ""
    yield f"{counted(answer.entries, 'entry', 'entries')} in {counted(answer.total, 'template')}{when}."
    if rest := _other_entries(answer):
        left_out = f"The rows left out hold {counted(rest, 'entry', 'entries')}"
        if severity(worst := answer.worst_hidden) >= severity("warn"):
            yield f"{left_out}, some of level {worst}. Use --level {worst}, or --limit for more."
        else:
            yield f"{left_out}. Use --limit for more."


def _csv_headers(answer: TemplateTable) -> list[str]:
    return list(TemplateRow._fields)


TEMPLATES = Layout(_table, _csv_headers, _remarks)
