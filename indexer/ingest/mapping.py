"""The one mapping from a record to an item's text, time, key, id and fields.

A record is a string, a list of symbols, or an object: a row, or JSON. What a bad one leads to is the caller's policy.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import orjson

from indexer.base.errors import InputError, LimitError, quoted
from indexer.base.expressions import Expression
from indexer.ingest.columns import columns_of, field_value
from indexer.ingest.notes import Findings, Trouble
from indexer.ingest.options import ReadOptions
from indexer.ingest.timing import Timing, may_be_date
from indexer.model.items import Batch, Content, checked_content, checked_contents, checked_label, checked_text
from indexer.model.kinds import Kind
from indexer.model.members import LEVELS, MESSAGES, TIMES, Objects, listed, lookup, text_names

if TYPE_CHECKING:
    from indexer.logs.stamps import Stamps

BAD = Trouble("Records that cannot be read", "They were left out.")
TOO_LONG = Trouble("Records past the limit", "They were left out.")
NO_TEXT = Trouble("Records without a text", "They were left out.")
_NO_KEY = Trouble("Items without the key", "Each is a record of its own.")
_NOT_LAID_OUT = Trouble("Entries that the layout does not match", "They are read by the usual rules.")
_ABSENT = object()
_EXACT_INTEGERS = 1 << 53
"""A larger float has lost digits, and as an integer it would show some that nobody wrote."""


class Damaged(NamedTuple):
    """Stands in the place of a record that cannot be read."""

    reason: str


class Incoming(NamedTuple):
    """Records, with what is known of them already."""

    values: list[Any]
    objects: Objects | None = None
    stamps: "Stamps | None" = None
    times: Sequence[float] = ()
    """Where they are not NaN, they come before the records' own."""


def items_of(records: Incoming, kind: Kind, options: ReadOptions, state: dict[str, Any]) -> tuple[Batch, Findings]:
    """An item for each record that is not bad, with the record's index as its row.

    `state` holds what must be remembered from one part of a file to the next, as plain values.
    """
    mapping = _Mapping(records, kind, options)
    batch, found = mapping.batch, mapping.found
    mapping.keep_fields(state)
    batch.times[:] = records.times or np.nan
    Timing(batch, mapping.objects, kind, options, state, found).date(mapping.named_times(), records.stamps)
    if left_out := {index for trouble in (BAD, TOO_LONG, NO_TEXT) for index, _ in found.get(trouble, ())}:
        batch = batch.take([index for index in range(len(batch)) if index not in left_out])
    if (options.key_field or options.key_regex) and None in batch.keys:
        found[_NO_KEY] = [(row, "") for row, key in zip(batch.rows.tolist(), batch.keys, strict=True) if key is None]
    return batch, found


