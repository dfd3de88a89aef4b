"""The one mapping from a record to an item's text, time, key, id and fields.

A record is a string, a list of symbols, or an object: a row, or JSON. What a bad one leads to is the caller's policy.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import orjson

from indexer.base.errors import InputError, LimitError, quoted
from indexer.base.expressions import Expression
from indexer.ingest.notes import Findings, Trouble
from indexer.ingest.options import ReadOptions
from indexer.ingest.timing import Timing, stated_times
from indexer.model.items import Batch, Content, Label, checked_content, checked_contents, checked_label, checked_text
from indexer.model.kinds import Kind
from indexer.model.members import listed, lookup, object_in, present, text_names

if TYPE_CHECKING:
    from indexer.logs.stamps import Stamp

BAD = Trouble("Records that cannot be read", "They were left out.")
TOO_LONG = Trouble("Records past the limit", "They were left out.")
NO_TEXT = Trouble("Records without a text", "They were left out.")
NO_KEY = Trouble("Items without the key", "Each is a record of its own.")
_NOT_LAID_OUT = Trouble("Entries that the layout does not match", "They are read by the usual rules.")
_ABSENT = object()


class Damaged(NamedTuple):
    """Stands in the place of a record that cannot be read."""

    reason: str


class JsonEntry(dict[str, Any]):
    """The members of a log entry that came as text."""

    written: str


def opened(record: Any) -> Any:
    """A log's record as an object, if it is one. The journal gives a message that is not plain text as its bytes."""
    if type(record) is str and (members := object_in(record)) is not None:
        written, record = record, JsonEntry(members)
        record.written = written
    codes = record.get("MESSAGE") if isinstance(record, dict) else None
    if type(codes) is list and all(type(code) is int and 0 <= code < 256 for code in codes):
        return record | {"MESSAGE": bytes(codes).decode(errors="replace")}
    return record


