"""Standing queries against the service: the command, and server-sent events."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

from tests.service.running import wait_until


@contextmanager
def watching(running, *arguments, stdout=subprocess.PIPE, **environment):
    command = [sys.executable, "-m", "indexer", "watch", *arguments, "--interval", "0.05"]
    with subprocess.Popen(command, env=running.environment | environment, stdout=stdout) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def read_through(screen, text):
    shown = b""
    while text not in shown:
        shown += os.read(screen, 4096)
    return shown.decode()


def events(response):
    return (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data:"))


def brief(event):
    return event["event"], " ".join(event.get("pattern", ())), event.get("support")


def test_the_command_prints_events_and_outlasts_a_restart(own_service):
    running = own_service("--workers", "1")
    stream = running.client.stream("moving", "words")
    stream.add(["a b", "a c"])
    with watching(running, "phrases", "--stream", "moving", "--min-docs", "2") as process:
        printed = (brief(json.loads(line)) for line in process.stdout)
        assert next(printed) == ("entered", "a", 2)
        stream.add(["a d"])
        assert next(printed) == ("changed", "a", 3)
        running.restart()
        stream.add(["a b"])
        assert [next(printed), next(printed)] == [("left", "a", 3), ("entered", "a b", 2)]


def test_a_terminal_gets_a_live_table_in_which_text_stays_text(shared_service):
    stream = shared_service.client.stream("on-screen", "events")
    stream.add(["first"])
    screen, terminal = pty.openpty()
    arguments = ("top", "--stream", "on-screen", "--gap", "0,0", "-k", "3", "--max-length", "1")
    with watching(shared_service, *arguments, stdout=terminal):
        os.close(terminal)
        assert "first" in read_through(screen, b"Showing 1 of 1")
        stream.add(["\x1b]0;title\x07"])
        [line] = [line for line in read_through(screen, b"Showing 2 of 2").splitlines() if "title" in line]
    os.close(screen)
    assert line.startswith("\x1b[K+")
    assert line.endswith(r"\x1b]0;title\x07")


def test_server_sent_events(shared_service):
    stream, http = shared_service.client.stream("sent", "words"), shared_service.http
    with http.stream("GET", "/v1/streams/sent/phrases/watch?min_docs=2&interval=0.05") as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        sent = map(brief, events(response))
        assert next(sent) == ("synced", "", None)
        stream.add(["x", "x"])
        assert [next(sent), next(sent)] == [("entered", "x", 2), ("synced", "", None)]
        shared_service.client.drop("sent")
        assert list(sent) == [("error", "", None)]


def test_templates_are_watched_by_the_command_and_over_http(shared_service):
    stream = shared_service.client.stream("watched-log", "log")
    stream.add(["INFO:root:cart 1 saved", "WARN:root:disk 1 slow"])
    path = "/v1/streams/watched-log/templates/watch?where=level>=warn&where=level<fatal&interval=0.05"
    with (
        watching(shared_service, "templates", "--stream", "watched-log", "--level", "warn") as process,
        shared_service.http.stream("GET", path) as response,
    ):
        sources = map(json.loads, process.stdout), (event for event in events(response) if "template" in event)

        def told():
            printed, sent = map(next, sources)
            assert printed == sent
            return sent["event"], sent["template"], sent["support"], sent["level"]

        assert told() == ("entered", "disk <*> slow", 1, "warn")
        stream.add(["INFO:root:cart 2 saved", "ERROR:root:disk 2 slow"])
        assert told() == ("changed", "disk <*> slow", 2, "error")


def test_the_live_table_of_templates_fits_and_accounts_for_the_rest(shared_service):
    stream = shared_service.client.stream("log-on-screen", "log")
    stream.add(["WARN: " + "very " * length + "long" for length in range(40)])
    screen, terminal = pty.openpty()
    size = {"COLUMNS": "70", "LINES": "12"}
    with watching(shared_service, "templates", "--stream", "log-on-screen", stdout=terminal, **size):
        os.close(terminal)
        lines = re.sub(r"\x1b\[[?\d]*\w", "", read_through(screen, b"Ctrl-C")).strip().splitlines()
    os.close(screen)
    assert lines[-2].split() == ["34", "85.0%", "warn", "in", "34", "other", "templates"]
    assert (len(lines), max(map(len, lines)) <= 70) == (11, True)


def test_a_watch_ends_when_its_caller_leaves(shared_service):
    shared_service.client.stream("left-alone", "words")
    http = shared_service.http
    with http.stream("GET", "/v1/streams/left-alone/phrases/watch?min_docs=2"):
        wait_until(lambda: "indexer_http_watchers 1.0" in http.get("/metrics").text)
    wait_until(lambda: "indexer_http_watchers 0.0" in http.get("/metrics").text, 10)


def test_asking_for_the_headers_starts_no_watch(shared_service):
    shared_service.client.stream("headed", "words")
    reply = shared_service.http.head("/v1/streams/headed/phrases/watch?min_docs=2")
    assert reply.headers["content-type"].startswith("text/event-stream")
    assert shared_service.http.get("/healthz").status_code == 200  # on the same connection


def test_the_demo_moves_within_bounds_and_stops_cleanly_while_watched(own_service):
    running = own_service("--demo")
    assert "?stream=demo-log" in running.link
    assert all(stream["keep_items"] for stream in running.client.status()["streams"].values())
    with running.http.stream("GET", "/v1/streams/demo-news/phrases/watch?min_docs=20") as response:
        sent = events(response)
        first, second = (next(event for event in sent if event["event"] == "synced") for _ in range(2))
        assert second["version"]["items"] > first["version"]["items"]
        running.process.send_signal(signal.SIGINT)
        list(sent)  # raises if the connection is cut, and not ended
    assert running.process.wait(60) == 0
    assert running.log.read_text().splitlines()[-1].startswith("Ready")
