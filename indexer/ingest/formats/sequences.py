"""FASTA, FASTQ, GenBank, EMBL and bare sequences."""

import re

from indexer.base.errors import InputError
from indexer.ingest.formats.reader import Next, Reader
from indexer.model.items import Batch, Content, Label, generated_key

_NAME_OR_COMMENT = re.compile(r"\n[ \t]*+([>;#].*)")
FLAT_FILE_ENTRY = re.compile(r"^(?:LOCUS|ID) {3,}([^\s;]+).*\d (bp|aa|BP\.|AA\.)", re.MULTILINE)


class SequenceReader(Reader):
    def letters(self, written: str, text: str, start: int) -> str:
        """A sequence without its line breaks. It is `written` at `start` in `text`."""
        try:
            self.kind.check(written)
        except InputError as error:
            stray = written.encode().translate(None, self.kind.letters or b"").decode()[0]
            raise self.place.error(text.count("\n", 0, start + written.index(stray)), error) from None
        return written.replace("\n", "")


class FastaReader(SequenceReader):
    """An entry that goes on past the end of the text comes in chunks under one key, however long its lines are."""

    def take(self, text: str, then: Next) -> tuple[Batch, int]:
        state, last_line = self.state, text.rfind("\n") + 1
        if then is not Next.END and text[last_line:].lstrip()[:1] in ("", ">", ";", "#"):
            text = text[:last_line]
        contents: list[Content] = []
        keys: list[str | None] = []
        names: list[Label | None] = []
        lines: list[int] = []

        def add(start: int, stop: int, *, closes: bool) -> None:
            letters = self.letters(text[start:stop], text, start)
            if letters.strip() or (state.get("is_empty") and (closes or then is Next.END)):
                state["key"], state["is_empty"] = state.get("key") or (None if closes else generated_key()), False
                contents.append(letters)
                keys.append(state["key"])
                names.append(state.get("name"))
                lines.append(state.get("line", 1) - self.place.line)

        start, line_number = 0, self.place.line
        for line in _NAME_OR_COMMENT.finditer("\n" + text) if any(mark in text for mark in ">;#") else ():
            is_name = line[1][0] == ">"
            add(start, line.start(), closes=is_name)
            line_number += text.count("\n", start, line.start())
            if is_name:
                state.update(key=None, name=line[1][1:].strip() or None, is_empty=True, line=line_number)
            start = line.end() - 1
        add(start, len(text), closes=False)
        return self.placed(Batch.of(contents, keys=keys, ids=names), lines), len(text)


class FlatFileReader(FastaReader):
    """GenBank and EMBL, read as the FASTA that is left without their annotations."""

    def take(self, text: str, then: Next) -> tuple[Batch, int]:
        lines, used = self.whole_lines(text, then)
        for number, line in enumerate(lines):
            if name := FLAT_FILE_ENTRY.match(line):
                lines[number] = f">{name[1]}"
            elif not (self.state.get("in_sequence") and line[:1] in " 0123456789"):
                lines[number], self.state["in_sequence"] = "", line.startswith(("ORIGIN", "SQ "))
        return super().take("".join(f"{line}\n" for line in lines), then)[0], used


class FastqReader(SequenceReader):
    """An item for each read. Qualities are told from names by their length, since both may start with `@`."""

    def take(self, text: str, then: Next) -> tuple[Batch, int]:
        lines, whole = self.whole_lines(text, then)
        reads: list[str] = []
        names: list[Label | None] = []
        firsts, first, used = [], 0, 0
        while first < len(lines):
            stop: int | None = first + 1
            if name := lines[first].strip():
                if name[0] != "@":
                    raise self.place.error(first, "a FASTQ entry must start with @ and its name. Check the file.")
                plus, stop = self._extent(lines, first)
                if stop is not None:
                    reads.append(self.letters("\n".join(lines[first + 1 : plus]), text, used + len(lines[first]) + 1))
                    names.append(name[1:].strip() or None)
                    firsts.append(first)
            if stop is None:
                if then is Next.END:
                    raise self.place.error(first, "this FASTQ entry is cut short. Check that the file is whole.")
                break
            used += sum(map(len, lines[first:stop])) + stop - first
            first = stop
        return self.placed(Batch.of(reads, ids=names), firsts), min(used, whole)

    def _extent(self, lines: list[str], first: int) -> tuple[int, int | None]:
        """The index of an entry's `+` line, and of the line after the entry, if all of it is there."""
        plus, missing = first + 1, 0
        while plus < len(lines) and not lines[plus].startswith("+"):
            missing += len(lines[plus].strip())
            plus += 1
        stop = plus + 1
        while missing > 0 and stop < len(lines):
            missing -= len(lines[stop].strip())
            stop += 1
        if missing < 0:
            raise self.place.error(first, "this FASTQ entry has not as many qualities as letters. Check the file.")
        return plus, None if missing or stop > len(lines) else stop
