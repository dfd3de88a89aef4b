"""A real `indexer serve`, with its Redis and worker processes."""

import os
import re
import signal
import subprocess
import sys
import time

import httpx

from indexer import ServiceError, connect
from tests.support import command_environment, run_indexer


def wait_until(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def signed_in(log, token):
    """The link that signs in to the server of this log, and an HTTP client that has the token."""
    page = re.search(r"Dashboard: (\S+)", log.read_text())[1]
    headers = {"Authorization": f"Bearer {token}"}
    http = httpx.Client(base_url=page.partition("?")[0], headers=headers, timeout=120, trust_env=False)
    return f"{page}#token={token}", http


class RunningService:
    def __init__(self, folder, *arguments, **environment):
        self.folder, self.arguments = folder, arguments
        self.environment = command_environment(INDEXER_DATA=str(folder), **environment)
        self.log = folder.with_name(folder.name + ".log")

    def start(self):
        command = [sys.executable, "-m", "indexer", "serve", *self.arguments]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, env=self.environment, stderr=log)
        wait_until(lambda: "Ready" in self.log.read_text() or self.process.poll() is not None, 300)
        assert self.process.poll() is None, self.log.read_text()
        self.client = connect(data=self.folder)
        token = self.environment.get("INDEXER_TOKEN") or (self.folder / "token").read_text().strip()
        self.link, self.http = signed_in(self.log, token)
        return self

    def stop(self, signal_number=signal.SIGINT):
        self.process.send_signal(signal_number)
        status = self.process.wait(60)
        if hasattr(self, "http"):
            self.http.close()
        return status

    def restart(self):
        assert self.stop() == 0
        return self.start()

    def run(self, *arguments, **options):
        return run_indexer(*arguments, env=self.environment, **options)

    def worker_pids(self):
        return [worker["pid"] for worker in self.client.status()["workers"]]

    def redis_pid(self):
        return self.client.status()["redis"]["pid"]

    def kill_workers(self):
        for pid in self.worker_pids():
            os.kill(pid, signal.SIGKILL)

    def settled(self, name):
        """The stream's status, once nothing is pending."""

        def status():
            try:
                stream = self.client.status()["streams"][name]
            except ServiceError:
                return None
            return None if stream["pending"] else stream

        return wait_until(status)

    __enter__ = start

    def __exit__(self, *error):
        self.stop()
