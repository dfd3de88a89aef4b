"""The limits on connections and event streams."""

import socket
import threading
from contextlib import ExitStack, suppress

import pytest
import uvicorn
from starlette.responses import Response

from indexer.web import connections
from indexer.web.bounds import MAX_HEAD_BYTES, MAX_WATCHED_ROWS, MAX_WATCHES
from tests.service.running import wait_until

REQUEST = b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"


@pytest.fixture
def serve():
    """Starts a server that answers 200 to everything, and gives a function that connects to it."""
    with ExitStack() as stack:

        def start(idle_seconds=60):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            settings = {"timeout_keep_alive": idle_seconds, "lifespan": "off", "log_config": None}
            server = uvicorn.Server(uvicorn.Config(Response(), http=connections.Connection, **settings))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return lambda: stack.enter_context(socket.create_connection(listener.getsockname(), timeout=60))

        yield start


def status_of(caller):
    caller.sendall(REQUEST)
    return int(caller.recv(4096).split()[1])


def test_a_connection_too_many_is_refused_and_the_others_go_on(serve, monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 2)
    connect = serve()
    first, second = connect(), connect()
    assert status_of(first) == status_of(second) == 200
    assert connect().makefile("rb").read().startswith(b"HTTP/1.1 503")
    assert status_of(first) == 200
    second.close()
    wait_until(lambda: status_of(connect()) == 200)


@pytest.mark.parametrize("sent", [b"", REQUEST[:9]])
def test_a_connection_without_a_request_is_closed(serve, sent):
    caller = serve(idle_seconds=0.2)()
    caller.sendall(sent)
    assert caller.recv(4096) == b""


def test_a_head_without_end_is_refused(serve):
    caller = serve()()
    with suppress(ConnectionError):
        caller.sendall(b"GET / HTTP/1.1\r\nCookie: " + b"x" * MAX_HEAD_BYTES)
    assert caller.recv(4096).startswith(b"HTTP/1.1 400")


def test_event_streams_are_limited_and_give_their_place_back(shared_service):
    shared_service.client.stream("crowded", "words")
    http, path = shared_service.http, "/v1/streams/crowded/phrases/watch?min_docs=2&interval=60"
    request = f"GET {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: {http.headers['authorization']}\r\n\r\n"
    wait_until(lambda: "indexer_http_watchers 0.0" in http.get("/metrics").text)
    with ExitStack() as stack:
        for _ in range(MAX_WATCHES):
            caller = stack.enter_context(socket.create_connection((http.base_url.host, http.base_url.port)))
            caller.sendall(request.encode())
            assert caller.recv(4096).startswith(b"HTTP/1.1 200")
        refused = http.get(path)
        assert (refused.status_code, "event streams" in refused.json()["error"]) == (429, True)
    wait_until(lambda: "indexer_http_watchers 0.0" in http.get("/metrics").text)
    assert http.head(path).status_code == 200


def test_an_event_stream_of_too_many_rows_is_refused(shared_service):
    shared_service.client.stream("wide", "words").add([f"w{number}" for number in range(MAX_WATCHED_ROWS + 1)])
    refused = shared_service.http.get("/v1/streams/wide/phrases/watch?min_docs=1")
    assert (refused.status_code, "Give `limit`" in refused.json()["error"]) == (400, True)
    assert shared_service.http.head("/v1/streams/wide/phrases/watch?min_docs=1&limit=10").status_code == 200
