"""Compose's own format for `.env` and `env_file`: quotes, escapes, comments and variables."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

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


class _Statement(NamedTuple):
    name: str
    #: None for a name that stands alone.
    value: Value | None
    #: Whether the value's text has variables to fill in.
    is_template: bool


def read_dotenv(
    text: str, file: str, lookup: Lookup, assign: Callable[[str, Value | None], None]
) -> None:
    """Calls `assign` line by line, so that `lookup` can see the earlier ones."""
    length = 0
    for name, value, is_template in _statements(text, file):
        if value and is_template:
            try:
                filled = interpolate(value.label, lookup, trusts_empty=True)
            except BadInputError as error:
                raise BadInputError(f"{value.place}: {error}") from None
            length += len(filled.label)
            if length > 4 * MAX_LENGTH:
                raise BadInputError(f"{value.place}: its variables add up past the limit of 4 MiB")
            value = replace(filled, place=value.place, excerpts=value.excerpts + filled.excerpts)
        assign(name, value)


# Hundreds of services may name one long file.
@lru_cache(maxsize=8)
def _statements(text: str, file: str) -> tuple[_Statement, ...]:
    statements, at, line = [], 0, 1
    while (blank := _BLANK.match(text, at)) and blank.end() < len(text):
        line += blank[0].count("\n")
        place = Place(file, line)
        found = _STATEMENT.match(text, blank.end())
        if found is None:
            raise BadInputError(f"{place} is not of the form NAME=VALUE")
        written, value = _unquoted(found), None
        if written is not None:
            excerpts = (Excerpt(place, found[0]),)
            value = replace(Value.of(plain(written)), place=place, excerpts=excerpts)
        is_template = "$" in (written or "") and found["single"] is None
        statements.append(_Statement(found["name"], value, is_template))
        at, line = found.end(), line + found[0].count("\n")
    return tuple(statements)


def _unquoted(statement: re.Match[str]) -> str | None:
    if statement["single"] is not None:
        return statement["single"].replace("\\'", "'")
    if statement["double"] is not None:
        return re.sub(r"\\(0[0-7]{3}|.)", _unescaped, statement["double"])
    return statement["bare"] and statement["bare"].partition(" #")[0].rstrip()


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 8)) if len(escape[1]) > 1 else _ESCAPES.get(escape[1], escape[0])
