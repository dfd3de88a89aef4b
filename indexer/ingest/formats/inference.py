"""Telling the kind of a file's symbols from its name and the start of its text."""

import re
from contextlib import suppress
from typing import Any

from indexer.ingest.formats import envelopes
from indexer.ingest.formats.detection import format_of, is_dna, is_mostly_bases
from indexer.ingest.formats.sequences import FLAT_FILE_ENTRY
from indexer.model.members import LEVELS, MESSAGES

_BARE_DNA = re.compile(r"[ACGTUN]{5,}|(?:[A-Z]{10,}+\s*+)++[A-Z]*+")
_BARE_PROTEIN = re.compile(r"(?:[A-Z]{40,}+\s*+)++[A-Z]*+\*?")
_JOINED_NAME = re.compile(r"[^\W\d]\w*+(?:[-.:/]++\w++)++")
_LEVEL_FIELDS = {*LEVELS, "stream", "__realtime_timestamp"}
_LIST_FIELDS = {"events", "symbols", "sequence", "seq"}
_SPEAKER = re.compile(r"(<[^>]{1,30}>|[^\W\d][\w.'-]*:|[^\W\da-z]\S*(?: (?:[^\W\da-z]\S*|to)){1,5} ?:|\+[\d -]+:)\s")
_CONVERSATION = re.compile(r"\b(?:I|(?i:you|we|my|me|hi|hey|thanks|yes|yeah))\b(?![/=])|\?\s*$")


def kind_of(head: str, suffix: str, input_format: str | None) -> str | None:
    """None if there is nothing to go by."""
    form, lines = input_format or format_of(head, suffix), [line for line in head.split("\n") if line.strip()]
    if suffix == ".log" and (form in ("text", "jsonl") or head.lstrip().startswith("{")):
        return "log"
    if not lines:
        return None
    if form in ("genbank", "embl"):
        return "protein" if (entry := FLAT_FILE_ENTRY.search(head)) and entry[2] in ("aa", "AA.") else "dna"
    if form in ("fasta", "fastq"):
        letters = lines[1::4] if form == "fastq" else [line for line in lines if line.lstrip()[0] not in ">;#"]
        return "dna" if suffix != ".faa" and is_dna("".join(letters)) else "protein"
    if form == "spmf" or (form in ("json", "jsonl") and re.match(r"\s*\[" + r"\s*\[" * (form == "json"), head)):
        return "events"
    if form == "text" and _BARE_DNA.fullmatch(head.strip().upper()) and is_mostly_bases(head, 0.9):
        return "dna"
    if form == "text" and _BARE_PROTEIN.fullmatch(head.strip()):
        return "protein"
    if form in ("json", "jsonl"):
        return _kind_of_object(_first_object(head, form))
    return "log" if form == "text" and _is_log(lines[:100]) else "words"


def looks_like_events(head: str) -> bool:
    """Whether most tokens are names such as `cart.add`, which `words` would cut up."""
    return _most([_JOINED_NAME.fullmatch(token) for token in head.split()[:1000]])


def _first_object(head: str, form: str) -> dict[str, Any]:
    """The fields of the object that opens JSON Lines, a JSON list or the list of an envelope, if all of it is there."""
    value = None
    with suppress(ValueError, RecursionError):
        value = envelopes.decode(head.lstrip("[ \t\n"))[0]
    if form == "json" and head.lstrip().startswith("{"):
        members, names = envelopes.members_of(head, head.index("{") + 1, [])[0], ["text", *_LIST_FIELDS]
        if not envelopes.holds_text(members, names):
            lists = envelopes.likeliest_lists(members, names, of_symbols=True)
            value = lists[0].value[0] if lists and lists[0].value else value
    return {name.lower(): part for name, part in value.items()} if isinstance(value, dict) else {}


def _kind_of_object(fields: dict[str, Any]) -> str:
    """A log has a message beside its level, or a level such as INFO: tickets have a severity too."""
    if "text" in fields:
        return "words"
    if levels := [str(fields[name]).upper() for name in fields.keys() & _LEVEL_FIELDS]:
        from indexer.logs.stamps import LEVEL  # its expressions take a while to compile

        if fields.keys() & set(MESSAGES) - {"content"} or any(re.match(LEVEL, level) for level in levels):
            return "log"
    return "events" if any(isinstance(fields.get(name), list) for name in _LIST_FIELDS) else "words"


def _is_log(lines: list[str]) -> bool:
    """Over a third of the lines that are not indented have a header, which may take two, and they are no chat."""
    openers = [line[:1000] for line in lines if not line[0].isspace()]
    if 3 * sum(bool(re.search(r"\d:\d|\d{6}|\d\]|^[A-Z]+:|msg=|^<\d", line)) for line in openers) <= len(openers):
        return False
    from indexer.logs.entries import has_header  # its expressions take a while to compile

    return 3 * sum(map(has_header, openers)) > len(openers) and not _is_chat(openers)


def _is_chat(lines: list[str]) -> bool:
    """A speaker follows most times. Programs have names too, but they report numbers and address no one."""
    from indexer.logs.stamps import LEVEL, find_stamp

    stamps = [stamp for stamp in map(find_stamp, lines) if stamp and stamp["minute"]]
    rests = [stamp.string[stamp.end() :].lstrip("] \t-\u200e") for stamp in stamps]
    turns = [turn for turn in map(_SPEAKER.match, rests) if turn and not re.search(rf"\b(?i:{LEVEL})\b", turn[1])]
    if 2 * len(turns) <= len(rests):
        return False
    speakers, said = {turn[1] for turn in turns}, [turn.string[turn.end() :] for turn in turns]
    are_people = len(speakers) > 1 and _most([not speaker[0].islower() for speaker in speakers])
    has_few_numbers = 4 * sum(bool(re.search(r"\d", text)) for text in said) < len(said)
    return (are_people and has_few_numbers) or 10 * sum(bool(_CONVERSATION.search(text)) for text in said) > len(said)


def _most(tests: list[Any]) -> bool:
    return 2 * sum(map(bool, tests)) > len(tests)
