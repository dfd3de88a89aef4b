"""Options that several commands share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from indexer.api.service import Service

Command = TypeVar("Command", bound=Callable[..., Any])


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


data = click.option(
    "--data", metavar="DIR", help="The local service's data folder. Default: INDEXER_DATA, or your user data folder."
)

service = together(
    click.option("--url", metavar="URL", help="The Redis of a service. Default: INDEXER_URL, or the local service."),
    data,
)


def connected(url: str | None, data: str | None, timeout: float | None = None) -> "Service":
    from indexer.api.service import DEFAULT_TIMEOUT, connect

    return connect(url, data=data, timeout=DEFAULT_TIMEOUT if timeout is None else timeout)
