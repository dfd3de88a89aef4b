"""Reaching Redis, checking that it can be trusted with data, and running the scripts."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from hashlib import sha1
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import redis
from redis.sentinel import MasterNotFoundError

from indexer.base.errors import ServiceError
from indexer.store import keys
from indexer.store.clients import NotReadyError, open_client
from indexer.store.durability import FSYNC_SETTINGS, must_await_disk

Outcome = TypeVar("Outcome")

StoreError = redis.RedisError
"""A command failed, outside `Store.retrying` and `Store.reporting`, which would name the remedy."""

_LOADING_SECONDS = 300
_CHECK_SECONDS = 1
"""Redis's settings are read again this often, since they can be changed while it runs."""
_DISK_MILLISECONDS, _REPLICA_MILLISECONDS = 5000, 2000


class Store:
    """A Redis. The client library never repeats a command by itself; `retrying` does, where that is safe."""

    def __init__(self, url: str, hint: str = "Check that it runs, and that the URL is right.") -> None:
        self.redis: Any
        self.redis, self._replicas = open_client(url)
        parts = urlsplit(url)
        self.address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        """The URL without its secrets."""
        self.patience = 8.0
        """Seconds for which `retrying` waits, unless it is told otherwise."""
        self.url, self._hint = url, hint
        self._reached = False
        self._awaits_disk, self._check_due = False, 0.0

    def retrying(
        self, action: Callable[[], Outcome], patience: float | None = None, *, await_loading: bool = True
    ) -> Outcome:
        """Run an action that is safe to repeat. A Redis that has answered before gets time to come back."""
        started, patience = time.monotonic(), self.patience if patience is None else patience
        with self.reporting():
            while True:
                try:
                    outcome = action()
                except redis.AuthenticationError:
                    raise
                except (redis.ConnectionError, redis.TimeoutError) as error:
                    self._start_afresh()
                    loading = isinstance(error, redis.BusyLoadingError)
                    if loading and not await_loading:
                        raise ServiceError("Redis is loading its data. Try again in a moment.") from None
                    self._reached |= isinstance(error, NotReadyError)
                    if time.monotonic() - started >= max(_LOADING_SECONDS * loading, patience if self._reached else 0):
                        raise
                    time.sleep(0.1)
                else:
                    self._reached = True
                    return outcome

    def _start_afresh(self) -> None:
        """The address may lead to another server now, with other settings."""
        self.redis.connection_pool.disconnect(inuse_connections=False)
        self._check_due = 0.0

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn the client library's errors into ones that name the remedy."""
        try:
            yield
        except redis.AuthenticationError:
            raise ServiceError(f"Redis at {self.address} refused the password. Put the right one in the URL.") from None
        except MasterNotFoundError:
            raise ServiceError(
                f"No Sentinel at {self.address} names a working primary. Unless a failover is under way, check that "
                "they run, the primary's name, and any sentinel_password in the URL."
            ) from None
        except NotReadyError as error:
            raise ServiceError(f"Redis at {self.address} cannot be used just now: {error}.") from None
        except (redis.ConnectionError, redis.TimeoutError) as error:
            raise ServiceError(f"No Redis answers at {self.address} ({str(error).rstrip('.')}). {self._hint}") from None
        except redis.OutOfMemoryError:
            raise ServiceError("Redis is out of memory. Drop a stream, set a retention, or raise maxmemory.") from None
        except redis.RedisError as error:
            raise ServiceError(f"Redis at {self.address} refused a command: {error}") from None

    def script(self, name: str, keys: Sequence[str], *arguments: str | bytes | float) -> Any:
        source, digest = script_named(name)
        try:
            return self.redis.evalsha(digest, len(keys), *keys, *arguments)
        except redis.exceptions.NoScriptError:
            return self.redis.eval(source, len(keys), *keys, *arguments)

    def durable_script(self, name: str, keys: Sequence[str], *arguments: str | bytes | float) -> Any:
        """Return only once all that the script wrote or saw is on disk, and on as many replicas as the URL asks for."""
        if time.monotonic() > self._check_due:
            self._check_durable()
        if not self._awaits_disk and not self._replicas:
            return self.script(name, keys, *arguments)
        pipeline = self.redis.pipeline(transaction=False).eval(script_named(name)[0], len(keys), *keys, *arguments)
        return self._confirmed(pipeline, self._awaits_disk)

    def check_primary(self) -> None:
        """A replica, or a primary whose replicas have left it, may lack acknowledged items."""
        if self._replicas:
            self._confirmed(self.redis.pipeline(transaction=False), on_disk=False)
        else:
            self.script("writable", [])

    def _confirmed(self, pipeline: Any, on_disk: bool) -> Any:
        """The pipeline's first reply. The waits must share its connection."""
        pipeline.eval(script_named("writable")[0], 1, keys.CONFIRMATION)
        if on_disk:
            pipeline.waitaof(1, 0, _DISK_MILLISECONDS)
        if self._replicas:
            pipeline.wait(self._replicas, _REPLICA_MILLISECONDS)
        replies = pipeline.execute()
        if self._replicas and (confirmed := replies.pop()) < self._replicas:
            raise NotReadyError(f"{confirmed} of the {self._replicas} replicas that the URL asks for have confirmed")
        if on_disk and not replies.pop()[0]:
            raise NotReadyError("it has not brought a write to disk in time")
        return replies[0]

    def ping(self) -> None:
        self.redis.ping()

    def now(self) -> float:
        """By Redis's clock, which all machines share."""
        return seconds(self.redis.time())

    def shut_down(self) -> None:
        self.redis.shutdown()

    def status(self) -> dict[str, Any]:
        info = self.redis.info()
        return {
            "pid": info["process_id"],
            "address": self.address,
            "version": str(info["redis_version"]),
            "memory": info["used_memory"],
            "max_memory": info["maxmemory"] or None,
        }

    def check_durable(self) -> None:
        """Refuse a Redis that would lose acknowledged items, unless the operator has opted in."""
        self.retrying(self._check_durable)

    def _check_durable(self) -> None:
        """The script comes first, since a Redis that takes no writes may yet get other settings."""
        pipeline = self.redis.pipeline(transaction=False).eval(script_named("writable")[0], 0)
        pipeline.info().exists(keys.DISK).config_get(*FSYNC_SETTINGS)
        _, info, is_kept, settings = pipeline.execute(raise_on_error=False)
        for reply in (info, is_kept):
            if isinstance(reply, Exception):
                raise reply
        settings = {} if isinstance(settings, Exception) else settings
        self._awaits_disk = must_await_disk(self.address, info, settings, is_kept)
        self._check_due = time.monotonic() + _CHECK_SECONDS


def seconds(redis_time: Sequence[int]) -> float:
    return redis_time[0] + redis_time[1] / 1e6


@cache
def script_named(name: str) -> tuple[bytes, str]:
    """Its source and its digest."""
    source = (Path(__file__).parent / "lua" / f"{name}.lua").read_bytes()
    return source, sha1(source, usedforsecurity=False).hexdigest()
