"""Queries, status and access over HTTP, and the commands that serve it."""

import json
import os
import signal
import socket
import subprocess
import sys

import httpx
import pytest
from openapi_spec_validator import validate
from prometheus_client.parser import text_string_to_metric_families

from indexer.base import listening
from indexer.store import keys, roster
from indexer.web.app import routes
from indexer.web.metrics import Metrics
from tests.service.running import signed_in, wait_until
from tests.support import run_indexer


@pytest.fixture(scope="module")
def http(shared_service):
    shared_service.client.stream("asked", "events").add(["a b c a b", "a b d", ["x y", "a"], ["x y", "a"]])
    return shared_service.http


@pytest.mark.parametrize(
    ("query", "parameters"),
    [
        ("phrases", {"min_docs": "50%", "closed": True, "sort": "support", "examples": 1}),
        ("phrases", {"min_docs": 2, "contains": '["x y"]', "since": "1h"}),
        ("patterns", {"gap": "0,1", "min_ratio": "1e-1", "max_length": 3, "maximal": True, "last": 3}),
        ("top", {"gap": "0,1", "k": 2, "max_length": 3, "beam": 1.5, "limit": 3}),
        ("count", {"gap": "0,3", "pattern": "a b", "nettree": True}),
        ("find", {"phrase": '["x y", "a"]'}),
    ],
)
def test_queries_answer_as_the_command_does(shared_service, http, query, parameters):
    flags = []
    for name, value in parameters.items():
        flags += ["-k" if name == "k" else f"--{name.replace('_', '-')}", *([] if value is True else [value])]
    expected = list(map(json.loads, shared_service.run(query, "--stream", "asked", *flags).stdout.splitlines()))
    got = http.get(f"/v1/streams/asked/{query}", params=parameters).json()
    assert got["rows"] == expected != []
    assert (got["exact"], got["version"]["items"]) == (query != "top", 4)
    assert http.post(f"/v1/streams/asked/{query}", json=parameters).json() == got


def test_supports_stay_exact_and_long_answers_whole(shared_service, http):
    shared_service.client.stream("http-run", "dna").add(["A" * 300])
    longest = http.get("/v1/streams/http-run/patterns?gap=0,9&min_ratio=0.5&max_length=25").json()["rows"][0]
    bins = http.get(f"/v1/streams/http-run/timeline?gap=0,9&over=position&pattern={'A' * 25}").json()["rows"]
    assert longest["support"] == sum(point["y"] for point in bins) == 168 * 10**24
    shared_service.client.stream("http-many", "words").add([f"w{number}" for number in range(9000)])
    assert len(http.get("/v1/streams/http-many/phrases?min_docs=1").json()["rows"]) == 9000


@pytest.mark.parametrize(
    ("path", "status", "remedy"),
    [
        ("asked/phrases", 400, "`min_docs` is missing"),
        ("asked/patterns?gap=0,1&max_length=2", 400, "`min_ratio` is missing"),
        ("asked/phrases?min-docs=2", 400, "min_docs"),
        ("asked/phrases?min_docs=2&min_docs=3", 400, "twice"),
        ("asked/phrases?min_docs=2&closed=maybe", 400, "true or false"),
        ("asked/top/watch?gap=3,1&k=1&max_length=2", 400, "1,3"),
        ("asked/phrases/watch?min_docs=2&interval=nan", 400, "seconds"),
        ("absent/phrases?min_docs=2", 404, "?kind="),
        ("absent/phrases/watch?min_docs=2", 404, "?kind="),
        ("a b/phrases?min_docs=2", 400, "letters"),
        ("asked/nothing", 404, "/openapi.json"),
    ],
)
def test_a_wrong_call_gets_cause_and_remedy(http, path, status, remedy):
    reply = http.get(f"/v1/streams/{path}")
    assert reply.status_code == status
    assert remedy in reply.json()["error"]


