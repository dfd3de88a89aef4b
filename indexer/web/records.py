"""Turning the records that were posted into a batch of items, and accounting for those that were faulty."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import orjson

from indexer.base.errors import InputError
from indexer.base.times import TIME_FIELDS, timestamp
from indexer.ingest.calls import make_batch
from indexer.ingest.dates import LONGEST_DURATION, order_shown_by, read_time
from indexer.ingest.names import flattened, lookup, present, usual_text_names
from indexer.model.items import Batch, checked_content, checked_text
from indexer.model.kinds import Kind
from indexer.web.framing import Damaged

_LISTED_PROBLEMS = 10


@dataclass(frozen=True)
class Fields:
    """Where a record's parts are. The names are those of the request's parameters."""

    field: str | None = None
    time_field: str | None = None
    key_field: str | None = None
    key: str | None = None


@dataclass
class Receipt:
    accepted: int = 0
    rejected: int = 0
    malformed_times: int = 0
    """Records that were kept, without the time that they gave."""
    duplicate: bool = False
    problems: list[dict[str, Any]] = field(default_factory=list)
    """The first few, each with its record's number from zero."""

    def reject(self, record: int, reason: str) -> None:
        self.rejected += 1
        if self.rejected <= _LISTED_PROBLEMS:
            self.problems.append({"record": record, "kept": False, "reason": reason})

    def keep_envelope(self, inner: str) -> None:
        reason = f"The object is one entry, with no message. To add the entries in {inner!r:.60}, send that list."
        self.problems.append({"record": 0, "kept": True, "reason": reason})

    def keep_without_time(self, record: int, value: Any) -> None:
        self.malformed_times += 1
        if self.malformed_times <= _LISTED_PROBLEMS:
            reason = f"{value!r:.60} is not a time, so the record has its arrival time. Use ISO 8601 or Unix time."
            self.problems.append({"record": record, "kept": True, "reason": reason})


def to_batch(kind: Kind, records: list[Any], fields: Fields) -> tuple[Batch, Receipt]:
    """The kind's own checks run on the whole batch, and record by record only if that fails."""
    reader = _RecordReader(kind, fields)
    try:
        if set(map(type, records)) == {str}:
            keys = None if fields.key is None else [fields.key] * len(records)
            return make_batch(kind, records, keys), Receipt(accepted=len(records))
        return reader.batch(records, check_each=False)
    except InputError:
        return reader.batch(records, check_each=True)


class _RecordReader:
    """Finds in an object the text and the time that it would have in a file.

    For a kind of logs the whole object is the entry, unless a field is named, and the kind finds its message and time.
    """

    def __init__(self, kind: Kind, fields: Fields) -> None:
        self._kind, self._fields = kind, fields
        self._is_whole = kind.is_log and not fields.field
        usual = usual_text_names(kind.name) + usual_text_names("log")  # shippers use those of logs, whatever the kind
        self._text_names = [fields.field] if fields.field else list(dict.fromkeys(usual))
        self._usual_fields = lru_cache(256)(self._usual_among)

    def batch(self, records: list[Any], *, check_each: bool) -> tuple[Batch, Receipt]:
        receipt, fields = Receipt(), self._fields
        texts: list[Any] = []
        keys, times, ids, unread = [], [], [], []
        for number, record in enumerate(records):
            text, key, label, time, stated = record, fields.key, None, None, None
            try:
                if type(record) is dict:
                    text_names, time_names = self._usual_fields(tuple(record))
                    text, key = self._text(record, text_names), self._key(record)
                    if not text_names and len(records) == 1 and (inner := self._list_of_entries(record)):
                        receipt.keep_envelope(inner)
                    label = given if type(given := record.get("id")) in (str, int) else None
                    if time_names or fields.time_field:
                        time, stated = self._time(record, time_names, text)
                elif type(record) is not str and type(record) is not list:
                    raise InputError(record.reason if isinstance(record, Damaged) else _not_text(record))
                if check_each:
                    checked_content(self._kind, text)
                    checked_text(f"{key}{label}")
            except InputError as error:
                receipt.reject(number, str(error))
                continue
            if stated is not None:
                unread.append((len(texts), number, stated))
            texts.append(text)
            keys.append(key)
            times.append(time)
            ids.append(label)
        batch, receipt.accepted = make_batch(self._kind, texts, keys, times, ids), len(texts)
        for index, number, stated in unread:
            if math.isnan(batch.times[index]):
                receipt.keep_without_time(number, stated)
        return batch, receipt

    def _usual_among(self, names: tuple[str, ...]) -> tuple[list[str], list[str]]:
        """Those that may hold the text, and those that may hold the time, the likeliest first."""
        return present(self._text_names, names), present(TIME_FIELDS, names)

    def _list_of_entries(self, record: dict[str, Any]) -> str | None:
        """The name of a list whose objects have the text that the record itself lacks."""
        for name, part in flattened(record) if self._is_whole else ():
            if type(part) is list and part and type(part[0]) is dict and present(self._text_names, part[0]):
                return name
        return None

    def _text(self, record: dict[str, Any], names: list[str]) -> Any:
        if self._is_whole and type(record.get("text")) is not list:
            try:
                return orjson.dumps(record).decode()
            except orjson.JSONEncodeError:
                raise InputError("It is nested too deeply. Name the field with its text with ?field=.") from None
        for name in names or self._text_names:
            text = record[name] if name in record else self._fields.field and lookup(record, name)
            if type(text) is str or type(text) is list:
                return text
            if type(text) is int or type(text) is float:
                return str(text)
        raise InputError(f"It has no text in {' or '.join(map(repr, self._text_names))}. Name the field with ?field=.")

    def _key(self, record: dict[str, Any]) -> Any:
        """A shipped log's own field called `key` joins nothing: only items in the `text` form have one unasked."""
        if self._fields.key_field:
            key = lookup(record, self._fields.key_field)
        else:
            key = record.get("key") if "text" in record and self._fields.key is None else None
        if key is None or key == "":
            return self._fields.key
        if type(key) not in (str, int):
            raise InputError(f"Its key is {key!r:.60}. Send a string or a whole number.")
        return key

    def _time(self, record: dict[str, Any], names: list[str], text: Any) -> tuple[float | None, Any]:
        """Its time, or else what it gives as one. A log entry may still turn out to hold a time."""
        if self._fields.time_field:
            values = [lookup(record, self._fields.time_field)]
        else:
            values = [record[name] for name in names if not _is_duration(record[name])]
        values = [value for value in values if value is not None]
        if self._fields.time_field or not (self._is_whole and type(text) is str):
            for value in values:
                if (seconds := _seconds(value)) is not None:
                    return seconds, None
        return None, values[0] if values else None


def _not_text(value: Any) -> str:
    return f"{value!r:.60} is not text. Send a string, or a list of symbols."


def _is_duration(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value <= LONGEST_DURATION


def _seconds(value: Any) -> float | None:
    try:
        return timestamp(value)
    except InputError:
        with suppress(InputError):
            return read_time(value, order_shown_by([value]))
    return None