class _Mapping:
    """It works column by column, which is several times quicker in Python."""

    def __init__(self, records: Incoming, kind: Kind, options: ReadOptions) -> None:
        self._kind, self._options, self.found = kind, options, Findings()
        self.objects = records.objects or Objects.among(records.values, in_text=kind.is_log)
        contents = checked_contents(kind, self._texts(records.values), self._content)
        self.batch = batch = Batch.of(contents, rows=np.arange(len(contents)))
        self._groups = self._laid_out() if kind.layout else {}
        if ids := self._named(options.id_field) if options.id_field else self.objects.first_of(["id"]):
            batch.ids[:] = ids if _are_plain(ids) else self._checked(ids, _label)
        batch.keys[:] = [key or options.key for key in self._checked(self._keys(), _key)] or [options.key] * len(batch)

    def keep_fields(self, state: dict[str, Any]) -> None:
        """A log entry that is a whole object holds its members itself."""
        options, fields = self._options, self.batch.fields
        named = [name for name in self._groups if name not in ("time", "message")] + options.field_names
        fields.update({name: self._checked(self._named(name), field_value) for name in named})
        if not self.objects.names or (self._kind.is_log and not options.field):
            return
        if self._kind.is_log and "level" not in fields and (levels := self.objects.first_of(LEVELS)):
            fields["level"] = self._checked(levels, field_value)
        if options.keeps_all_fields:
            taken = [*fields, *self._names_with_roles()]
            fields.update(columns_of(self.objects.members, taken, state.setdefault("kept_fields", []), self.found))

    def _names_with_roles(self) -> list[str]:
        """Those that give the items their text, time, key and id."""
        options, objects = self._options, self.objects
        texts = [
            name
            for name in objects.spellings((*text_names(self._kind.name), *MESSAGES))
            if all(
                each.get(name, text) == text for each, text in zip(objects.members, self.batch.contents, strict=True)
            )
        ]
        times = (name for name in objects.spellings(TIMES) if any(may_be_date(o.get(name)) for o in objects.members))
        key = options.key_field or ("key" if "text" in objects.names and options.key_field is None else None)
        text = options.field or next(iter(objects.spellings(text_names(self._kind.name))), None)
        return [*texts, *filter(None, (text, options.time_field or next(times, None), key, options.id_field or "id"))]

    def named_times(self) -> tuple[list[Any], list[Any]]:
        """By the option, and by the layout."""
        return self._named(name) if (name := self._options.time_field) else [], self._groups.get("time", [])

    def _texts(self, records: list[Any]) -> list[Any]:
        """A log keeps the whole object as its entry, unless a field is named."""
        objects, field = self.objects, self._options.field
        if not objects.names and dict not in set(map(type, records)):
            return records
        if "MESSAGE" in objects.names:
            records = [_with_readable_message(*pair) for pair in zip(records, objects.members, strict=True)]
        if self._kind.is_log and not field:
            return [_entry(record) if type(record) is dict else record for record in records]
        texts = objects.named(field, _ABSENT) if field else objects.first_of(text_names(self._kind.name), _ABSENT)
        return [
            text if members or type(record) is dict else record
            for record, members, text in zip(records, objects.members, texts or [_ABSENT] * len(records), strict=True)
        ]

    def _content(self, text: Any, index: int) -> Content:
        field = self._options.field
        try:
            if isinstance(text, Damaged):
                raise InputError(text.reason)
            if text is _ABSENT or (text is None and not self.objects.members[index]):
                names = " or ".join(map(repr, [field] if field else text_names(self._kind.name)))
                self.found[NO_TEXT].append((index, f"It has no text in {names}. Name the field with `field=`."))
            elif isinstance(text, dict):
                raise InputError(f"The text is an object. Name one of its fields with `field=`: {listed(text)}.")
            elif isinstance(text, list) and text and isinstance(text[0], dict):
                raise InputError(f"The text is a list of objects. In a file, `list_field={field or ''}` reads those.")
            elif text is not None:
                return checked_content(self._kind, text if isinstance(text, str | list) else str(text))
        except InputError as error:
            self.found[TOO_LONG if isinstance(error, LimitError) else BAD].append((index, str(error)))
        return ""

    def _named(self, name: str) -> list[Any]:
        """What an option names: a group of the layout, a member, or NAME=value in a log's text."""
        values = self._groups.get(name) or self.objects.named(name)
        if not self._kind.is_log:
            return values
        from indexer.logs.entries import pair_in

        pairs = zip(values, self.batch.contents, strict=True)
        return [pair_in(text, name) if v is None and type(text) is str and text[:1] != "{" else v for v, text in pairs]

    def _keys(self) -> list[Any]:
        options = self._options
        if expression := options.key_expression():
            found = (expression.search(text if type(text) is str else " ".join(text)) for text in self.batch.contents)
            return [match and next(filter(None, match.groups()), match[0]) for match in found]
        if options.key_field:
            return self._named(options.key_field)
        if "key" not in self.objects.names or (options.key, options.key_field) != (None, None):
            return []
        return [each.get("key") if "text" in each else None for each in self.objects.members]  # not a log's own `key`

    def _laid_out(self) -> dict[str, list[Any]]:
        """Each named group of the layout, in each entry."""
        from indexer.logs.entries import own_line

        layout = Expression("The layout", self._kind.layout)
        matches = [layout.search(own_line(entry)) if type(entry) is str else None for entry in self.batch.contents]
        if None in matches:
            self.found[_NOT_LAID_OUT] = [(index, "") for index, match in enumerate(matches) if not match]
        return {name: [match and match[name] for match in matches] for name in layout.groups}

    def _checked(self, values: list[Any], check: Any) -> list[Any]:
        checked: list[Any] = []
        for index, value in enumerate(values):
            try:
                checked.append(None if value is None else check(value))
            except InputError as error:
                checked.append(None)
                self.found[BAD].append((index, str(error)))
        return checked


def _entry(members: dict[str, Any]) -> Any:
    try:
        return members["text"] if type(members.get("text")) is list else orjson.dumps(members, str).decode()
    except orjson.JSONEncodeError:
        return Damaged(
            "It is nested too deeply, or holds what is not text. Name the field with its text with `field=`."
        )


def _with_readable_message(record: Any, members: dict[str, Any]) -> Any:
    """The journal gives a message that is not plain text as its bytes."""
    codes = lookup(members, "MESSAGE")
    if type(codes) is not list or not all(type(code) is int and 0 <= code < 256 for code in codes):
        return record
    members["MESSAGE"] = bytes(codes).decode(errors="replace")
    return members


def _are_plain(labels: list[Any]) -> bool:
    types = set(map(type, labels))
    if types == {int}:
        return bool(max(map(abs, labels)) < 1 << 63)
    return types == {str} and all(labels) and (text := "".join(labels)).isascii() and " " not in text


def _label(value: Any) -> str | int | None:
    if isinstance(value, dict | list):
        return None
    if isinstance(value, float) and value.is_integer() and abs(value) < _EXACT_INTEGERS:  # as pandas writes them
        value = int(value)
    return checked_label(value) if type(value) is int else checked_text(str(value).strip()) or None


def _key(value: Any) -> str | None:
    if isinstance(value, dict | list):
        raise InputError(f"Its key is {quoted(value)}. Give a string or a number.")
    return None if (label := _label(value)) is None else str(label)
