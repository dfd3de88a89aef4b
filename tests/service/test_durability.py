"""A Redis of the operator's own: what is acknowledged is kept, through switchovers and failovers."""

import io
import os
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from rq.suspension import resume, suspend

from indexer import ServiceError, connect
from indexer.ingest.calls import make_batch
from indexer.store import fitness
from scripts.fault_run.machinery import DURABLE, Server, Watched, free_port, replicated
from tests.service.feeding import append
from tests.service.running import wait_until
from tests.support import command_environment, run_indexer, spelt

ROOT = Path(__file__).parents[2]


@contextmanager
def command(*arguments):
    with subprocess.Popen(
        [sys.executable, "-m", "indexer", *map(str, arguments)], env=command_environment()
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def add_at_once(stream, batch_id=None):
    return stream.add_batch(make_batch(stream.kind, ["x"]), batch_id=batch_id, patience=0)


def has_waitaof(server):
    return tuple(map(int, server.info()["redis_version"].split("."))) >= (7, 2)


def test_settings_that_reply_early_are_refused_without_waitaof(tmp_path):
    with Server(tmp_path, *DURABLE) as server:
        if has_waitaof(server):
            pytest.skip("this Redis has WAITAOF")
        stream = connect(server.url).stream("early", "words")
        for setting in (
            ("no-appendfsync-on-rewrite", "yes"),
            ("no-appendfsync-on-rewrite", "no", "appendfsync", "everysec"),
        ):
            server.redis.config_set(*setting)
            with pytest.raises(ServiceError, match="replies before a write is on disk"):
                connect(server.url)
        with pytest.raises(ServiceError, match="replies before a write is on disk"):  # a client from before, too
            wait_until(lambda: not add_at_once(stream))
        server.redis.config_set("appendfsync", "always")
        server.redis.execute_command("ACL", "SETUSER", "default", "-config")
        with pytest.raises(ServiceError, match="allow CONFIG GET"):
            connect(server.url)


def test_a_batch_is_acknowledged_only_once_it_is_on_disk(tmp_path, monkeypatch):
    """NEWER_REDIS_SERVER may name a program that has WAITAOF."""
    with Server(tmp_path, "--appendonly", "yes", program=os.environ.get("NEWER_REDIS_SERVER")) as server:
        if not has_waitaof(server):
            pytest.skip("this Redis lacks WAITAOF")
        server.redis.execute_command("ACL", "SETUSER", "default", "-config|get")
        stream = connect(server.url).stream("synced", "words")
        server.redis.config_set("appendfsync", "no")
        with monkeypatch.context() as impatient:
            impatient.setattr("indexer.store.connection._DISK_MILLISECONDS", 50)
            for _ in range(2):  # the second is a repeat, which itself writes nothing
                with pytest.raises(ServiceError, match=r"to disk in time.*not acknowledged"):
                    add_at_once(stream, "once")
        server.redis.config_set("appendfsync", "everysec")
        add_at_once(stream, "once")
        assert stream.stored.state().acknowledged == 1


def test_nothing_is_acknowledged_or_answered_that_a_replica_has_not_confirmed(tmp_path, monkeypatch):
    with replicated(tmp_path) as (primary, replica):
        stream = connect(f"{primary.url}?replicas=1").stream("copied", "words")
        stream.add(["x"])
        assert replica.redis.hget(stream.stored.keys.state, "acknowledged") == b"1"
        monkeypatch.setattr("indexer.store.connection._REPLICA_MILLISECONDS", 50)
        replica.process.send_signal(signal.SIGSTOP)
        stream.stored.store.patience = 0
        for attempt in (
            lambda: add_at_once(stream, "once"),
            lambda: add_at_once(stream, "once"),
            lambda: stream.phrases(1),
        ):
            with pytest.raises(ServiceError, match="0 of the 1 replicas"):
                attempt()


def test_workers_and_feeders_go_on_through_a_switchover_and_a_long_script(tmp_path):
    """The link stands for a name or a proxy, which leads new connections to the primary and leaves old ones alone."""
    link, log = tmp_path / "primary", tmp_path / "app.log"
    url = f"unix://{link}?replicas=1"
    with replicated(tmp_path) as (old, new), ExitStack() as stack:
        link.symlink_to(old.socket)
        append(log, 0, 2)
        stream = connect(url).stream("switched", "log")
        stack.enter_context(command("worker", "--url", url))
        feeder = stack.enter_context(command("feed", "switched", log, "--follow", "--url", url))

        def reaches(items):
            assert feeder.poll() is None
            try:
                return stream.phrases(1).records == items
            except ServiceError:
                return False

        def refusals(server, code):
            return server.redis.info("errorstats").get(f"errorstat_{code}", {}).get("count", 0)

        wait_until(lambda: reaches(2))
        new.redis.replicaof("NO", "ONE")
        old.redis.replicaof("127.0.0.1", new.port)
        append(log, 2, 4)
        wait_until(lambda: refusals(old, "READONLY") > 20)
        link.unlink()
        link.symlink_to(new.socket)
        wait_until(lambda: reaches(4))

        new.redis.config_set("busy-reply-threshold", 10)
        long_script = "local stop = redis.call('TIME')[1] + 2 while tonumber(redis.call('TIME')[1]) < stop do end"
        threading.Timer(0.1, append, [log, 4, 6]).start()
        new.redis.eval(long_script, 0)
        wait_until(lambda: reaches(6))


def test_failovers_under_load_lose_nothing(tmp_path):
    with ExitStack() as stack:
        watched, finished = Watched(tmp_path, stack), threading.Event()
        url = watched.url.replace("//", f"//127.0.0.1:{free_port()},")  # the first Sentinel is down
        with pytest.raises(ServiceError, match="the primary's name"):
            connect(url.replace("main", "other"))
        service = connect(url)
        stream = service.stream("failing", "words")
        stack.enter_context(command("worker", "--url", url))
        pool = stack.enter_context(ThreadPoolExecutor())
        stack.callback(finished.set)

        def produce(word):
            batches = 0
            while not finished.wait(0.01):
                stream.add([word])
                batches += 1
            return batches

        producers = {word: pool.submit(produce, word) for word in "ab"}
        for how in ("crash", "by hand"):
            before = service.store.retrying(stream.stored.state).acknowledged
            wait_until(lambda before=before: service.store.retrying(stream.stored.state).manifest.items > before + 9)
            watched.fail_over(how)
        finished.set()
        added = {word: producer.result() for word, producer in producers.items()}
        wait_until(lambda: service.status()["workers"])
        assert spelt(stream.phrases(1)) == added


def documented_acl():
    block = re.search(r"^user indexer (.*?)```", (ROOT / "docs" / "operations.md").read_text(), re.M | re.S)[1]
    return block.split()


def test_the_documented_acl_has_all_that_workers_check_for_and_that_scripts_call():
    checked = {name for names in fitness.COMMANDS.values() for name in names.split()}
    scripts = "".join(path.read_text() for path in (ROOT / "indexer" / "store" / "lua").iterdir())
    assert {name.lower() for name in re.findall(r"redis\.call\('(\w+)", scripts)} <= checked
    assert {f"+{name}" for name in checked} <= set(documented_acl())


def test_the_documented_acl_is_enough_and_a_hindered_worker_says_why(tmp_path):
    with Server(tmp_path, *DURABLE) as server:

        def grant(*rules):
            server.redis.execute_command("ACL", "SETUSER", "indexer", *rules)

        def label():
            return getattr(service.trouble(), "label", "ok")

        grant(*documented_acl())
        service = connect(url := server.url.replace("//", "//indexer:PASSWORD@"))
        with command("worker", "--url", url) as worker:
            stream, export = service.stream("allowed", "words"), io.BytesIO()
            stream.configure(keep_items=2)
            stream.add(["x y", "x y", "x y"])
            wait_until(lambda: label() == "ok")
            assert spelt(stream.patterns((0, 0), 0.4, 2))["x y"] == 2
            stream.export(export)
            service.import_stream("copy", io.BytesIO(export.getvalue()))
            service.drop("copy")
            assert server.redis.acl_log() == []

            grant("-xtrim")
            wait_until(lambda: label() == "workers lack permissions")
            shown = run_indexer("status", "--url", url, "--format", "table", status=1)
            assert "hindered" in shown.stdout
            assert "may not run: xtrim." in shown.stderr
            grant("+xtrim")
            suspend(server.redis)
            wait_until(lambda: label() == "workers suspended")
            with pytest.raises(ServiceError, match="rq resume"):
                wait_until(lambda: stream.add(["x"]) or not stream.phrases(1))
            resume(server.redis)
            assert stream.phrases(1, limit=1).records == 2

            suspend(server.redis)
            worker.terminate()
            assert worker.wait(20) == 0
        assert server.redis.acl_log() == []
