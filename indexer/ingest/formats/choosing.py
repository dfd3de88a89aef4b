"""Which reader a text gets."""

from typing import Any

from indexer.base.errors import InputError
from indexer.ingest.formats.detection import format_of
from indexer.ingest.formats.json_values import JsonDocumentReader, JsonLinesReader
from indexer.ingest.formats.reader import Place, Reader
from indexer.ingest.formats.sequences import FastaReader, FastqReader, FlatFileReader
from indexer.ingest.formats.tables import TableReader
from indexer.ingest.formats.text import CharacterReader, LineReader, SpmfReader
from indexer.ingest.notes import Notes
from indexer.ingest.options import ReadOptions
from indexer.model.kinds import Kind

_READERS: dict[str, type[Reader]] = {
    "text": LineReader,
    "jsonl": JsonLinesReader,
    "json": JsonDocumentReader,
    "csv": TableReader,
    "tsv": TableReader,
    "fasta": FastaReader,
    "fastq": FastqReader,
    "genbank": FlatFileReader,
    "embl": FlatFileReader,
    "spmf": SpmfReader,
}


def reader_for(
    head: str, suffix: str, kind: Kind, options: ReadOptions, notes: Notes, place: Place, state: dict[str, Any]
) -> Reader:
    if "format" not in state:
        state["format"] = options.input_format or _format(head, suffix, kind, options, place.name)
    form = state["format"]
    reader = _READERS[form]
    if kind.is_log and form in ("text", "jsonl"):
        from indexer.ingest.formats.log_lines import LogReader  # its expressions take a while to compile

        reader = LogReader
    elif form == "text" and not kind.separator and not options.key_regex:
        reader = FastaReader if kind.letters else CharacterReader
    unusable = options.given("field") if form == "text" else []
    if not reader.has_fields:
        unusable = options.given("field", "time_field", "id_field", "key_field", "fields")
        unusable += options.given("key_regex") if reader is not LineReader else []
    unusable += options.given("no_header") if reader is not TableReader else []
    unusable += options.given("list_field") if reader is not JsonDocumentReader else []
    if unusable:
        raise InputError(
            f"{place.name} is read as {form}, to which {unusable[0]} does not apply. "
            "Leave the option out, or name the format with `input_format=`."
        )
    return reader(kind, options, notes, place, state)


def _format(head: str, suffix: str, kind: Kind, options: ReadOptions, name: str) -> str:
    """Options that only a table or a JSON document can follow say that the file is one."""
    form = format_of(head, suffix, kind)
    if form in ("fasta", "fastq", "genbank", "embl") and kind.separator:
        raise InputError(
            f"{name} is named as a file of sequences, but the kind is {kind.name}. Give `kind=dna` or "
            "protein, with a stream of its own, or name another format with `input_format=`."
        )
    if form == "text" and (options.field or options.no_header or (options.key_field and not kind.is_log)):
        return "csv"
    return "json" if form == "jsonl" and options.list_field else form
