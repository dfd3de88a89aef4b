"""Telling a retry by its records. A false retry loses data, so in doubt a body is new."""

from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from itertools import product
from typing import Any

import orjson

from indexer.ingest.mapping import Damaged
from indexer.ingest.options import ReadOptions
from indexer.model.members import lookup

_UID = "log.record.uid"
"""OpenTelemetry's name for an id that is unique everywhere."""
_FILES = ("file", "filename", "log.file.path", "log.file.name")
_OFFSETS = ("offset", "log.offset", "log.file.record_offset", "log.file.record_number")


def fingerprint(records: list[Any], options: ReadOptions, sender: str, *, dated: bool) -> str | None:
    """What only a retry shares with this body, if each of its records has an identity of its own.

    It covers the records whole, since ids are used again. Two hosts count alike, so it covers the sender too.
    A file's offsets come again after a rotation, so they count only if the records are `dated`.
    """
    records = [record for record in records if not isinstance(record, Damaged)]
    ids = [(name,) for name in (_UID, options.id_field or "id") if name != options.key_field]
    for names in (*ids, *product(_FILES, _OFFSETS if dated else ())):
        if len(set(_identities(records, names))) == len(records) > 0:
            with suppress(orjson.JSONEncodeError):
                whole = [records, repr(options), None if names == (_UID,) else sender]
                return sha256(orjson.dumps(whole, option=orjson.OPT_SORT_KEYS)).hexdigest()
    return None


def _identities(records: list[Any], names: tuple[str, ...]) -> Iterator[tuple[Any, ...]]:
    """Up to the first record that has none."""
    for record in records:
        identity = tuple(lookup(record, name) if isinstance(record, dict) else None for name in names)
        if not all(type(part) in (str, int) and part != "" for part in identity):
            return
        yield identity
