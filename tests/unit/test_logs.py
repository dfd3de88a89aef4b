import csv
import gzip
import json
import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from indexer import Index, InputError
from indexer.ingest.calls import make_batch
from indexer.ingest.symbols import encode, spelt_out
from indexer.logs.entries import message_of
from indexer.model.kinds import KINDS, kind_named
from tests.reading import Read, saved
from tests.support import DATA, index_of, needs_data, run_indexer, spelt, supports

LOCAL = datetime(2024, 3, 14, 15, 9, 26).timestamp()
ZULU = datetime(2024, 3, 14, 15, 9, 26, tzinfo=UTC).timestamp()


def symbols(text, kind="log-events", masks=None):
    encoded = encode(kind_named(kind, masks), [text])
    return [encoded.symbols[symbol] for symbol in encoded.ids]


def marked(match):
    return [match.text[start:stop] for start, stop in match.spans]


@pytest.mark.parametrize(
    ("header", "time"),
    [
        ("2024-03-14T15:09:26Z ", ZULU),
        ("2024-03-14T17:09:26.500+02:00 INFO ", ZULU + 0.5),
        ("2024-03-14 15:09:26,250 WARN [pool-1 thread] com.shop.Cart: ", LOCAL + 0.25),
        ("2024-03-14 15:09:26.250 [main] ERROR com.shop.Cart - ", LOCAL + 0.25),
        ("2024-03-14 15:09:26 DEBUG Cart:42 - ", LOCAL),
        ("2024-03-14 15:09:26,000 - shop - INFO - ", LOCAL),
        ("2024-03-14 15:09:26.000  INFO 812 --- [  main] c.s.Cart      : ", LOCAL),
        ("2024-03-14 15:09:26.000 | INFO     | shop.cart:add:12 - ", LOCAL),
        ("2024-03-14 15:09:26 UTC [77] LOG:  ", ZULU),
        ("2024-03-14\xa015:09:26\xa0INFO ", LOCAL),
        ("[2024-03-14 15:09:26] [info] ", LOCAL),
        ("INFO 2024-03-14 15:09:26 ", LOCAL),
        ("14 Mar 2024 15:09:26,000 INFO ", LOCAL),
        ("Mar 14, 2024 3:09:26 PM INFO: ", LOCAL),
        ("24/03/14 15:09:26 INFO shop.Cart: ", LOCAL),
        ("03/14/2024 15:09:26 ", LOCAL),
        ("2024/03/14 15:09:26 [error] 31#31: *5 ", LOCAL),
        ("[Thu Mar 14 15:09:26.000000 2024] [core:error] [pid 35:tid 43] [client 10.0.0.1:80] ", LOCAL),
        ("<34>1 2024-03-14T15:09:26Z web shop 77 ID47 - ", ZULU),
        ("2024-03-14T15:09:26.000000+00:00 web shop[77]: ", ZULU),
        ("2024-03-14T15:09:26.000000000Z stdout F ", ZULU),
        ("web_1  | 2024-03-14 15:09:26 INFO ", LOCAL),
        ("\x1b[2m2024-03-14T15:09:26Z\x1b[0m \x1b[32m INFO\x1b[0m ", ZULU),
        ("I, [2024-03-14T15:09:26.000000 #77]  INFO -- : ", LOCAL),
        ("Thu Mar 14 15:09:26 2024 ", LOCAL),
        ("Thu Mar 14 15:09:26 UTC 2024 ", ZULU),
        ("Thu Mar 14 15:09:26 NZDT 2024: ", ZULU - 13 * 3600),
        ("2024-03-14 15:09:26.000 CET [77] ERROR:  ", ZULU - 3600),
        ("[2024-03-14 15:09:26,000: INFO/MainProcess] ", LOCAL),
        ("[2024-03-14T15:09:26Z INFO  shop::cart] ", ZULU),
        ("2024-03-14 15:09:26.000 SAST [77] ERROR:  ", ZULU - 7200),
        ("2024-03-14 15:09:26 IST INFO ", LOCAL),
        ("2024-03-14 15:09:26 shop - INFO - ", LOCAL),
        ("2024-03-14 15:09:26.000  1702  2395 D ", LOCAL),
        ("2024-03-14 15:09:26,000 INFO:shop:", LOCAL),
        ("[2024-03-14 15:09:26] production.ERROR: ", LOCAL),
        ("[2024-03-14T15:09:26.000000+00:00] app.EMERGENCY: ", ZULU),
        ("1710428966250 INFO ", ZULU + 0.25),
        ("[1710428966000] ", ZULU),
        ("1710428966.5 ", ZULU + 0.5),
        ("2024-03-14T15:09:26Z web kernel: [   12.345678] ", ZULU),
        ("[   12.345678] ", None),
        ("<6>[123456.345678] ", None),
        ("INFO:root:", None),
        ("WARNING:shop.cart: ", None),
        ("DEBUG:__main__:", None),
        ("[15:09:26 INF] ", None),
        ("15:09:26.000 [main] INFO  com.shop.Cart - ", None),
        ("2024-13-45 15:09:26 INFO ", None),
        ("01/02/2024 15:09:26 INFO ", None),
        ("", None),
    ],
)
def test_a_header_gives_its_time_and_is_dropped(header, time):
    line = f"{header}Cart saved: took 300ms"
    assert symbols(line) == ["Cart saved: took <*>"]
    assert make_batch(KINDS["log"], [line]).times_or(-1.0).tolist() == [time or -1]
    for phrase in ("TOOK 300ms", "took <*>", ["took", "<*>"]):
        (match,) = index_of("log", line).find(phrase)
        assert (match.text, marked(match)) == (line, ["took 300ms"])


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("2024-03-14 15:09:26 INFO ", "shutdown - bye"),
        ("2024-03-14 15:09:26 INFO ", "read/write: failed"),
        ("2024-03-14 15:09:26 INFO ", "config.json: not found"),
        ("2024-03-14 15:09:26 INFO shop.Cart - ", "[retry] saved"),
        ("2024-03-14 15:09:26 ", "HTTP 500 ERROR from upstream"),
        ("2024-03-14 15:09:26 ", "DISK ERROR on boot"),
        ("2024-03-14 15:09:26 ", "retry - ERROR from upstream"),
        ("2024-03-14 15:09:26 ", "I am up"),
        ("2024-03-14 15:09:26 ", "DEBUG=true is set"),
        ("Mar 14 15:09:26 ", "could not connect: refused"),
        ("Mar 14 15:09:26 ", "Connection failed: refused"),
        ("[    1.500000] ", "[drm] ERROR on pipe"),
        ("", "ERROR:failed: no space"),
        ("", "ERROR:https://example.com is down"),
        ("", "[1.5] is the ratio"),
        ("", "event=login time=2024-03-14T15:09:26Z ok=yes"),
    ],
)
def test_words_of_the_message_are_not_taken_for_header(header, message):
    assert message_of(header + message) == message


