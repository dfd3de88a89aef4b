"""Posting items, as shippers and OTLP exporters do."""

import gzip
import json
import os
import random
import re
import signal
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import zstandard
from google.protobuf.json_format import ParseDict
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest, ExportLogsServiceResponse
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor

from indexer.ingest.posted.bounds import MAX_RECORDS
from indexer.web.bounds import MAX_BODY_BYTES
from tests.service.running import wait_until
from tests.support import spelt

LINES = ["disk full on a}{b", "disk full again"]
FLUENT_BIT = [json.dumps({"date": 1700000000.5, "log": line}) for line in LINES]
VECTOR = [json.dumps({"host": "h", "message": line, "timestamp": "2023-11-14T22:13:20.500000000Z"}) for line in LINES]
BODIES = {
    "fluent-bit-json": ("application/json", f"[{','.join(FLUENT_BIT)}]"),
    "fluent-bit-json_stream": ("application/json", "".join(FLUENT_BIT)),
    "fluent-bit-json_lines": ("application/x-ndjson", "\n".join(FLUENT_BIT) + "\n"),
    "vector-json": ("application/json; charset=utf-8", f"[{','.join(VECTOR)}]"),
    "vector-ndjson": ("application/x-ndjson", "\n".join(VECTOR)),
    "curl-json": ("application/x-www-form-urlencoded", "\ufeff" + "\r\n".join(VECTOR)),
    "vector-text": ("text/plain", "\n".join(LINES)),
    "curl-text": ("application/x-www-form-urlencoded", "[Sun] " + "\r\n".join(LINES)),
}
COMPRESSORS = {"identity": bytes, "gzip": gzip.compress, "deflate": zlib.compress, "zstd": zstandard.compress}


def post(running, name, body, kind="words", params=None, **headers):
    headers = {header.replace("_", "-"): value for header, value in headers.items()}
    content = json.dumps(body) if isinstance(body, list | dict) else body
    params = {"kind": kind} | (params or {})
    return running.http.post(f"/v1/streams/{name}/items", params=params, content=content, headers=headers)


@pytest.mark.parametrize("encoding", COMPRESSORS)
@pytest.mark.parametrize("shape", BODIES)
def test_what_shippers_send(shared_service, shape, encoding):
    (media, text), name = BODIES[shape], f"{shape}-{encoding}"
    body = COMPRESSORS[encoding](text.encode())
    reply = post(shared_service, name, body, content_type=media, content_encoding=encoding)
    assert (reply.status_code, reply.json()["accepted"], reply.json()["problems"]) == (200, 2, [])
    stream = shared_service.client.stream(name)
    assert spelt(stream.phrases(2)) == {"disk full": 2}
    assert (stream.find("disk")[0].time.timestamp() == 1700000000.5) == ("text" not in shape)


@pytest.mark.parametrize(("configuration", "field"), [("fluent-bit.conf", "log"), ("vector.yaml", "message")])
def test_a_shipped_line_keeps_its_text_and_its_own_time(shared_service, configuration, field):
    query = re.search(r"/items(\?\S+)", (Path(__file__).parents[2] / "deploy" / configuration).read_text())[1]
    line = "2023-11-14T22:13:20Z INFO cart saved"
    shared_service.http.post(f"/v1/streams/shipped-{field}/items{query}", json=[{field: line}])
    [match] = shared_service.client.stream(f"shipped-{field}").find("cart saved")
    assert (match.text, match.time.timestamp()) == (line, 1700000000)


def test_a_record_with_a_malformed_time_is_kept_with_its_arrival_time(shared_service):
    times, before = ["2020-01-01T00:00:00Z", "yesterday-ish", 1577836801], time.time()
    reply = post(shared_service, "http-three", [{"message": "kept", "timestamp": moment} for moment in times]).json()
    assert (reply["accepted"], reply["rejected"], reply["malformed_times"]) == (3, 0, 1)
    [problem] = reply["problems"]
    assert (problem["record"], problem["kept"]) == (1, True)
    assert "arrival time" in problem["reason"]
    first, second, third = (match.time.timestamp() for match in shared_service.client.stream("http-three").find("kept"))
    assert (first, third) == (1577836800, 1577836801)
    assert before - 1 <= second <= time.time() + 1


