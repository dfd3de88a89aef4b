"""Finding a phrase in entries as they were written."""

import json
import random
import re

import pytest

from indexer import InputError
from tests.support import index_of

LINES = [
    "2024-03-14 15:09:26 FATAL web-1 returned 503 to 10.0.0.1:80",
    "2024-03-14 15:09:27 INFO web-1 returned 200 to 10.0.0.12",
    "returned 5030 to 110.0.0.1 and 10.0.0.1.5, nonfatal",
    json.dumps({"msg": 'Café "ΟΔΟΣ" closed\n\tat shop.Cart\nfailed \x1b[31mbadly\x1b[0m 😀 𠀀𠀁'}),
    "処理が完了しました7件 in C:\\temp\\new \x1b[1;31mFAILED\x1b[0m twice",
    "हिन्दी में, İptal",
]


@pytest.mark.parametrize(
    ("phrase", "marked"),
    [
        ("fatal", {0: "FATAL"}),
        ("returned 503", {0: "returned 503"}),
        ("10.0.0.1", {0: "10.0.0.1"}),
        ("15:09:27 info", {1: "15:09:27 INFO"}),
        ("returned <*> to 10.0.0.12", {1: "returned 200 to 10.0.0.12"}),
        ("FATAL <*> <*> <*> to <*>", {0: "FATAL web-1 returned 503 to 10.0.0.1:80"}),
        ("<*> returned 200", {1: "web-1 returned 200"}),
        ("FATAL <*> 503", {}),
        ("turned", {}),
        ("CAFÉ οδος", {3: r"Caf\u00e9 \"\u039f\u0394\u039f\u03a3"}),
        ("caf", {}),
        ("closed at shop.cart failed badly", {3: r"closed\n\tat shop.Cart\nfailed \u001b[31mbadly"}),
        ("failed", {3: "failed", 4: "FAILED"}),
        ("𠀁", {3: r"\ud840\udc01"}),
        ("完了", {4: "完了"}),
        ("が<*>した7", {4: "が完了しました7"}),
        ("temp new failed", {4: "temp\\new \x1b[1;31mFAILED"}),
        ("C:\\temp", {4: "C:\\temp"}),
        ("हिन्दी", {5: "हिन्दी"}),
        ("हि", {}),
        ("İPTAL", {5: "İptal"}),
    ],
)
def test_whole_words_and_values_in_any_case(phrase, marked):
    found = index_of("log", *LINES).find(phrase)
    assert {match.record: match.text[slice(*match.spans[0])] for match in found} == marked


def holds(entry, phrase):
    """The first `n` words of the entry are used up in every possible way."""
    words = list(re.finditer(r"(?:\w|(?<=\d)\.(?=\d))+", entry))

    def goes_on(wanted, n):
        if not wanted or n == len(words):
            return not wanted
        if wanted[0] != "<*>":
            return words[n][0].lower() == wanted[0] and goes_on(wanted[1:], n + 1)
        is_joined = n + 1 < len(words) and not set(entry[words[n].end() : words[n + 1].start()]) & set(' "')
        return goes_on(wanted[1:], n + 1) or (is_joined and goes_on(wanted, n + 1))

    return any(goes_on(phrase, n) for n in range(len(words)))


def test_against_trying_every_way():
    rng = random.Random(0)
    entries = ["".join(rng.choices([*'aAbÉ1  .:"-', " a ", " b "], k=rng.randint(0, 14))) for _ in range(300)]
    index = index_of("log", *entries)
    for _ in range(150):
        phrase = rng.choices(["a", "b", "é", "1", "1.1", "ab", "<*>", "<*>"], k=rng.randint(1, 4))
        expected = [number for number, entry in enumerate(entries) if holds(entry, phrase)]
        assert [match.record for match in index.find(" ".join(phrase))] == expected, phrase


def test_occurrences_are_counted_and_a_phrase_needs_a_word():
    assert index_of("log", "a a a b 1:2 b 3", "A").find("a").occurrences == 4
    assert index_of("log", "a a a b 1:2 b 3", "A").find("b <*>").occurrences == 2
    with pytest.raises(InputError, match="grep"):
        index_of("log", "a").find("...")


def test_many_slots_on_a_long_entry_need_no_backtracking():
    """A search that tried each way to share the words among the slots would never end."""
    index = index_of("log", "end " + "a.a.a.a " * 20_000, "end " + "a." * 100_000)
    assert index.find("a " + "<*> " * 40 + "end").total == 0
