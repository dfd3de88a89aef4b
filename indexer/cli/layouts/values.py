"""The values behind a template's slots or in a field, and the list of fields."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, groupby
from operator import itemgetter
from typing import Any

from indexer.cli.layouts.layout import Layout, counted, percentage, remark_on_limit
from indexer.cli.terminal import fitted, printable, table_lines, width_of
from indexer.model.kinds import MASK
from indexer.model.results import ValueRow, ValueTable

_Slot = dict[str, Any]

_USUAL_WIDTH = 120
_BETWEEN_VALUES = ",  "


def _table(answer: ValueTable, width: int | None) -> Iterator[str]:
    if not answer.slots:
        return table_lines(["count", "field"], [[str(row.support), str(row.field)] for row in answer], right=["count"])
    return _slots_table(answer, width) if _is_of_slots(answer) else _field_table(answer)


def _is_of_slots(answer: ValueTable) -> bool:
    return any("slot" in slot for slot in answer.slots)


def _field_table(answer: ValueTable) -> Iterator[str]:
    [field] = answer.slots
    rows = [[str(row.support), percentage(row.support / field["support"]), str(row.value)] for row in answer]
    yield from table_lines(["count", "share", printable(field["field"])], rows, right=["count", "share"])
    yield printable("; ".join(filter(None, (counted(field["distinct"], "distinct value"), _spread(field)))))


def _slots_table(answer: ValueTable, width: int | None) -> Iterator[str]:
    """A slot's values share lines, so that several templates fit on one screen."""
    rows: dict[tuple[str | None, int | None], list[ValueRow]] = defaultdict(list)
    for row in answer:
        rows[row.id, row.slot].append(row)
    labels = {(slot["id"], slot["slot"]): (f"<{slot['slot']}>", f"{slot['distinct']:,}") for slot in answer.slots}
    name_width, number_width = (max(map(len, column)) for column in zip(*labels.values(), strict=True))
    for number, (digest, group) in enumerate(groupby(answer.slots, itemgetter("id"))):
        slots = list(group)
        if number:
            yield ""
        yield printable(f"{digest}  {_numbered(slots)}")
        for slot in slots:
            name, distinct = labels[key := (digest, slot["slot"])]
            label = f"  {name:{name_width}}  {distinct:>{number_width}} distinct  "
            for line in _slot_lines(slot, rows[key], width, len(label)):
                yield label + line
                label = " " * len(label)


def _numbered(slots: list[_Slot]) -> str:
    """The template with the numbers of its slots in place of each `<*>`."""
    masks = count(1)

    def numbers(_: re.Match[str]) -> str:
        mask = next(masks)
        return " ".join(f"<{slot['slot']}>" for slot in slots if slot["mask"] == mask) or MASK

    return re.sub(re.escape(MASK), numbers, slots[0]["template"])


def _slot_lines(slot: _Slot, rows: list[ValueRow], width: int | None, indent: int) -> list[str]:
    room = max(20, (width or _USUAL_WIDTH) - indent)
    lines: list[str] = []
    for row in rows:
        value = fitted(f"{row.support}× {row.value}", width and room)
        if lines and width_of(joined := lines[-1] + _BETWEEN_VALUES + value) <= room:
            lines[-1] = joined
        else:
            lines.append(value)
    return [printable(spread), *lines] if (spread := _spread(slot)) else lines


def _spread(slot: _Slot) -> str:
    is_telling = "median" in slot and slot["distinct"] > 1
    return ", ".join(f"{name} {slot[name]}" for name in ("median", "p99", "max")) if is_telling else ""


def _csv_headers(answer: ValueTable) -> list[str]:
    return list(ValueRow._fields)


def _remarks(answer: ValueTable) -> Iterator[str]:
    if not answer.total and not answer.notes:
        yield "The selected items have none."
    elif not _is_of_slots(answer):
        yield from remark_on_limit(answer)
    elif len(answer) < answer.total:
        yield "Showing the commonest values of each slot. Use --limit for more or fewer."
    if len(answer) and not answer.slots:
        yield "Use --of FIELD for a field's values, or --template ID for those in a log's template."


VALUES = Layout(_table, _csv_headers, _remarks)
