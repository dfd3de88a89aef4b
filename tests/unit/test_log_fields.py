"""The levels and fields of headers, and that entries of one shape never take each other's."""

import csv
import gzip
import json
import random
import re

import pytest

from indexer import Index
from tests.reading import Read
from tests.support import DATA, index_of, needs_data
from tests.unit import test_logs

HEADERS = [header for header, _ in test_logs.test_a_header_gives_its_time_and_is_dropped.pytestmark[0].args[1]]
STAMP = "2024-03-14 15:09:26"


@pytest.mark.parametrize(
    ("header", "fields"),
    [
        (f"{STAMP},120 WARN [main] com.shop.Cart - ", "level=warn logger=com.shop.Cart"),
        (f"{STAMP} [com.shop.Pool] DEBUG Cart:42 - ", "level=debug logger=Cart"),
        (f"{STAMP},000 - shop - INFO - ", "level=info logger=shop"),
        (f"{STAMP}.000  INFO 812 --- [  main] c.s.Cart      : ", "level=info logger=c.s.Cart"),
        (f"{STAMP}.000 | WARNING  | shop.cart:add:12 - ", "level=warn logger=shop.cart"),
        (f"{STAMP} UTC [77] LOG:  ", "level=info"),
        (f"{STAMP} [TRACE-1] ERROR ", "level=error"),
        (f"{STAMP} [trace abc] info: ", "level=info"),
        (f"{STAMP} [error] [trace 5] ", "level=error"),
        (f"{STAMP} [Server thread/WARN]: ", "level=warn"),
        (f"{STAMP}.000  1702  2395 D ", "level=debug"),
        (f"{STAMP} battery level=50 ", ""),
        (f"[{STAMP},120: INFO/MainProcess] ", "level=info"),
        (f"[{STAMP}] production.ERROR: ", "level=error logger=production"),
        ("[2024-03-14T15:09:26Z INFO  shop::cart] ", "level=info logger=shop::cart"),
        ("[Thu Mar 14 15:09:26.000000 2024] [core:error] [pid 35:tid 43] ", "level=error"),
        ("2024/03/14 15:09:26 [error] 31#31: *5 ", "level=error"),
        ("20240314-15:09:26:606|Step_LSC|30002312|", "logger=Step_LSC"),
        ("Jan 2, 2024 3:04:05 PM com.shop.Cart add\nSEVERE: ", "level=error logger=com.shop.Cart"),
        ("Jan  2 15:04:05 web shop[77]: ", "host=web program=shop"),
        ("Jan  2 15:04:05 info alert[77]: ", "host=info program=alert"),
        ("<11>Jan  2 15:04:05 web cron: ", "level=error host=web program=cron"),
        ("<34>1 2024-03-14T15:09:26Z web shop 77 ID47 - ", "level=fatal host=web program=shop"),
        ("2024-03-14T15:09:26Z stdout F ", ""),
        ("2024-03-14T15:09:26Z stderr F E0314 15:09:26.000000 77 main.go:12] ", "level=error logger=main.go"),
        ("1710428966250 INFO ", "level=info"),
        ("[15:09:26 WRN] ", "level=warn"),
        ("INFO:root:", "level=info logger=root"),
        ("WARNING:shop.cart: ", "level=warn logger=shop.cart"),
    ],
)
def test_the_fields_of_a_header(header, fields):
    (match,) = index_of("log", f"{header}cart saved").find("cart saved")
    assert match.fields == dict(pair.split("=") for pair in fields.split())


def varied(rng, line):
    """With other digits, now and then more or fewer of them, or hexadecimal ones."""

    def run(digits):
        chance, size = rng.random(), len(digits[0])
        if chance < 0.03:
            return digits[0][0] + "".join(rng.choices("0123456789abcdef", k=size - 1))
        size = rng.choice([1, 2, 3, 4, 6, 8, 10, 13]) if chance < 0.1 else size
        return "".join(rng.choices("0123456789", k=size)) if chance < 0.5 else digits[0]

    opening = re.match(r"\S+ stdout F |", line)[0]  # a container's runtime writes no other stamp
    return opening + re.sub(r"\d+", run, line[len(opening) :])


def everything(index):
    table = index.templates()
    slots = [list(index.values(row.id)) for row in table]
    fields = [list(index.values(of=row.field)) for row in index.values()]
    return [row[:5] for row in table], slots, fields


