"""A Compose file's scalars, once their variables are filled in."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from inferward.domain.missing import Missing
from inferward.domain.origin import Place
from inferward.inventory.definitions.docker_syntax.cutting import is_on
from inferward.inventory.definitions.documents import at
from inferward.inventory.launch.shell.state import Field, Text, plain
from inferward.inventory.workloads.workload import Excerpt


@dataclass(frozen=True, repr=False)
class Value:
    text: Text
    #: As `text`, but an empty default that stands as a word of its own is unresolved.
    as_arguments: Text
    #: As `text`, but a variable with a secret's name is unresolved.
    withheld: Text
    place: Place | None = None
    #: Where a relative path in it starts.
    folder: Path | None = None
    #: Its own lines, and those of the variables in it.
    excerpts: tuple[Excerpt, ...] = ()
    #: The variables in it that took their default, and those taken from this process.
    defaulted: frozenset[str] = frozenset()
    inherited: frozenset[str] = frozenset()

    @classmethod
    def of(cls, text: Text) -> "Value":
        return cls(text, text, text)

    @property
    def field(self) -> Field:
        return Field(self.text)

    @property
    def label(self) -> str:
        return self.field.word.text

    @property
    def shown(self) -> str:
        return Field(self.withheld).word.text


def value_at(tree: object, *keys: str) -> Value | None:
    found = at(tree, *keys)
    return found if isinstance(found, Value) else None


def field_at(tree: object, *keys: str) -> Field | None:
    found = value_at(tree, *keys)
    return found.field if found else None


def label_at(tree: object, *keys: str) -> str | None:
    """None where it is absent or empty."""
    found = value_at(tree, *keys)
    return (found.label or None) if found else None


def switch_at(tree: object, *keys: str) -> bool | None:
    """False where it is absent; None where it cannot be told."""
    found = at(tree, *keys)
    return is_on(field_at(found)) if found is None or isinstance(found, Value) else None


def listed(tree: object, *keys: str) -> list[Any]:
    """A list, or one item in its place."""
    found = at(tree, *keys)
    return found if isinstance(found, list) else [] if found is None else [found]


def entries(tree: object, *keys: str) -> list[Any]:
    """As `listed`, with a mapping as `NAME=VALUE` items."""
    found = at(tree, *keys)
    if not isinstance(found, dict):
        return listed(found)
    return [_entry(name, value) for name, value in found.items()]


def _entry(name: str, value: object) -> object:
    if not isinstance(value, Value):
        return Value.of(plain(name)) if value is None else value
    start = plain(f"{name}=")
    return replace(
        value,
        text=start + value.text,
        as_arguments=start + value.as_arguments,
        withheld=start + value.withheld,
    )


def values_in(tree: object) -> Iterator[Value]:
    if isinstance(tree, Value):
        yield tree
    elif isinstance(tree, dict | list):
        for each in tree.values() if isinstance(tree, dict) else tree:
            yield from values_in(each)


def first_place(tree: object, *keys: str) -> Place | None:
    return next((each.place for each in values_in(at(tree, *keys)) if each.place), None)


def misshapen(what: str, tree: object) -> Missing:
    """For a setting that Compose would refuse."""
    place = first_place(tree)
    where = f" at {place}" if place else ""
    return Missing(f"{what}{where}, which is not of a form that Compose takes", "correct it")
