"""A body that is sent again counts once if its records prove it a retry, and no other body is taken for one."""

import gzip
import json
import secrets

import httpx
import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from tests.service.test_http_ingest import post

LINE = "2023-11-14T22:13:20Z INFO cart saved"
IDENTITIES = {
    "uid": lambda number: {"log.record.uid": f"u{number}"},
    "id": lambda number: {"id": number},
    "vector": lambda number: {"file": "/var/log/a.log", "offset": 40 * number},
    "filebeat": lambda number: {"log": {"file": {"path": "/var/log/a.log"}, "offset": 40 * number}},
    "filelog": lambda number: {"log.file.name": "a.log", "log.file.record_number": number},
}


@pytest.fixture
def name():
    return f"retries-{secrets.token_hex(4)}"


def records(identity, **members):
    return [{"message": LINE} | IDENTITIES[identity](number) | members for number in range(2)]


def saved(running, name):
    return len(running.client.stream(name).find("cart saved"))


@pytest.mark.parametrize("identity", IDENTITIES)
def test_a_retry_counts_once_however_it_is_written(shared_service, name, identity):
    lines = [json.dumps(dict(reversed(record.items())), separators=(",", ":")) for record in records(identity)]
    again = gzip.compress("\n".join([*lines, "{damaged"]).encode())
    replies = [
        post(shared_service, name, records(identity), "log"),
        post(shared_service, name, records(identity), "log"),
        post(shared_service, name, again, "log", content_type="application/x-ndjson", content_encoding="gzip"),
        post(shared_service, f"{name}-other", records(identity), "log"),
    ]
    assert [reply.json()["duplicate"] for reply in replies] == [False, True, True, False]
    assert saved(shared_service, name) == 2
    assert f'{{outcome="accepted",stream="{name}"}} 2.0' in shared_service.http.get("/metrics").text


UNPROVEN = {
    "text and times": ([{"message": LINE, "date": 1700000000.123456}] * 2, {}),
    "some without": ([{"message": LINE, "log.record.uid": "u"}, {"message": LINE}], {}),
    "a bare line among them": ([{"message": LINE, "id": 1}, LINE], {}),
    "an id that recurs": (records("id", id=4625), {}),
    "an empty id": ([{"message": LINE, "id": ""}], {}),
    "the id is the key": (records("id"), {"key_field": "id"}),
    "an offset of no file": ([{"message": LINE, "path": "/api/carts", "offset": 20}], {}),
    "a rotation with no time": (records("vector", message="cart saved"), {}),
}


@pytest.mark.parametrize("case", UNPROVEN)
def test_an_equal_body_without_an_identity_is_new(shared_service, name, case):
    body, params = UNPROVEN[case]
    assert [post(shared_service, name, body, "log", params).json()["duplicate"] for _ in range(2)] == [False, False]
    assert shared_service.settled(name)["items"] == 2 * len(body)


@pytest.mark.parametrize("identity", IDENTITIES)
def test_an_identity_that_is_used_again_loses_nothing(shared_service, name, identity):
    for change in ({}, {"host": "other"}, {"date": 1700000060}, {"message": LINE.replace(":20Z", ":21Z")}):
        post(shared_service, name, records(identity, **change), "log")
    post(shared_service, name, records(identity), "log", {"field": "message"})
    post(shared_service, name, records(identity), "log", idempotency_key="meant")
    assert saved(shared_service, name) == 12


@pytest.mark.parametrize(("identity", "count"), [("uid", 2), ("id", 4), ("vector", 4)])
def test_only_a_uid_holds_across_senders(shared_service, name, identity, count):
    post(shared_service, name, records(identity), "log")
    own = shared_service.http
    with httpx.Client(base_url=own.base_url, headers=own.headers, trust_env=False) as proxy:
        url = f"/v1/streams/{name}/items"
        proxy.post(url, json=records(identity), headers={"X-Forwarded-For": "127.0.0.2"}).raise_for_status()
    assert saved(shared_service, name) == count


def export(lines, identity, host):
    def pairs(members):
        return [{"key": key, "value": {"stringValue": str(value)}} for key, value in members.items()]

    logs = [{"body": {"stringValue": line}, "attributes": pairs(identity(n))} for n, line in enumerate(lines)]
    return {"resourceLogs": [{"resource": {"attributes": pairs({"host": host})}, "scopeLogs": [{"logRecords": logs}]}]}


@pytest.mark.parametrize(("identity", "count"), [("uid", 4), ("filelog", 4), ("id", 6)])
def test_otlp_retries(shared_service, name, identity, count):
    first, other = (export([LINE, LINE], IDENTITIES[identity], host) for host in "ab")
    for body in (first, other):
        encoded = ParseDict(body, ExportLogsServiceRequest()).SerializeToString()
        post(shared_service, name, encoded, "log", content_type="application/x-protobuf")
    post(shared_service, name, first, "log")
    assert saved(shared_service, name) == count


@pytest.mark.parametrize("identity", ["uid", "vector", "filelog"])
@pytest.mark.parametrize("shape", ["plain", "otlp", "otlp with attributes"])
def test_an_identity_does_not_keep_a_trace_from_its_entry(shared_service, name, identity, shape):
    lines = [LINE, "java.io.IOException: full", "\tat a.B.c(B.java:1)"]
    plain = [{"message": line} | IDENTITIES[identity](number) for number, line in enumerate(lines)]
    body = plain if shape == "plain" else export(lines, IDENTITIES[identity], "a")
    post(shared_service, name, body, "log", None if shape == "otlp" else {"field": "message"})
    assert [match.text for match in shared_service.client.stream(name).find("cart saved")] == ["\n".join(lines)]
