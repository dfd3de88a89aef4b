"""The JSON Schemas of the API's bodies."""

from typing import Any

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}
NUMBER: Schema = {"type": "number"}
SWITCH: Schema = {"type": "boolean"}
COUNT: Schema = {"type": "integer", "minimum": 0}

_EXACT = COUNT | {"description": "Exact, and it may pass 2^64."}
_LABEL = {"type": ["string", "integer", "null"]}


def named(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _list(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties}


def _or_null(schema: Schema) -> Schema:
    return schema | {"type": [schema["type"], "null"]}


def _answer(row: Schema, **more: Schema) -> Schema:
    return _object(
        rows=_list(row),
        kind=TEXT,
        total=COUNT | {"description": "Rows before any limit."},
        records=COUNT | {"description": "Records in the stream or its window."},
        exact=SWITCH | {"description": "False only for a beam search."},
        complete=SWITCH | {"description": "False if a limit cut rows off, or if patterns reach max_length."},
        notes=_list(TEXT),
        version=_object(stream_id=TEXT, items=COUNT, first_item=COUNT),
        **more,
    )


_CONTENT = {"anyOf": [TEXT, _list(TEXT)]}
_TIME = {"type": ["string", "number"], "description": "ISO 8601, or Unix time."}
_STREAMS = {"type": "object", "additionalProperties": named("Stream")}

SCHEMAS: dict[str, Schema] = {
    "Error": _object(error=TEXT | {"description": "The cause and the remedy."}),
    "Item": {
        "anyOf": [
            _CONTENT,
            _object(text=_CONTENT, key=_LABEL, time=_TIME, id=_LABEL),
            _object(log=TEXT, message=TEXT, date=_TIME, timestamp=_TIME),
        ]
    },
    "Receipt": _object(
        accepted=COUNT,
        rejected=COUNT,
        malformed_times=COUNT | {"description": "Accepted records that lack the time that they gave."},
        duplicate=SWITCH | {"description": "This body is a retry, so nothing was added now."},
        problems=_list(_object(record=COUNT, kept=SWITCH, reason=TEXT)),
        notes=_list(TEXT) | {"description": "What else a person should know about how the body was read."},
    ),
    "Match": _object(
        record=COUNT,
        key=_or_null(TEXT),
        id=_LABEL,
        time=_or_null(TEXT),
        position=COUNT,
        text=TEXT,
        spans=_list(_list(COUNT)) | {"description": "The ranges of `text` that matched, in code points."},
        source=_or_null(TEXT) | {"description": "The name of its file."},
        row=_or_null(COUNT) | {"description": "Its line there, or its row as a spreadsheet numbers it."},
        fields={"type": "object"},
    ),
    "Result": _answer(
        _object(
            pattern=_list(TEXT),
            support=_EXACT,
            ratio=NUMBER,
            lift=NUMBER,
            examples=_list(named("Match")),
            nettree=_list(_object(record=COUNT, position=COUNT, paths=_EXACT)),
        )
    ),
    "Found": _answer(named("Match"), occurrences=COUNT, first_seen=_or_null(TEXT), last_seen=_or_null(TEXT)),
    "Plot": _answer(_object(x=NUMBER, y=_EXACT), step=NUMBER | {"description": "The width of a timeline's bins."}),
    "Stream": _object(
        kind=TEXT,
        items=COUNT | {"description": "Indexed and kept."},
        pending=COUNT | {"description": "Acknowledged and not yet indexed."},
        reindexing=COUNT | {"description": "Still to be indexed again, after an upgrade."},
        acknowledged=COUNT,
        rate=_or_null(NUMBER) | {"description": "Items a second of late. Null at the first look."},
        lag=NUMBER | {"description": "Seconds for which the oldest pending item has waited."},
        symbols=COUNT,
        bytes=COUNT,
        keep_items=_or_null(COUNT),
        keep_seconds=_or_null(NUMBER),
    ),
    "Streams": _object(streams=_STREAMS),
    "Status": _object(
        workers=_list(
            _object(pid=COUNT, host=TEXT, hindrance=_or_null(TEXT), name=TEXT, threads=COUNT, busy=SWITCH, memory=COUNT)
        ),
        redis=_object(pid=COUNT, address=TEXT, version=TEXT, memory=COUNT, max_memory=_or_null(COUNT)),
        streams=_STREAMS,
    ),
}