@pytest.mark.parametrize(
    "line",
    [
        *(f"{header}é5 日本7 from 10.0.0.1:80 k1=v2 id 123e4567-e89b-face-a456 \x1b[31m5\x1b[0m" for header in HEADERS),
        json.dumps({"level": 30, "time": 1700000000000, "msg": "é took 5ms\n7 😀", "v1": 3, "k8s": {"n": 1.5}}),
        json.dumps({"log": json.dumps({"level": 30, "msg": "é 5", "v1": "\\7"})}),
        *('{"level":"3","msg":"a 1"}', '{"level" : 30, "msg": "a 1"}', '{"PRIORITY":3,"MESSAGE":"a 1"}'),
        *('{"a":10,"b":"c5"}', 'ts=1710428966 level=30 msg="a 1" n1=5', "E0314 15:09:26.000000 77 main.go:12] up 5"),
        '10.0.0.1 - - [14/Mar/2024:16:09:26 +0100] "GET /a?b=5 HTTP/1.1" 200 12 "-" "curl/8.1"',
        "2024-03-14T15:09:26Z stdout F <3>2024-03-14 15:09:26 up 5",
    ],
)
def test_an_entry_is_read_alike_whatever_came_before(line):
    """With a mask of the user's, each entry is parsed alone."""
    rng = random.Random(line)
    lines = [line, *(varied(rng, line) for _ in range(30))]
    by_shapes, alone = Index("log"), Index("log", masks=["never"])
    alone.add(lines, times=[0] * len(lines))
    rng.shuffle(lines)
    for some in (lines[:1], lines[1:9], lines[9:]):
        by_shapes.add(some, times=[0] * len(some))
    assert everything(by_shapes) == everything(alone)


@pytest.mark.parametrize("unit", ['\\"', "a=", 'a="', "[", "a.", "k1=1 ", " ", "|a", "- "])
def test_the_fields_of_a_very_long_entry(unit):
    index = index_of("log", f"{STAMP} INFO up host=a {unit * 50_000}", f"{STAMP} {unit * 50_000} INFO up")
    assert [row.value for row in index.values(of="host")] == ["a"]


def real(name, kind="log"):
    (index := Index(kind)).add_batch(Read(DATA / "logs" / name, kind=kind).batch)
    return index


@needs_data
@pytest.mark.parametrize("name", sorted(path.name for path in DATA.glob("logs/*.log*")))
def test_each_row_of_a_real_log_finds_exactly_its_support(name):
    index, events = real(name), real(name, "log-events")
    table = index.templates()
    assert sum(row.support for row in table) == len(index)
    for row in table:
        assert index.find(template=row.id, limit=0).total == row.support
        assert not row.template or index.find(template=row.template, limit=0).total == row.support
    for row in index.phrases(2, closed=True):
        assert index.find(row.pattern, limit=0).total == row.support
    for row in events.top((0, 0), 20, 2):
        assert events.find(row.pattern, limit=0).occurrences == row.support


@needs_data
@pytest.mark.parametrize(
    ("system", "field", "column", "missed"),
    [
        *((system, "level", "Level", 0) for system in ("Apache", "HDFS", "Hadoop", "OpenStack", "Spark")),
        *((system, "logger", "Component", 0) for system in ("HDFS", "Hadoop", "HealthApp", "OpenStack")),
        ("Spark", "logger", "Component", 2),  # the plain word Remoting stays in the message
        ("Linux", "host", "Level", 0),
        ("Linux", "program", "Component", 8),  # the labels have "syslogd 1.4.1" and "-- root"
        ("OpenSSH", "host", "Component", 0),
    ],
)
def test_the_fields_of_real_logs_are_those_of_their_labels(system, field, column, missed):
    with gzip.open(DATA / "logs" / f"{system}_2k.csv.gz", "rt") as file:
        labels = [row[column].lower().replace("warning", "warn") for row in csv.DictReader(file)]
    ours = [match.fields.get(field, "").lower() for match in real(f"{system}_2k.log").find("<*>")]
    assert sum(own != label for own, label in zip(ours, labels, strict=True)) == missed


@needs_data
def test_the_known_answers_of_real_logs():
    ssh, access, hadoop = real("OpenSSH_2k.log"), real("access.log.gz"), real("Hadoop_2k.log")
    assert ssh.find("Failed password", grep="183.62.140.253").total == 286
    assert sum(row.support for row in ssh.values("Failed password") if row.value == "183.62.140.253") == 286
    assert sum(row.support for row in access.templates(where="status=500")) == 3
    commonest = access.values(of="path", where="status=404")[0]
    assert (commonest.value, commonest.support) == ("/files/logstash/logstash-1.3.2-monolithic.jar", 61)
    assert hadoop.find("FATAL").total == hadoop.find("<*>", level="fatal", since="18:05:27").total == 2
