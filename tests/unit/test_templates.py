"""Folding messages into templates."""

import json
import random
import re
from collections import defaultdict
from itertools import product
from statistics import mean

import pytest

from indexer.ingest.symbols import encode
from indexer.logs.templates import templates_of
from indexer.model.kinds import KINDS
from scripts.benchmarks.templates import accuracy, loghub, our_templates
from tests.support import DATA, needs_data

NAMES = ["ann", "bob", "eve", "joe", "kim"]
WEIGHTS = {
    **dict.fromkeys([*NAMES, "café", "db.lan", "<*>"], 4),
    **dict.fromkeys(["com.shop.Cart", "com.shop.Till"], 8),
    **dict.fromkeys(["drawMap", "baked"], 1),
    **dict.fromkeys(["failed", "Accepted"], 0),
}
"""The words of the property tests, with what each adds to the 16 that make a place vary."""


def texts_of(messages):
    return [template.text for template in templates_of(messages)]


def masked(lines):
    return encode(KINDS["log-events"], lines).symbols


def names(count):
    return ["x" + "".join(letters) for letters in product("bcdfghjklm", repeat=len(str(count - 1)))][:count]


class Host(str):
    """A word with a dot, or before a masked port."""


def plain_split(message):
    parts = re.split(r"(<\*>|\w+(?:\.\w+)*)", message)
    for at in range(1, len(parts), 2):
        has_port = parts[at + 1 : at + 3] == [":", "<*>"]
        if parts[at] != "<*>" and plain_weight(parts, at) and ("." in parts[at] or has_port):
            parts[at] = Host(parts[at])
    return parts


def plain_templates(messages):
    """The rule of the docs, on lists that alternate between the text around the words and the words."""
    parts = [plain_join(plain_split(message)) for message in messages]
    for _ in range(8):
        groups = defaultdict(list)
        for own in parts:
            for at in range(1, len(own), 2):
                if plain_weight(own, at):
                    groups[plain_context(own, at)].append((own, at))
        folded = []
        for (_, _, constants), group in groups.items():
            words = {own[at] for own, at in group}
            if (constants and sum(map(WEIGHTS.get, words)) >= 16) or (constants >= 3 and "<*>" in words):
                folded += group
        for own, at in folded:
            own[at] = "<*>"
        parts = list(map(plain_join, parts))
    return ["".join(own) for own in parts]


def plain_weight(parts, at):
    return 0 if parts[at] != "<*>" and parts[at + 1].startswith("=") else WEIGHTS[parts[at]]


def plain_context(parts, at):
    def is_host(i):
        return isinstance(parts[i], Host)

    def goes_on(i, step):
        ahead = i + 2 * step
        return 0 < ahead < len(parts) and separates(parts[i + step]) and (parts[ahead] == "<*>" or is_host(ahead))

    first = last = at
    while is_host(at) and goes_on(first, -1):
        first -= 2
    while is_host(at) and goes_on(last, 1):
        last += 2
    blanked = [
        "<*>" if i % 2 and parts[i - 1].endswith("=") and plain_weight(parts, i) else part
        for i, part in enumerate(parts)
    ]
    constants = sum(word != "<*>" for word in blanked[1:first:2] + blanked[last + 2 :: 2])
    return tuple(blanked[:first]), tuple(blanked[last + 1 :]), constants


def separates(text):
    return not text.strip(" ,:=")


def plain_join(parts):
    joined = parts[:1]
    for word, after in zip(parts[1::2], parts[2::2], strict=True):
        if word == "<*>" and joined[-2:-1] == ["<*>"] and separates(joined[-1]):
            joined[-1] = after
        else:
            joined += [word, after]
    return joined


