"""Telling a file's format from its name and the start of its text."""

import csv
import io
import re
from itertools import islice
from typing import Any

import orjson

from indexer.ingest.formats.headers import TITLE_ROWS, first_below_title, is_plainly_header
from indexer.ingest.formats.sequences import FLAT_FILE_ENTRY
from indexer.ingest.formats.tables import DELIMITERS
from indexer.model.kinds import KINDS, Kind
from indexer.model.members import TIMES, flattened, holds_name, parsed

_FORMAT_OF_SUFFIX = {
    **dict.fromkeys((".fa", ".fasta", ".fna", ".faa", ".ffn", ".fas"), "fasta"),
    **dict.fromkeys((".fq", ".fastq"), "fastq"),
    **dict.fromkeys((".gb", ".gbk", ".gbff", ".genbank", ".gp", ".gpff"), "genbank"),
    ".embl": "embl",
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **{".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".spmf": "spmf"},
}
_FASTQ = re.compile(r"@.*\n(?:[A-Za-z.*-]+\n)+\+")
_SPMF_ROW = re.compile(r"(?:\S+ +)+-1 +-2 *")
_JSON_START = re.compile(r'\{\s*"|\[\s*(?:\{\s*"|"[^\n]*"\s*[,\]]|\[\s*["\d]|\]\s*$|\d+(?:, *\d+)++(?:\]\n|,? *$))')
_FLAT_LIST = re.compile(r'\[ *["\d].{1000}')
_COLUMN_NAME = re.compile(r"#|[^\W\d][\w .()/#%-]{0,40}")
_USUAL_COLUMNS = ["id", "text", "message", *TIMES]


def format_of(head: str, suffix: str, kind: Kind | None = None) -> str:
    head = head.lstrip()
    if suffix in _FORMAT_OF_SUFFIX:
        named = _FORMAT_OF_SUFFIX[suffix]
        return _json_format(head, kind) if named == "jsonl" and head.startswith(("[\n", "{\n")) else named
    lines = [line for line in head.split("\n")[:50] if line.strip()]
    is_log = suffix == ".log" if kind is None else kind.is_log
    if is_log and suffix != ".json" and head.startswith("{"):
        return "json" if _is_indented_json(head) else "jsonl"
    if is_log and suffix == ".log" and not re.match(r'\[\s*\{\s*"', head):
        return "text"
    if suffix == ".json" or (_JSON_START.match(head) and (kind is None or kind.name != "chars")):
        return _json_format(head, kind)
    if kind is not None and kind.is_log:
        return "csv" if _is_table(head, by_values=False) else "text"
    if (kind is None or not kind.separator) and (entry := FLAT_FILE_ENTRY.search(head, 0, 2000)):
        return "genbank" if entry[0].startswith("LOCUS") else "embl"
    if kind is not None and kind.letters:
        return "fastq" if head.startswith("@") else "fasta"
    may_be_sequences = kind is None or kind.name == "chars"
    if may_be_sequences and _FASTQ.match(head):
        return "fastq"
    if may_be_sequences and _is_fasta(lines):
        return "fasta"
    if (kind is None or kind.name == "words") and _is_table(head, by_values=True):
        return "csv"
    rows = [line for line in lines if line[0] not in "@#%"]
    return "spmf" if rows and rows[0].rstrip().endswith("-2") and _SPMF_ROW.fullmatch(rows[0]) else "text"


def _is_table(head: str, *, by_values: bool) -> bool:
    """Below any title, a row of names over rows of as many cells. A usual name marks it, or else its values may."""
    for delimiter in filter(head.__contains__, DELIMITERS):
        cells = csv.reader(io.StringIO(head), delimiter=delimiter)
        rows = list(islice((row for row in cells if any(row)), TITLE_ROWS))
        may_be_names = [len(row) > 1 and all(map(_COLUMN_NAME.fullmatch, row)) for row in rows]
        if not any(may_be_names) or not may_be_names[top := first_below_title(rows, _USUAL_COLUMNS)]:
            continue
        names, below = rows[top], rows[top + 1 :]
        is_even = top <= len(below) and all(len(row) == len(names) for row in below[:-1])
        by_names = holds_name(names, _USUAL_COLUMNS)
        if is_even and (by_names or (by_values and len(below) > 2 and is_plainly_header(names, below, []))):
            return True
    return False


def _is_indented_json(head: str) -> bool:
    """Objects that each span lines. A plain log may open with just one, such as its settings."""
    return head.startswith("{\n") and not re.search(r"^[^\s{}]", head, re.MULTILINE)


def _json_format(head: str, kind: Kind | None) -> str:
    """JSON Lines, or one document. A lone list of symbols is one record of `events`."""
    first, _, rest = head.partition("\n")
    value = _json_value(first)
    if value is None:  # a first line may be longer than the head
        return "jsonl" if kind is not None and kind.name == "events" and _FLAT_LIST.match(first) else "json"
    if isinstance(value, dict):
        lists = [part for _, part in flattened(value) if isinstance(part, list)]
        if kind is not None and kind.is_log:  # the first line of a live log may have tags
            lists = [part for part in lists if part and isinstance(part[0], dict)]
        return "json" if lists and not rest.strip() else "jsonl"
    is_flat = isinstance(value, list) and not any(isinstance(part, list | dict) for part in value)
    return "jsonl" if rest.strip() or (is_flat and kind is not None and kind.name == "events") else "json"


def _json_value(line: str) -> Any:
    try:
        return parsed(line)
    except orjson.JSONDecodeError:
        return None


def _is_fasta(lines: list[str]) -> bool:
    """Quoted mail starts with `>` too, but goes on in words."""
    lines = [line.strip() for line in lines if not line.startswith((";", "#"))]
    letters = [line for line in lines if not line.startswith(">")]
    text = "".join(letters)
    if not lines or not lines[0].startswith(">") or not text.isascii():
        return False
    if not letters:  # a pipe may have brought no more than the first name
        return len(lines) == 1 and not re.fullmatch(r"> \D+ \D+", lines[0][:200])
    is_spaced_protein = text.isupper() and not text.encode().translate(None, KINDS["protein"].letters or b"")
    return is_dna(text) or is_spaced_protein or sum(" " in line for line in letters) <= len(letters) // 10


def is_dna(text: str) -> bool:
    return is_mostly_bases(text, 0.9 if re.search("[EFIJLOPQZ]", text.upper()) else 0.5)


def is_mostly_bases(text: str, share: float) -> bool:
    letters = re.sub("[^A-Z]+", "", text.upper())
    return sum(map(letters.count, "ACGTUN")) >= share * len(letters)