@pytest.mark.parametrize(
    "line",
    [
        'level=info msg="took 3s" time=2024-03-14T15:09:26Z',
        'msg="took 3s" err="no time=10:00:00 \\" here" empty= time="2024-03-14T15:09:26Z" level=info',
        'err="bad msg=this" ts=1710428966 msg="took 3s"',
        'web_1  | level=info ts=1710428966000 msg="took 3s"',
    ],
)
def test_pairs_come_in_any_order(tmp_path, line):
    read = Read(saved(tmp_path, "output", f"{line}\n{line}\n"))
    assert (read.kind, read.times, symbols(line)) == ("log", [ZULU] * 2, ["took <*>"])


@pytest.mark.parametrize("days", [0, 3, 200, 360])
def test_syslog_has_the_latest_year_that_is_not_in_the_future(days):
    then = (datetime.now() - timedelta(days)).replace(hour=12, microsecond=0)
    for fields in ("web sshd[1]:", "db kernel:", "db cron:"):
        line = f"{then:%b} {then.day:2} {then:%H:%M:%S} {fields} link is up"
        assert symbols(line) == ["link is up"]
        assert make_batch(KINDS["log"], [line]).times.tolist() == [then.timestamp()]


def test_access_logs_and_pairs():
    lines = [
        '10.0.0.1 - - [14/Mar/2024:16:09:26 +0100] "GET /a?b=c HTTP/1.1" 200 12 "-" "curl/8.1"',
        'host.example.com - ann [14/Mar/2024:15:09:26 +0000] "GET / HTTP/2.0" 304 - "https://a.b/" "Mozilla/5.0 (X11)"',
        'time="2024-03-14T15:09:26Z" level=info msg="took 3s" route=home',
    ]
    assert [symbols(line) for line in lines] == [['"GET <*>" <*>'], ['"GET <*>" <*>'], ["took <*>"]]
    assert make_batch(KINDS["log"], lines).times.tolist() == [ZULU] * 3


