"""Fill in `$NAME` and `${NAME:-default}`. A variable that is set nowhere stays unresolved."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeAlias

from inferward.domain.errors import BadInputError
from inferward.domain.missing import Missing
from inferward.inventory.definitions.compose.values import Value
from inferward.inventory.launch.redaction import is_secret_name
from inferward.inventory.launch.shell.state import Part, Text
from inferward.inventory.workloads.workload import Excerpt

#: A variable's value, why it is out of sight, or None where it is set nowhere.
Lookup: TypeAlias = Callable[[str], Value | Missing | None]

MAX_LENGTH = 1 << 20
MAX_NESTING = 32
_START = re.compile(r"\$(?:\$|(?P<name>[A-Za-z_]\w*)|(?P<brace>\{))", re.ASCII)
_BRACED = re.compile(r"([A-Za-z_]\w*)(?:(:?[-+?])(.*))?", re.ASCII | re.DOTALL)
_BRACE = re.compile(r"[{}]")
_INVALID = Missing("a ${...} that Compose cannot read", "write $$ where the container's $ is meant")


def unset(name: str) -> Missing:
    return Missing(f"the value of ${name}", "set it in .env, or in a file given with --env-file")


def interpolate(template: str, lookup: Lookup, *, trusts_empty: bool) -> Value:
    """Without `trusts_empty`, `${EXTRA_ARGS:-}` is taken for a gap that someone fills."""
    filling = _Filling(lookup)
    text: list[Part] = []
    as_arguments: list[Part] = []
    for start, end, parts in filling.pieces(template, 0):
        text += parts
        name = re.match(r"\$\{(\w+)", template[start:end])
        neighbours = template[start - 1 : start] + template[end : end + 1]
        is_gap = name and not any(part.text for part in parts) and not neighbours.strip(" \t\n\"'")
        if name and is_gap and not trusts_empty and name[1] in filling.defaulted:
            parts = (Part(template[start:end], unset(name[1])),)
        as_arguments += parts
    withheld = _Filling(partial(_withholding, lookup)).operand(template, 0)
    return Value(
        tuple(text),
        tuple(as_arguments),
        withheld,
        excerpts=tuple(filling.excerpts),
        defaulted=frozenset(filling.defaulted),
        inherited=frozenset(filling.inherited),
    )


def _withholding(lookup: Lookup, name: str) -> Value | Missing | None:
    value = lookup(name)
    if not isinstance(value, Value):
        return value
    if value.label and is_secret_name(name, value.label):
        return Missing(
            f"the value of ${name}, which is named like a secret", "rename it if it is none"
        )
    return replace(value, text=value.withheld)


@dataclass
class _Filling:
    lookup: Lookup
    excerpts: dict[Excerpt, None] = field(default_factory=dict)
    defaulted: set[str] = field(default_factory=set)
    inherited: set[str] = field(default_factory=set)
    length: int = 0

    def pieces(self, template: str, depth: int) -> Iterator[tuple[int, int, Text]]:
        """Each run of text and each variable, with where it starts and ends."""
        if depth > MAX_NESTING:
            raise BadInputError(f"variables nest deeper than {MAX_NESTING} levels")
        at = 0
        while found := _START.search(template, at):
            start, end = found.span()
            yield at, start, (Part(template[at:start]),) if start > at else ()
            if found["brace"]:
                end = _closing(template, end)
                inner = _BRACED.fullmatch(template, found.end(), end - 1)
                if inner and template[end - 1] == "}":
                    yield start, end, self._variable(template[start:end], depth, *inner.groups(""))
                else:
                    yield start, end, (Part(template[start:end], _INVALID),)
            elif found["name"]:
                yield start, end, self._variable(found[0], depth, found["name"])
            else:
                yield start, end, (Part("$"),)
            at = end
        yield at, len(template), (Part(template[at:]),) if template[at:] else ()

    def _variable(
        self, written: str, depth: int, name: str, operator: str = "", operand: str = ""
    ) -> Text:
        value = self.lookup(name)
        if isinstance(value, Missing):
            return (Part(f"${{{name}}}" if is_secret_name(name) else written, value),)
        if value is None and operator[-1:] != "-":
            return (Part(written, unset(name)),)
        if value is None:
            self.defaulted.add(name)
            return self.operand(operand, depth)
        self._use(value)
        is_filled = any(part.text and not part.missing for part in value.text)
        why = value.field.word.missing
        if why and not is_filled and operator in (":-", ":+"):
            return (Part(written, why),)
        is_present = is_filled or operator[:1] != ":"
        if operator[-1:] == ("+" if is_present else "-"):
            return self.operand(operand, depth)
        return value.text

    def operand(self, operand: str, depth: int) -> Text:
        return tuple(part for *_, parts in self.pieces(operand, depth + 1) for part in parts)

    def _use(self, value: Value) -> None:
        self.length += sum(len(part.text) + 16 for part in value.text)
        if self.length > MAX_LENGTH:
            raise BadInputError("variables make a value past the limit of 1 MiB")
        self.excerpts |= dict.fromkeys(value.excerpts)
        self.defaulted |= value.defaulted
        self.inherited |= value.inherited


def _closing(template: str, at: int) -> int:
    """Just past the brace that closes the one before `at`; else the end."""
    depth = 1
    for brace in _BRACE.finditer(template, at):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.end()
    return len(template)
