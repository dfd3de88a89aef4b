"""Reading one source, block by block, from its start or from where an earlier reading stopped."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from indexer.base import limits
from indexer.ingest.files.finding import Files
from indexer.ingest.files.source import STANDARD_INPUT, Source, UnreadableTextError
from indexer.ingest.formats.choosing import reader_for
from indexer.ingest.formats.reader import Next, Place, Reader, too_long
from indexer.ingest.formats.text import CharacterReader
from indexer.ingest.notes import Notes
from indexer.ingest.options import ReadOptions
from indexer.ingest.records import Records
from indexer.model.items import Batch, generated_key
from indexer.model.kinds import Kind

_HEAD = 1 << 16
_PAUSE_SECONDS = 0.3
"""How long a live entry waits for lines that continue it."""
_STILL_SECONDS = 60
"""The last entry of a file that has been still for this long waits for nothing."""
FEEDING_BLOCK = 3 << 19
_MINING_BLOCK = 8 << 20


@dataclass(frozen=True)
class Intake:
    """What all the sources of one call share."""

    kind: Kind
    options: ReadOptions
    notes: Notes
    records: Records
    block: int
    """Bytes read at once."""
    follow: bool = False


class Reading:
    def __init__(self, source: Source, intake: Intake, state: dict[str, Any] | None = None) -> None:
        self.source, self._intake = source, intake
        self.state = state or {"file_key": generated_key()}
        """With the number of characters used, it is all that is needed to go on."""
        self.ended = False
        self.idle = False
        """The last step found nothing new."""
        self._place = Place(source.name)
        self._unread, self._last_line_at, self._paused = "", time.monotonic(), False
        self._reader: Reader | None = None
        self._growing = intake.follow and source.can_grow

    def skip(self, characters: int) -> Iterator[str]:
        """Pass over so many characters, or all there are, and give them in blocks."""
        while characters and (self._unread or self._fill(self._growing) or not self.source.exhausted):
            skipped = self._use(min(characters, len(self._unread)))
            characters -= len(skipped)
            yield skipped

    def step(self, *, last: bool = False) -> tuple[Batch, str]:
        """The next items, and the text that they used up. With `last`, a growing file ends where it ends now."""
        growing = self._growing and not last
        self.idle = not self._fill(growing) and (self.source.exhausted or not self.source.is_file)
        if self.source.exhausted and not growing:
            return self.finish()
        if self.source.exhausted and not self.idle and self.source.seconds_unchanged() > _STILL_SECONDS:
            return self._take(Next.PAUSE)
        if not self.idle:
            return self._take(Next.MORE)
        if self._paused or time.monotonic() - self._last_line_at < _PAUSE_SECONDS:
            return Batch.of([]), ""
        self._paused = True
        return self._take(Next.PAUSE)

    def finish(self) -> tuple[Batch, str]:
        """Whatever has been read and not used yet."""
        self.ended = True
        return self._take(Next.END)

    def _fill(self, growing: bool) -> bool:
        intake = self._intake
        try:  # a long value is offered again each time, so its blocks double
            size = max(intake.block, len(self._unread))
            text = self.source.read(size, lenient=intake.kind.is_log or intake.follow, growing=growing)
        except UnreadableTextError as error:
            raise self._place.error(self._unread.count("\n") + error.lines, error) from None
        self._unread += text
        if "\n" in text:
            self._last_line_at, self._paused = time.monotonic(), False
        return bool(text)

    def _take(self, then: Next) -> tuple[Batch, str]:
        intake, text = self._intake, self._unread
        if self._reader is None:
            head = text.lstrip()[:_HEAD]
            if not head or ("\n" not in head and len(head) < _HEAD and then is not Next.END):
                return Batch.of([]), self._use(0)
            how = intake.kind, intake.options, intake.notes, self._place, self.state
            self._reader = reader_for(head, self.source.suffix, *how)
        batch, used = self._reader.take(text, then)
        if len(text) - used > limits.MAX_ITEM_SIZE:
            raise self._place.error(text.count("\n", 0, used), too_long())
        if (intake.kind.is_log or intake.follow) and (first := text.find("\ufffd", 0, used)) >= 0:
            outcome = "They are read as \ufffd. If the file is not UTF-8, give --encoding."
            where = self._place.at(text.count("\n", 0, first))
            intake.notes.count("Bytes that are not text", text.count("\ufffd", 0, used), where, outcome)
        chunked = isinstance(self._reader, CharacterReader)
        return intake.records.keyed(batch, self.state["file_key"], chunked=chunked), self._use(used)

    def _use(self, characters: int) -> str:
        used, self._unread = self._unread[:characters], self._unread[characters:]
        self._place.line += used.count("\n")
        return used


def check_start(files: Files, kind: Kind, options: ReadOptions, *, follow: bool) -> None:
    """Refuse a first file whose start cannot be read in this way, before anything is made for it."""
    for path in files.paths[:1]:
        if path != STANDARD_INPUT and Path(path).is_file():
            with closing(files.open(path)) as source:
                Reading(source, Intake(kind, options, Notes(), Records(kind, options), FEEDING_BLOCK, follow)).step()


def read_batches(files: Files, kind: Kind, options: ReadOptions, notes: Notes) -> Iterator[Batch]:
    """All the items of all the files, with those of small files gathered."""
    intake = Intake(kind, options, notes, Records(kind, options), _MINING_BLOCK)
    gathered, size = [], 0
    for path in files.paths:
        with closing(files.open(path)) as source:
            reading = Reading(source, intake)
            while not reading.ended:
                batch, used = reading.step()
                gathered += [batch] if len(batch) else []
                size += len(used)
                if gathered and 2 * size >= _MINING_BLOCK:
                    yield gathered[0] if len(gathered) == 1 else Batch.joined(gathered)
                    gathered, size = [], 0
    if gathered:
        yield Batch.joined(gathered)
