"""The words that say what happened. A template that hid one would hide an incident."""

import re

_VERBS = """
    abandon abort accept acknowledge acquire activate add allow approve attach authenticate authorise authorize ban
    begin block boot cancel close commit complete confirm connect corrupt crash create deactivate decline defer degrade
    delay delete deliver deny destroy detach die disable disallow disconnect discard drop enable end evict exceed
    exhaust exit expire fail finish freeze grant halt hang ignore install interrupt kill launch lock lose miss mount
    open overflow panic pass pause permit reboot receive reconnect recover refund refuse reject release reload remove
    reset resolve restart restore resume retry revert revoke rollback run send shutdown skip stall start stop succeed
    suspend terminate throttle unblock uninstall unlock unmount update verify wait
"""
_OTHERS = """
    abnormal absent acceptance active alive available bad began begun broke broken busy cancellation completion dead
    deadlock denial done down dying empty expiry failover failure failures false fatally fault faulty forbade forbidden
    found frozen full good healthy hit hung illegal inactive incomplete incorrect insufficient invalid login logoff
    logon logout lost malformed mismatch normal off offline ok okay on online overloaded paid pending ran ready refusal
    rejection sent startup stuck success successes successful successfully timed timeout timeouts true unable
    unauthenticated unauthorised unauthorized unavailable unexpected unhealthy unreachable unresponsive unsuccessful
    unsuccessfully unsupported up valid wrong
    no not never cannot can't couldn't didn't doesn't isn't wasn't won't
    alert crit critical debug emerg emergency err error errors exception exceptions fatal info notice severe trace warn
    warning warnings
    get head options patch post put
"""
_PART = re.compile(r"[A-Z]?[a-z]++(?:'t\b)?|[A-Z]+(?![a-z])")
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
