"""From a request's parameters to a query object. The names are the query's own options."""

from collections.abc import Collection, Mapping
from typing import Any

from starlette.requests import Request

from indexer.base.errors import InputError
from indexer.model.queries import Query

_TRUTHS = {"": True, "true": True, "1": True, "false": False, "0": False}


def from_url(request: Request, query: type[Query]) -> dict[str, Any]:
    """An option that repeats is a list, less its empty values."""
    lists = [name for name, option in query.options.items() if option.values.repeats]
    given = request.query_params
    return _once_each(request, lists) | {name: list(filter(None, given.getlist(name))) for name in lists}


def _once_each(request: Request, apart_from: Collection[str] = ()) -> dict[str, str]:
    given = {name: value for name, value in request.query_params.items() if name not in apart_from}
    for name in given:
        if len(request.query_params.getlist(name)) > 1:
            raise InputError(f"The parameter {name!r} is given twice. Give it once.")
    return given


def options(request: Request, known: Collection[str]) -> dict[str, str]:
    """The URL's parameters, less those that are empty."""
    given = _once_each(request)
    _check_names(given, known)
    return {name: value for name, value in given.items() if value}


def _check_names(given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise InputError(f"There is no parameter {name!r} here. Choose from: {', '.join(known)}.")


def build_query(query: type[Query], given: Mapping[str, Any]) -> Query:
    """Values are text, as in a URL, or JSON values. An empty or null one is left out, unless it is a switch."""
    offered = query.offered()
    _check_names(given, offered)
    arguments: dict[str, Any] = {}
    for name, option in offered.items():
        value = given.get(name)
        if option.is_switch and value is not None:
            arguments[name] = _truth(name, value)
        elif value not in (None, ""):
            arguments[name] = option.values.from_text(value) if isinstance(value, str) else value
        elif option.required:
            raise InputError(f"`{name}=` is missing. The query {query.name} needs it.")
    return query(**arguments)


def _truth(name: str, value: Any) -> bool:
    if (truth := _TRUTHS.get(str(value).lower())) is None:
        raise InputError(f"`{name}=` is {value!r}. Give true or false.")
    return truth
