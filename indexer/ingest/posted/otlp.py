"""OTLP/HTTP logs, in protobuf and in JSON, as plain records."""

import base64
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import orjson
from google.protobuf.empty_pb2 import Empty
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord, ResourceLogs, ScopeLogs
from opentelemetry.proto.resource.v1.resource_pb2 import Resource

from indexer.base.errors import InputError
from indexer.ingest.mapping import Damaged
from indexer.ingest.options import ReadOptions
from indexer.ingest.posted.bounds import MAX_CONTAINERS, MAX_RECORDS, check_count, check_json, check_marks, gathered
from indexer.model.members import message_in

_STARTS_AS_EXPORT = re.compile(rb'\s*+\{\s*+"resourceLogs"')
_MENDED_DEPTH = 12
_SECOND_FIELD = b"\x12"
"""In protobuf, each log record and each attribute's value starts with this byte."""
_TIMES = ("timeUnixNano", "observedTimeUnixNano")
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
    """Where the records made here have their text. The other members keep apart the lines of different writers."""
    return replace(options, field=options.field or "message")


def may_have_identities(body: bytes) -> bool:
    """Attributes are slow to read, so this looks for their names first."""
    return b"log.record.uid" in body or b"log.file.record_" in body


def protobuf_records(body: bytes, *, with_attributes: bool, mend: bool = False) -> list[Any]:
    """With `mend`, text that is not UTF-8 gets replacement characters. Otherwise its record is damaged."""
    check_marks(body, _SECOND_FIELD, MAX_CONTAINERS, "records and attributes")
    try:
        return _exported(ExportLogsServiceRequest.FromString(body), with_attributes)
    except DecodeError:
        pass
    try:
        return gathered(_salvaged(body, with_attributes, _MENDED_DEPTH if mend else 0))
    except DecodeError:
        raise InputError("The body is not an OTLP export of logs. Check the exporter's signal and protocol.") from None


def _salvaged(body: bytes, with_attributes: bool, depth: int) -> Iterator[Any]:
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
        records = iter(_exported(export, with_attributes))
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


def _exported(export: ExportLogsServiceRequest, with_attributes: bool) -> list[Any]:
    scopes = [scope for resource in export.resource_logs for scope in resource.scope_logs]
    check_count(sum(len(scope.log_records) for scope in scopes), MAX_RECORDS, "records")
    if with_attributes:
        return json_records([_as_json(export)], with_attributes=True)
    return [
        _made(log.body.string_value, log.time_unix_nano or log.observed_time_unix_nano, number, log.severity_number)
        if log.body.HasField("string_value")
        else _record(MessageToDict(log, use_integers_for_enums=True), number, None)
        for number, scope in enumerate(scopes)
        for log in scope.log_records
    ]


def _as_json(export: ExportLogsServiceRequest) -> dict[str, Any]:
    """OTLP's JSON is protobuf's, except that ids are in hex."""
    plain = MessageToDict(export, use_integers_for_enums=True)
    for resource, plain_resource in zip(export.resource_logs, plain.get("resourceLogs", ()), strict=True):
        for scope, plain_scope in zip(resource.scope_logs, plain_resource.get("scopeLogs", ()), strict=True):
            for log, plain_log in zip(scope.log_records, plain_scope.get("logRecords", ()), strict=True):
                plain_log["traceId"] = log.trace_id.hex()
    return plain


def json_records(exports: list[Any], *, with_attributes: bool) -> list[Any]:
    try:
        return gathered(record for export in exports for record in _records_of(export, with_attributes))
    except _MISSHAPEN:
        raise InputError("The body is not an OTLP export of logs. Send resourceLogs, scopeLogs, logRecords.") from None


def _records_of(export: Any, with_attributes: bool) -> Iterator[Any]:
    if isinstance(export, Damaged):
        yield export
        return
    scopes = (
        (resource.get("resource") or {}, scope)
        for resource in ((export["resourceLogs"] or ()) if export else ())
        for scope in resource.get("scopeLogs") or ()
    )
    for number, (resource, scope) in enumerate(scopes):
        shared = _pairs(resource.get("attributes")) if with_attributes else None
        yield from (_record(log, number, shared) for log in scope.get("logRecords") or ())


def _record(log: Any, scope: int, shared: dict[str, Any] | None) -> Any:
    """With the `shared` attributes of its resource, it has its own attributes and `trace_id` as members too."""
    try:
        record, body = {}, _plain(log.get("body"))
        if shared is not None:
            trace = (log.get("traceId") or "").lower()
            record = shared | _pairs(log.get("attributes")) | {"trace_id": trace if trace.strip("0") else None}
            record |= body if isinstance(body, dict) else {}
        if isinstance(body, dict):
            body = message_in(body) or body
        if body is None and not (body := log.get("eventName")):
            return _NO_BODY
        is_text = isinstance(body, str) or (isinstance(body, list) and all(isinstance(part, str) for part in body))
        time = next((time for name in _TIMES if (time := log.get(name)) not in (None, 0, "0")), 0)
        return record | _made(
            body if is_text else orjson.dumps(body).decode(), time, scope, log.get("severityNumber", 0)
        )
    except _MISSHAPEN:
        return Damaged("It is not an OTLP log record. Check the exporter.")


def _made(message: Any, nanoseconds: Any, scope: int, severity: Any) -> dict[str, Any]:
    """Zero means that the time is unknown. What is no number stays as it is, to be reported."""
    seconds = nanoseconds
    with suppress(TypeError, ValueError, OverflowError):
        seconds = int(nanoseconds) / 1e9 or None
    return {"message": message, "time": seconds, "otel.scope": scope, "otel.severity": severity}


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
