"""Reading files in the test's own process."""

import math

from indexer import InputError
from indexer.cli.wording import in_flags
from indexer.ingest.files import reading
from indexer.ingest.files.finding import Files
from indexer.ingest.notes import Notes
from indexer.ingest.options import ReadOptions
from indexer.model.items import Batch
from indexer.model.kinds import kind_named


class Read:
    """What the files hold: their kind, items, records and notes. Messages are worded as the command words them."""

    def __init__(self, *paths, **options):
        try:
            self._read(paths, **options)
        except InputError as error:
            raise type(error)(in_flags(str(error))) from None

    def _read(self, paths, kind=None, layout=None, **options):
        options, notes = ReadOptions(**options), Notes()
        files = Files(list(map(str, paths)), options, notes)
        self.kind = kind or files.kind(masked=bool(layout)) or "words"
        batch = Batch.joined(
            [Batch.of([]), *reading.read_batches(files, kind_named(self.kind, None, layout), options, notes)]
        )
        self.contents, self.keys, self.ids = batch.contents, batch.keys, batch.ids
        self.times = [None if math.isnan(time) else time for time in batch.times.tolist()]
        self.notes, self.batch = in_flags(" ".join(notes.untold(totals=True))), batch
        records = {}
        for number, (content, key) in enumerate(zip(self.contents, self.keys, strict=True)):
            records.setdefault(number if key is None else key, []).append(content)
        self.records = list(records.values())


def saved(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
