"""Reading one source, block by block, from its start or from where an earlier reading stopped."""

import json
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import filterfalse
from typing import TYPE_CHECKING, Any, cast

from indexer.base import limits
from indexer.base.errors import InputError
from indexer.ingest.files.finding import Files
from indexer.ingest.files.source import Source, UnreadableTextError, is_pipe
from indexer.ingest.formats.choosing import reader_for
from indexer.ingest.formats.reader import Next, Place, Reader, too_long
from indexer.ingest.formats.text import CharacterReader
from indexer.ingest.notes import Notes
from indexer.ingest.options import ReadOptions
from indexer.ingest.records import Records
from indexer.model.items import Batch, generated_key
from indexer.model.kinds import Kind

if TYPE_CHECKING:
    from indexer.ingest.formats.log_lines import LogReader

_HEAD = 1 << 16
_PAUSE_SECONDS = 0.3
"""How long a live entry waits for lines that continue it."""
_STILL_SECONDS = 60
"""The last entry of a file that has been still for this long waits for nothing."""
FEEDING_BLOCK = 3 << 19
_QUICK_FEEDING_BLOCK = 14 << 20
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
    feeding: bool = False
    """What is left now can be read later."""
    follow: bool = False


class Reading:
    def __init__(self, source: Source, intake: Intake) -> None:
        self.source, self._intake = source, intake
        self.state: dict[str, Any] = {"file_key": generated_key()}
        """With the number of characters used, it is all that is needed to go on."""
        self.idle = False
        """The last step found nothing new."""
        self.holds_back = False
        """It ended before a last line that is still being written."""
        self._place = Place(source.name)
        self._unread, self._last_line_at, self._paused = "", time.monotonic(), False
        self._open_line = ""
        """What has been used of a line whose end has not."""
        self._reader: Reader | None = None
        self._lenient = intake.kind.is_log or intake.follow
        self._grows_by_lines = intake.kind.is_log or intake.follow

    def skip(self, characters: int) -> Iterator[str]:
        """Pass over so many characters, or all there are, and give them in blocks."""
        while characters and (self._unread or self._fill() or not self.source.exhausted or self._fill_last()):
            skipped = self._use(min(characters, len(self._unread)))
            characters -= len(skipped)
            yield skipped
        self._grows_by_lines = self._lenient or not self._open_line

    def to_end(self, then: Next | None = None) -> Iterator[tuple[Batch, str]]:
        """The items there are, each batch with the text that it used up. `then` overrules the evidence on the end."""
        self._fill()
        while not self.source.exhausted:
            yield self._take_so_far()
            self._fill()
        if then is None and self._is_half_written():
            yield self._take(Next.PAUSE)
            self.holds_back = bool(self._unread)
            outcome = "They are held back. Feed again once they are whole, or a minute after their file is closed."
            self._intake.notes.count("Last lines still being written", self.holds_back, self._place.at(0), outcome)
        else:
            yield self._take(then) if then is Next.PAUSE else self.finish()

    def once(self) -> Iterator[tuple[Batch, int]]:
        """As `to_end`, for a source that is not come back to. Each batch comes with the size of its text."""
        intake, source = self._intake, self.source
        self._unread = source.head() if intake.kind.is_log and source.is_file else ""
        blocks = self._has_reader(Next.MORE) and source.is_large_utf8 and getattr(self._reader, "blocks", None)
        self._unread = ""
        if not blocks:
            yield from ((batch, len(used)) for batch, used in self.to_end())
            return
        from indexer.ingest.files.large_logs import blocks_of  # loads Numba

        for data, is_whole, block in blocks_of(source, blocks):
            if block and (batch := cast("LogReader", self._reader).take_block(block)) is not None:
                self._place.line += block.lines
                yield intake.records.keyed(batch, self.state["file_key"], chunked=False), len(data)
            else:
                self._unread += source.decoded(data.tobytes(), True, final=is_whole)
                yield self._take(Next.END if is_whole else Next.MORE)[0], len(data)

    def step(self) -> tuple[Batch, str]:
        """The next items of a source that is followed, and the text that they used up."""
        self._fill()
        return self._take_so_far()

    def _take_so_far(self) -> tuple[Batch, str]:
        is_still = self.source.exhausted and self.source.seconds_unchanged() > _STILL_SECONDS
        if not self.idle:
            return self._take(Next.PAUSE if is_still else Next.MORE)
        if not self._paused and time.monotonic() - self._last_line_at >= _PAUSE_SECONDS:
            self._paused = True
            return self._take(Next.PAUSE)
        if is_still and self._unread and self.source.ends_within_line and not self.source.has_writer():
            with suppress(InputError):  # then it is not whole after all, and goes on waiting
                return self.finish()
        return Batch.of([]), ""

    def finish(self) -> tuple[Batch, str]:
        """Whatever has been read and not used yet."""
        self._fill(final=True)
        return self._take(Next.END)

    def _is_half_written(self) -> bool:
        """Many finished files lack their last line break, so there must be evidence that more is to come."""
        source, line = self.source, self._unread.rpartition("\n")[2]
        if not (self._intake.feeding and source.can_grow and source.ends_within_line) or _is_json_object(line):
            return False
        form = self.state["format"] if self._has_reader(Next.END) else None
        is_live = (self._grows_by_lines or form == "jsonl") and source.seconds_unchanged() <= _STILL_SECONDS
        return form != "json" and (is_live or source.has_writer())

    def _fill(self, *, final: bool = False) -> bool:
        source, lenient = self.source, self._lenient
        is_quick = self._intake.feeding and self._reader and self._reader.is_quick
        try:  # a long value is offered again each time, so its blocks double
            size = max(_QUICK_FEEDING_BLOCK if is_quick else self._intake.block, len(self._unread))
            text = source.rest(lenient=lenient) if final else source.read(size, lenient=lenient)
        except UnreadableTextError as error:
            raise self._place.error(self._unread.count("\n") + error.lines, error) from None
        self._unread += text
        self.idle = not text and (source.exhausted or not source.is_file)
        if "\n" in text:
            self._last_line_at, self._paused = time.monotonic(), False
        return bool(text)

    def _fill_last(self) -> bool:
        """As the reading that fed this text did, unless half a character would have stopped it."""
        return (self._lenient or not self.source.ends_within_line) and self._fill(final=True)

    def _has_reader(self, then: Next) -> bool:
        head, intake = "" if self._reader else self._unread.lstrip()[:_HEAD], self._intake
        if head and ("\n" in head or len(head) == _HEAD or then is Next.END):
            how = intake.kind, intake.options, intake.notes, self._place, self.state
            self._reader = reader_for(head, self.source.suffix, *how)
        return self._reader is not None

    def _begun(self) -> str:
        """The start of a line that was taken as complete and has gone on. Its rest alone would be misread."""
        form, kind = self.state["format"], self._intake.kind
        by_lines = form in ("jsonl", "csv", "tsv", "spmf") or (form == "text" and kind.separator)
        return self._open_line if self._open_line and by_lines and self._unread.partition("\n")[0].strip() else ""

    def _take(self, then: Next) -> tuple[Batch, str]:
        if not self._has_reader(then) or self._reader is None:
            return Batch.of([]), ""
        intake, text, begun = self._intake, self._unread, self._begun()
        batch, used = self._reader.take(begun + text, then)
        if used := max(0, used - len(begun)):
            outcome = "Each is fed once more, whole."
            intake.notes.count("Lines that went on after they were fed", bool(begun), self._place.at(0), outcome)
        if len(text) - used > limits.MAX_ITEM_SIZE:
            raise self._place.error(text.count("\n", 0, used), too_long())
        if self._lenient and (first := text.find("\ufffd", 0, used)) >= 0:
            outcome = "They are read as \ufffd. If the file is not UTF-8, give `encoding=`."
            where = self._place.at(text.count("\n", 0, first))
            intake.notes.count("Bytes that are not text", text.count("\ufffd", 0, used), where, outcome)
        chunked = isinstance(self._reader, CharacterReader)
        return intake.records.keyed(batch, self.state["file_key"], chunked=chunked), self._use(used)

    def _use(self, characters: int) -> str:
        used, self._unread = self._unread[:characters], self._unread[characters:]
        self._place.line += used.count("\n")
        self._open_line = (self._open_line + used[-_HEAD:]).rpartition("\n")[2][-_HEAD:]
        return used


