"""The OpenAPI description. Each query's parameters are read from its query object."""

from dataclasses import MISSING
from importlib.metadata import version
from typing import Any

from indexer.api.watching import WATCHABLE
from indexer.model.kinds import KINDS
from indexer.model.queries import AXES, ORDERS, PLOTS, QUERIES, SORTS, Find, Query, Size
from indexer.web import ingest, streams
from indexer.web.parameters import fields_of, is_required
from indexer.web.replies import JSON, PROTOBUF
from indexer.web.schemas import COUNT, NUMBER, SCHEMAS, SWITCH, TEXT, Schema, named

STREAM = "/v1/streams/{name}"

_SYMBOLS = "Text, or a JSON array of symbols."
_PARAMETERS: dict[str, tuple[Schema, str]] = {
    "since": (TEXT, "Only items from this time on: ISO 8601, Unix time, or a duration back from now such as 15m."),
    "until": (TEXT, "Only items before this time."),
    "last": (COUNT, "Only the latest so many items."),
    "limit": (COUNT, "At most so many rows. Default: all."),
    "examples": (COUNT, "Show up to so many occurrences of each row in their text."),
    "min_docs": (TEXT, "The least records that must contain a phrase: a count, or a percentage such as 1%."),
    "closed": (SWITCH, "Closed phrases in place of maximal ones."),
    "min_length": (COUNT, "The fewest symbols in a row."),
    "max_length": (COUNT, "The most symbols in a row."),
    "sort": (TEXT | {"enum": SORTS}, "Coverage is length times support."),
    "contains": (TEXT, f"Only phrases that hold these symbols in a row. {_SYMBOLS}"),
    "gap": (TEXT, "M,N: between M and N symbols lie between each two of the pattern."),
    "min_ratio": (TEXT, "The least share of its length's offsets that a pattern needs, such as 3e-5."),
    "maximal": (SWITCH, "Hide patterns that are part of a longer frequent one."),
    "order": (TEXT | {"enum": ORDERS}, "The order of the search. The answer is the same."),
    "k": (COUNT, "Patterns for each length."),
    "beam": (NUMBER, "Extend only the best beam times k of each length: quicker, and approximate."),
    "pattern": (TEXT, _SYMBOLS),
    "phrase": (TEXT, _SYMBOLS),
    "nettree": (SWITCH, "Also give the end positions and their path counts."),
    "over": (TEXT | {"enum": AXES}, "What the bins divide."),
    "bins": (COUNT, "The most bins."),
    "interval": (NUMBER, "Seconds between two looks at the stream."),
    "kind": (TEXT | {"enum": list(KINDS)}, "Create the stream with this kind, if there is none of this name."),
    "field": (TEXT, "The field that holds a record's text. Without it, a log keeps the whole object."),
    "time_field": (TEXT, "The field that holds a record's time."),
    "key_field": (TEXT, "Join items into one record by this field."),
    "key": (TEXT, "Join the items that have no key of their own into the record with this key."),
    "stream": (TEXT | {"default": ingest.OTLP_STREAM}, "The stream's name."),
    "keep_items": (COUNT, "Keep only the latest so many items. 0 lifts this limit."),
    "keep": (TEXT, "Keep only the items that arrived within this time, such as 24h. 0 lifts this limit."),
}
_SUMMARIES = {
    "phrases": "The maximal phrases that many records share.",
    "patterns": "The frequent patterns with a periodic gap.",
    "top": "The K gap patterns of highest support for each length.",
    "count": "The support of one gap pattern.",
    "find": "The records that contain a phrase, with context.",
}
_ERRORS = {
    400: "The request was refused, and nothing of it was kept.",
    401: "The token is missing or wrong.",
    404: "There is no such stream.",
    408: "The body stopped arriving. Nothing was added; send it again.",
    413: "The body is too large, or has too many records.",
    415: "The body's type or encoding is not supported.",
    429: "The backlog, the server or Redis is full. Nothing was added; send it again later.",
    503: "Redis or the workers are away. Try again later.",
}
_NAME = {"name": "name", "in": "path", "required": True, "schema": TEXT, "description": "The stream's name."}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "schema": TEXT,
    "description": "The same body under the same key adds nothing for ten minutes.",
}


