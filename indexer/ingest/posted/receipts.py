"""The items of posted records. A bad record is left out and counted, so that it takes no other with it."""

from dataclasses import dataclass, field
from typing import Any

from indexer.base.errors import quoted
from indexer.ingest.joining import Joiner
from indexer.ingest.mapping import BAD, NO_TEXT, TOO_LONG, Incoming, items_of
from indexer.ingest.notes import Notes
from indexer.ingest.options import ReadOptions
from indexer.ingest.timing import AMBIGUOUS, UNREAD
from indexer.model.items import Batch
from indexer.model.kinds import Kind
from indexer.model.members import flattened, holds_name, message_in, text_names

_LISTED_PROBLEMS = 10


@dataclass
class Receipt:
    accepted: int = 0
    rejected: int = 0
    malformed_times: int = 0
    """Records that were kept, without the time that they gave."""
    duplicate: bool = False
    problems: list[dict[str, Any]] = field(default_factory=list)
    """The first few, each with its record's number from zero."""
    notes: list[str] = field(default_factory=list)


def to_batch(kind: Kind, records: list[Any], options: ReadOptions) -> tuple[Batch, Receipt]:
    entries, starts = Incoming(records), list(range(len(records)))
    if kind.is_log:
        entries, starts, _ = Joiner(kind, options, {}).joined(records)
    batch, found = items_of(entries, kind, options, {})
    batch.rows[:] = 0
    rejected = dict(sorted(each for trouble in (BAD, TOO_LONG, NO_TEXT) for each in found.pop(trouble, ())))
    outcome = "It has the time of the entry before, or else" if kind.is_log else "It has"
    malformed = {
        index: f"{reason} {outcome} its arrival time."
        for index, reason in sorted(found.pop(UNREAD, []) + found.pop(AMBIGUOUS, []))
        if index not in rejected
    }
    problems = [
        {"record": starts[index], "kept": some is malformed, "reason": reason}
        for some in (rejected, malformed)
        for index, reason in list(some.items())[:_LISTED_PROBLEMS]
    ]
    if len(records) == 1 and kind.is_log and not options.field and (inner := _list_of_entries(records[0])):
        reason = f"The object is one entry, with no message. To add the entries in {quoted(inner)}, send that list."
        problems.append({"record": 0, "kept": True, "reason": reason})
    found.tell(notes := Notes(), lambda index: f"record {starts[index]:,}")
    counts = len(records) - len(rejected), len(rejected), len(malformed)
    return batch, Receipt(*counts, problems=problems, notes=notes.untold(totals=True))


def _list_of_entries(record: Any) -> str | None:
    """The name of a list whose objects have the message that the record itself lacks."""
    for name, part in flattened(record) if type(record) is dict and not message_in(record) else ():
        if type(part) is list and part and type(part[0]) is dict and holds_name(part[0], text_names("log")):
            return name
    return None