def test_bad_records_are_counted_in_the_reply_and_the_metrics(shared_service):
    reply = post(shared_service, "http-mixed", b'{"log":"x"}\n{"log":\n{"level":1}\n{"log":"\xff"}\n{"log":"x"}')
    assert (reply.status_code, reply.json()["accepted"], reply.json()["rejected"]) == (200, 2, 3)
    assert spelt(shared_service.client.stream("http-mixed").phrases(2)) == {"x": 2}
    metrics = shared_service.http.get("/metrics").text
    assert 'indexer_http_records_total{outcome="rejected",stream="http-mixed"} 3.0' in metrics


@pytest.mark.parametrize(
    ("status", "remedy", "body", "options"),
    [
        (400, "text/plain", b"words", {"content_type": "application/json"}),
        (400, "gzip", gzip.compress(b"x\n" * 999)[:-9], {"content_encoding": "gzip"}),
        (400, "zstd", zstandard.compress(b"x\n" * 999)[:-2], {"content_encoding": "zstd"}),
        (400, "deflate", zlib.compress(b"x\n" * 999)[:-5], {"content_encoding": "deflate"}),
        (400, "Content-Encoding", gzip.compress(b"x"), {}),
        (400, "Set Content-Type", b'// exported\n{"log": "x"}', {}),
        (400, "UTF-8", "x\ny".encode("utf-16"), {}),
        (400, "Choose one of", b"x", {"kind": "poems"}),
        (400, "key_field", b"x", {"params": {"keyfield": "a"}}),
        (415, "format json", b"\x91\x01", {"content_type": "application/msgpack"}),
        (415, "zstd", b"x", {"content_encoding": "br"}),
        (415, "indexer feed", b">chr1\nACGT", {"kind": "dna"}),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_refused_body_leaves_nothing(shared_service, status, remedy, body, options):
    reply = post(shared_service, "http-refused", body, **options)
    assert reply.status_code == status
    assert remedy in reply.json()["error"]
    assert "http-refused" not in shared_service.client.streams()


@pytest.mark.parametrize("encoding", COMPRESSORS)
def test_the_limit_applies_after_decompression(shared_service, encoding):
    body = COMPRESSORS[encoding](b" " * (MAX_BODY_BYTES + 1))
    assert post(shared_service, "http-huge", body, content_encoding=encoding).status_code == 413
    assert post(shared_service, "http-huge", iter([body]), content_encoding=encoding).status_code == 413


@pytest.mark.parametrize(
    ("media", "start", "record", "end", "count"),
    [
        ("text/plain", b"", b"x\n", b"", 5 * MAX_RECORDS),
        ("text/plain", b"", b"x\n", b"x", MAX_RECORDS),
        ("application/x-ndjson", b"", b"1\n", b"", 5 * MAX_RECORDS),
        ("application/json", b"", b"{}", b"", 5 * MAX_RECORDS),
        ("application/json", b"", b"{}", b"{}", MAX_RECORDS),
        ("application/json", b"[", b'"",', b'""]', MAX_RECORDS),
        ("application/json", b'{"text": [', b"1,", b"1]}", 7 * MAX_RECORDS),
        ("application/json", b'{"resourceLogs": [', b"{},", b"{}]}", 3 * MAX_RECORDS),
    ],
)
def test_too_many_records_or_values_are_refused(shared_service, media, start, record, end, count):
    reply = post(shared_service, "http-many-records", start + record * count + end, content_type=media)
    assert (reply.status_code, "smaller batches" in reply.json()["error"]) == (413, True)
    assert "http-many-records" not in shared_service.client.streams()


@pytest.mark.parametrize("count", [MAX_RECORDS + 1, 3 * MAX_RECORDS])
def test_too_many_otlp_records_are_refused(shared_service, count):
    logs = ExportLogsServiceRequest()
    logs.resource_logs.add().scope_logs.add().MergeFromString(b"\x12\x00" * count)
    reply = post(shared_service, "otel-many", logs.SerializeToString(), content_type="application/x-protobuf")
    assert (reply.status_code, "smaller batches" in Status.FromString(reply.content).message) == (413, True)


@pytest.mark.parametrize("encoding", ["gzip", "zstd"])
def test_a_batch_of_ten_megabytes_in_several_frames(shared_service, encoding):
    half = COMPRESSORS[encoding]((json.dumps({"log": "word " * 1000}) + "\n").encode() * 1100)
    assert post(shared_service, f"large-{encoding}", half * 2, content_encoding=encoding).json()["accepted"] == 2200


def test_an_empty_parameter_is_left_out(shared_service):
    post(shared_service, "http-no-key", ["x", "x"], params={"key": ""})
    assert spelt(shared_service.client.stream("http-no-key").phrases(2)) == {"x": 2}


def test_an_idempotency_key_makes_a_retry_safe(shared_service):
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: post(shared_service, "http-once", ["x", "x"], idempotency_key="k"), range(4)))
    assert sorted(reply.json()["duplicate"] for reply in replies) == [False, True, True, True]
    assert not post(shared_service, "http-once", ["y"], idempotency_key="k").json()["duplicate"]
    assert spelt(shared_service.client.stream("http-once").phrases(1)) == {"x": 2, "y": 1}


