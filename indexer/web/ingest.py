"""Taking in a posted batch. A reply of 200 means that Redis has it on disk."""

import codecs
import re
from dataclasses import asdict
from hashlib import sha256
from typing import Any

import numpy as np
from anyio import CapacityLimiter, to_thread
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from indexer.api.stream import Stream
from indexer.base.errors import InputError, LimitError, StreamFullError, UnknownStreamError
from indexer.ingest.options import ReadOptions
from indexer.ingest.posted import framing, otlp
from indexer.ingest.posted.identity import fingerprint
from indexer.ingest.posted.receipts import Receipt, to_batch
from indexer.model.kinds import Kind, kind_named
from indexer.web.backend import PATIENCE, Backend
from indexer.web.bodies import Bodies, decompressed
from indexer.web.metrics import Metrics
from indexer.web.occasional import OccasionalWarning
from indexer.web.parameters import options
from indexer.web.replies import PROTOBUF, json_reply, media_type, speaks_otlp
from indexer.web.wording import in_parameters

PARAMETERS = ("kind", "layout", "field", "time_field", "id_field", "key_field", "key", "fields", "date_order")
OTLP_STREAM, OTLP_KIND = "otlp", "log"

_JSON_LINES = ("application/x-ndjson", "application/ndjson", "application/jsonl", "application/x-jsonlines")
_UNDECLARED = ("", "application/x-www-form-urlencoded", "application/octet-stream")
"""What tools such as curl send when they are not told a type."""
_NOT_TEXT = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"\x1f\x8b", b"\x28\xb5\x2f\xfd")
_starts_as_fasta = re.compile(rb"\s*+[>@]").match
_THREADS = 8


class Ingest:
    """It has threads of its own, so that slow queries never hold up a producer."""

    def __init__(self, backend: Backend, metrics: Metrics, bodies: Bodies) -> None:
        self._backend, self._metrics, self._bodies = backend, metrics, bodies
        self._threads = CapacityLimiter(_THREADS)
        self._rejections = OccasionalWarning()

    async def post(self, request: Request) -> Response:
        name = request.path_params.get("name")
        given = options(request, PARAMETERS if name else (*PARAMETERS, "stream"))
        name = name or given.pop("stream", OTLP_STREAM)
        async with self._bodies.held(request) as body:
            return await to_thread.run_sync(self._take, request, name, given, body, limiter=self._threads)

    def _take(self, request: Request, name: str, given: dict[str, str], body: bytes) -> Response:
        kind, layout, media = given.pop("kind", None), given.pop("layout", None), media_type(request)
        body, how = decompressed(body, request), ReadOptions(**given)  # type: ignore[arg-type]
        mend = not (body.isascii() or body.startswith(_NOT_TEXT)) and self._kind(name, kind).is_log  # as in a log file
        if mend and media != PROTOBUF:
            body = body.decode(errors="replace").encode()
        records = in_full = [] if media == PROTOBUF else _records(body, media)
        if is_otlp := speaks_otlp(request) or otlp.is_export(records):
            records = otlp.protobuf_records(body, mend=mend) if media == PROTOBUF else otlp.json_records(records)
            how, in_full = otlp.with_own_fields(how), records if otlp.may_have_identities(body) else []
        elif _starts_as_fasta(body) and self._kind(name, kind).letters:
            raise HTTPException(415, "FASTA and FASTQ are not read here. Use `indexer feed`, or post bare sequences.")
        stream = self._stream(name, kind, layout, is_otlp)
        batch, receipt = to_batch(stream.kind, records, how)
        receipt.notes = list(map(in_parameters, receipt.notes))
        for problem in receipt.problems:
            problem["reason"] = in_parameters(problem["reason"])
        sender, dated = request.client.host if request.client else "", not np.isnan(batch.times).any()
        batch_id = _keyed_id(request, body) or fingerprint(in_full, how, sender, dated=dated)
        try:
            receipt.duplicate = not stream.add_batch(batch, batch_id=batch_id, patience=PATIENCE)
        except LimitError as error:  # the stream is at its size limit, and a shipper would discard the batch on a 400
            raise StreamFullError(str(error)) from None
        if not receipt.duplicate:
            self._account(stream, receipt)
        return _otlp_reply(receipt, media) if is_otlp else json_reply(asdict(receipt))

    def _kind(self, name: str, kind: str | None) -> Kind:
        """Without creating the stream. One that is not there is refused later, unless OTLP creates it."""
        try:
            return kind_named(kind) if kind else self._backend.stream(name).kind
        except UnknownStreamError:
            return kind_named(OTLP_KIND)

    def _stream(self, name: str, kind: str | None, layout: str | None, is_otlp: bool) -> Stream:
        """Not every OTLP exporter can add `?kind=` to its URL."""
        try:
            return self._backend.stream(name, kind, layout)
        except UnknownStreamError:
            if not is_otlp:
                raise
            return self._backend.stream(name, OTLP_KIND, layout)

    def _account(self, stream: Stream, receipt: Receipt) -> None:
        """Shippers do not read the reply, so rejections show in the metrics and the log too."""
        self._metrics.records.count(stream, receipt)
        if receipt.rejected:
            reason = next(problem["reason"] for problem in receipt.problems if not problem["kept"])
            self._rejections.give(
                f"{stream.name!r} rejected {receipt.rejected} of a batch's records. The first: {reason}"
            )


def _records(body: bytes, media: str) -> list[Any]:
    if body.startswith(_NOT_TEXT):
        raise InputError("The body is not UTF-8 text. Convert it or, if it is compressed, set Content-Encoding.")
    body = body.removeprefix(codecs.BOM_UTF8)
    if (media in _UNDECLARED or media.endswith("json")) and (export := otlp.json_export(body)):
        return [export]
    if media in _UNDECLARED:
        return framing.undeclared_records(body)
    if media in _JSON_LINES or media.endswith("json"):
        return framing.json_records(body, by_line=media in _JSON_LINES)
    if media == "text/plain":
        return framing.text_records(body)
    raise HTTPException(
        415,
        f"The Content-Type {media!r} is not supported. Send application/json, application/x-ndjson or text/plain. "
        "In Fluent Bit, set `format json`.",
    )


def _otlp_reply(receipt: Receipt, media: str) -> Response:
    response = ExportLogsServiceResponse()
    if receipt.problems:
        response.partial_success.rejected_log_records = receipt.rejected
        response.partial_success.error_message = "Record {record}: {reason}".format(**receipt.problems[0])
    if media == PROTOBUF:
        return Response(response.SerializeToString(), media_type=PROTOBUF)
    return json_reply(MessageToDict(response))


def _keyed_id(request: Request, body: bytes) -> str | None:
    """A key covers one body, so that a key that is used again by mistake loses nothing."""
    if not (key := request.headers.get("idempotency-key")):
        return None
    return sha256(sha256(body).digest() + key.encode()).hexdigest()
