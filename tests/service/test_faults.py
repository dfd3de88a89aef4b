"""Workers and Redis die, queries are given up, and Redis is set up badly."""

import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from indexer import ServiceError, connect
from tests.service.running import wait_until
from tests.support import command_environment, run_indexer, spelt
from workers.private_redis import redis_program


def busy_workers(running):
    return [worker["pid"] for worker in running.client.status()["workers"] if worker["busy"]]


def test_a_short_run_of_random_faults_loses_nothing():
    command = [sys.executable, "-m", "scripts.fault_run", "--faults", "11"]
    done = subprocess.run(
        command, cwd=Path(__file__).parents[2], env=command_environment(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "none lost or counted twice" in done.stdout


def test_serve_replaces_dead_workers_and_workers_outlive_redis(own_service):
    running = own_service()
    stream = running.client.stream("steady", "words")
    stream.add(["x", "x"])
    assert spelt(stream.phrases(2)) == {"x": 2}
    dead = set(running.worker_pids())
    running.kill_workers()
    stream.add(["x"])
    assert spelt(stream.phrases(2)) == {"x": 3}

    wait_until(lambda: len(pids := running.worker_pids()) == 2 and not dead.intersection(pids))
    workers = running.worker_pids()
    os.kill(running.redis_pid(), signal.SIGKILL)
    stream.add(["x"])
    assert spelt(stream.phrases(2)) == {"x": 4}
    wait_until(lambda: running.worker_pids() == workers)


def test_a_slow_query_holds_up_no_other_stream_and_stops_when_given_up(own_service):
    running = own_service()
    genome = running.client.stream("genome", "dna")
    genome.append("".join(random.Random(0).choices("ACGT", k=3_000_000)), key="one")
    asking = ["--stream", "genome", "--gap", "0,40", "--min-ratio", "1e-6", "--max-length", "12"]
    with subprocess.Popen([sys.executable, "-m", "indexer", "patterns", *asking], env=running.environment) as client:
        try:
            wait_until(lambda: busy_workers(running))
            for name in "abcdef":
                stream = running.client.stream(name, "words")
                stream.add(["x", "x"])
                assert spelt(stream.phrases(2)) == {"x": 2}
            assert client.poll() is None
        finally:
            client.kill()
    wait_until(lambda: not busy_workers(running), 20)
    assert "stopped after 1 s" in running.run("patterns", *asking, "--timeout", 1, status=1).stderr
    wait_until(lambda: not busy_workers(running), 20)


def test_a_query_survives_the_death_of_its_worker(own_service):
    running, sequence = own_service(INDEXER_THREADS="1"), "".join(random.Random(0).choices("ACGT", k=1_500_000))
    genome = running.client.stream("genome", "dna")
    genome.append(sequence, key="one")
    running.settled("genome")
    wait_until(lambda: not busy_workers(running))
    with ThreadPoolExecutor(1) as pool:
        asked = pool.submit(genome.patterns, (9, 12), 1e-5, 9)
        os.kill(wait_until(lambda: busy_workers(running))[0], signal.SIGKILL)
        result = asked.result()
    assert sum(row.support for row in result if len(row.pattern) == 7) == (len(sequence) - 6 * 11.5) * 4**6


def test_a_worker_keeps_its_streams_within_its_memory_budget(own_service):
    running = own_service("--workers", "1", INDEXER_WORKER_MB="2")
    for _ in range(2):
        for name in "abcd":
            stream = running.client.stream(name, "words")
            stream.add([f"{name} " * 50_000])
            assert stream.count([name], (0, 0)).support == 50_000 * stream.phrases(9).records
    wait_until(lambda: 0 < running.client.status()["workers"][0]["memory"] <= 2 << 20)


@contextmanager
def plain_redis(*settings):
    """A Redis as an operator might run it. Yields its socket's path."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "redis.sock"
        command = [redis_program(), "--dir", folder, "--port", "0", "--unixsocket", path, "--save", "", *settings]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
            try:
                wait_until(path.exists)
                yield path
            finally:
                server.terminate()


DURABLE = ["--appendonly", "yes", "--appendfsync", "always"]


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        (["--appendonly", "no"], "appendonly yes"),
        (["--appendfsync", "no"], "appendfsync always"),
        (["--maxmemory-policy", "allkeys-lru"], "noeviction"),
        (["--maxmemory-policy", "volatile-lru"], "noeviction"),
    ],
)
def test_a_redis_that_could_lose_data_needs_an_opt_in(monkeypatch, settings, remedy):
    with plain_redis(*DURABLE, *settings) as path:
        with pytest.raises(ServiceError, match=remedy):
            connect(f"unix://{path}")
        assert remedy in run_indexer("worker", "--url", f"unix://{path}", status=1).stderr
        monkeypatch.setenv("INDEXER_ALLOW_DATA_LOSS", "1")
        assert connect(f"unix://{path}").streams() == []


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_tls_and_a_password_work_and_the_password_is_never_printed(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    request = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-keyout",
        key,
        "-out",
        certificate,
        *subject,
    ]
    subprocess.run(request, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    tls = ["--tls-port", str(port), "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
    url = f"rediss://:hunter2@localhost:{port}/0?ssl_ca_certs={certificate}"
    monkeypatch.setenv("INDEXER_ALLOW_DATA_LOSS", "1")  # before 7.2, a Redis without CONFIG cannot show its settings
    environment = command_environment(INDEXER_URL=url, INDEXER_ALLOW_DATA_LOSS="1")
    hosted = ["--appendonly", "yes", "--rename-command", "CONFIG", "HIDDEN"]
    with plain_redis("--bind", "127.0.0.1", *hosted, "--requirepass", "hunter2", *tls):
        command = [sys.executable, "-m", "indexer", "worker"]
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as worker:
            try:
                wait_until(lambda: connect(url).status()["workers"])
                runs = [
                    run_indexer("feed", "secure", "-", input="x\nx\n", env=environment),
                    run_indexer("status", env=environment),
                    run_indexer("status", "--format", "table", env=environment),
                    run_indexer("status", "--url", url.replace("hunter2", "hunter22"), status=1),
                ]
                assert spelt(connect(url).stream("secure").phrases(2)) == {"x": 2}
            finally:
                worker.terminate()
            logged = worker.communicate()[1]
    runs.append(run_indexer("status", env=environment, status=1))
    assert "refused the password" in runs[3].stderr
    assert "hunter2" not in logged + "".join(run.stdout + run.stderr for run in runs)