@pytest.mark.parametrize(
    "value",
    [
        *("300ms", "41 ms", "-3.5", "1,024 bytes", "5.7 KB", "99%", "1h30m", "12 µs", "10.0.0.1:8080", "fe80::ab:1"),
        *("aa:bb:cc:dd:ee:ff", "0xFF", "deadbeef", "123e4567-e89b-12d3-a456-426614174000", "/var/log/app", "./run"),
        *("/home/josé/ファイル", r"C:\Users\ann", "https://example.com/a?b=c", "db.example.com", "ann@example.org"),
        *("Sun Jul 10 03:55:15 2005", "<*>", "1 2 3", "src/main.py"),
    ],
)
def test_values_are_masked(value):
    assert symbols(f"saw {value} here.") == ["saw <*> here."]
    assert symbols(f"Saw {value} here.", "log") == ["saw", "<*>", "here"]


@pytest.mark.parametrize(
    "text",
    [
        "I/O error on read/write",
        "user created",
        "java.io.IOException: broken",
        "ERROR in May",
        "処理が完了",
        "wait... no",
    ],
)
def test_words_are_not_masked(text):
    assert symbols(text) == [text]


@pytest.mark.parametrize("text", ["user={}", "closed for user {}", "User {} logged in", "trace_id={} up", "jobId={}"])
def test_marked_names_are_masked(text):
    assert symbols(text.format("ann")) == [text.format("<*>")]


def test_lines_that_differ_in_a_value_are_one_event():
    assert supports(index_of("log-events", "took 300ms", "took 41ms").phrases(2)) == {("took <*>",): 2}


@pytest.mark.parametrize("kind", ["log", "log-events"])
def test_only_the_message_of_a_json_line_is_mined(kind):
    envelope = {"context": "padding " * 640, "ts": ZULU * 1000}
    lines = [json.dumps(envelope | {"msg": f'"é😀" took {n}ms'}) for n in (300, 41)]
    index = index_of(kind, *lines)
    assert spelt(index.phrases(2)) == {"é took <*>" if kind == "log" else '"é😀" took <*>': 2}
    match = index.find(["took", "<*>"] if kind == "log" else ['"é😀" took <*>'])[0]
    assert (match.text, match.time.timestamp()) == (lines[0], ZULU)
    assert marked(match) == ["took 300ms" if kind == "log" else r"\"\u00e9\ud83d\ude00\" took 300ms"]


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
def test_a_json_file_gives_each_line_its_time(tmp_path, separators):
    times = ["2024-03-14 15:09:26", "2024-03-14 15:09:26,000", "14/Mar/2024:15:09:26 +0000", ZULU]
    lines = [json.dumps({"time": time, "msg": "due 10:00:00 sharp"}, separators=separators) for time in times]
    assert Read(saved(tmp_path, "app.log", "\n".join(lines))).times == [LOCAL, LOCAL, ZULU, ZULU]


def test_envelopes_within_envelopes():
    inner = json.dumps({"level": "info", "Message": "took 3ms"})
    line = json.dumps({"log": f"2024-03-14 15:09:26 {inner}\n", "stream": "stdout"})
    assert marked(index_of("log-events", line).find(["took <*>"])[0]) == ["took 3ms"]
    assert symbols('{"status": 200}') == ['{"status": <*>}']


def test_a_given_time_comes_before_the_lines_own():
    batch = make_batch(KINDS["log"], ["2024-03-14T15:09:26Z a"] * 2, times=[5, None])
    assert batch.times.tolist() == [5, ZULU]


def test_queries_are_folded_like_entries():
    words = index_of("log", "Request took 300ms", "request took 41 ms")
    assert words.count(["took", "9ms"], (0, 0)).support == 0
    for query in ("took 7s", "TOOK <*>", ["Took", "<*>"]):
        assert words.count(query, (0, 0)).support == 2
        assert spelt(words.phrases(2, contains=query)) == {"request took <*>": 2}
    events = Index("log-events")
    events.add(["open /a", "took 3ms", ["open /b", " ", "took 4ms"]], keys=["x", "x", "y"])
    assert events.count(["open <*>", "took <*>"], (0, 0)).support == 2
    assert [marked(match) for match in events.find(["open <*>", "took <*>"])] == [
        ["open /a\ntook 3ms"],
        ["open /b   took 4ms"],
    ]


