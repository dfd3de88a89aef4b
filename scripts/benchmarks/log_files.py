"""Large logs of real messages, with rising times and fresh values."""

import gzip
import json
import random
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from scripts.benchmarks.bench import Bench
from scripts.benchmarks.templates import samples_of

RARE_ADDRESS = "203.0.113.77"

_BLOCK_LINES = 100_000
_STAMP = "0000-00-00T00:00:00.000"
_VALUE = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}|\d{3,}(?!\.\d+\.)")
_LONG_NUMBER = re.compile(rb"(?<=[1-9])\d{3,}")
_TRACE = "\njava.io.IOException: Connection reset by peer" + "".join(
    f"\n\tat org.shop.{name}.run({name}.java:{line})" for line, name in enumerate(("Pool", "Cart", "Server") * 4, 40)
)


def write_log(bench: Bench, name: str, lines: int) -> Path:
    """`name` is plain, json, traces, access or distinct. One line near the middle has RARE_ADDRESS."""
    rng, path = random.Random(name), bench.scratch / f"{name}.log"
    messages = [message for sample in samples_of(bench) for message in sample.messages]

    def message() -> str:
        return _VALUE.sub(lambda value: _fresh(value[0], rng), rng.choice(messages))

    def level() -> str:
        return rng.choices(["INFO", "WARN", "ERROR"], [90, 8, 2])[0]

    requests = _requests(bench)
    line_of: dict[str, Callable[[], str]] = {
        "plain": lambda: f"{_STAMP}Z {level()} {message()}",
        "json": lambda: json.dumps({"time": f"{_STAMP}Z", "level": level().lower(), "msg": message()}),
        "traces": lambda: (
            f"{_STAMP}Z " + (f"ERROR {message()}{_TRACE}" if rng.random() < 0.03 else f"INFO {message()}")
        ),
        "access": lambda: f"{_fresh('1.1.1.1', rng)} {rng.choice(requests).partition(' ')[2]}",
        "distinct": lambda: f"{_STAMP}Z INFO " + " ".join("".join(rng.choices("gilmnoprstu", k=6)) for _ in range(8)),
    }
    written = 0
    with path.open("wb") as file:
        while written < lines:
            if not written or name == "distinct":
                block = "".join(line_of[name]() + "\n" for _ in range(min(lines, _BLOCK_LINES))).encode()
                stamps, digits = _places(block, name)
            data = np.frombuffer(block, np.uint8).copy()
            data[digits] = np.random.default_rng(written).integers(48, 58, len(digits))
            times = np.datetime64("2026-03-14T09:00:00.000") + 10 * (written + np.arange(len(stamps)))
            data[stamps] = times.astype(f"S{len(_STAMP)}").view(np.uint8).reshape(stamps.shape)
            if written <= lines // 2 < written + block.count(b"\n") and name == "plain":
                file.write(f"{times[0]}Z WARN Connection closed by {RARE_ADDRESS}\n".encode())
            file.write(data.tobytes())
            written += block.count(b"\n")
    return path


def _places(block: bytes, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Of each stamp's characters, and of the digits that are new in each copy of the block."""
    starts = np.array([stamp.start() for stamp in re.finditer(re.escape(_STAMP).encode(), block)], np.int64)
    numbers = () if name == "access" else _LONG_NUMBER.finditer(block)
    return starts[:, None] + np.arange(len(_STAMP)), np.array(
        [n for found in numbers for n in range(*found.span())], int
    )


def _fresh(value: str, rng: random.Random) -> str:
    if "-" in value:
        return "-".join(f"{rng.getrandbits(4 * size):0{size}x}" for size in (8, 4, 4, 4, 12))
    if "." in value:
        return f"10.{rng.randrange(256)}.{rng.randrange(256)}.{rng.randrange(256)}"
    return str(rng.randrange(10 ** len(value)))


def _requests(bench: Bench) -> list[str]:
    if bench.data:
        return gzip.decompress((bench.data / "logs" / "access.log.gz").read_bytes()).decode().splitlines()
    pages = [f"/{part}/{name}" for part in ("blog", "files", "shop") for name in ("index", "about", "news", "cart")]
    return [
        f'1.1.1.1 - - [14/Mar/2026:09:00:00 +0000] "GET {pages[n % 12]} HTTP/1.1" {200 if n % 50 else 404} {n}'
        for n in range(10_000)
    ]