def _is_json_object(line: str) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(line), dict)
    return False


def check_start(files: Files, kind: Kind, options: ReadOptions, *, follow: bool) -> None:
    """Refuse a first file whose start cannot be read in this way, before anything is made for it."""
    intake = Intake(kind, options, Notes(), Records(kind, options), FEEDING_BLOCK, feeding=True, follow=follow)
    for path in filterfalse(is_pipe, files.paths[:1]):
        with closing(files.open(path)) as source:
            next(Reading(source, intake).to_end(Next.PAUSE if follow else None))


def read_batches(files: Files, kind: Kind, options: ReadOptions, notes: Notes) -> Iterator[Batch]:
    """All the items of all the files, with those of small files gathered."""
    intake = Intake(kind, options, notes, Records(kind, options), _MINING_BLOCK)
    gathered, size = list[Batch](), 0
    for path in files.paths:
        with closing(files.open(path)) as source:
            for batch, used in Reading(source, intake).once():
                if 4 * used >= _MINING_BLOCK or size + used > _MINING_BLOCK:
                    yield from [Batch.joined(gathered)] if gathered else ()
                    gathered, size = [], 0
                gathered += [batch] if len(batch) else []
                size += used
                if gathered and 4 * used >= _MINING_BLOCK:
                    yield gathered.pop()
    if gathered:
        yield Batch.joined(gathered)
