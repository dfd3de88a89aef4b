"""The OpenAPI description. Each query's parameters are read from its declaration."""

from importlib.metadata import version
from typing import Any

from indexer.ingest.options import DATE_ORDERS
from indexer.model.kinds import KINDS
from indexer.model.options import Option
from indexer.model.queries import PLOTS, QUERIES, WATCHABLE, Find, Query, Templates, Values
from indexer.web import ingest, streams
from indexer.web.replies import JSON, PROTOBUF
from indexer.web.schemas import COUNT, NUMBER, SCHEMAS, SWITCH, TEXT, Schema, named

STREAM = "/v1/streams/{name}"

_TYPES = {"string": TEXT, "integer": COUNT, "number": NUMBER, "boolean": SWITCH}
_ANSWERS = {Find.name: "Found", Templates.name: "Templates", Values.name: "Values"} | dict.fromkeys(PLOTS, "Plot")
"""The schemas of the answers that are not a Result."""
_PARAMETERS: dict[str, tuple[Schema, str]] = {
    "interval": (NUMBER, "Seconds between two looks at the stream."),
    "kind": (TEXT | {"enum": list(KINDS)}, "Create the stream with this kind, if there is none of this name."),
    "field": (TEXT, "The field that holds a record's text. Without it, a log keeps the whole object."),
    "time_field": (TEXT, "The field that holds a record's time."),
    "id_field": (TEXT, "The field that names an item in results."),
    "fields": (TEXT, "The other fields to keep with each item, with commas between them. * is all."),
    "date_order": (TEXT | {"enum": DATE_ORDERS}, "How to read a date such as 01/02/27."),
    "layout": (TEXT, "For a new stream of logs: a regular expression with the named groups time, level and message."),
    "key_field": (TEXT, "Join items into one record by this field."),
    "key": (TEXT, "Join the items that have no key of their own into the record with this key."),
    "stream": (TEXT | {"default": ingest.OTLP_STREAM}, "The stream's name."),
    "keep_items": (COUNT, "Keep only the latest so many items. 0 lifts this limit."),
    "keep": (TEXT, "Keep only the items that arrived within this time, such as 24h. 0 lifts this limit."),
}
"""Those that are no option of a query."""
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


def _parameter(name: str) -> dict[str, Any]:
    return _in_query(name, *_PARAMETERS[name])


def _in_query(name: str, schema: Schema, meaning: str, required: bool = False) -> dict[str, Any]:
    return {"name": name, "in": "query", "required": required, "schema": schema, "description": meaning}


def _parameters_of(query: type[Query]) -> list[dict[str, Any]]:
    return [_in_query(name, _schema(option), option.help, option.required) for name, option in query.offered().items()]


def _schema(option: Option) -> Schema:
    schema = _TYPES[option.values.json_type]
    if option.values.choices:
        schema = schema | {"enum": option.values.choices}
    if (default := option.shown_default) is not None:
        schema = schema | {"default": str(default) if schema["type"] == "string" else default}
    return {"type": "array", "items": schema} if option.values.repeats else schema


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
    summary, parameters = query.__doc__ or "", _parameters_of(query)
    reply = {JSON: named(_ANSWERS.get(query.name, "Result"))}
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
