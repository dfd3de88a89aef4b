"""What is in a log: its templates, and the values behind their slots and in its fields."""

import heapq
import re
from collections import Counter
from functools import partial
from typing import Any

import numpy as np

from indexer.base.arrays import Array
from indexer.base.compiled import int64, kernel
from indexer.base.errors import InputError
from indexer.corpus.originals import Stretch
from indexer.engine.fields import Fields, values_at
from indexer.engine.log import Folded, Log
from indexer.logs.forms import entries_in, shapes_of
from indexer.logs.shapes import NOWHERE, Sample
from indexer.logs.slots import value_spans
from indexer.model.kinds import Kind
from indexer.model.levels import LEVEL_NAMES
from indexer.model.results import TemplateTable, ValueTable

TREND_BINS = 20

_SHORTEST_BIN_SECONDS = 0.001
_MOST_TEMPLATES = 20
_MOST_VALUES_IN_A_ROW = 32
"""The last slot of a longer list holds all its rest."""
_QUANTITY = re.compile(r"([-+]?\d{1,30}(?:\.\d+)?) ?([A-Za-zµ%/]{0,12})")
_UNITS: list[dict[str, float]] = [
    {"ns": 1e-6, "us": 1e-3, "µs": 1e-3, "ms": 1, "s": 1e3},
    {"B": 1, "KB": 1e3, "kB": 1e3, "MB": 1e6, "GB": 1e9},
]


def templates(log: Log, items: Array | None, times: Array, limit: int | None) -> TemplateTable:
    """The commonest first. Each entry lies in exactly one."""
    folded, counts = log.folded(), log.counts_of(items)
    forms = np.flatnonzero(counts)
    supports, levels = np.zeros(len(folded.texts), np.int64), np.zeros(len(folded.texts), np.int8)
    np.add.at(supports, folded.of_form[forms], counts[forms])
    np.maximum.at(levels, folded.of_form[forms], log.levels.values[forms])
    used = np.flatnonzero(supports)
    least = np.sort(supports[used])[-limit] if limit and limit < len(used) else 0
    contenders = used[supports[used] >= least].tolist()
    shown = sorted(contenders, key=lambda template: (-supports[template], folded.texts[template]))[:limit]

    entries, owners = log.entries_of(items)
    times = times if owners is None else times[owners]
    rows = np.full(len(folded.texts) + 1, -1, np.int32)
    rows[shown] = np.arange(len(shown))
    start, stop = (
        float(f(times, where=np.isfinite(times), initial=x)) for f, x in ((np.min, np.inf), (np.max, -np.inf))
    )
    start, step = (start, max((stop - start) / TREND_BINS, _SHORTEST_BIN_SECONDS)) if start <= stop else (0.0, 1.0)
    trends, seen = np.zeros((len(shown), TREND_BINS), np.int64), np.tile([np.inf, -np.inf], (len(shown), 1))
    _tally(entries, times, rows[folded.of_form], start, step, trends, seen)
    columns = zip(shown, supports[shown].tolist(), levels[shown].tolist(), seen.tolist(), trends.tolist(), strict=True)
    table = [
        [folded.texts[t], folded.id_of(t), n, LEVEL_NAMES[level], *ends, trend] for t, n, level, ends, trend in columns
    ]
    hidden = np.where(rows[:-1] < 0, levels, 0)
    worst = LEVEL_NAMES[hidden.max(initial=0)]
    return TemplateTable(total=len(used), table=table, entries=len(entries), start=start, step=step, worst_hidden=worst)


def templates_named(folded: Folded, asked: str) -> list[int]:
    """That with this id or this very text, or else all whose text holds it."""
    text, templates = " ".join(asked.split()), range(len(folded.texts))
    is_id = re.fullmatch("[0-9a-f]{8}", text)
    found = [each for each in templates if folded.texts[each] == text or (is_id and folded.id_of(each) == text)]
    found = found or [each for each in templates if text.lower() in folded.texts[each].lower()]
    if not found and folded.texts:
        raise InputError(f"No template has the id or the text {asked!r}. Ask for `templates`, and give one of theirs.")
    return found


def field_names(fields: Fields, items: Array | None, limit: int | None) -> ValueTable:
    names = sorted(fields.names(items).items(), key=lambda pair: (-pair[1], pair[0]))
    return ValueTable(total=len(names), table=[[None, name, None, count, None] for name, count in names[:limit]])


def field_values(name: str, fields: Fields, log: Log | None, items: Array | None, limit: int | None) -> ValueTable:
    counts: Counter[str] = Counter()
    if log and name.lower() == "level":
        by_level = np.bincount(log.levels.values, log.counts_of(items), len(LEVEL_NAMES)).astype(np.int64).tolist()
        counts.update({level: count for level, count in zip(LEVEL_NAMES, by_level, strict=True) if level and count})
        if not counts:
            fields.check(name)
    else:
        for part in fields.values(name, items):
            counts.update(part.counts())
    return _with_values(ValueTable(total=0), counts, limit, field=name)