def related_messages(rng):
    """A few messages, and many that differ from an earlier one by a word."""
    words, gaps = list(WEIGHTS), [" "] * 6 + [", ", ":", "=", " (", ") "]
    family = [[rng.choice(sort) for _ in range(rng.randint(1, 6)) for sort in (words, gaps)] for _ in range(3)]
    for _ in range(rng.randrange(60)):
        parts = list(rng.choice(family[: rng.choice([3, None])]))
        parts[rng.randrange(0, len(parts), 2)] = rng.choice(words)
        family.append(parts)
    return sorted({"".join(parts).strip() for parts in family})


def odd_messages(rng):
    pieces = [*NAMES, "failed", "<*>", "<*>", "<", "*", ">", '"', '":', '"a":', '{"', "{", "}", *" =,.\\[]'é😀"]
    bodies = ("".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(60))
    return sorted({rng.choice(["%s", '{"%s}', '{"a":"%s"}', "a=%s", 'a="%s"']) % body for body in bodies})


def test_templates_are_those_of_a_plain_reference():
    changed = 0
    for seed in range(400):
        messages = related_messages(random.Random(seed))
        messages = [message for message in messages if not re.fullmatch(r"([\w.]+=\S* ?)+", message)]  # logfmt
        assert texts_of(messages) == plain_templates(messages), seed
        changed += len(set(texts_of(messages))) < len(messages)
    assert changed > 200


@pytest.mark.parametrize("make", [related_messages, odd_messages])
def test_order_does_not_matter(make):
    for seed in range(100):
        messages = make(rng := random.Random(seed))
        expected = dict(zip(messages, templates_of(messages), strict=True))
        rng.shuffle(messages)
        assert dict(zip(messages, templates_of(messages), strict=True)) == expected


def test_slots_rebuild_the_message():
    for seed in range(100):
        messages = [
            f"so {message}" for make in (related_messages, odd_messages) for message in make(random.Random(seed))
        ]
        for message, (text, slots) in zip(messages, templates_of(messages), strict=True):
            values = [message[start:stop] for start, stop in slots]
            assert "".join(map("".join, zip(text.split("<*>"), [*values, ""], strict=True))) == message


def test_every_mask_has_its_slot_in_any_text():
    for seed in range(300):
        messages = odd_messages(random.Random(seed))
        for message, (text, slots) in zip(messages, templates_of(messages), strict=True):
            edges = [0, *(edge for slot in slots for edge in slot), len(message)]
            assert text.count("<*>") == len(slots) and edges == sorted(edges), message
            assert not any(message[start:stop] == "failed" for start, stop in slots), message


@pytest.mark.parametrize(
    ("form", "words", "template"),
    [
        ("Moved %s to the list", NAMES[:4], "Moved <*> to the list"),
        ("Moved %s to the list", ["ann", "<*>"], "Moved <*> to the list"),
        ("Moved [%s], sadly.", NAMES, "Moved [<*>], sadly."),
        ("Moved %s <*> away", NAMES, "Moved <*> away"),
        ("Uses %s", ["com.shop.Cart", "com.shop.Till"], "Uses <*>"),
        ("Met %s today", [*NAMES, "ahmed", "johnDoe"], "Met <*> today"),
        ("%s took the long way", ["<*>", "t.co:<*>", "db:<*>", "app.exe *<*>"], "<*> took the long way"),
        ("Held tag=%s by=%s here", zip(NAMES, reversed(NAMES), strict=True), "Held tag=<*> by=<*> here"),
    ],
)
def test_what_varies_becomes_a_slot(form, words, template):
    assert set(texts_of([form % word for word in words])) == {template}


@pytest.mark.parametrize(
    "messages",
    [
        [],
        [""],
        NAMES,
        [f"Moved {name} to the list" for name in NAMES[:3]],
        ["Moved ann away", "Moved <*> away"],
        ["payment failed", "payment failed over to backup"],
        [f"Set {name}=<*> for now" for name in NAMES],
        [f"The order was {verb}" for verb in ("packed", "shipped", "billed", "returned", "archived")],
        [f"Panel: {call}" for call in ("drawMap", "hideMenu", "showMenu", "playSound", "flipPage")],
    ],
)
def test_what_may_be_wording_stays(messages):
    assert texts_of(messages) == messages