class Mapper:
    """For one file, body or call. `state` holds what it must remember, as plain values."""

    def __init__(self, kind: Kind, options: ReadOptions, state: dict[str, Any]) -> None:
        self._kind, self._options, self._timing = kind, options, Timing(kind, options.date_order, state)
        self._text_names = text_names(kind.name)

    def items(
        self, records: list[Any], *, times: Iterable[float] = (), stamps: list["Stamp | None"] | None = None
    ) -> tuple[Batch, Findings]:
        """An item for each record that is not bad, with the record's index as its row.

        `times`, where they are not NaN, come before the records' own. `stamps` spare finding those of log lines again.
        """
        kind, options, found = self._kind, self._options, Findings()
        if kind.is_log:
            records = [record if type(record) is str and record[:1] != "{" else opened(record) for record in records]
        contents = checked_contents(kind, records, lambda record, index: self._content(record, index, found))
        batch = Batch.of(contents, rows=np.arange(len(records)), keys=[options.key] * len(records))
        batch.times[:] = times or np.nan
        batch.fields.update({name: [None] * len(batch) for name in options.field_names})
        objects = {index: record for index, record in enumerate(records) if isinstance(record, dict)}
        stated = {index: stated_times(members, options, kind) for index, members in objects.items()}
        groups = self._lay_out(batch, stated, found) if kind.layout else {}
        names_a_part = options.key_field or options.id_field or options.time_field or options.fields
        for index in range(len(batch)) if kind.is_log and names_a_part else objects:
            try:
                self._describe(batch, index, objects.get(index), groups.get(index, {}), stated)
            except InputError as error:
                found[BAD].append((index, str(error)))
        self._find_keys(batch)
        self._timing.date(batch, stated, stamps, found)
        if left_out := {index for trouble in (BAD, TOO_LONG, NO_TEXT) for index, _ in found.get(trouble, ())}:
            batch = batch.take([index for index in range(len(batch)) if index not in left_out])
        if (options.key_field or options.key_regex) and None in batch.keys:
            found[NO_KEY] = [(row, "") for row, key in zip(batch.rows.tolist(), batch.keys, strict=True) if key is None]
        return batch, found

    def text_of(self, members: dict[str, Any]) -> Any:
        """A log keeps the whole object as its entry, unless a field is named."""
        if field := self._options.field:
            return lookup(members, field, _ABSENT)
        if self._kind.is_log and type(members.get("text")) is not list:
            return members.written if isinstance(members, JsonEntry) else orjson.dumps(members).decode()
        text = _ABSENT
        for name in present(self._text_names, tuple(members)):
            if (text := members[name]) is not None and type(text) is not dict:
                break
        return text

    def _content(self, record: Any, index: int, found: Findings) -> Content:
        try:
            if isinstance(record, Damaged):
                raise InputError(record.reason)
            text = self.text_of(record) if isinstance(record, dict) else _ABSENT if record is None else record
            if text is _ABSENT:
                names = " or ".join(map(repr, [self._options.field] if self._options.field else self._text_names))
                found[NO_TEXT].append((index, f"It has no text in {names}. Name the field with `field=`."))
                return ""
            if isinstance(text, dict):
                raise InputError(f"The text is an object. Name one of its fields with `field=`: {listed(text)}.")
            if isinstance(text, list) and text and isinstance(text[0], dict):
                name = self._options.field or "NAME"
                raise InputError(f"The text is a list of objects. To read those of a file, give `list_field={name}`.")
            return checked_content(
                self._kind, text if isinstance(text, str | list) else "" if text is None else str(text)
            )
        except orjson.JSONEncodeError:
            found[BAD].append((index, "It is nested too deeply. Name the field with its text with `field=`."))
        except InputError as error:
            found[TOO_LONG if isinstance(error, LimitError) else BAD].append((index, str(error)))
        return ""

    def _describe(
        self, batch: Batch, index: int, members: dict[str, Any] | None, groups: dict[str, Any], stated: dict[int, Any]
    ) -> None:
        """A field that an option names is a member, a group of the layout, or NAME=value in a log's text."""
        options, text = self._options, batch.contents[index]

        def named(name: str) -> Any:
            value = lookup((members or {}) | groups, name)
            if value is None and self._kind.is_log and isinstance(text, str) and text[:1] != "{":
                from indexer.logs.entries import pair_in

                return pair_in(text, name)
            return value

        key = label = None
        if members is not None:  # a shipped log's own member called `key` joins nothing
            key = members.get("key") if "text" in members and (options.key, options.key_field) == (None, None) else None
            label = next((members[name] for name in present(("id",), tuple(members))), None)
        key = named(options.key_field) if options.key_field else key
        if isinstance(key, dict | list):
            raise InputError(f"Its key is {quoted(key)}. Give a string or a number.")
        batch.keys[index] = options.key if (key := _label(key)) is None else str(key)
        batch.ids[index] = _label(named(options.id_field) if options.id_field else label)
        if options.time_field and (moment := named(options.time_field)) is not None:
            stated[index] = [(moment, True), *stated.get(index, ())]
        for name in options.field_names:
            batch.fields[name][index] = _value(named(name))

    def _lay_out(self, batch: Batch, stated: dict[int, Any], found: Findings) -> dict[int, dict[str, Any]]:
        """The groups of each entry that the layout matches. All but the time and the message become fields."""
        from indexer.logs.entries import own_line

        layout, groups = Expression("The layout", self._kind.layout), {}
        names = [name for name in layout.groups if name not in ("time", "message")]
        batch.fields.update({name: [None] * len(batch) for name in names})
        for index, entry in enumerate(batch.contents):
            if not (match := isinstance(entry, str) and layout.search(own_line(entry))):
                found[_NOT_LAID_OUT].append((index, ""))
                continue
            groups[index] = parts = match.groupdict()
            stated[index] = (
                [(parts["time"], False), *stated.get(index, ())] if parts.get("time") else stated.get(index, [])
            )
            for name in names:
                batch.fields[name][index] = parts[name]
        return groups

    def _find_keys(self, batch: Batch) -> None:
        expression = self._options.key_expression()
        for index, text in enumerate(batch.contents if expression else ()):
            match = expression and expression.search(text if isinstance(text, str) else " ".join(text))
            key = match and next(filter(None, match.groups()), match[0]).strip()
            batch.keys[index] = key or self._options.key


def _label(value: Any) -> Label | None:
    if value is None or isinstance(value, dict | list):
        return None
    if isinstance(value, float) and value.is_integer():  # as pandas writes a column with gaps
        value = int(value)
    return checked_label(value) if type(value) is int else checked_text(str(value).strip()) or None


def _value(value: Any) -> Any:
    if isinstance(value, dict | list):
        return orjson.dumps(value).decode()
    return checked_text(value) or None if isinstance(value, str) else value
