"""A whole stream in one checksummed file: a run of msgpack frames, each `[what, name, value]`."""

from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from typing import Any, BinaryIO

import msgpack
import redis

from indexer.base.errors import InputError, ServiceError, StorageError
from indexer.store import codec, keys
from indexer.store.connection import Store
from indexer.store.streams import State, StoredStream, check_name

_TITLE = "pattern-indexer stream"
_HASHES = ("sources", "set_aside", "tracked")
_SECONDS_TO_IMPORT = 3600
"""The keys of an import that was killed expire after this long."""


def export_stream(stream: StoredStream, file: BinaryIO) -> None:
    """Write the stream as it was at one instant, pending batches included. It may be fed meanwhile."""
    digest = sha256()
    for frame in _frames(stream):
        digest.update(packed := msgpack.packb(frame))
        file.write(packed)
    file.write(msgpack.packb(["sha256", "", digest.digest()]))


def is_export(file: BinaryIO) -> bool:
    """Whether it starts as one, in any format version."""
    opening: bytes = msgpack.Packer().pack_array_header(3) + msgpack.packb(_TITLE)
    return file.read(len(opening)) == opening


def _frames(stream: StoredStream) -> Iterator[list[Any]]:
    yield [_TITLE, stream.name, codec.FORMAT_VERSION]
    store, written, revision = stream.store, set(), -1

    def snapshot() -> list[Any]:
        pipeline = store.redis.pipeline().hgetall(stream.keys.state).xrange(stream.keys.log)
        for part in _HASHES:
            pipeline.hgetall(getattr(stream.keys, part))
        parts: list[Any] = pipeline.execute()
        return parts

    while True:  # until no segment has been merged away before it was read
        fields, log, *hashes = store.retrying(snapshot)
        if not fields:
            raise stream.dropped()
        state = State(fields, 0)
        wanted = [segment.id for segment in reversed(state.manifest.segments)]
        for segment in wanted:
            if segment not in written and (value := stream.segment(segment)) is not None:
                written.add(segment)
                yield ["segments", segment, value]
        if written.issuperset(wanted):
            break
        if state.revision == revision:
            raise stream.damaged("a segment is missing")
        revision = state.revision
    for entry, batch in log:
        yield ["log", entry, [batch[b"batch"], batch[b"arrived"], batch[b"weight"]]]
    for part, values in zip(_HASHES, hashes, strict=True):
        yield from ([part, name, value] for name, value in values.items())
    yield ["state", "", list(fields.items())]


def import_stream(store: Store, name: str, file: BinaryIO) -> None:
    """Create the stream from an export. It appears only once the whole file has been read and checked."""
    check_name(name)
    taken = InputError(f"There is already a stream {name!r}. Import under another name, or drop it first.")
    if store.redis.hexists(keys.STREAMS, name):
        raise taken
    stream, state, entries = StoredStream(store, name), State({}, 0), 0
    try:
        for what, field, value in _checked_frames(file):
            if what == "state":
                state = State(dict(value), 0)
                continue
            key, pipeline = getattr(stream.keys, what), store.redis.pipeline()
            if what == "log":
                pipeline.xadd(key, {"batch": value[0], "arrived": value[1], "weight": value[2]}, field)
                entries += 1
            else:
                pipeline.hset(key, field, value)
            for key in stream.keys:
                pipeline.expire(key, _SECONDS_TO_IMPORT)
            pipeline.execute()
        listed = {segment.id.encode() for segment in state.manifest.segments}
        stored = set(store.redis.hkeys(stream.keys.segments))
        if not listed <= stored or store.redis.xlen(stream.keys.log) != entries:
            raise ServiceError("Redis lost a part of the import, as in a failover, so nothing was imported. Try again.")
        for merged_away in stored - listed:
            store.redis.hdel(stream.keys.segments, merged_away)
        if stream.publish(state.fields).id != stream.id:
            raise taken
    except BaseException:
        with suppress(redis.RedisError):
            stream.drop()
        raise


def _checked_frames(file: BinaryIO) -> Iterator[list[Any]]:
    """The frames between the title and the checksum. It raises at the end if they do not match it."""
    digest, version = sha256(), None
    with suppress(ValueError, TypeError, LookupError, msgpack.UnpackException):
        frames = msgpack.Unpacker(file, max_buffer_size=0, max_array_len=1 << 10, max_map_len=0)
        for what, name, value in frames:
            if (what, name, value) == ("sha256", "", digest.digest()) and next(frames, None) is None:
                return
            digest.update(msgpack.packb([what, name, value]))
            if what == _TITLE and version is None:
                codec.check_version("export", version := value)
            elif version is not None and _is_well_formed(what, name, value):
                yield codec.upgraded("export", version, [what, name, value])
            else:
                break
    if version is None:
        raise InputError("This file is not an export. Make one with `indexer export`, or add text with `indexer feed`.")
    raise StorageError("The export is damaged or cut short, so nothing was imported. Copy or export it again.")


def _is_well_formed(what: Any, name: Any, value: Any) -> bool:
    if what == "state":
        return all(len(pair) == 2 and isinstance(pair[0], bytes) for pair in value)
    if what == "log":
        return isinstance(name, bytes) and name.removesuffix(b"-0").isdigit() and list(map(type, value)) == [bytes] * 3
    return what in ("segments", *_HASHES) and isinstance(name, str | bytes) and isinstance(value, bytes)
