"""The severity of a log entry, under all the names that loggers give it."""

LEVEL_NAMES = (None, "trace", "debug", "info", "notice", "warn", "error", "fatal")
"""By severity. Zero is for an entry that has no level."""

_SPELLINGS = {
    "trace": "t v trc vrb verbose finest finer 10",
    "debug": "d dbg debg fine config 20 7",
    "info": "i inf information informational log 30 6",
    "notice": "n note 5",
    "warn": "w wrn warning 40 4",
    "error": "e err erro eror severe 50 3",
    "fatal": "f ftl fata crit critical alert emerg emergency panic dpanic 60 2 1 0",
}
"""Numbers are those of syslog, and the tens those of pino and Bunyan."""
_SEVERITIES = {
    spelling: LEVEL_NAMES.index(name) for name, others in _SPELLINGS.items() for spelling in (name, *others.split())
}


def severity(level: object) -> int:
    """Zero if it is no level."""
    return _SEVERITIES.get(str(level).strip().lower(), 0)