@pytest.mark.parametrize("form", ["%s password for <*> from <*>", "The call to <*> was: %s.", "Call <*> ended as=%s"])
def test_words_of_outcome_never_become_slots(form):
    outcomes = """
        Failed FAILED fails failing failure Accepted accepts denied denies Denying started stopped Stopping succeeded
        rejected refused timeout not can't up down true false GET POST DELETE PUT INFO warn Error FATAL KeyError
        java.io.IOException LOGIN_FAILED loginFailed auth.denied
    """
    kept = [form % word for word in outcomes.split()]
    assert texts_of([*kept, *(form % name for name in [*names(50), "<*>"])]) == [*kept, *[form % "<*>"] * 51]


def test_long_and_many_messages():
    long = " ".join(names(100_000))
    assert set(texts_of([f"{long} {name} {long}" for name in NAMES])) == {f"{long} <*> {long}"}
    assert set(texts_of([f"Moved {name} away" for name in names(100_000)])) == {"Moved <*> away"}
    for piece in ('"', '"a', '"a":{', "[", "a=", 'a="', "a.b ", "A", "\\"):
        messages = ['{"' + piece * 50_000 + "}", piece * 50_000]
        assert [text.count("<*>") for text in texts_of(messages)] == [0, 0]


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
def test_json_without_a_message(separators):
    rng, actions = random.Random(0), ["login", "view", "search", "buy", "share"]
    records = [
        {
            "ts": f"2027-01-02T15:04:{n % 60:02}Z",
            "level": rng.choice(["info", "warn"]),
            "action": rng.choice(actions),
            "user": rng.choice(NAMES),
            "cart": {"item": f"big {rng.choice(names(40))}", "size": n},
            "city": rng.choice(names(40)),
            "status": 200,
        }
        for n in range(200)
    ]
    messages = masked([json.dumps(record, separators=separators) for record in records])
    templates = templates_of(messages)
    expected = {f"action={action} user=<*> cart.item=<*> cart.size=<*> city=<*> status=<*>" for action in actions}
    assert {template.text for template in templates} == expected
    first = records[0]
    values = [messages[0][start:stop] for start, stop in templates[0].slots]
    assert values == [first["user"], first["cart"]["item"], "<*>", first["city"], "<*>"]


def test_logfmt_without_a_message():
    lines = [
        f'level=info ts=2027-01-02T15:04:05Z plan={plan} city={name} note="call to {name} {outcome}"'
        for name, plan, outcome in product(names(20), ["free", "gold"], ["failed", "was slow"])
    ]
    expected = {f"plan={plan} city=<*> note={note}" for plan in ("free", "gold") for note in ('"<*> failed"', "<*>")}
    assert set(texts_of(masked(lines))) == expected


def test_pairs_with_only_a_time_and_a_level_stay_whole():
    assert texts_of(['{"ts":<*>,"level":"info"}', "level=warn"]) == ['{"ts":<*>,"level":"info"}', "level=warn"]


@pytest.mark.parametrize(
    "line",
    [
        "Jan  2 15:04:05 web shop[77]: lost 10.0.0.1:80",
        "Jan  2 15:04:05 web shop[77]: lost [::1]:80",
        "Jan  2 15:04:05 web shop[77]: lost [2001:db8::7]:80",
        "Jan  2 15:04:05 web Corner Shop Helper[77]: lost 10.0.0.1:80",
        "Jan  2 15:04:05 #4# shop[77]: lost 10.0.0.1:80",
    ],
)
def test_odd_hosts_and_programs_do_not_split_an_event(line):
    assert our_templates([line]) == ["lost <*>"]


@needs_data
@pytest.mark.parametrize("column", ["messages", "lines"])
def test_accuracy_on_labelled_logs(column):
    scores = [accuracy(our_templates(getattr(sample, column)), sample.events) for sample in loghub(DATA)]
    assert mean(scores) > 0.97
