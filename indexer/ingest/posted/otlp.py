"""OTLP/HTTP logs, in protobuf and in JSON, as plain records."""

import base64
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import orjson
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord, ResourceLogs, ScopeLogs
from opentelemetry.proto.resource.v1.resource_pb2 import Resource

from indexer.base.errors import InputError
from indexer.ingest.mapping import Damaged
from indexer.ingest.options import ALL_FIELDS, ReadOptions
from indexer.ingest.posted.bounds import MAX_CONTAINERS, MAX_RECORDS, check_count, check_json, check_marks, gathered
from indexer.model.levels import LEVEL_NAMES, severity
from indexer.model.members import message_in

_STARTS_AS_EXPORT = re.compile(rb'\s*+\{\s*+"resourceLogs"')
_MENDED_DEPTH = 12
_SECOND_FIELD = b"\x12"
"""In protobuf, each log record and each attribute's value starts with this byte."""
_TIMES = ("timeUnixNano", "observedTimeUnixNano")
_LEVELS = ("trace", "debug", "info", "warn", "error", "fatal")
"""Each has four of OTLP's severity numbers, from 1."""
_MOST_SHARED_BYTES = 256 << 20
"""Every record gets its resource's attributes, so a small body could make a huge batch."""
_MISSHAPEN = (AttributeError, KeyError, TypeError, ValueError, RecursionError)
_NO_BODY = Damaged("It has no body. Put the message there.")
_UNREADABLE = Damaged("It holds text that is not UTF-8, or is no OTLP log record. Check the exporter and its source.")


def is_export(records: list[Any]) -> bool:
    readable = [record for record in records[:100] if not isinstance(record, Damaged)]
    return bool(readable) and all(isinstance(record, dict) and "resourceLogs" in record for record in readable)


def json_export(body: bytes) -> Any:
    """The body's one export, or None. Bad text stays in it as lone surrogates, for which its record is rejected."""
    if _STARTS_AS_EXPORT.match(body):
        check_json(body)
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(body)
        with suppress(ValueError, RecursionError):
            return json.loads(body.decode(errors="surrogateescape"))
    return None


def with_own_fields(options: ReadOptions) -> ReadOptions:
    """Where the records made here have their text. The other members are fields, and never a key unasked."""
    field, fields = options.field or "message", options.fields or ALL_FIELDS
    return replace(options, field=field, fields=fields, key_field=options.key_field or "")


def may_have_identities(body: bytes) -> bool:
    """Only OpenTelemetry's own attributes tell a retry, not one that is merely called `id`."""
    return b"log.record.uid" in body or b"log.file.record_" in body


def protobuf_records(body: bytes, *, mend: bool = False) -> list[Any]:
    """With `mend`, text that is not UTF-8 gets replacement characters. Otherwise its record is damaged."""
    check_marks(body, _SECOND_FIELD, MAX_CONTAINERS, "records and attributes")
    sharing = _Sharing()
    with suppress(DecodeError):
        return _exported(ExportLogsServiceRequest.FromString(body), sharing)
    try:
        return gathered(_salvaged(body, sharing, _MENDED_DEPTH if mend else 0))
    except DecodeError:
        raise InputError("The body is not an OTLP export of logs. Check the exporter's signal and protocol.") from None


class _Sharing:
    """Counts what the records of one body take from their resources and scopes."""

    def __init__(self) -> None:
        self._bytes = 0

    def among(self, records: int, resource: dict[str, Any], scope: Any) -> dict[str, Any]:
        if not records:
            return {}
        shared = resource | ({"logger": scope} if scope else {})
        self._bytes += records * (len(str(shared)) + 30 * len(shared))
        check_count(self._bytes, _MOST_SHARED_BYTES, "bytes of its resources' attributes, counted for each record")
        return shared


def _salvaged(body: bytes, sharing: _Sharing, depth: int) -> Iterator[Any]:
    """Protobuf refuses a whole message for one bad string, so this reads each record and shared attribute alone."""
    for group in _parts(body, ExportLogsServiceRequest.RESOURCE_LOGS_FIELD_NUMBER):
        export, is_readable = ExportLogsServiceRequest(), []
        kept = export.resource_logs.add()
        logs = kept.scope_logs.add().log_records
        for pair in _parts(group, ResourceLogs.RESOURCE_FIELD_NUMBER, Resource.ATTRIBUTES_FIELD_NUMBER):
            with suppress(DecodeError):
                kept.resource.attributes.append(_filled(KeyValue(), pair, depth))
        for log in _parts(group, ResourceLogs.SCOPE_LOGS_FIELD_NUMBER, ScopeLogs.LOG_RECORDS_FIELD_NUMBER):
            try:
                logs.append(_filled(LogRecord(), log, depth))
                is_readable.append(True)
            except DecodeError:
                is_readable.append(False)
        records = iter(_exported(export, sharing))
        yield from (next(records) if readable else _UNREADABLE for readable in is_readable)


def _filled(message: Any, encoded: bytes, depth: int) -> Any:
    """A message that cannot be parsed whole is read field by field, down to this `depth`."""
    with suppress(DecodeError):
        message.ParseFromString(encoded)
        return message
    if not depth:
        raise DecodeError
    message.Clear()
    fields: Any = UnknownFieldSet(Empty.FromString(encoded))
    for field in fields:
        with suppress(KeyError, TypeError, ValueError):  # protobuf too passes over a field that it does not know
            shape = message.DESCRIPTOR.fields_by_number[field.field_number]
            if shape.message_type:
                part = getattr(message, shape.name)
                _filled(part.add() if hasattr(part, "add") else part, field.data, depth - 1)
            else:
                is_text = shape.type == shape.TYPE_STRING
                setattr(message, shape.name, str(field.data, errors="replace") if is_text else field.data)
    return message