def test_extra_masks():
    index = Index("log", masks=[r"(?<=tenant )\w+", "red|blue", "x*"])
    index.add(["tenant acme is red", "tenant zenith is blue"])
    assert spelt(index.phrases(2)) == {"tenant <*> is <*>": 2}
    assert marked(index.find(["tenant", "<*>"])[1]) == ["tenant zenith"]
    assert kind_named(**index.kind.settings) == index.kind
    with pytest.raises(InputError, match="not a regular expression"):
        Index("log", masks=["("])
    with pytest.raises(InputError, match="apply to the kinds log"):
        Index("words", masks=["a"])


@pytest.mark.parametrize("kind", ["log", "log-events"])
def test_any_entry_has_the_same_symbols_alone_in_a_batch_and_as_a_query(kind):
    pieces = [*' \n\t\0\x01\x02.-:/\\()[]"=,é日\u0301😀', "a", "ms", "Jan", "7", "ab", "user=", "<*>", "com"]
    pieces += ["for", "user", "12:00:01 ", "<3>2 ", "2024-03-14 ", "0", '{"msg":"a 1"}', "\x1b[0m", "INFO ", " ", " "]
    rng = random.Random(1)
    entries = ["".join(rng.choices(pieces, k=rng.randint(0, 9))) for _ in range(4000)]
    together = encode(KINDS[kind], entries)
    alone = [symbols(entry, kind) for entry in entries]
    assert [together.symbols[symbol] for symbol in together.ids] == [symbol for some in alone for symbol in some]
    assert together.lengths.tolist() == [len(spelt_out(KINDS[kind], entry)[1]) for entry in entries]
    assert encode(kind_named(kind, ["never"]), entries).ids.tolist() == together.ids.tolist()
    if kind == "log-events":
        plain = [some for entry, some in zip(entries, alone, strict=True) if some and "{" not in entry]
        assert [some for some in plain if symbols(some[0]) != some] == []


@pytest.mark.parametrize(
    "unit", ["a", "a.", "a:", "[", "1 ", '"1', "-", " ", "a@", "user=", "ab ", "A ", "(1", 'a="x" ', "INFO:"]
)
def test_very_long_entries_are_masked(unit):
    for header in ("", "2024-03-14 15:09:26 ", "2024-03-14 15:09:26 INFO "):
        assert len(symbols(f"{header}{unit * 100_000} end")) == 1


TRACES = """\
2024-03-14 15:09:26 ERROR failed
java.lang.IllegalStateException: no
\tat shop.Cart.add(Cart.java:12)

Caused by: other
2024-03-14 15:09:27 INFO fine

{"msg": "json"}
no header
Traceback (most recent call last):
  File "a.py", line 1
ValueError: bad
next one
"""


@pytest.mark.parametrize("block", [1, 7, 50, 1 << 20])
def test_continuation_lines_belong_to_their_entry(tmp_path, monkeypatch, block):
    monkeypatch.setattr("indexer.ingest.files.reading._MINING_BLOCK", block)
    read, lines = Read(saved(tmp_path, "app.log", TRACES)), TRACES.splitlines()
    assert read.kind == "log"
    assert read.contents == ["\n".join(lines[a:b]) for a, b in [(0, 5), (5, 6), (7, 8), (8, 12), (12, 13)]]
    assert read.times == [LOCAL, *[LOCAL + 1] * 4]


STAMPED = "2024-03-14 15:09:26 started"


@pytest.mark.parametrize("block", [7, 300, 1 << 20])
@pytest.mark.parametrize(
    "entries",
    [
        [STAMPED, "job done", "job done"],
        [STAMPED, "job done", "INFO idle", "job done\n  in detail"],
        [STAMPED, STAMPED, *["job done"] * 50],
        [STAMPED, *["job done"] * 50] * 3,
        [f"{STAMPED}\nSELECT a\nFROM b"] * 3,
        [*[STAMPED] * 9, f"{STAMPED} with:" + "\nsetting" * 150, STAMPED],
        [*[STAMPED] * 9, *(f"setting {name}" for name in "abcdefghijk"), STAMPED],
        [STAMPED, STAMPED, "cannot reach db", STAMPED],
        [STAMPED, "2024-03-14 15:09:26 ERROR failed\ncannot reach db\n\tat shop.Cart.add(Cart.java:12)", STAMPED],
        [f"{STAMPED}\n[stacktrace]\n#0 /app/cart.php(3): add()\n#1 {{main}}"],
        ["ERROR:root:failed\nTraceback (most recent call last):\n  File a\nKeyError: 1", "printed", "INFO:root:up"],
    ],
)
def test_lines_without_a_stamp_continue_an_entry_but_not_a_banner(tmp_path, monkeypatch, block, entries):
    monkeypatch.setattr("indexer.ingest.files.reading._MINING_BLOCK", block)
    assert Read(saved(tmp_path, "app.log", "\n".join(entries))).contents == entries


