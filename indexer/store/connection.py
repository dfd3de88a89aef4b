"""Reaching Redis, checking that it can be trusted with data, and running the scripts."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from hashlib import sha1
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from indexer.base.errors import InputError, ServiceError

Outcome = TypeVar("Outcome")

StoreError = redis.RedisError
"""A command failed, outside `Store.retrying` and `Store.reporting`, which would name the remedy."""

_SOCKET_SECONDS = 20
_LOADING_SECONDS = 300


class Store:
    """A Redis. The client library never repeats a command by itself; `retrying` does, where that is safe."""

    def __init__(self, url: str, hint: str = "Check that it runs, and that the URL is right.") -> None:
        try:
            parts = urlsplit(url)
            self.redis: Any = redis.Redis.from_url(
                url,
                protocol=2,
                retry=Retry(NoBackoff(), 0),
                socket_timeout=_SOCKET_SECONDS,
                socket_connect_timeout=3,
                max_connections=10_000,
            )
            self.redis.connection_pool.make_connection()
        except (ValueError, TypeError, redis.RedisError):
            raise InputError(
                "The Redis URL is not valid. Write redis://[:PASSWORD@]HOST[:PORT][/DB], rediss://... for TLS, "
                "or unix:///PATH, and percent-encode any of / ? # @ in the password."
            ) from None
        if "@" in parts.path + parts.query + parts.fragment and parts.scheme != "unix":
            raise InputError("The Redis URL is ambiguous. Percent-encode any of / ? # @ in the password.")
        self.address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        """The URL without its secrets."""
        self._hint = hint
        self._reached = False

    def retrying(self, action: Callable[[], Outcome], patience: float = 8, *, await_loading: bool = True) -> Outcome:
        """Run an action that is safe to repeat. A Redis that has answered before gets time to come back."""
        started = time.monotonic()
        with self.reporting():
            while True:
                try:
                    outcome = action()
                except redis.AuthenticationError:
                    raise
                except (redis.ConnectionError, redis.TimeoutError) as error:
                    loading = isinstance(error, redis.BusyLoadingError)
                    if loading and not await_loading:
                        raise ServiceError("Redis is loading its data. Try again in a moment.") from None
                    if time.monotonic() - started >= (_LOADING_SECONDS if loading else patience * self._reached):
                        raise
                    time.sleep(0.1)
                else:
                    self._reached = True
                    return outcome

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn the client library's errors into ones that name the remedy."""
        try:
            yield
        except redis.AuthenticationError:
            raise ServiceError(f"Redis at {self.address} refused the password. Put the right one in the URL.") from None
        except (redis.ConnectionError, redis.TimeoutError) as error:
            raise ServiceError(f"No Redis answers at {self.address} ({str(error).rstrip('.')}). {self._hint}") from None
        except redis.OutOfMemoryError:
            raise ServiceError("Redis is out of memory. Drop a stream, set a retention, or raise maxmemory.") from None
        except redis.RedisError as error:
            raise ServiceError(f"Redis at {self.address} refused a command: {error}") from None

    def script(self, name: str, keys: Sequence[str], *arguments: str | bytes | float) -> Any:
        source, digest = _script(name)
        try:
            return self.redis.evalsha(digest, len(keys), *keys, *arguments)
        except redis.exceptions.NoScriptError:
            return self.redis.eval(source, len(keys), *keys, *arguments)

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
        info = self.retrying(self.redis.info)
        if int(str(info["redis_version"]).split(".")[0]) < 7 or info.get("cluster_enabled"):
            raise ServiceError(
                f"Redis at {self.address} is too old, or is a cluster. Use one Redis 7 or later, or Valkey."
            )
        faults = []
        if not info["aof_enabled"]:
            faults.append("it does not persist every write (set `appendonly yes` and `appendfsync always`)")
        if info["maxmemory_policy"] != "noeviction":  # volatile policies too: an import's keys expire until it is whole
            faults.append("it can evict keys (set `maxmemory-policy noeviction`)")
        if faults and os.environ.get("INDEXER_ALLOW_DATA_LOSS") != "1":
            raise ServiceError(
                f"Redis at {self.address} could lose data: {', and '.join(faults)}. "
                "To use it anyway, set INDEXER_ALLOW_DATA_LOSS=1."
            )


def seconds(redis_time: Sequence[int]) -> float:
    return redis_time[0] + redis_time[1] / 1e6


@cache
def _script(name: str) -> tuple[bytes, str]:
    source = (Path(__file__).parent / "lua" / f"{name}.lua").read_bytes()
    return source, sha1(source, usedforsecurity=False).hexdigest()