def _parts(message: bytes, number: int, *deeper: int) -> Iterator[bytes]:
    """The messages at a path of field numbers, still encoded."""
    fields: Any = UnknownFieldSet(Empty.FromString(message))
    for field in fields:
        if field.field_number == number and isinstance(field.data, bytes):
            yield from _parts(field.data, *deeper) if deeper else [field.data]


def _exported(export: ExportLogsServiceRequest, sharing: _Sharing) -> list[Any]:
    count = sum(len(scope.log_records) for resource in export.resource_logs for scope in resource.scope_logs)
    check_count(count, MAX_RECORDS, "records")
    records = []
    for resource in export.resource_logs:
        attributes = _decoded_pairs(resource.resource.attributes)
        for scope in resource.scope_logs:
            shared = sharing.among(len(scope.log_records), attributes, scope.scope.name)
            for log in scope.log_records:
                members = shared | _decoded_pairs(log.attributes)
                members |= _own_members(log.trace_id.hex(), log.severity_number, log.severity_text)
                time = log.time_unix_nano or log.observed_time_unix_nano
                records.append(_made(members, _decoded(log.body), log.event_name, time))
    return records


def _decoded_pairs(pairs: Iterable[KeyValue]) -> dict[str, Any]:
    return {pair.key: pair.value.string_value or _decoded(pair.value) for pair in pairs}


def _decoded(value: AnyValue) -> Any:
    match form := value.WhichOneof("value"):
        case "string_value" | "bool_value" | "int_value" | "double_value":
            return getattr(value, form)
        case "bytes_value":
            return value.bytes_value.decode(errors="replace")
        case "array_value":
            return list(map(_decoded, value.array_value.values))
        case "kvlist_value":
            return _decoded_pairs(value.kvlist_value.values)
    return None


def json_records(exports: list[Any]) -> list[Any]:
    sharing = _Sharing()
    try:
        return gathered(record for export in exports for record in _records_of(export, sharing))
    except InputError:
        raise
    except _MISSHAPEN:
        raise InputError("The body is not an OTLP export of logs. Send resourceLogs, scopeLogs, logRecords.") from None


def _records_of(export: Any, sharing: _Sharing) -> Iterator[Any]:
    if isinstance(export, Damaged):
        yield export
        return
    for resource in (export["resourceLogs"] or ()) if export else ():
        attributes = _pairs((resource.get("resource") or {}).get("attributes"))
        for scope in resource.get("scopeLogs") or ():
            logs = scope.get("logRecords") or ()
            shared = sharing.among(len(logs), attributes, (scope.get("scope") or {}).get("name"))
            yield from (_record(log, shared) for log in logs)


def _record(log: Any, shared: dict[str, Any]) -> Any:
    try:
        members = shared | _pairs(log.get("attributes"))
        members |= _own_members((log.get("traceId") or "").lower(), log.get("severityNumber"), log.get("severityText"))
        time = next((time for name in _TIMES if (time := log.get(name)) not in (None, 0, "0")), 0)
        return _made(members, _plain(log.get("body")), log.get("eventName"), time)
    except _MISSHAPEN:
        return Damaged("It is not an OTLP log record. Check the exporter.")


def _own_members(trace: str, number: Any, text: Any) -> dict[str, Any]:
    """A record without a severity has no level, and so may be one line of a longer entry."""
    level = _LEVELS[(number - 1) // 4] if type(number) is int and 0 < number <= 4 * len(_LEVELS) else None
    members = {"level": level or LEVEL_NAMES[severity(text)], "trace_id": trace if trace.strip("0") else None}
    return {name: value for name, value in members.items() if value}


def _made(members: dict[str, Any], body: Any, event: Any, nanoseconds: Any) -> Any:
    """A time of zero is unknown. One that is no number stays as it is, to be reported."""
    if isinstance(body, dict):
        members, body = members | body, message_in(body) or body
    if body is None and not (body := event):
        return _NO_BODY
    is_text = isinstance(body, str) or (isinstance(body, list) and all(isinstance(part, str) for part in body))
    members["message"], members["time"] = body if is_text else orjson.dumps(body).decode(), nanoseconds
    with suppress(TypeError, ValueError, OverflowError):
        members["time"] = int(nanoseconds) / 1e9 or None
    return members


def _pairs(pairs: Any) -> dict[str, Any]:
    return {pair.get("key", ""): _plain(pair.get("value")) for pair in pairs or ()}


def _plain(value: Any) -> Any:
    """An AnyValue, without its wrappers. Members that a later version of OTLP adds are passed over."""
    return next((_FORMS[form](content) for form, content in (value or {}).items() if form in _FORMS), None)


_FORMS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("stringValue", "boolValue", "doubleValue"), lambda content: content),
    "intValue": int,
    "bytesValue": lambda content: base64.urlsafe_b64decode(content + "==").decode(errors="replace"),
    "arrayValue": lambda content: [_plain(part) for part in content.get("values", ())],
    "kvlistValue": lambda content: _pairs(content.get("values")),
}
