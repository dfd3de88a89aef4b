"""JSON replies, and the status and body that each error gets."""

from typing import Any

from google.rpc.status_pb2 import Status
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from indexer.base.errors import InputError, ServiceError, StreamFullError, UnknownStreamError
from indexer.ingest.posted.bounds import BodyTooLargeError
from indexer.model.rows import to_json
from indexer.web.wording import in_parameters

JSON = "application/json"
PROTOBUF = "application/x-protobuf"

_STATUSES = (
    (UnknownStreamError, 404),
    (BodyTooLargeError, 413),
    (InputError, 400),
    (StreamFullError, 429),
    (ServiceError, 503),
)
_REMEDIES = {
    404: "There is nothing at this path. /openapi.json lists the paths.",
    405: "This path does not take this method. /openapi.json lists the methods.",
}


def json_reply(value: Any, status: int = 200) -> Response:
    return Response(to_json(value), status, media_type=JSON)


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def speaks_otlp(request: Request) -> bool:
    return media_type(request) == PROTOBUF or str(request.scope["path"]).endswith("/v1/logs")


def error_reply(request: Request, error: Exception) -> Response:
    """`{"error": cause and remedy}`, or the Status message that OTLP asks for."""
    if isinstance(error, HTTPException):
        status, headers = error.status_code, dict(error.headers or {})
        message = _REMEDIES.get(status, error.detail)
    else:
        status = next((status for kind, status in _STATUSES if isinstance(error, kind)), 500)
        # An OTLP exporter has only a few tries. Left to itself, it spreads them over a longer time.
        headers = {"Retry-After": "1"} if status in (429, 503) and not speaks_otlp(request) else {}
        message = in_parameters(str(error))
    if media_type(request) == PROTOBUF:
        return Response(Status(message=message).SerializeToString(), status, headers, PROTOBUF)
    field = "message" if speaks_otlp(request) else "error"
    return Response(to_json({field: message}), status, headers, JSON)
