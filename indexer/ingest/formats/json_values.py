"""JSON Lines, and JSON documents that hold a list."""

import json
import re
from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import Any

import orjson

from indexer.base.errors import InputError
from indexer.ingest.formats import envelopes
from indexer.ingest.formats.reader import Next, Reader
from indexer.ingest.mapping import Incoming
from indexer.model.items import Batch
from indexer.model.members import listed, parsed, plain_name

_NOT_SPACE = re.compile(r"\S")
_ENVELOPE_VIEW = 1 << 20
"""The list of an object that runs on for longer is chosen among those that start within so many characters."""
_LONGEST_ATOM = 64
"""A fault this close to the end of the text may be a number, a literal or an escape that is not all there yet."""


class JsonLinesReader(Reader):
    has_fields = True

    def take(self, text: str, then: Next) -> tuple[Batch, int]:
        lines, indexes, used = self.filled_lines(text, then)
        values: list[Any] = []
        try:
            values.extend(map(parsed, lines))
        except orjson.JSONDecodeError as error:
            raise self.place.error(indexes[len(values)], _not_json(error)) from None
        self.choose_field(values)
        return self.items(Incoming(values), indexes), used


class JsonDocumentReader(Reader):
    """The elements of a list, one at a time, or values that follow each other on any number of lines.

    While the list is that of an envelope, `state["envelope"]` holds its path, and its rank if the list
    was chosen before the envelope's end was seen. What closes the last list stays unread, since the list may grow.
    """

    has_fields = True

    def take(self, text: str, then: Next) -> tuple[Batch, int]:
        state, values, starts, used = self.state, [], [], 0
        after_last = 0, dict(state)
        while opening := _NOT_SPACE.search(text, used):
            at, in_list = opening.start(), state.get("in_list", False)
            end: int | None
            if not in_list and state.get("envelope"):
                end = self._leave_envelope(text, at, then)
            elif text[at] in (",]" if in_list else "["):
                if text[at] == "[" and state.get("flat"):
                    raise self._error(
                        text, at, "a second list starts here. If each line is a record, give `input_format=jsonl`."
                    )
                state["in_list"], end = text[at] != "]", at + 1
            else:
                value, end = self._value(text, at, then)
                may_be_envelope = text[at] == "{" and not in_list and not state.get("has_bare_rows")
                is_in_view = end is not None or len(text) - at > _ENVELOPE_VIEW
                if may_be_envelope and is_in_view and (start := self._enter_envelope(text, at)):
                    end = start
                elif end is not None:
                    state["flat"] = in_list and not isinstance(value, list | dict)
                    state["has_bare_rows"] = not in_list
                    values.append(value)
                    starts.append(at)
                    after_last = end, dict(state)
            if end is None:
                break
            used = end
        if then is Next.END and (state.get("in_list") or state.get("envelope")):
            raise self._error(text, len(text), "the JSON list is not closed. Check that the file is whole.")
        state.clear()
        state.update(after_last[1])
        return self._rows(values, text, starts), after_last[0]

    def _rows(self, values: list[Any], text: str, starts: list[int]) -> Batch:
        lines = list(accumulate(text.count("\n", start, stop) for start, stop in pairwise([0, *starts])))
        if self.options.field or not self.kind.is_log:
            self.choose_field(values)
        if not self.kind.is_log:
            return self.items(Incoming(values), lines)
        from indexer.ingest.joining import Joiner  # its expressions take a while to compile

        joined = Joiner(self.kind, self.options, self.state).joined(values)
        return self.items(joined.entries, [lines[n] for n in joined.starts])

    def _value(self, text: str, at: int, then: Next) -> tuple[Any, int | None]:
        """The value at `at` and its end, which is None if it may not all be there yet."""
        try:
            value, end = envelopes.decode(text, at)
        except json.JSONDecodeError as error:
            cut_short = error.msg.startswith("Unterminated") or len(text) - error.pos < _LONGEST_ATOM
            if cut_short and then is not Next.END:
                return None, None
            raise self._error(text, error.pos, _not_json(error)) from None
        except (RecursionError, ValueError):
            raise self._error(text, at, "this JSON value is too large to read.") from None
        may_go_on = then is not Next.END and isinstance(value, int | float) and len(text) - end < _LONGEST_ATOM
        return value, None if may_go_on else end

    def _enter_envelope(self, text: str, at: int) -> int | None:
        """Where the rows within the object at `at` start, if it is known to be an envelope."""
        (members, end), names = envelopes.members_of(text, at + 1, []), self.text_names()
        if wanted := self.options.list_field:
            every = {plain_name(member.name): member for member in members if isinstance(member.value, list)}
            lists = [every[plain_name(wanted)]] if plain_name(wanted) in every else []
            if not lists and end is not None:
                known = listed(member.name for member in every.values())
                raise self._error(text, at, f"this object has no list {wanted!r}. Its lists are: {known}.")
        elif self.kind.name == "words" and (columns := envelopes.columns_of_sentences(members, names)):
            lists = columns[:1]
        elif envelopes.holds_text(members, names):
            for inner in envelopes.lists_with_text(members, names)[:1]:
                self.notes.add(f"The object is one item. To read its list instead, give `list_field={inner.name}`.")
            return None
        else:
            lists = self._likeliest(members)
        if not lists or (end is None and not lists[0].value):
            return None
        if len(lists) > 1:
            raise self._error(text, at, _several_lists(member.name for member in lists))
        (chosen,) = lists
        if not wanted:
            self.notes.add(f"The rows are read from the list {chosen.name!r}. Choose another with `list_field=`.")
        rank = None if wanted or end is not None else envelopes.rank(chosen, names)
        self.state.update(in_list=True, envelope={"path": chosen.path, "rank": rank})
        return chosen.start + 1

    def _leave_envelope(self, text: str, at: int, then: Next) -> int | None:
        """Where the envelope ends, if all of it is there. What follows its list must not call the choice into doubt."""
        path, rank = self.state["envelope"]["path"], self.state["envelope"]["rank"]
        (members, end), names = envelopes.members_of(text, at, path[:-1]), self.text_names()
        if end is None:
            if then is Next.END:
                raise self._error(text, at, "the rest of this JSON object is broken. Check that the file is whole.")
            return None
        if rank is not None:
            if envelopes.holds_text(members, names):
                raise self._error(
                    text, at, "this object has a text after its list. Give `list_field=` to read the list."
                )
            rivals = [member.name for member in self._likeliest(members) if envelopes.rank(member, names) >= rank]
            if rivals:
                raise self._error(text, at, _several_lists([".".join(path), *rivals]))
        self.state.update(envelope=None, flat=False)
        return end

    def _likeliest(self, members: list[envelopes.Member]) -> list[envelopes.Member]:
        return envelopes.likeliest_lists(members, self.text_names(), of_symbols=self.kind.name == "events")

    def _error(self, text: str, at: int, problem: str) -> InputError:
        return self.place.error(text.count("\n", 0, at), problem)


def _several_lists(names: Iterable[str]) -> str:
    return f"several lists could hold the rows. Choose with `list_field=` among: {listed(names)}."


def _not_json(error: json.JSONDecodeError) -> str:
    return f"this is not JSON ({error.msg}, at column {error.colno}). Correct it, or give `input_format=text`."
