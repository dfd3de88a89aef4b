"""The errors that users meet. Each message gives the cause and the remedy.

Below the front ends, messages and notes name an option as Python does, in backticks: `max_length=5`, `no_header=True`,
or `field=` without a value. Each front end rewords these in its own terms.
"""

import re
import reprlib
from collections.abc import Callable

NO_WORKER = "No worker is running. Start one with `indexer worker`, or run `indexer serve`."


class IndexerError(Exception):
    """The work failed."""

    exit_status = 1


class InputError(IndexerError, ValueError):
    """The call or its input was refused, and nothing of it was kept."""

    exit_status = 2


class LimitError(InputError):
    """The input, the search or the answer would pass a stated limit."""


class UnknownStreamError(InputError):
    """No stream has this name."""


class ServiceError(IndexerError):
    """Redis or the workers cannot be reached, or did not answer in time."""


class StreamFullError(ServiceError):
    """The batch was not taken, and may be sent again later."""


class StorageError(IndexerError):
    """A stored value is damaged or was written in a newer format."""


BY_NAME = {
    error.__name__: error
    for error in (IndexerError, InputError, LimitError, UnknownStreamError, ServiceError, StorageError)
}


_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 60
quoted = _BRIEF.repr
"""Users' text as a message shows it: cut short if it is long, and with both its quotes."""

_OPTION_OR_QUOTATION = re.compile(
    r"""`(?P<name>[a-z_]+)=(?P<quote>["']?)(?P<value>[^`]*)(?P=quote)`|(?<!\w)(?P<mark>["'])(?:\\.|[^\\])*?(?P=mark)"""
)


def reworded(message: str, spell: Callable[[str, str], str | None]) -> str:
    """The message with each option as `spell` writes its name and its value, less any quotes.

    What `spell` does not know stays. So does whatever is quoted as `repr` quotes it, since that is users' text.
    """
    return _OPTION_OR_QUOTATION.sub(
        lambda part: (part["name"] and spell(part["name"], part["value"])) or part[0], message
    )