def test_a_name_that_is_dropped_and_used_again_takes_its_new_kind(shared_service):
    post(shared_service, "http-reborn", ["ACGT"], "dna")
    assert post(shared_service, "http-reborn", ["hello"]).status_code == 400
    assert post(shared_service, "http-reborn", b">chr1\nACGT", "dna").status_code == 415
    shared_service.client.drop("http-reborn")
    assert shared_service.http.post("/v1/streams/http-reborn/items", json=["hello"]).status_code == 404
    shared_service.client.stream("http-reborn", "words")
    assert shared_service.http.post("/v1/streams/http-reborn/items", json=["hello"]).json()["accepted"] == 1


def test_a_full_backlog_is_429_and_the_retry_counts_once(own_service):
    running = own_service("--workers", "0", INDEXER_BACKLOG_MB="1")
    assert post(running, "full", [random.Random(0).randbytes(1 << 21).hex()]).status_code == 200
    refused = post(running, "full", ["again"], idempotency_key="k")
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
    logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": [{"body": {"stringValue": "again"}}]}]}]}
    refused = running.http.post("/v1/streams/full/v1/logs", json=logs)
    assert (refused.status_code, refused.headers.get("retry-after")) == (429, None)
    assert running.http.get("/healthz").status_code == 503
    assert 'indexer_stream_backlog_items{stream="full"} 1.0' in running.http.get("/metrics").text

    running.arguments = ("--workers", "1")
    running.restart().settled("full")
    assert [post(running, "full", ["again"], idempotency_key="k").json()["duplicate"] for _ in range(2)] == [
        False,
        True,
    ]
    assert running.settled("full")["items"] == 2


def test_success_is_durable_and_redis_away_is_503(own_service):
    running = own_service("--workers", "1")
    assert post(running, "kept", ["x", "x"]).status_code == 200
    redis_pid = running.redis_pid()
    running.process.send_signal(signal.SIGSTOP)  # so that Redis is not started again yet
    try:
        os.kill(redis_pid, signal.SIGKILL)
        assert post(running, "kept", ["x"]).status_code == post(running, "other", ["x"]).status_code == 503
        assert running.http.get("/v1/streams/kept/phrases?min_docs=2").status_code == 503
        assert running.http.get("/healthz").json() == {"status": "no redis"}
        assert "indexer_redis_up 0.0" in running.http.get("/metrics").text
        away = post(running, "kept", b"", content_type="application/x-protobuf")
        assert (away.status_code, "Redis" in Status.FromString(away.content).message) == (503, True)
    finally:
        running.process.send_signal(signal.SIGCONT)
    wait_until(lambda: running.http.get("/healthz").is_success)
    assert running.http.get("/v1/streams/kept/phrases?min_docs=2").json()["rows"] == [{"pattern": ["x"], "support": 2}]


def export(running, path, logs, compression=Compression.NoCompression):
    headers = {"Authorization": running.http.headers["authorization"]}
    exporter = OTLPLogExporter(str(running.http.base_url.join(path)), headers=headers, compression=compression)
    provider = LoggerProvider()
    provider.add_log_record_processor(BatchLogRecordProcessor(exporter))
    for log in logs:
        provider.get_logger("test").emit(**log)
    provider.shutdown()


