"""The values behind a template's slots, and in fields."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from indexer.base.arrays import Array
from indexer.base.errors import InputError
from indexer.corpus.originals import Stretch
from indexer.engine.fields import Fields
from indexer.engine.log import Folded, Log
from indexer.engine.summaries import templates_named
from indexer.logs.fields import Span, Written
from indexer.logs.forms import entries_in, shapes_of
from indexer.logs.quantities import spread
from indexer.logs.shapes import Sample
from indexer.logs.slots import values_in_slots
from indexer.logs.tallies import Tally
from indexer.logs.values import Place, places_of, tally_at
from indexer.model.kinds import MASK, Kind
from indexer.model.levels import LEVEL_NAMES
from indexer.model.results import ValueTable

_MOST_TEMPLATES = 20
_MOST_MASKS = 1000
_MOST_VALUES_IN_A_ROW = 32
"""The last slot of a longer list holds all its rest."""

_Slot = tuple[int, int]
"""A `<*>` of a template, and a value's place within it, both from zero."""


def field_names(fields: Fields, items: Array | None, limit: int | None) -> ValueTable:
    names = sorted(fields.names(items).items(), key=lambda pair: (-pair[1], pair[0]))
    return ValueTable(total=len(names), table=[[None, name, None, count, None] for name, count in names[:limit]])


def field_values(name: str, fields: Fields, log: Log | None, items: Array | None, limit: int | None) -> ValueTable:
    if log and name.lower() == "level":
        by_level = np.bincount(log.levels.values, log.counts_of(items), len(LEVEL_NAMES))
        counts = Tally.of([level or "" for level in LEVEL_NAMES], by_level)
        if not counts.values:
            fields.check(name)
    else:
        counts = Tally.joined([part.tally() for part in fields.values(name, items)])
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
        slots: dict[_Slot, list[Tally]] = {}
        own = log.items_with(folded.of_form == template, items)
        for part in fields.each_stretch(own, partial(_slots_in, kind, log, folded, template)):
            for place, some in part.items():
                slots.setdefault(place, []).append(some)
        about = {"id": folded.id_of(template), "template": folded.texts[template]}
        for number, place in enumerate(sorted(slots), 1):
            _with_values(answer, Tally.joined(slots[place]), limit, slot=number, mask=place[0] + 1, **about)
        if folded.texts[template].count(MASK) > _MOST_MASKS:
            answer.exact = False
            answer.notes.append(f"Only the first {_MOST_MASKS:,} {MASK} of the template {about['id']} are shown.")
        if not slots:
            answer.notes.append(f"The template {folded.texts[template]!r} has no slot.")
    return answer


def _slots_in(kind: Kind, log: Log, folded: Folded, template: int, stretch: Stretch) -> dict[_Slot, Tally]:
    """The values of each `<*>`, and of each place within it."""
    entries, lengths = entries_in(kind, stretch.load().contents)
    forms = log.entries.values[log.first_entry(stretch.first) :][: len(entries)]
    is_chosen = np.zeros(len(lengths), np.bool_)
    is_chosen[stretch.chosen] = True
    own = np.flatnonzero(np.repeat(is_chosen, lengths) & (folded.of_form[forms] == template))
    shapes = shapes_of(kind, entries[own])
    form_of = dict(zip(entries[own[shapes.firsts]], forms[own[shapes.firsts]].tolist(), strict=True))

    def placed(samples: list[Sample]) -> list[dict[_Slot, Place]]:
        return [_places_in(kind, sample, folded.by_form[form_of[sample.text]].slots) for sample in samples]

    of_shapes = shapes.each(("slots", kind, folded.texts[template]), placed)
    slots = {slot for places in of_shapes for slot in places}
    return {slot: tally_at(shapes, [places.get(slot, Place()) for places in of_shapes]) for slot in slots}


def _places_in(kind: Kind, sample: Sample, masks: Sequence[Span]) -> dict[_Slot, Place]:
    written: dict[_Slot, Written] = {}
    for mask, values in enumerate(values_in_slots(kind, sample.text, masks[:_MOST_MASKS])):
        if rest := values[_MOST_VALUES_IN_A_ROW - 1 :]:
            values[-len(rest) :] = [rest[0]._replace(span=(rest[0].span[0], rest[-1].span[1]))]
        written |= {(mask, place): value for place, value in enumerate(values)}
    return dict(zip(written, places_of(sample, list(written.values())), strict=True))


def _with_values(answer: ValueTable, tally: Tally, limit: int | None, **about: Any) -> ValueTable:
    """The limit applies to each slot."""
    shown, distinct = tally.most_common(limit), len(tally.counts)
    answer.table += [[about.get("slot"), about.get("field"), value, count, about.get("id")] for value, count in shown]
    answer.total += distinct
    if distinct:
        answer.slots += [about | {"support": int(tally.counts.sum()), "distinct": distinct} | spread(tally)]
    return answer