def test_keys_group_interleaved_entries(tmp_path):
    lines = ["open req=1", "open req=2", "tick", '{"msg": "close", "req": 1}', 'close req="2"', "tick"]
    path = saved(tmp_path, "app.log", "\n".join(lines))
    for how in ({"key_field": "req"}, {"key_regex": r"req\W+(\d)"}):
        read = Read(path, kind="log-events", **how)
        assert read.keys == ["1", "2", None, "1", "2", None]
        assert "without the key: 2" in read.notes
        assert "line 3" in read.notes
    assert Read(path, kind="log-events").records == [lines]
    assert Read(path, kind="log-events", split=4).records == [lines[:4], lines[4:]]


def test_silence_ends_a_record(tmp_path):
    lines = [f"2024-03-14 15:{minute:02}:00 step" for minute in (0, 4, 9, 15, 16, 30)]
    read = Read(saved(tmp_path, "app.log", "\n".join(lines)), kind="log-events", split_idle="5m")
    assert read.records == [lines[:3], lines[3:5], lines[5:]]


def test_a_doubtful_date_is_never_guessed(tmp_path):
    path = saved(tmp_path, "app.log", "01/02/2024 10:00:00 up\n")
    assert Read(path).times == [None]
    assert "--date-order" in Read(path).notes
    assert Read(path, date_order="dmy").times == [datetime(2024, 2, 1, 10).timestamp()]
    path.write_text("01/02/2024 10:00:00 up\n01/13/2024 10:00:00 down\n")
    assert Read(path).times == [datetime(2024, 1, day, 10).timestamp() for day in (2, 13)]


def test_a_stray_byte_is_replaced_and_reported(tmp_path):
    read = Read(saved(tmp_path, "app.log", b"one\ntw\xffo\n\0\0\0three\n"))
    assert read.contents == ["one", "tw\ufffdo", "three"]
    assert "line 2" in read.notes
    with pytest.raises(InputError, match="--encoding"):
        Read(saved(tmp_path, "wide.log", "one line\nanother\n".encode("utf-16-le")))


def test_a_printed_workflow_can_be_asked_for(tmp_path):
    path = saved(tmp_path, "app.log", "start\nstop\nstart\nstop\n")
    how = (path, "--kind", "log-events", "--split", 2)
    table = run_indexer("phrases", *how, "--min-docs", 2, "--format", "table").stdout
    assert len(run_indexer("find", *how, "--phrase", table.split()[-1]).stdout.splitlines()) == 2


@needs_data
def test_grouping_accuracy_on_loghub():
    accuracies = []
    for labels in sorted(DATA.glob("logs/*_2k.csv.gz")):
        with gzip.open(labels, "rt") as file:
            rows = list(csv.DictReader(file))
        raw = Read(labels.with_name(labels.name.replace(".csv.gz", ".log")))
        assert None not in raw.times
        truth = [row["EventId"] for row in rows]
        for lines in ([row["Content"] for row in rows], raw.contents):
            events = encode(KINDS["log-events"], lines).ids.tolist()
            ours, theirs, both = Counter(events), Counter(truth), Counter(zip(events, truth, strict=True))
            accuracies.append(sum(n for (a, b), n in both.items() if ours[a] == theirs[b] == n) / len(rows))
    assert len(accuracies) == 16
    assert sum(accuracies[::2]) / 8 >= 0.85
    assert sum(accuracies[1::2]) / 8 >= 0.80


def test_a_query_whose_value_was_masked_says_so():
    index = Index("log")
    index.add(["lost 10.0.0.1", "lost 10.0.0.2"])
    assert "'lost <*>'" in index.count("lost 10.0.0.1", (0, 0)).notes[0]
    assert "'<*>'" in index.phrases(2, contains="10.0.0.1").notes[0]
    assert index.find("LOST <*>").notes == index.count(["lost", "<*>"], (0, 0)).notes == []
