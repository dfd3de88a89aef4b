"""CSV and TSV, as spreadsheets and databases export them."""

import csv
import io
import math
import re
from itertools import compress, islice
from typing import Any

import numpy as np

from indexer.ingest.formats.headers import (
    TITLE_ROWS,
    Row,
    distinct_names,
    first_below_title,
    is_plainly_header,
    usual_width,
)
from indexer.ingest.formats.reader import Next, Reader
from indexer.ingest.mapping import Incoming
from indexer.ingest.text_field import SAMPLE_ROWS, check_fields, text_field
from indexer.model.items import Batch
from indexer.model.members import holds_name, listed, present, text_names

DELIMITERS = ",;\t|"


class TableReader(Reader):
    """Items have the numbers that a spreadsheet gives their rows. `state["row"]` is that of the first unread one."""

    has_fields = True

    def take(self, text: str, then: Next) -> tuple[Batch, int]:
        csv.field_size_limit(2**31 - 1)  # the limit on items applies instead
        state = self.state
        whole = text if then is Next.END else text[: text.rfind("\n") + 1]
        dialect = state.get("dialect") or self._dialect(whole)
        rows, every_line, used = self._rows(whole, dialect, then)
        filled = [any(map(str.strip, row)) for row in rows]
        rows, lines = list(compress(rows, filled)), list(compress(every_line, filled))
        if "header" not in state:
            too_few = len(rows) < (2 if then is Next.MORE else 1)
            if too_few or (first := self._read_header(rows, lines, then)) is None:
                return Batch.of([]), 0
            state["dialect"], rows, lines = dialect, rows[first:], lines[first:]
        if len(state["header"]) == 1:  # nothing in a lone column needs quotes to stay together
            rows = [[dialect["delimiter"].join(row)] for row in rows]
        batch, first_row = self._items(*self._data_rows(rows, lines)), state.get("row", self.place.line)
        batch.rows[:] = first_row + np.searchsorted(every_line, batch.rows - self.place.line)
        state["row"] = first_row + len(every_line)
        return batch, used

    def _items(self, rows: list[dict[str, str]], lines: list[int]) -> Batch:
        options, header = self.options, self.state["header"]
        if "fields" not in self.state and rows:
            named = [options.time_field, options.id_field, options.key_field, *options.field_names]
            check_fields(named, header, self.place.name)
            name = text_field(rows, self.kind, options, self.notes, self.place.name)
            self.state["fields"] = {"text": present((name,) if name else text_names(self.kind.name), (*header,))[0]}
        name = self.state.get("fields", {}).get("text")
        filled = [bool(row[name].strip()) for row in rows]
        if not all(filled):  # such as totals and units
            where = self.place.at(lines[filled.index(False)])
            self.notes.count(f"Rows with nothing in {name!r}", filled.count(False), where, "They were left out.")
        return self.items(Incoming(list(compress(rows, filled))), list(compress(lines, filled)))

    def _dialect(self, text: str) -> dict[str, Any]:
        """The delimiter that cuts the most rows into equally many cells. Many TSV files do not quote at all."""
        head, usual = text[: 1 << 18], "\t" if self.state["format"] == "tsv" else ","

        def score(delimiter: str) -> tuple[bool, int, int]:
            rows = [row for row in islice(csv.reader(io.StringIO(head), delimiter=delimiter), SAMPLE_ROWS) if row]
            width, count = usual_width(rows)
            opening = [row for row in rows[:TITLE_ROWS] if len(row) == width][:1]
            longest = math.inf if self.options.no_header else 64
            opens_well = bool(opening) and all(len(cell) <= longest and "\t" not in cell for cell in opening[0])
            is_one_column = bool(rows) and len(rows[0]) == 1 and holds_name(rows[0], self.text_names())
            return (opens_well, count, width) if width > 1 and not is_one_column else (False, 0, 0)

        delimiter = max(usual + DELIMITERS, key=score)
        quoting = csv.QUOTE_MINIMAL
        if delimiter == "\t" and not re.search(r'(?:^|\t)"(?:[^"]|"")*+"(?:\t|$)', head, re.MULTILINE):
            quoting = csv.QUOTE_NONE if re.search(r'(?:^|\t)"', head, re.MULTILINE) else quoting
        spaced = delimiter != "\t" and f'{delimiter} "' in head and f'{delimiter}"' not in head
        return {"delimiter": delimiter, "quoting": quoting, "skipinitialspace": spaced}

    def _rows(self, text: str, dialect: dict[str, Any], then: Next) -> tuple[list[Row], list[int], int]:
        """The complete rows, the line on which each starts, and the characters used."""
        file = io.StringIO(text)
        reader, rows, lines, line, used = csv.reader(file, strict=True, **dialect), [], [], 0, 0
        try:
            for row in reader:
                rows.append(row)
                lines.append(line)
                line, used = reader.line_num, file.tell()
        except csv.Error as error:
            if then is Next.END or "end of data" not in str(error):
                problem = "a quote in this row is out of place or never closed. Within a quoted cell, write it twice."
                raise self.place.error(line, problem) from None
        return rows, lines, used

    def _read_header(self, rows: list[Row], lines: list[int], then: Next) -> int | None:
        """Name the columns, and return the index of the first row of data. None if more rows must tell."""
        options, sample = self.options, rows[:SAMPLE_ROWS]
        if options.no_header:
            self.state["header"] = [str(column + 1) for column in range(usual_width(sample)[0])]
            return 0
        index = first_below_title(sample, self.text_names())
        is_named = holds_name(
            rows[index], filter(None, (options.field, options.time_field, options.id_field, options.key_field))
        )
        if not is_named and not is_plainly_header(rows[index], sample[index + 1 :], self.text_names()):
            if len(rows) == index + 1 and then is not Next.END:
                return None
            problem = (
                f"this row may be data and not a header: {listed(rows[index])}. "
                "If it is data, give `no_header=True`; if not, name the column with the text with `field=`."
            )
            if index and len(rows[index - 1]) == len(rows[index]) - 1 > 1:
                problem += " If the row above is the header, it is one name short: add the missing one."
            raise self.place.error(lines[index], problem)
        self.notes.count("Rows above the header", index, self.place.at(lines[0]), "They were left out.")
        self.state["header"], self.state["header_row"] = distinct_names(rows[index]), rows[index]
        return index + 1

    def _data_rows(self, rows: list[Row], lines: list[int]) -> tuple[list[dict[str, str]], list[int]]:
        header, header_row, kept = self.state["header"], self.state.get("header_row"), []
        width, blank = len(header), [""] * len(header)
        for index, row in enumerate(rows):
            if len(row) > width and any(map(str.strip, row[width:])):
                problem = f"this row has {len(row)} cells and the table {width}. Quote cells that hold the delimiter."
                raise self.place.error(lines[index], problem)
            if row == header_row and width > 1:
                self.notes.count("Repeats of the header", 1, self.place.at(lines[index]), "They were left out.")
            else:
                kept.append(index)
        named = [dict(zip(header, rows[index] + blank, strict=False)) for index in kept]
        return named, [lines[index] for index in kept]
