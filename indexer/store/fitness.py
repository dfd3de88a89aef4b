"""What keeps a worker from working although Redis answers it: a missing permission, or `rq suspend`."""

from rq.suspension import WORKERS_SUSPENDED

from indexer.store.connection import Store

SUSPENDED = "the workers are suspended. Run `rq resume`"

KEY_PATTERNS = ("indexer:*", "rq:*")

COMMANDS = {
    0: "exec info multi time",
    1: "del exists get hgetall hkeys hlen hvals lpop persist smembers ttl watch xlen",
    2: "blpop decrby expire hdel hexists hget hmget hstrlen incrby rpush sadd set srem zrem",
    3: "hincrby hincrbyfloat hset hsetnx lrange lrem xrange xtrim zadd zrange zrangebyscore zremrangebyscore",
    4: "xadd",
    5: "blmove",
}
"""Those that we and RQ use, by their least number of arguments. Without EVAL and EVALSHA, a worker cannot even beat."""

_TRIALS = [
    *(f"{name}{' indexer:x' * arguments}" for arguments, names in COMMANDS.items() for name in names.split()),
    *(f"del {pattern}" for pattern in KEY_PATTERNS),
    "eval x 0",
    "script load x",
]


def hindrance(store: Store) -> str:
    """Why a worker on this connection cannot work, with the remedy. Empty if it can."""
    denied, is_suspended = store.script("fitness", [], WORKERS_SUSPENDED, ",".join(_TRIALS))
    if denied:
        names = ", ".join(trial.decode().replace(" indexer:x", "").partition(" x")[0] for trial in denied)
        return f"its Redis user may not run: {names}. Grant it the ACL that docs/operations.md gives"
    return SUSPENDED if is_suspended else ""