def test_notes_name_parameters(http):
    notes = http.get("/v1/streams/asked/phrases?min_docs=2&last=1").json()["notes"]
    assert "`patterns` with `gap=0,0`" in notes[-1]


def test_no_json_value_breaks_a_query(http):
    given = {"min_docs": 2, "gap": "0,1", "min_ratio": 0.1, "max_length": 2, "k": 1, "pattern": "a", "phrase": "a"}
    for path, operations in http.get("/openapi.json").json()["paths"].items():
        if {"get", "post"} <= operations.keys():
            names = [parameter["name"] for parameter in operations["get"]["parameters"][1:]]
            usual = {name: given[name] for name in names if name in given}
            for name in names:
                for value in ([], [[]], {"a": 1}, -1, 1e300, True, " ", "[1.5]"):
                    reply = http.post(path.format(name="asked"), json=usual | {name: value})
                    assert reply.status_code in (200, 400), (path, name, value, reply.text)


def test_streams_can_be_created_read_and_dropped(http):
    assert http.put("/v1/streams/managed?kind=events&keep_items=5&keep=1h").json()["keep_seconds"] == 3600
    assert http.get("/v1/streams/managed").json()["keep_items"] == 5
    http.post("/v1/streams/managed/items", json=["a"])
    assert wait_until(lambda: http.get("/v1/streams").json()["streams"]["managed"]["rate"]) > 0
    assert len(http.get("/v1/status").json()["workers"]) == 2
    assert [http.delete("/v1/streams/managed").status_code for _ in range(2)] == [200, 404]


@pytest.mark.parametrize("setting", ["keep=soon", "keep_items=-1", "keep_items=5&keep=7"])
def test_a_refused_setting_creates_no_stream(http, setting):
    assert http.put(f"/v1/streams/unmade?kind=words&{setting}").status_code == 400
    assert http.get("/v1/streams/unmade").status_code == 404


def test_the_metrics_forget_a_dropped_stream(shared_service, http):
    for records in (["a", "b"], ["c"]):
        http.post("/v1/streams/passing/items?kind=words", json=records)
        assert f'records_total{{outcome="accepted",stream="passing"}} {len(records)}.0' in http.get("/metrics").text
        shared_service.client.drop("passing")
    assert "passing" not in http.get("/metrics").text


def test_metrics(http):
    http.get("/v1/streams/asked/phrases?min_docs=2")
    families = {family.name: family.samples for family in text_string_to_metric_families(http.get("/metrics").text)}
    for name, value in {"items": 4, "acknowledged_items": 4, "backlog_items": 0, "lag_seconds": 0}.items():
        assert [s.value for s in families[f"indexer_stream_{name}"] if s.labels["stream"] == "asked"] == [value]
    assert any(s.labels == {"query": "phrases"} and s.value for s in families["indexer_query_seconds"])
    assert families["indexer_redis_memory_bytes"][0].value > 0


def test_the_description_is_valid_and_every_route_in_it_needs_the_token(http):
    described = http.get("/openapi.json").json()
    validate(described)
    operations = {(method.upper(), path) for path, methods in described["paths"].items() for method in methods}
    served = {(method, route.path) for route in routes(None, Metrics(None)) for method in route.methods - {"HEAD"}}
    assert operations == served
    with httpx.Client(base_url=http.base_url, trust_env=False) as stranger:
        for method, path in operations:
            for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": b"Bearer \xe9"}):
                reply = stranger.request(method, path.format(name="asked"), headers=headers)
                assert reply.status_code == (200 if path == "/healthz" else 401)