@pytest.mark.parametrize("compression", [Compression.NoCompression, Compression.Gzip, Compression.Deflate])
def test_the_opentelemetry_exporter(shared_service, compression):
    name = f"otel-{compression.value}"
    logs = [{"body": "cache miss here", "timestamp": 1700000000_500_000_000}, {"body": {"message": "cache miss"}}, {}]
    export(shared_service, f"/v1/streams/{name}/v1/logs?kind=words", logs, compression)
    stream = shared_service.client.stream(name)
    assert spelt(stream.phrases(2)) == {"cache miss": 2}
    assert (stream.find("here")[0].time.timestamp(), stream.phrases(1).records) == (1700000000.5, 2)


@pytest.mark.parametrize(("path", "name"), [("/v1/logs", "otlp"), ("/v1/streams/otel-new/v1/logs", "otel-new")])
def test_otlp_creates_a_stream_of_logs(shared_service, path, name):
    export(shared_service, path, [{"body": "took 300ms"}, {"body": {"msg": "took 41ms", "user": "ann"}}])
    stream = shared_service.client.stream(name)
    assert (stream.kind.name, spelt(stream.phrases(2))) == ("log", {"took <*>": 2})
    assert [match.text for match in stream.find("took")] == ["took 300ms", "took 41ms"]


def test_otlp_attributes_can_be_keys(shared_service):
    logs = [{"body": body, "attributes": {"user": user}} for body in ("open", "close") for user in (1, 2)]
    export(shared_service, "/v1/logs?stream=otel-keys&kind=events&key_field=user", logs)
    assert spelt(shared_service.client.stream("otel-keys").phrases(2)) == {"open close": 2}


@pytest.mark.parametrize("path", ["items", "v1/logs"])
def test_otlp_json_reports_partial_success(shared_service, path):
    good = {"timeUnixNano": "1700000000500000000", "traceId": "5b8efff798038103d269b633813fc60c"}
    logs = [good | {"body": {"stringValue": "open"}}, {"body": 7}, good | {"body": {"intValue": "404"}}]
    name = f"otlp-json-{path[-4:]}"
    url = f"/v1/streams/{name}/{path}?kind=events&key_field=trace_id"
    reply = shared_service.http.post(url, json={"resourceLogs": [{"scopeLogs": [{"logRecords": logs}]}]})
    assert reply.json()["partialSuccess"]["rejectedLogRecords"] == "1"
    [match] = shared_service.client.stream(name).find("open 404")
    assert (match.key, match.time.timestamp()) == (good["traceId"], 1700000000.5)
    assert shared_service.http.post(url, json={"resourceLogs": []}).json() == {}
    assert shared_service.http.post(url, json={"resourceLogs": [1]}).status_code == 400


def marred_export():
    """In which each `~~~~~~` is to be replaced with bad text."""

    def pairs(**values):
        return [{"key": name, "value": {"stringValue": value}} for name, value in values.items()]

    logs = [{"body": {"stringValue": body}} for body in ("open", "~~~~~~", "close")]
    logs.append({"body": {"stringValue": "other"}, "attributes": pairs(user="~~~~~~")})
    resource = {"attributes": pairs(host="~~~~~~", user="u")}
    return {"resourceLogs": [{"resource": resource, "scopeLogs": [{"scope": {"name": "~~~~~~"}, "logRecords": logs}]}]}


@pytest.mark.parametrize(("key_field", "phrases"), [(None, {"open": 1, "close": 1}), ("user", {"open close": 1})])
def test_bad_text_in_otlp_protobuf_spoils_only_its_record(shared_service, key_field, phrases):
    body = ParseDict(marred_export(), ExportLogsServiceRequest()).SerializeToString().replace(b"~", b"\xe9")
    name, options = f"marred-{key_field}", {"content_type": "application/x-protobuf"}
    reply = post(shared_service, name, body, params=key_field and {"key_field": key_field}, **options)
    outcome = ExportLogsServiceResponse.FromString(reply.content).partial_success
    assert (reply.status_code, outcome.rejected_log_records) == (200, 2)
    assert outcome.error_message.startswith("Record 1: It holds text that is not UTF-8")
    assert spelt(shared_service.client.stream(name).phrases(1)) == phrases
    assert post(shared_service, name, body[:-1], **options).status_code == 400


