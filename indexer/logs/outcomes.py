"""The words that say what happened. A template that hid one would hide an incident."""

import re

_VERBS = """
    abort accept acquire add allow approve authenticate authorise authorize ban begin block cancel close commit
    complete confirm connect corrupt crash create decline degrade delete deliver deny destroy die disable disallow
    disconnect discard drop enable end evict exceed exhaust exit expire fail finish grant halt hang ignore interrupt
    kill launch lock lose miss mount open overflow panic pass pause permit reboot receive recover refuse reject release
    remove reset restart restore resume retry revoke rollback run send shutdown skip stall start stop succeed suspend
    terminate throttle unblock unlock unmount update
"""
_OTHERS = """
    acceptance active alive available bad began begun broke broken busy cancellation completion dead deadlock denial
    done down dying expiry failure failures false fault forbidden found good healthy hit hung illegal inactive
    incomplete incorrect insufficient invalid lost off offline ok okay on online pending ran ready refusal rejection
    sent startup stuck success successful successfully timed timeout timeouts true unable unauthorised unauthorized
    unavailable unhealthy unreachable unsuccessful unsuccessfully unsupported up valid wrong
    no not never cannot can't couldn't didn't doesn't isn't wasn't won't
    alert crit critical debug emerg emergency err error errors exception exceptions fatal info notice severe trace warn
    warning warnings
    get head options patch post put
"""
_PART = re.compile(r"[A-Z]?[a-z]++(?:'t\b)?|[A-Z]+(?:'T\b)?(?![a-z])")
_THROWN = ("error", "exception")


def _inflections(verb: str) -> list[str]:
    """With some that are not English, which do no harm."""
    stems = verb.removesuffix("e"), verb + verb[-1], re.sub("y$", "i", verb)
    return [verb, f"{verb}s", *(stem + ending for stem in stems for ending in ("es", "ed", "ing"))]


_OUTCOMES = frozenset([*_OTHERS.split(), *(form for verb in _VERBS.split() for form in _inflections(verb))])


def is_outcome(word: str) -> bool:
    """Whether it, or a part of it as in `LOGIN_FAILED`, is an outcome, a level, an HTTP method or an exception."""
    lower = word.lower()
    if lower in _OUTCOMES or lower.endswith(_THROWN):
        return True
    if word == lower and word.isalpha():
        return False
    return not _OUTCOMES.isdisjoint(map(str.lower, _PART.findall(word)))