def description() -> dict[str, Any]:
    stream_status = {JSON: named("Stream")}
    paths = {
        f"{STREAM}/items": {"post": _posting("Add items.", [_NAME], {JSON: named("Receipt")}, _ITEMS)},
        f"{STREAM}/v1/logs": {"post": _posting("Add OTLP logs.", [_NAME], _OTLP, _OTLP)},
        "/v1/logs": {"post": _posting("Add OTLP logs.", [_parameter("stream")], _OTLP, _OTLP)},
        **{f"{STREAM}/{name}": _asking(query) for name, query in QUERIES.items()},
        **{f"{STREAM}/{name}/watch": {"get": _watching(query)} for name, query in WATCHABLE.items()},
        STREAM: {
            "get": _operation("One stream's status.", [_NAME], stream_status),
            "put": _operation(
                "Create a stream, or set its retention.", [_NAME, *map(_parameter, streams.SETTINGS)], stream_status
            ),
            "delete": _operation("Drop a stream and everything in it.", [_NAME], {JSON: {"type": "object"}}),
        },
        "/v1/streams": {"get": _operation("Every stream's status.", [], {JSON: named("Streams")})},
        "/v1/status": {"get": _operation("Redis, the workers and the streams.", [], {JSON: named("Status")})},
        "/metrics": {"get": _operation("Prometheus metrics.", [], {"text/plain": TEXT})},
        "/healthz": {
            "get": {
                "summary": "Whether the service can answer.",
                "security": [],
                "responses": {"200": {"description": "It can."}, "503": {"description": "No Redis, or no worker."}},
            }
        },
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "pattern-indexer", "version": version("pattern-indexer")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}, "schemas": SCHEMAS},
    }


_OTLP: dict[str, Schema] = {PROTOBUF: {}, JSON: {"type": "object"}}
_ITEMS = {JSON: {"type": "array", "items": named("Item")}, "application/x-ndjson": named("Item"), "text/plain": TEXT}


def _content(schemas: dict[str, Schema]) -> dict[str, Any]:
    return {media: {"schema": schema} for media, schema in schemas.items()}


def _parameter(name: str, required: bool = False, default: Any = None) -> dict[str, Any]:
    schema, meaning = _PARAMETERS[name]
    if default is not MISSING and default:
        schema = schema | {"default": str(default) if schema["type"] == "string" else default}
    return {"name": name, "in": "query", "required": required, "schema": schema, "description": meaning}


def _parameters_of(query: type[Query]) -> list[dict[str, Any]]:
    return [_parameter(field.name, is_required(query, field), field.default) for field in fields_of(query)]


def _operation(summary: str, parameters: list[Any], reply: dict[str, Schema], *errors: int) -> dict[str, Any]:
    responses = {"200": {"description": "Done.", "content": _content(reply)}}
    for status in sorted({401, 503, *errors, *((400, 404) if parameters else ())}):
        responses[str(status)] = {"description": _ERRORS[status], "content": _content({JSON: named("Error")})}
    return {"summary": summary, "parameters": parameters, "responses": responses}


def _posting(summary: str, target: list[Any], reply: dict[str, Schema], body: dict[str, Schema]) -> dict[str, Any]:
    parameters = [*target, *map(_parameter, ingest.PARAMETERS), _IDEMPOTENCY_KEY]
    return _operation(summary, parameters, reply, 408, 413, 415, 429) | {
        "description": "The body may be compressed with gzip, deflate or zstd. 200 means that the items are durable.",
        "requestBody": {"required": True, "content": _content(body)},
    }


def _asking(query: type[Query]) -> dict[str, Any]:
    summary, parameters = _SUMMARIES.get(query.name, query.__doc__ or ""), _parameters_of(query)
    reply = {JSON: named("Found" if query is Find else "Plot" if query in (*PLOTS, Size) else "Result")}
    body = {
        "type": "object",
        "required": [each["name"] for each in parameters if each["required"]],
        "properties": {each["name"]: each["schema"] | {"description": each["description"]} for each in parameters},
    }
    return {
        "get": _operation(summary, [_NAME, *parameters], reply),
        "post": _operation(summary, [_NAME], reply) | {"requestBody": {"content": _content({JSON: body})}},
    }


def _watching(query: type[Query]) -> dict[str, Any]:
    summary = f"Keep a {query.name} query standing. Events: entered, left, changed, synced, stalled and error."
    parameters = [_NAME, *_parameters_of(query), _parameter("interval")]
    return _operation(summary, parameters, {"text/event-stream": TEXT}, 429)
