"""From a URL to a Redis client that finds the primary again after a switchover."""

import time
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry
from redis.sentinel import Sentinel, SentinelConnectionPool, SentinelManagedConnection, SentinelManagedSSLConnection

from indexer.base.errors import InputError

_OPTIONS = {"protocol": 2, "retry": Retry(NoBackoff(), 0), "socket_timeout": 20, "socket_connect_timeout": 3}
_SENTINEL_PORT = 26379
_SENTINEL_SECONDS = 0.5
"""How long a Sentinel may take to answer, and how long its answer is trusted."""

_PASSING_REFUSALS = {
    "READONLY": "it is a replica",
    "MASTERDOWN": "it is a replica",
    "UNBLOCKED": "it has become a replica",
    "NOREPLICAS": "it is starting, or takes no writes until more replicas are connected",
    "BUSY": "it is busy with a script",
    "MISCONF": "it cannot write to its disk, which may be full",
}


class NotReadyError(redis.ConnectionError):
    """Redis answers, but cannot do the work just now. The message says why."""


class _Reconnecting(redis.connection.AbstractConnection):
    """Takes a passing refusal as a lost connection. RQ then waits as we do, and the address is looked up anew."""

    def read_response(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().read_response(*arguments, **options)
        except redis.ResponseError as error:
            code = error.status_code or ""
            if code == "EXECABORT":  # "Transaction discarded because of: READONLY ..."
                code = str(error).partition(": ")[2].partition(" ")[0]
            if code not in _PASSING_REFUSALS:
                raise
            self.disconnect()  # type: ignore[no-untyped-call]
            raise NotReadyError(_PASSING_REFUSALS[code]) from None


@cache
def _reconnecting(connection_class: type) -> type:
    return type(connection_class.__name__, (_Reconnecting, connection_class), {})


class _FollowingPool(SentinelConnectionPool):
    """Keeps asking who the primary is. One that was deposed takes writes for some seconds more, and then loses them."""

    _due = 0.0

    def get_connection(self, *arguments: Any, **options: Any) -> Any:
        if time.monotonic() > self._due:
            self._due = time.monotonic() + 20 * _SENTINEL_SECONDS  # stays so if no Sentinel answers
            with suppress(redis.ConnectionError):
                self.get_master_address()  # type: ignore[no-untyped-call]
                self._due = time.monotonic() + _SENTINEL_SECONDS
        return super().get_connection(*arguments, **options)


def open_client(url: str) -> tuple[redis.Redis, int]:
    """The client, which never repeats a command by itself, and the number of replicas that must confirm a write."""
    try:
        parts = urlsplit(url)
        has_sentinels = parts.scheme.endswith("+sentinel")
        options = _OPTIONS | {"max_connections": 10_000} | _options_of(_of_primary(parts) if has_sentinels else url)
        replicas = str(options.pop("replicas", 0))
        pool = _sentinel_pool(parts, options) if has_sentinels else _plain_pool(options)
        pool.make_connection()
    except (ValueError, TypeError, redis.RedisError):
        raise InputError(
            "The Redis URL is not valid. Write redis://[:PASSWORD@]HOST[:PORT][/DB], rediss://... for TLS, "
            "redis+sentinel://[:PASSWORD@]HOST[:PORT],.../NAME[/DB] or unix:///PATH, "
            "and percent-encode any of / ? # @ in the password."
        ) from None
    if "@" in parts.path + parts.query + parts.fragment and parts.scheme != "unix":
        raise InputError("The Redis URL is ambiguous. Percent-encode any of / ? # @ in the password.")
    if not replicas.isdecimal():
        raise InputError("The Redis URL has replicas= without a whole number. Write ?replicas=1, for instance.")
    return redis.Redis(connection_pool=pool), int(replicas)


def _options_of(url: str) -> dict[str, Any]:
    options: dict[str, Any] = parse_url(url)  # type: ignore[no-untyped-call]
    return options


def _plain_pool(options: dict[str, Any]) -> redis.ConnectionPool:
    connection_class = _reconnecting(options.pop("connection_class", redis.Connection))
    return redis.ConnectionPool(connection_class, **options)


def _of_primary(parts: SplitResult) -> str:
    """A Sentinel URL without the Sentinels and the primary's name."""
    credentials, database = parts.netloc.rpartition("@")[0], parts.path[1:].partition("/")[2]
    return f"{parts.scheme.removesuffix('+sentinel')}://{credentials}@/{database}?{parts.query}"


def _sentinel_pool(parts: SplitResult, options: dict[str, Any]) -> redis.ConnectionPool:
    name, uses_tls = unquote(parts.path[1:].partition("/")[0]), bool(options.pop("connection_class", None))
    places = [urlsplit(f"//{place}") for place in parts.netloc.rpartition("@")[2].split(",")]
    addresses = [(place.hostname, place.port or _SENTINEL_PORT) for place in places if place.hostname]
    if not name or not addresses:
        raise ValueError
    for_sentinels = _OPTIONS | {
        "socket_timeout": _SENTINEL_SECONDS,
        "socket_connect_timeout": _SENTINEL_SECONDS,
        "username": options.pop("sentinel_username", None),
        "password": options.pop("sentinel_password", None),
        "ssl": uses_tls,
        **{option: value for option, value in options.items() if option.startswith("ssl_")},
    }
    sentinels = Sentinel(addresses, sentinel_kwargs=for_sentinels)
    connection_class = _reconnecting(SentinelManagedSSLConnection if uses_tls else SentinelManagedConnection)
    return _FollowingPool(name, sentinels, connection_class=connection_class, **options)  # type: ignore[no-untyped-call]
