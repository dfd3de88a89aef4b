"""Real shippers and the shipped configurations, behind a proxy that fails on demand."""

import os
import re
import shutil
import subprocess
import threading
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor

from tests.service.running import wait_until

DEPLOY = Path(__file__).parents[2] / "deploy"
SYSLOG_NG = shutil.which("syslog-ng", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
LOST_REPLY = "lost reply"


@pytest.fixture
def proxy(shared_service):
    """Each of its `faults`, a status or a lost reply, meets one request. `retries` counts bodies passed on again."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            status = fault = server.faults.pop(0) if server.faults else None
            if fault in (None, LOST_REPLY):
                status = shared_service.http.post(self.path, content=body, headers=self.headers.items()).status_code
                server.retries += body in stored
                stored.add(body)
            if fault != LOST_REPLY:
                self.send_response_only(status)
                self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.faults, server.retries, stored = [], 0, set()
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


def token_of(running):
    return running.http.headers["authorization"].removeprefix("Bearer ")


@contextmanager
def syslog_ng(folder, token):
    files = [part for option in "fRpc" for part in (f"-{option}", folder / option)]
    process = subprocess.Popen([SYSLOG_NG, "-F", "--no-caps", *files], env=os.environ | {"INDEXER_TOKEN": token})
    try:
        yield
    finally:
        process.terminate()
        process.wait(60)


@pytest.mark.skipif(not SYSLOG_NG, reason="needs syslog-ng, with its HTTP module")
def test_syslog_ng_loses_nothing(shared_service, proxy, tmp_path):
    configuration = (DEPLOY / "syslog-ng.conf").read_text().replace("/var/log/app", str(tmp_path))
    (tmp_path / "f").write_text(configuration.replace("8750/v1/streams/app", f"{proxy.server_port}/v1/streams/ng"))
    stream, written = shared_service.client.stream("ng", "log"), Counter()

    def write(file, *messages):
        entries = [f"2023-11-14T22:13:20Z INFO shipped {message}" for message in messages]
        written.update(entry[:100] for entry in entries)
        with (tmp_path / file).open("a") as log:
            log.write("".join(f"{entry}\n" for entry in entries))

    def check():
        wait_until(lambda: len(stream.find("shipped")) >= written.total())
        assert Counter(match.text[:100] for match in stream.find("shipped")) == written
        assert shared_service.settled("ng")["items"] == written.total()

    for number in range(150):
        write(f"{number}.log", "banner", f"file {number}")
    write("0.log", "long " * 20_000 + "end")
    proxy.faults = [429, 503, 401]
    with syslog_ng(tmp_path, token_of(shared_service)):
        check()
        assert len(stream.find("long end")) == 1
        proxy.faults = [LOST_REPLY]
        write("1.log", "failed\n\tat a.B.c(B.java:1)", "once")
        wait_until(lambda: proxy.retries)
        check()
        write("2.log", "before the rotation")
        (tmp_path / "2.log").rename(tmp_path / "2.log.1")
        write("2.log", "after it")
        check()


def test_the_opentelemetry_exporter_counts_once_with_ids(shared_service, proxy):
    url = f"http://127.0.0.1:{proxy.server_port}/v1/streams/otel-faults/v1/logs"
    exporter = OTLPLogExporter(url, headers={"Authorization": f"Bearer {token_of(shared_service)}"}, timeout=60)
    provider, proxy.faults = LoggerProvider(), [429, LOST_REPLY]
    provider.add_log_record_processor(BatchLogRecordProcessor(exporter))
    for number in range(101):
        provider.get_logger("test").emit(body="cart saved", attributes={"log.record.uid": str(number)})
    provider.force_flush()
    provider.shutdown()
    assert proxy.retries == 1
    assert len(shared_service.client.stream("otel-faults").find("cart saved")) == 101


def test_vector_holds_together_only_what_the_service_would_join(shared_service):
    rules = yaml.safe_load((DEPLOY / "vector.yaml").read_text())["sources"]["app"]["multiline"]
    first = "2023-11-14 22:13:20 ERROR cart failed"
    trace = ["Traceback (most recent call last):", '  File "a.py", line 1', "KeyError: 1", "Caused by: x", "\tat a.B"]
    assert re.search(rules["start_pattern"], first)
    assert [line for line in (first, "plain line", *trace) if re.search(rules["condition_pattern"], line)] == trace
    shared_service.http.post("/v1/streams/vector-trace/items?kind=log", json=[first, *trace])
    [match] = shared_service.client.stream("vector-trace").find("cart failed")
    assert match.text == "\n".join([first, *trace])
