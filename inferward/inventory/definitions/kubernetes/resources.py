"""Kubernetes objects, taken out of the lists and templates that hold them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from inferward.domain.missing import Missing
from inferward.domain.origin import Place
from inferward.domain.report import Skipped
from inferward.inventory.definitions.documents import Scalar, items, place_of, table, text
from inferward.inventory.workloads.workload import Found

_PARAMETER = re.compile(r"\$\{\{(\w+)\}\}|\$\{(\w+)\}")
#: How much text references may add, since each can double what came before.
MAX_GROWTH = 1024 * 1024


@dataclass(frozen=True, eq=False)
class Resource:
    kind: str
    body: Mapping[str, Any] = field(repr=False)
    #: None for an object of a cluster.
    file: str | None = None
    #: What may change it before it is applied.
    patched: Missing | None = None
    #: Why the images of these names are not the ones that will run.
    retagged: Mapping[str, Missing] = field(default_factory=dict)
    #: Whether it is an object of an OpenShift Template.
    has_parameters: bool = False

    @cached_property
    def name(self) -> str:
        metadata = table(self.body, "metadata")
        return text(metadata, "name") or text(metadata, "generateName") or "unnamed"

    @cached_property
    def namespace(self) -> str | None:
        return text(self.body, "metadata", "namespace") or None

    @cached_property
    def group(self) -> str:
        return (text(self.body, "apiVersion") or "").rpartition("/")[0]

    @cached_property
    def labels(self) -> Mapping[str, str]:
        return texts(self.body, "metadata", "labels")

    @cached_property
    def annotations(self) -> Mapping[str, str]:
        return texts(self.body, "metadata", "annotations")

    @property
    def spec(self) -> Mapping[str, Any]:
        return table(self.body, "spec")

    @property
    def place(self) -> Place | None:
        return place_of(self.body, "kind") or (Place(self.file) if self.file else None)

    def __str__(self) -> str:
        return f"{self.place}: {self.kind} {self.name}" if self.file else f"{self.kind} {self.name}"


def is_object(value: object) -> bool:
    has_content = any(key in table(value) for key in ("apiVersion", "metadata", "items"))
    return has_content and bool(re.fullmatch(r"[A-Z]\w*", text(value, "kind") or ""))


def resources_in(
    values: Iterable[Any], file: str | None, found: Found, kind: str | None = None
) -> Iterator[Resource]:
    """`kind` is that of a typed list's items, which the API server leaves out."""
    for value in values:
        stated = text(value, "kind") or kind
        if isinstance(value, list):
            yield from resources_in(value, file, found, kind)
        elif not (stated and isinstance(value, dict)):
            if any("containers" in each for _, each in tables_in(value)):
                where = str(place_of(value) or file or "an object")
                found.skipped.append(Skipped(where, "it has containers but no kind: add one"))
        elif stated.endswith("List") and "items" in value:
            yield from resources_in([value["items"]], file, found, stated.removesuffix("List"))
        elif stated == "Template" and "objects" in value:
            objects = resources_in([_with_defaults(value)], file, found)
            yield from (replace(each, has_parameters=True) for each in objects)
        else:
            yield Resource(stated, value, file)


def _with_defaults(template: Mapping[str, Any]) -> Any:
    """An OpenShift Template's objects. A parameter without a default stays as it is written."""
    defaults = {text(each, "name"): text(each, "value") for each in items(template, "parameters")}
    return substituted(template["objects"], _PARAMETER, lambda m: defaults.get(m[1] or m[2]))


def substituted(
    value: Any, pattern: re.Pattern[str], lookup: Callable[[re.Match[str]], str | None]
) -> Any:
    """A copy with each match replaced where `lookup` has a value. Scalars keep their places."""
    growth = 0

    def replacement(match: re.Match[str]) -> str:
        nonlocal growth
        found = lookup(match) or match[0]
        growth += len(found)
        return found if growth <= MAX_GROWTH else match[0]

    def copied(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: copied(each) for key, each in value.items()}
        if isinstance(value, list):
            return [copied(each) for each in value]
        return (
            rewritten(value, pattern.sub(replacement, value)) if isinstance(value, str) else value
        )

    return copied(value)


def rewritten(original: object, written: str) -> str:
    """Another text in the place of a scalar."""
    if not isinstance(original, Scalar):
        return written
    changed = Scalar(written)
    for slot in Scalar.__slots__:
        setattr(changed, slot, getattr(original, slot))
    return changed


def tables_in(value: object, key: str = "") -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Every mapping at any depth, with the key that it stands under."""
    if isinstance(value, dict):
        yield key, value
        for name, each in value.items():
            yield from tables_in(each, name)
    elif isinstance(value, list):
        for each in value:
            yield from tables_in(each, key)


def texts(value: object, *keys: str) -> dict[str, str]:
    """A mapping of scalars, such as labels."""
    return {str(key): text(each) or "" for key, each in table(value, *keys).items()}


def strings(value: object, *keys: str) -> tuple[str, ...]:
    """A list of scalars, such as host names."""
    return tuple(filter(None, map(text, items(value, *keys))))