def slot_values(asked: str, kind: Kind, fields: Fields, log: Log, items: Array | None, limit: int | None) -> ValueTable:
    """Each of the values that masking joined has a slot of its own."""
    folded, counts, answer = log.folded(), log.counts_of(items), ValueTable(total=0)
    supports = np.bincount(folded.of_form + 1, counts, len(folded.texts) + 1)[1:]
    chosen = sorted(
        (t for t in templates_named(folded, asked) if supports[t]), key=lambda t: (-supports[t], folded.texts[t])
    )
    if len(chosen) > _MOST_TEMPLATES:
        raise InputError(f"{len(chosen):,} templates hold {asked!r}. Give more of the text, or an id from `templates`.")
    for template in chosen:
        slots: dict[tuple[int, int], Counter[str]] = {}
        own = log.items_with(folded.of_form == template, items)
        for part in fields.each_stretch(own, partial(_slots_in, kind, log, folded, template)):
            for place, some in part.items():
                slots.setdefault(place, Counter()).update(some)
        about = {"id": folded.id_of(template), "template": folded.texts[template]}
        for number, place in enumerate(sorted(slots), 1):
            _with_values(answer, slots[place], limit, slot=number, mask=place[0] + 1, **about)
        if not slots:
            answer.notes.append(f"The template {folded.texts[template]!r} has no slot.")
    return answer


def _slots_in(
    kind: Kind, log: Log, folded: Folded, template: int, stretch: Stretch
) -> dict[tuple[int, int], Counter[str]]:
    """The values of each `<*>`, and of each place within it."""
    entries, lengths = entries_in(kind, stretch.load().contents)
    forms = log.entries.values[log.first_entry(stretch.first) :][: len(entries)]
    is_chosen = np.zeros(len(lengths), np.bool_)
    is_chosen[stretch.chosen] = True
    own = np.flatnonzero(np.repeat(is_chosen, lengths) & (folded.of_form[forms] == template))
    shapes = shapes_of(kind, entries[own])
    slots = {
        text: folded.by_form[form].slots
        for text, form in zip(entries[own[shapes.firsts]], forms[own[shapes.firsts]].tolist(), strict=True)
    }

    def anchors_of(samples: list[Sample]) -> list[dict[tuple[int, int], bytes]]:
        return [
            {
                (mask, place): sample.anchors([(span[0], spans[-1][1]) if place == _MOST_VALUES_IN_A_ROW - 1 else span])
                for mask, spans in enumerate(value_spans(kind, sample.text, slots[sample.text]))
                for place, span in enumerate(spans[:_MOST_VALUES_IN_A_ROW])
            }
            for sample in samples
        ]

    anchors = shapes.each(("slots", kind, folded.texts[template]), anchors_of)
    places = {place for each in anchors for place in each}
    return {place: values_at(shapes, [each.get(place, NOWHERE) for each in anchors]).counts() for place in places}


def _with_values(answer: ValueTable, counts: Counter[str], limit: int | None, **about: Any) -> ValueTable:
    """The limit applies to each slot."""
    shown = heapq.nsmallest(len(counts) if limit is None else limit, counts.items(), key=lambda p: (-p[1], p[0]))
    answer.table += [[about.get("slot"), about.get("field"), value, count, about.get("id")] for value, count in shown]
    answer.total += len(counts)
    answer.slots += [about | {"support": counts.total(), "distinct": len(counts)} | _spread(counts)] if counts else []
    return answer


def _spread(counts: Counter[str]) -> dict[str, Any]:
    """The median, the 99th percentile and the maximum, as they are written, if all are quantities of one sort."""
    if not all(map(_QUANTITY.fullmatch, counts)) or not counts:
        return {}
    quantities = [quantity for quantity in map(_QUANTITY.fullmatch, counts) if quantity]
    units = {quantity[2] for quantity in quantities}
    scale = next((scale for scale in [{min(units): 1.0}, *_UNITS] if units <= scale.keys()), None)
    if scale is None:
        return {}
    order = np.argsort([float(quantity[1]) * scale[quantity[2]] for quantity in quantities], kind="stable")
    reached = np.cumsum(np.array(list(counts.values()))[order])
    places = order[reached.searchsorted([-(-reached[-1] * share // 100) for share in (50, 99, 100)])]
    return dict(zip(("median", "p99", "max"), (quantities[place][0] for place in places), strict=True))


@kernel
def _tally(forms: Array, times: Array, rows: Array, start: float, step: float, trends: Array, seen: Array) -> None:
    """Count each dated entry in its row's bin of time, and keep each row's earliest and latest time."""
    for entry in range(len(forms)):
        row, time = rows[forms[entry]], times[entry]
        if row >= 0 and time >= start:
            trends[row, min(int64((time - start) / step), trends.shape[1] - 1)] += 1
            seen[row, 0], seen[row, 1] = min(seen[row, 0], time), max(seen[row, 1], time)
