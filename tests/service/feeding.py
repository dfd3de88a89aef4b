"""Log files for a test to write, and ways to feed them."""

import subprocess
import sys
from contextlib import closing, contextmanager
from itertools import islice

from indexer.feed.feeder import Feeder
from indexer.ingest.files.finding import Files
from indexer.ingest.notes import Notes
from indexer.ingest.options import ReadOptions
from tests.service.running import wait_until


def lines(start, stop):
    return [f"2024-03-14 15:09:26 INFO line {number}" for number in range(start, stop)]


def append(path, start, stop):
    with path.open("a") as file:
        file.writelines(f"{line}\n" for line in lines(start, stop))


class Fed:
    """A stream of the test's own, and ways to feed it."""

    def __init__(self, service, name):
        self.service, self.name = service, name

    def feed(self, *arguments, **options):
        return self.service.run("feed", self.name, *arguments, **options).stderr

    def feeder(self, *paths, kind="log", follow=False, **options):
        options, notes = ReadOptions(**options), Notes()
        stream, files = self.service.client.stream(self.name, kind), Files(list(map(str, paths)), options, notes)
        return closing(Feeder(stream, files, options, notes, follow=follow, again=False).run())

    def feed_here(self, *paths, **options):
        with self.feeder(*paths, **options) as steps:
            list(steps)

    @contextmanager
    def process(self, *arguments, **options):
        command = [sys.executable, "-m", "indexer", "feed", self.name, *map(str, arguments)]
        with subprocess.Popen(command, env=self.service.environment, **options) as process:
            try:
                yield process
            finally:
                process.kill()

    def count(self):
        return self.service.client.status()["streams"].get(self.name, {}).get("acknowledged", 0)

    def texts(self):
        return [match.text for match in self.service.client.stream(self.name).find("line")]

    def reaches(self, count, steps=None):
        wait_until(lambda: (steps and list(islice(steps, 3)) is None) or self.count() >= count, 20)
