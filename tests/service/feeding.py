"""Log files for a test to write, and ways to feed them."""

import gzip
import os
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


def rotate(log, copies=2, *, truncate=False):
    """As logrotate does with `delaycompress`."""
    for number in range(copies - 1, 1, -1):
        if (older := log.with_name(f"{log.name}.{number}.gz")).exists():
            older.replace(log.with_name(f"{log.name}.{number + 1}.gz"))
    if (first := log.with_name(f"{log.name}.1")).exists():
        compress(first, log.with_name(f"{log.name}.2.gz"))
    if truncate:
        first.write_bytes(log.read_bytes())
        log.write_text("")
    else:
        log.rename(first)


def compress(file, packed):
    packed.write_bytes(gzip.compress(file.read_bytes()))
    os.utime(packed, ns=(file.stat().st_atime_ns, file.stat().st_mtime_ns))
    file.unlink()


def keeping(fed, items):
    stream = fed.service.client.stream(fed.name, "log")
    stream.configure(keep_items=items)
    return stream


def checkpoints(stream):
    """Their number, once the retention has been applied."""
    stream.phrases(1)
    return len(stream.stored.offsets())


class Fed:
    """A stream of the test's own, and ways to feed it."""

    def __init__(self, service, name):
        self.service, self.name, self.notes = service, name, Notes()

    def feed(self, *arguments, **options):
        return self.service.run("feed", self.name, *arguments, **options).stderr

    def feeder(self, *paths, kind="log", follow=False, **options):
        options, notes = ReadOptions(**options), Notes()
        self.notes = notes
        stream, files = self.service.client.stream(self.name, kind), Files(list(map(str, paths)), options, notes)
        return closing(Feeder(stream, files, options, notes, follow=follow, again=False).run())

    def feed_here(self, *paths, **options):
        """Returns the notes."""
        with self.feeder(*paths, **options) as steps:
            list(steps)
        return " ".join(self.notes.untold(totals=True))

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
