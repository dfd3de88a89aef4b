"""Rows with named fields, from JSON or a table: which field holds what, and the items that they make."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from indexer.base.errors import InputError
from indexer.base.times import TIME_FIELDS, AmbiguousDateError
from indexer.ingest.calls import with_entry_times
from indexer.ingest.dates import LONGEST_DURATION, order_shown_by, read_time
from indexer.ingest.formats.reader import Reader
from indexer.ingest.names import listed, present, usual_text_names
from indexer.model.items import Batch, Content, checked_content, checked_contents, checked_label

_LETTER = re.compile(r"[^\W\d_]")
_PROSE = re.compile(r"[^\W\d_]\S*\s+\S*[^\W\d_]|[\u3040-\u9fff]{4}")
_BARE_DATE = re.compile(r"^\s*\w+[-/. ]+\w+[-/., ]+\d+\s*$")
_CLOCK = re.compile(r"^\s*\d\d?:\d\d")

SAMPLE_ROWS = 200


def is_prose(value: object) -> bool:
    """Whether it is text of several words."""
    return isinstance(value, str) and bool(_PROSE.search(value[:200]))


class FieldReader(Reader):
    """`state["fields"]` names the field for each role: text, time, id, key, and any `clock` beside a date."""

    has_fields = True

    def text_names(self) -> list[str]:
        return [self.options.field] if self.options.field else usual_text_names(self.kind.name)

    def choose_fields(self, sample: Mapping[str, Sequence[Any]], *, complete: bool) -> None:
        """Settle the roles, given the first values of each field. Unless `complete`, later rows may have others."""
        options = self.options

        def find(wanted: Iterable[str]) -> str | None:
            return next(iter(present(wanted, sample)), None)

        def named(name: str | None, usual: Iterable[str], required: bool) -> str | None:
            if name and required and find([name]) is None:
                raise InputError(f"{self.place.name} has no field {name!r}. Its fields are: {listed(sample)}.")
            return (find([name]) or name) if name else find(usual)

        dated = [name for name in TIME_FIELDS if _holds_days(sample.get(find([name]) or "", ()))]
        fields = {
            "time": named(options.time_field, dated, complete),
            "id": named(options.id_field, ["id"], complete),
            "key": named(options.key_field, [], complete),
        }
        days, clock = sample.get(fields["time"] or "", ()), find(["time"])
        if clock and _mostly(_BARE_DATE, days, lists=False) and _mostly(_CLOCK, sample[clock], lists=False):
            fields["clock"] = clock
        others = {name: values for name, values in sample.items() if name not in fields.values()}
        fields["text"] = named(options.field, self.text_names(), True) or self._only_text(others, sample)
        self.state["fields"] = fields

    def items(self, column: Callable[[str], Sequence[Any]], line_of: Callable[[int], int]) -> Batch:
        """An item for each row. `column` gives a field's value in each, or None."""
        fields, kind = self.state["fields"], self.kind
        texts = column(fields["text"])
        if missing := texts.count(None):
            first = self.place.at(line_of(texts.index(None)))
            self.notes.count(f"Rows without {fields['text']!r}", missing, first, "Each is an empty item.")
        batch = Batch.of(checked_contents(kind, texts, lambda text, row: self._content(text, row, line_of)))
        if fields["id"]:
            batch.ids[:] = map(_label, column(fields["id"]))
        stated = column(fields["time"]) if fields["time"] else None
        if stated and "clock" in fields:
            stated = [
                f"{day} {at}" if day and at else day for day, at in zip(stated, column(fields["clock"]), strict=True)
            ]
        times = self._times(stated, line_of) if stated else [math.nan] * len(batch)
        batch.times[:] = with_entry_times(batch.contents, times, self.options.date_order) if kind.is_log else times
        self.set_keys(batch, list(map(_label, column(fields["key"]))) if fields["key"] else None, line_of)
        return batch

    def _only_text(self, fields: Mapping[str, Sequence[Any]], every: Iterable[str]) -> str:
        """The one field with sentences, or else the one with words or lists."""
        filled = {name: [value for value in values if value not in ("", None)] for name, values in fields.items()}
        textual = [name for name, values in filled.items() if _mostly(_LETTER, values, lists=True)]
        prose = [name for name in textual if _mostly(_PROSE, filled[name], lists=self.kind.name == "events")]
        candidates = prose or textual or list(fields) or list(every)
        if len(candidates) > 1 and all(re.search(r"\.\d+$", name) for name in candidates):
            raise InputError(
                f"{self.place.name} holds a table column by column. Save it row by row, as CSV or with pandas' "
                'orient="records".'
            )
        if len(candidates) != 1:
            raise InputError(
                f"{self.place.name} has no one field that plainly holds the text. "
                f"Choose with --field among: {listed(candidates)}."
            )
        self.notes.add(f"The text is read from the field {candidates[0]!r}. Choose another with --field.")
        return candidates[0]

    def _content(self, value: Any, row: int, line_of: Callable[[int], int]) -> Content:
        try:
            if isinstance(value, dict):
                raise InputError(f"the text is an object. Name one of its fields with --field: {listed(value)}.")
            if isinstance(value, list) and value and isinstance(value[0], dict):
                name = self.state["fields"]["text"]
                raise InputError(f"{name!r} is a list of objects. To read those as rows, give --list-field {name}.")
            return checked_content(
                self.kind, value if isinstance(value, str | list) else "" if value is None else str(value)
            )
        except InputError as error:
            raise self.place.error(line_of(row), error) from None

    def _times(self, values: Sequence[Any], line_of: Callable[[int], int]) -> list[float]:
        order = self.state["date_order"] = (
            self.options.date_order or self.state.get("date_order") or order_shown_by(values)
        )
        times, unread = [], []
        for row, value in enumerate(values):
            try:
                times.append(read_time(value, order))
            except AmbiguousDateError as error:
                raise self.place.error(line_of(row), error) from None
            except InputError:
                times.append(math.nan)
                unread.append(row)
        if unread:
            first = f"{self.place.at(line_of(unread[0]))}, {values[unread[0]] or ''!r:.60}"
            self.notes.count("Times that cannot be read", len(unread), first, "Their items take their time of arrival.")
        return times


def _label(value: Any) -> str | int | None:
    if value is None or value == "":
        return None
    if isinstance(value, float) and value.is_integer():  # as pandas writes a column with gaps
        value = int(value)
    return checked_label(value if type(value) is int else str(value).strip())


def _holds_days(values: Sequence[Any]) -> bool:
    """A field called `time` may as well hold a duration, or a time of day."""
    for value in values[:20]:
        try:
            if read_time(value, "dmy") > LONGEST_DURATION:
                return True
        except InputError:
            continue
    return False


def _mostly(pattern: re.Pattern[str], values: Sequence[Any], *, lists: bool) -> bool:
    fitting = [pattern.search(v[:200]) if isinstance(v, str) else lists and isinstance(v, list) for v in values]
    return 2 * sum(map(bool, fitting)) >= max(1, len(values))
