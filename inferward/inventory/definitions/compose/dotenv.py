"""Compose's own format for `.env` and `env_file`: quotes, escapes, comments and variables."""

import re
from collections.abc import Callable
from dataclasses import replace

from inferward.domain.errors import BadInputError
from inferward.domain.origin import Place
from inferward.inventory.definitions.compose.interpolation import MAX_LENGTH, Lookup, interpolate
from inferward.inventory.definitions.compose.values import Value
from inferward.inventory.launch.shell.state import plain
from inferward.inventory.workloads.workload import Excerpt

_BLANK = re.compile(r"(?:\s+|#[^\n]*)*+")
_STATEMENT = re.compile(
    r"""(?:export[^\S\n]+)?(?P<name>[\w.\[\]-]*+)[^\S\n]*+(?:[=:][^\S\n]*+
        (?:"(?P<double>(?:[^"\\]|\\.)*+)"|'(?P<single>(?:[^'\\]|\\.)*+)'|(?!["'])(?P<bare>[^\n]*))
    |(?=\n|\Z))""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = dict(zip('abfnrtv"\\$', (*'\a\b\f\n\r\t\v"\\', "$$"), strict=True))


def read_dotenv(
    text: str, file: str, lookup: Lookup, assign: Callable[[str, Value | None], None]
) -> None:
    """Calls `assign` line by line, so that `lookup` can see the earlier ones.

    A name that stands alone has no value.
    """
    at, line, length = 0, 1, 0
    while (blank := _BLANK.match(text, at)) and blank.end() < len(text):
        line += blank[0].count("\n")
        place = Place(file, line)
        statement = _STATEMENT.match(text, blank.end())
        if statement is None:
            raise BadInputError(f"{place} is not of the form NAME=VALUE")
        try:
            value = _value(statement, lookup)
        except BadInputError as error:
            raise BadInputError(f"{place}: {error}") from None
        if value:
            excerpts = (Excerpt(place, statement[0]), *value.excerpts)
            value = replace(value, place=place, excerpts=excerpts)
            length += len(value.label)
        if length > 4 * MAX_LENGTH:
            raise BadInputError(f"{place}: its variables add up past the limit of 4 MiB")
        assign(statement["name"], value)
        at, line = statement.end(), line + statement[0].count("\n")


def _value(statement: re.Match[str], lookup: Lookup) -> Value | None:
    if statement["single"] is not None:
        return Value.of(plain(statement["single"].replace("\\'", "'")))
    if statement["double"] is not None:
        template = re.sub(r"\\(0[0-7]{3}|.)", _unescaped, statement["double"])
    elif statement["bare"] is not None:
        template = statement["bare"].partition(" #")[0].rstrip()
    else:
        return None
    return interpolate(template, lookup, trusts_empty=True)


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 8)) if len(escape[1]) > 1 else _ESCAPES.get(escape[1], escape[0])