@pytest.mark.parametrize("bad", [b"\xe9", b"\\ud83d"])
def test_bad_text_in_otlp_json_spoils_only_its_record(shared_service, bad):
    name, body = f"marred-{bad.hex()}", json.dumps(marred_export()).encode().replace(b"~", bad)
    reply = post(shared_service, name, body, params={"key_field": "user"}, content_type="application/json")
    assert (reply.status_code, reply.json()["partialSuccess"]["rejectedLogRecords"]) == (200, "2")
    assert spelt(shared_service.client.stream(name).phrases(1)) == {"open close": 1}


@pytest.mark.parametrize(
    ("path", "media", "body"),
    [
        ("items", "text/plain", b"menu caf~ open"),
        ("items", "application/json", b'[{"log": "menu caf~ open"}]'),
        ("items", "application/x-ndjson", b'{"log": "menu caf~ open"}'),
        ("v1/logs", "application/json", {"stringValue": "menu caf~ open"}),
        ("v1/logs", "application/x-protobuf", {"stringValue": "menu caf~ open"}),
        (
            "v1/logs",
            "application/x-protobuf",
            {"kvlistValue": {"values": [{"key": "msg", "value": {"stringValue": "menu caf~ open"}}]}},
        ),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_log_keeps_a_line_in_latin_1(shared_service, request, path, media, body):
    name = "latin-" + "".join(filter(str.isalnum, request.node.callspec.id))
    if is_otlp := path != "items":
        attributes = [{"key": "~", "value": {"doubleValue": 1.5}}]
        log = {"timeUnixNano": "1700000000000000000", "body": body, "attributes": attributes}
        logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": [log]}]}]}
        encoded = ParseDict(logs, ExportLogsServiceRequest()).SerializeToString()
        body = json.dumps(logs).encode() if "json" in media else encoded
    url = f"/v1/streams/{name}/{path}?kind=log" + ("" if is_otlp else "&field=log")
    shared_service.http.post(url, content=body.replace(b"~", b"\xe9"), headers={"Content-Type": media})
    [match] = shared_service.client.stream(name).find("menu")
    assert (match.text, match.time.timestamp() == 1700000000) == ("menu caf\ufffd open", is_otlp)


def test_a_wrong_token_is_counted_and_logged_sparingly(own_service):
    running, count = own_service("--workers", "0"), 'indexer_http_errors_total{status="401"} '
    assert f"{count}0.0" in running.http.get("/metrics").text
    started = time.monotonic()
    for _ in range(50):
        assert post(running, "hush", ["x"], params={"token": "hush"}, authorization="Bearer hush").status_code == 401
    assert f"{count}50.0" in running.http.get("/metrics").text
    log = running.log.read_text()
    assert 1 <= log.count("from '127.0.0.1' was refused with 401") <= 1 + (time.monotonic() - started) / 10
    assert "hush" not in log


def test_what_is_not_otlp_is_never_acknowledged_as_stored(shared_service):
    url = "/v1/streams/not-otlp/v1/logs?kind=words"
    assert shared_service.http.post(url, json=[{"log": "a plain record"}]).status_code == 400
    assert shared_service.http.post(url, json={}).status_code == 200
    line = json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": [{"body": {"stringValue": "x"}}]}]}]})
    reply = post(shared_service, "not-otlp", f"{line}\n{line[:-9]}\n{line}", content_type="application/x-ndjson")
    assert reply.json()["partialSuccess"]["rejectedLogRecords"] == "1"
    assert spelt(shared_service.client.stream("not-otlp").phrases(1)) == {"x": 2}


def test_fifty_clients_feed_and_ask_at_once(shared_service):
    def client(number):
        for turn in range(1, 5):
            assert post(shared_service, "http-crowd", [f"all c{number}"] * 3).json()["accepted"] == 3
            found = shared_service.http.get("/v1/streams/http-crowd/find", params={"phrase": f"c{number}", "limit": 0})
            assert found.json()["total"] == 3 * turn

    with ThreadPoolExecutor(50) as pool:
        list(pool.map(client, range(50)))
    assert spelt(shared_service.client.stream("http-crowd").phrases(13)) == {"all": 600}
