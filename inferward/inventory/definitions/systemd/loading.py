"""From files to units: drop-ins, a template's instances, and the output of `systemctl cat`."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from inferward.domain.errors import BadInputError
from inferward.domain.origin import Place
from inferward.inventory.definitions.definition import Definition
from inferward.inventory.definitions.docker_syntax.variables import read_text
from inferward.inventory.definitions.systemd.machine import Machine, machine_of
from inferward.inventory.definitions.systemd.syntax import Setting, read_settings
from inferward.inventory.definitions.systemd.unit import Unit

_QUADLET = re.compile(r"(?m)^[ \t]*\[(Container|Pod|Kube|Image|Build|Volume)\]\s*$")
_QUADLET_NAME = re.compile(r"\.(container|pod|kube|image|build|volume|network)$")
_HEADER = re.compile(r"# (/\S+(\.(service|socket|timer|target|path|mount|slice)|\.d/\S+\.conf))")
_DROP_IN_FOLDER = re.compile(r"((?:.+\.)?(?:service|container|pod|kube|image|build))\.d")
_TEMPLATE_STATEMENT = re.compile(r"(?m)^[^#;\n]*?(\{%[-+ ]|<%[- ]|\{\{-? *end\b)")


def units_of(file: Definition) -> list[Unit]:
    """A drop-in gives the unit that it belongs to, or nothing where that is not found."""
    if _TEMPLATE_STATEMENT.search(file.text):
        raise BadInputError("it is a template; render it, and scan the result")
    if listed := _listed(file):
        return listed
    if file.path is None:
        header = _HEADER.fullmatch(file.text.lstrip().partition("\n")[0].strip())
        name = os.path.basename(header[1]) if header else None
        return [Unit(name, Place(file.name), _settings(file.text, file.name, ""))]
    if owner := drop_in_owner(file):
        return _owning(file.path.parent.parent, owner)
    folder, name = file.path.parent, file.path.name
    if folder.name.endswith((".wants", ".requires")):
        return _owning(folder.parent, name) or _instances(file, name)
    # A unit in /etc takes the place of its namesake in /usr/lib.
    return (machine_of(folder) and _owning(folder, name)) or _instances(file, name)


def drop_in_owner(file: Definition) -> str | None:
    if file.path is None or file.path.suffix != ".conf":
        return None
    match = _DROP_IN_FOLDER.fullmatch(Path(os.path.abspath(file.path)).parent.name)
    return match[1] if match else None


def referenced(unit: Unit, name: str, others: Sequence[Unit]) -> Unit | None:
    """The Quadlet that another one names: beside it, installed with it, or scanned with it."""
    if unit.path and "/" not in name and (found := _owning(unit.path.parent, name)):
        return found[0]
    named = [each for each in others if each.name == name]
    return named[0] if len(named) == 1 else None


def _listed(file: Definition) -> list[Unit]:
    """`systemctl cat` puts each file's path above it, and an empty line between files."""
    lines = file.text.split("\n")
    starts = [
        at
        for at, line in enumerate(lines)
        if _HEADER.fullmatch(line.strip()) and not (at and lines[at - 1].strip())
    ]
    if len(starts) < 2 or any(line.strip()[:1] not in "#" for line in lines[: starts[0]]):
        return []
    units: list[Unit] = []
    for start, end in pairwise([*starts, len(lines)]):
        path = lines[start].strip()[2:]
        is_quadlet = bool(_QUADLET.search("\n".join(lines[start:end])))
        settings = (*read_settings(lines[start:end], file.name, start + 1, is_quadlet=is_quadlet),)
        if path.endswith(".conf") and units:
            units[-1] = replace(units[-1], settings=units[-1].settings + settings)
        elif settings:
            units.append(Unit(os.path.basename(path), Place(file.name, start + 1), settings))
    return units


def _owning(folder: Path, name: str) -> list[Unit]:
    template = re.sub(r"@.*(?=\.\w+$)", "@", name)
    folders = _folders(folder, machine_of(folder))
    for path in (each / wanted for wanted in (name, template) for each in folders):
        if (text := _text(path)) is not None:
            return _instances(Definition(str(path), text, path), name)
    return []


def _instances(file: Definition, name: str) -> list[Unit]:
    """A template stands for the instances that are enabled, and itself where none is."""
    assert file.path
    machine = machine_of(file.path.parent)
    folders = _folders(file.path.parent, machine)
    names = [name]
    prefix, at, suffix = name.partition("@.")
    if at:
        instance = re.compile(rf"({re.escape(prefix)}@.+\.{re.escape(suffix)})(\.d)?")
        links = (path for each in folders for path in each.glob("*.*/*@*"))
        enabled = {path.name for path in links if instance.fullmatch(path.name)}
        beside = (instance.fullmatch(path.name) for each in folders for path in each.glob("*@*"))
        set_up = {match[1] for match in beside if match and match[2]}
        names = sorted(enabled | set_up) + ([] if enabled else names)
    own = _settings(file.text, file.name, name)
    return [
        Unit(each, Place(file.name), (*own, *_drop_ins(each, folders)), file.path, machine)
        for each in names
    ]


def _folders(own: Path, machine: Machine | None) -> list[Path]:
    """The unit's own folder keeps the name that it was given by."""
    search = machine.folders if machine else ()
    folders = [own if each == Path(os.path.abspath(own)) else each for each in search]
    return folders if own in folders else [own, *folders]


def _drop_ins(name: str, folders: Sequence[Path]) -> Iterator[Setting]:
    """They apply in the order of their names. Of those that share one, the most specific wins."""
    stem, _, kind = name.rpartition(".")
    prefix, at, _ = stem.partition("@")
    cuts = [prefix[: dash.end()] for dash in re.finditer("-", prefix)]
    owners = [f"{each}.{kind}" for each in (stem, prefix + at, *reversed(cuts))]
    places = [each / f"{owner}.d" for each in folders for owner in owners]
    chosen: dict[str, Path] = {}
    for place in (*places, *(each / f"{kind}.d" for each in folders)):
        for entry in _entries(place):
            if entry.endswith(".conf") and not entry.startswith("."):
                chosen.setdefault(entry, place / entry)
    for _, path in sorted(chosen.items()):
        if os.path.realpath(path) == os.devnull:
            continue
        text = _text(path)
        if text is None:
            raise BadInputError(f"its drop-in {path} cannot be read; make it readable")
        yield from _settings(text, str(path), name)


def _entries(folder: Path) -> list[str]:
    try:
        return os.listdir(folder) if os.path.isdir(folder) else []
    except OSError as error:
        raise BadInputError(
            f"its drop-ins in {folder} cannot be read ({error.strerror}); make them readable"
        ) from None


def _text(path: Path) -> str | None:
    """In the copy of a root, an absolute link means a file of that copy."""
    if os.path.islink(path) and os.path.isabs(target := os.readlink(path)):
        machine = machine_of(path.parent) or machine_of(path.parent.parent)
        if machine and (inside := machine.file(target)):
            return read_text(inside)
    return read_text(path)


def _settings(text: str, file: str, name: str) -> tuple[Setting, ...]:
    is_quadlet = bool(_QUADLET.search(text) or _QUADLET_NAME.search(name))
    return tuple(read_settings(text.split("\n"), file, is_quadlet=is_quadlet))