def test_other_pages_cannot_call(http):
    for headers in ({"Origin": "http://localhost:1"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        reply = http.get("/v1/status", headers=headers)
        assert (reply.status_code, reply.headers.get("access-control-allow-origin")) == (403, None)
    assert http.get("/v1/status", headers={"Origin": str(http.base_url).rstrip("/")}).status_code == 200


def test_the_token_is_private_and_lasts_and_the_port_is_loopback(own_service):
    running = own_service("--workers", "0")
    token = running.folder / "token"
    assert token.stat().st_mode & 0o077 == 0
    first = token.read_text().strip()
    assert running.link.startswith("http://127.0.0.1:")
    assert running.restart().link.endswith(f"/#token={first}")


def test_a_given_token_stays_out_of_the_log(own_service):
    running = own_service("--workers", "0", INDEXER_TOKEN="chosen-secret")
    assert running.http.get("/v1/status", headers={"Authorization": "Bearer chosen-secret"}).status_code == 200
    assert "chosen-secret" not in running.log.read_text()


def test_only_a_terminal_is_shown_the_token(shared_service):
    file = shared_service.folder / "token"
    token, logged = file.read_text().strip(), shared_service.log.read_text()
    assert str(file) in logged
    assert token not in logged

    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "indexer", "web", "--port", "0"]
    with subprocess.Popen(command, env=shared_service.environment, stderr=terminal) as web, os.fdopen(screen) as shown:
        os.close(terminal)
        try:
            assert shown.readline().endswith(f"/#token={token}\n")
        finally:
            web.terminate()


def test_the_web_server_is_started_again_on_its_port(own_service):
    running = own_service("--workers", "0")
    web = subprocess.check_output(["pgrep", "-P", str(running.process.pid), "-f", "indexer web"])
    os.kill(int(web), signal.SIGKILL)
    wait_until(lambda: "The web server ended" in running.log.read_text())
    assert running.http.get("/v1/streams").json() == {"streams": {}}


def test_a_query_is_abandoned_when_its_caller_hangs_up(own_service):
    running = own_service("--workers", "0")
    running.client.stream("unanswered", "words")
    store = running.client.store

    def tickets():
        """Of queries that are open, while a worker that never answers stays alive."""
        roster.beat(store, roster.WorkerInfo("mute", 0, "", 1, "", 0))
        return store.redis.keys(keys.ticket("*"))

    assert not tickets()
    request = f"GET /v1/streams/unanswered/size HTTP/1.1\r\nAuthorization: {running.http.headers['authorization']}"
    with socket.create_connection((running.http.base_url.host, running.http.base_url.port)) as caller:
        caller.sendall(f"{request}\r\nHost: localhost\r\n\r\n".encode())
        wait_until(tickets)
    wait_until(lambda: not tickets())


def test_a_busy_port_is_an_error_only_if_it_was_asked_for(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for command in ("serve", "web"):
            assert "another --port" in run_indexer(command, "--port", port, "--data", tmp_path, status=2).stderr
        monkeypatch.setattr(listening, "DEFAULT_PORT", port)
        with listening.listen("127.0.0.1", None) as other:
            assert other.getsockname()[1] != port


def test_web_serves_alone_without_numba(shared_service, http, tmp_path):
    log, url = tmp_path / "log", shared_service.client.store.address
    command = [sys.executable, "-X", "importtime", "-m", "indexer", "web", "--url", url, "--port", "0"]
    environment = shared_service.environment | {"INDEXER_TOKEN": "chosen-secret"}
    with log.open("w") as errors, subprocess.Popen(command, env=environment, stderr=errors) as web:
        try:
            wait_until(lambda: "Ready" in log.read_text())
            with signed_in(log, "chosen-secret")[1] as own:
                assert own.post("/v1/streams/alone/items?kind=words", json=["x", "x"]).status_code == 200
                assert own.get("/v1/streams/alone/phrases/lengths?min_docs=2").json()["rows"] == [{"x": 1, "y": 1}]
                assert own.get("/v1/status", headers=http.headers).status_code == 401
        finally:
            web.terminate()
    assert web.returncode == 0
    assert "uvicorn" in log.read_text()
    assert "numba" not in log.read_text()
    assert "chosen-secret" not in log.read_text()


def test_help_loads_no_framework():
    command = [sys.executable, "-X", "importtime", "-m", "indexer", "--help"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert [name for name in ("click", "starlette", "uvicorn", "protobuf") if name in loaded] == ["click"]
