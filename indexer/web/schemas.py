"""The JSON Schemas of the API's bodies."""

from typing import Any

from indexer.model.levels import LEVEL_NAMES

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
        records=COUNT | {"description": "Records in the stream or its selection."},
        exact=SWITCH | {"description": "False only for a beam search."},
        complete=SWITCH | {"description": "False if a limit cut rows off, or if patterns reach max_length."},
        notes=_list(TEXT),
        version=_object(stream_id=TEXT, items=COUNT, first_item=COUNT),
        **more,
    )


_CONTENT = {"anyOf": [TEXT, _list(TEXT)]}
_TIME = {"type": ["string", "number"], "description": "ISO 8601, or Unix time."}
_LEVEL = _or_null(TEXT) | {"enum": LEVEL_NAMES}
_SLOT = COUNT | {"description": "From 1."}
_QUANTITY = TEXT | {"description": "As it is written. Only if all the values are quantities of one sort."}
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
    "Templates": _answer(
        _object(
            template=TEXT,
            id=TEXT | {"description": "A short digest of the template."},
            support=COUNT,
            share=NUMBER,
            level=_LEVEL | {"description": "The most severe of its entries."},
            first_seen=_or_null(TEXT),
            last_seen=_or_null(TEXT),
            trend=_list(COUNT) | {"description": "Its entries in equal bins of time."},
        ),
        start=NUMBER | {"description": "Where the first bin starts, in Unix time."},
        step=NUMBER | {"description": "The width of a bin, in seconds."},
        worst_hidden=_LEVEL | {"description": "The most severe level among the rows that the limit cut off."},
    ),
    "Values": _answer(
        _object(slot=_SLOT, field=TEXT, value=TEXT, support=COUNT, id=TEXT | {"description": "Of its template."}),
        slots=_list(
            _object(
                field=TEXT,
                slot=_SLOT,
                mask=COUNT | {"description": "Which <*> of the template the slot lies in, from 1."},
                id=TEXT,
                template=TEXT,
                support=COUNT,
                distinct=COUNT,
                median=_QUANTITY,
                p99=_QUANTITY,
                max=_QUANTITY,
            )
        ),
    ),
    "Plot": _answer(_object(x=NUMBER, y=_EXACT), step=NUMBER | {"description": "The width of a timeline's bins."}),
    "Stream": _object(
        kind=TEXT,
        items=COUNT | {"description": "Indexed and kept."},
        pending=COUNT | {"description": "Acknowledged and not yet indexed."},
        reindexing=COUNT | {"description": "Still to be indexed again, after an upgrade."},
        acknowledged=COUNT,
        rate=_or_null(NUMBER) | {"description": "Items a second of late. Null at the first look."},
        lag=NUMBER | {"description": "Seconds for which the oldest pending item has waited."},
        symbols=COUNT | {"description": "For a log, its entries."},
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
