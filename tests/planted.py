"""Random log entries that know what they hold, and plain answers about them. They share no code with the product."""

import json
import operator
from collections import Counter
from datetime import UTC, datetime
from typing import NamedTuple

START = 1_710_428_400
"""2024-03-14T15:00:00Z."""
LEVELS = ["debug", "info", "warn", "error", "fatal"]
_NUMBERED = dict(zip(LEVELS, (20, 30, 40, 50, 60), strict=True))
_SYSLOG = dict(zip(LEVELS, (15, 14, 12, 11, 10), strict=True))
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def _number(rng):
    return str(rng.randrange(10 ** rng.randint(1, 4)))


def _address(rng):
    return f"10.0.{rng.randint(0, 1)}.{rng.choice([1, 12, 123])}"


def _id(rng):
    return rng.choice(["123e4567-e89b-12d3-a456-426614174000", "9abcdef0-1111-face-bead-abcdefabcdef", "0x1f", "a1"])


def _path(rng):
    return rng.choice(["/var/a", "/home/josé/日本", r"C:\new\u1", "https://a.example/b?c=1"])


def _duration(rng):
    return _number(rng) + rng.choice(["ms", " ms", "s"])


MESSAGES = {
    "took <*> for <*>": ("took {} for {}", _duration, _path),
    "Failed password from <*> port <*>": ("Failed password from {} port {}", _address, _number),
    'café "é😀" moved <*> now': ('café "é😀" moved {}, {} {} now', _number, _id, _address),
    "cache is warm": ("cache is warm",),
    "cache is warm again after <*>": ("cache  is warm again after {}", _duration),
}


class Entry(NamedTuple):
    text: str
    time: int
    template: str
    values: list[str]
    fields: dict[str, str]


def entry(rng):
    time, level, template = START + rng.randrange(600), rng.choice(LEVELS), rng.choice(list(MESSAGES))
    form, *makers = MESSAGES[template]
    values = [make(rng) for make in makers]
    message, stamp = form.format(*values), f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%S}Z"
    host, size = rng.choice(["web1", "web22", "db"]), _number(rng)
    members = {"host": host, "size": int(size), rng.choice(["v1", "v2"]): _path(rng), "k8s": {"pod": _id(rng)}}
    flat = {name: str(value) for name, value in members.items() if name != "k8s"} | {"k8s.pod": members["k8s"]["pod"]}
    plain = f"{stamp} {level.upper()} shop.Cart: {message}"
    inner = json.dumps({"level": _NUMBERED[level], "msg": message} | members, ensure_ascii=rng.random() < 0.5)
    request = {"client": _address(rng), "method": rng.choice(["GET", "POST"]), "path": f"/a/{size}"}
    request |= {"status": rng.choice(["200", "404", "503"]), "bytes": _number(rng)}
    layout = rng.randrange(7)
    if layout == 0:
        text = '{client} - - [14/Mar/2024:15:00:00 +0000] "{method} {path} HTTP/1.1" {status} {bytes}'.format(**request)
        return Entry(text, time, "{method} <*> {status}".format(**request), [request["path"]], request)
    text, fields = [
        (plain, {"logger": "shop.Cart"}),
        (f"\x1b[2m{stamp}\x1b[0m \x1b[3{rng.randint(1, 7)}m{level.upper()}\x1b[0m {message}", {}),
        (f"<{_SYSLOG[level]}>1 {stamp} {host} shop {size} - - {message}", {"host": host, "program": "shop"}),
        (inner, flat),
        (json.dumps({"log": inner + "\n", "stream": "stderr", "time": stamp}), flat | {"stream": "stderr"}),
        (json.dumps({"log": plain, "time": stamp}, separators=(",", ":")), {"logger": "shop.Cart"}),
    ][layout - 1]
    return Entry(text, time, template, values, fields | {"level": level})


def add(index, entries, **columns):
    index.add([each.text for each in entries], times=[each.time for each in entries], **columns)


def selection(rng):
    conditions = ["host=web1,db", "host!=web1", "size>=50", "size<7", "status>=404", "level=info", "v1=/var/a"]
    choices = {
        "since": START + rng.randrange(300),
        "until": START + rng.randrange(300, 700),
        "last": rng.randint(1, 40),
        "where": rng.sample(conditions, rng.randint(1, 2)),
        "level": rng.choice(LEVELS),
        "grep": rng.choice(["10.0.0.1", "warm", "é", "ERROR", "error"]),
    }
    return {name: value for name, value in choices.items() if rng.random() < 0.25}


def meets(fields, condition):
    relation = next(sign for sign in ("!=", "<=", ">=", "=", "<", ">") if sign in condition)
    name, wanted = condition.split(relation)
    if relation in ("=", "!="):
        return (fields.get(name) in wanted.split(",")) == (relation == "=")
    rank = LEVELS.index if name == "level" else float
    return name in fields and _ORDERS[relation](rank(fields[name]), rank(wanted))


def chosen(entries, since=0, until=1e18, last=None, where=(), level=None, grep=""):
    """The numbers of the selected entries."""
    conditions = [*where, *[f"level>={level}"] * bool(level)]
    inside = sorted(
        (each.time, number)
        for number, each in enumerate(entries)
        if since <= each.time < until and grep in each.text and all(meets(each.fields, c) for c in conditions)
    )
    return sorted(number for _, number in (inside[-last:] if last else inside))


def check_answers(index, entries, how):
    """Templates, their entries, slots and fields, of an index or a stream that holds just these entries."""
    some = [entries[number] for number in chosen(entries, **how)]
    table = index.templates(**how)
    assert {row.template: row.support for row in table} == Counter(each.template for each in some)
    for row in table:
        own = [each for each in some if each.template == row.template]
        times, levels = [each.time for each in own], [each.fields["level"] for each in own if "level" in each.fields]
        assert (row.first_seen.timestamp(), row.last_seen.timestamp()) == (min(times), max(times))
        assert (sum(row.trend), row.level) == (len(own), max(levels, key=LEVELS.index, default=None))
        values = Counter(pair for each in own for pair in enumerate(each.values, 1))
        assert {(value.slot, value.value): value.support for value in index.values(row.id, **how)} == values
        found = index.find(template=row.template, limit=3, **how)
        assert (found.total, [(m.text, m.fields) for m in found]) == (len(own), [(e.text, e.fields) for e in own[:3]])
    names = Counter(name for each in some for name in each.fields)
    assert {row.field: row.support for row in index.values(**how)} == names
    for name in names:
        values = Counter(each.fields[name] for each in some if name in each.fields)
        assert {row.value: row.support for row in index.values(of=name, **how)} == values, name
    holding = [each for each in some if each.template.startswith("Failed") and each.values[0] == "10.0.0.1"]
    assert [match.text for match in index.find("FROM 10.0.0.1 port <*>", **how)] == [each.text for each in holding]
