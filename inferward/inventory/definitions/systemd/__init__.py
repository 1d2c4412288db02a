"""systemd's services, and the Quadlets that Podman turns into services."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from inferward.domain.errors import BadInputError
from inferward.domain.report import Skipped
from inferward.inventory.definitions.definition import Definition
from inferward.inventory.definitions.systemd.loading import drop_in_owner, units_of
from inferward.inventory.definitions.systemd.quadlet import read_container
from inferward.inventory.definitions.systemd.service import read_service
from inferward.inventory.definitions.systemd.syntax import SECTION
from inferward.inventory.definitions.systemd.unit import Unit
from inferward.inventory.workloads.discovery import Discovery
from inferward.inventory.workloads.workload import Found, Workload

_SECTIONS = re.compile(
    r"(?m)^[ \t]*\[(Service|Container|Pod|Kube|Image|Build|Network|Volume)\]\s*$"
)
_FIRST_LINE = re.compile(r"(?m)^[ \t]*+(?![#;]|\{[{%#]|<%)(\S.*)")
_STARTS = re.compile(r"(?m)^[ \t]*(ExecStart|Exec|Image)[ \t]*=[ \t]*\S")
_OTHER_KINDS = "Pod Image Build Volume Network Socket Timer Path Mount Slice".split()
_WITH_ITS_UNIT = "scan it with its unit, as `systemctl cat UNIT | inferward scan -` does"


def recognises(file: Definition) -> bool:
    """A document or a script that merely holds a unit does not start with a section."""
    if not _SECTIONS.search(file.text):
        return False
    first = _FIRST_LINE.search(file.text)
    is_called_so = file.name.endswith((".service", ".container"))
    return is_called_so or bool(first and SECTION.fullmatch(first[1].strip()))


def read(files: Sequence[Definition], discovery: Discovery) -> Found:
    found = Found()
    units: dict[object, tuple[Unit, Definition]] = {}
    for file in files:
        try:
            loaded = units_of(file)
        except BadInputError as error:
            found.skipped.append(Skipped(file.name, str(error)))
            continue
        if not loaded and (file.named or _STARTS.search(file.text)):
            reason = f"it is a drop-in for {drop_in_owner(file)}; {_WITH_ITS_UNIT}"
            found.skipped.append(Skipped(file.name, reason))
        for unit in loaded:
            source = os.path.realpath(unit.path) if unit.path else unit.place
            units.setdefault((unit.name, source), (unit, file))
    every = [unit for unit, _ in units.values()]
    parts: list[tuple[Unit, Found]] = []
    for unit, file in units.values():
        try:
            parts.append((unit, _read_unit(unit, every, file)))
        except BadInputError as error:
            found.skipped.append(Skipped(str(unit.place), str(error)))
    names = Counter(unit.stem for unit, part in parts if part.workloads)
    for unit, part in parts:
        part.workloads = list(_finished(unit, part.workloads, has_namesake=names[unit.stem] > 1))
        found.add(part)
    return found


def _read_unit(unit: Unit, others: Sequence[Unit], file: Definition) -> Found:
    if unit.has("Container"):
        return Found([read_container(unit, others)])
    if unit.has("Kube"):
        yaml = ", ".join(each.value for each in unit.every("Kube", "Yaml")) or "a YAML file"
        return Found(warnings=[f"{unit.place} starts the pods in {yaml}; scan that too"])
    is_service = not any(map(unit.has, _OTHER_KINDS))
    if is_service and file.named and not unit.every("Service", "ExecStart"):
        raise BadInputError(f"it has no ExecStart=; if it is a drop-in, {_WITH_ITS_UNIT}")
    return read_service(unit)


def _finished(unit: Unit, workloads: list[Workload], *, has_namesake: bool) -> Iterator[Workload]:
    """With ids that tell them apart, and a note on lines that their author may think are read."""
    stray = [str(each.place) for each in unit.settings if not each.key and each.section]
    note = f"systemd ignores {', '.join(stray[:3])}; the line above it may lack a backslash."
    for number, workload in enumerate(workloads, 1):
        id = workload.id + (f"@{unit.place}" if has_namesake else "")
        yield replace(
            workload,
            id=id + (f"/{number}" if number > 1 else ""),
            notes=(*workload.notes, *([note] if stray else [])),
        )
