"""A service's volumes, configs and secrets."""

from collections.abc import Mapping
from typing import Any

from inferward.domain.missing import Missing
from inferward.domain.surroundings import MountKind
from inferward.inventory.definitions.compose.environment import Environment
from inferward.inventory.definitions.compose.interpolation import unset
from inferward.inventory.definitions.compose.values import (
    Value,
    field_at,
    first_place,
    label_at,
    listed,
    misshapen,
    switch_at,
    value_at,
    values_in,
)
from inferward.inventory.definitions.docker_syntax.cutting import known_start
from inferward.inventory.definitions.docker_syntax.mounts import Mounts, local_files
from inferward.inventory.definitions.documents import at, table
from inferward.inventory.launch.invocation import VolumeFiles
from inferward.inventory.launch.shell.state import Field, fields_of, plain
from inferward.inventory.launch.volume_files import ListedFiles

_SOCKET = "/var/run/docker.sock"


def mounts_of(
    service: Mapping[str, Any], project: Mapping[str, Any], environment: Environment
) -> Mounts:
    mounts = Mounts()
    for lender in _lenders(service, project, mounts):
        for entry in listed(lender, "volumes"):
            _add_volume(entry, mounts)
    for entry in values_in(service.get("tmpfs")):
        mounts.add_tmpfs(entry.field, entry.place)
    if switch_at(service, "use_api_socket") is not False:
        place = first_place(service, "use_api_socket")
        mounts.add_short(fields_of([f"{_SOCKET}:{_SOCKET}"])[0], None, place)
    for section, kind, start in (
        ("configs", MountKind.CONFIG, "/"),
        ("secrets", MountKind.SECRET, "/run/secrets/"),
    ):
        for entry in listed(service, section):
            source = value_at(entry, "source") or value_at(entry)
            if source is None:
                mounts.anywhere = misshapen(f"one of the {section}", entry)
                continue
            target = field_at(entry, "target") or source.field
            is_whole = known_start(target).startswith("/") or (
                at(entry, "target") and not known_start(target)
            )
            path = target if is_whole else Field(plain(start) + target.text)
            declared = at(project, section, source.label)
            files = _config_files(declared, environment) if kind is MountKind.CONFIG else None
            mounts.add(path, kind, source.field, source.place, read_only=True, files=files)
    return mounts


def config_contents(service: Mapping[str, Any], project: Mapping[str, Any]) -> list[Value]:
    names = (label_at(each, "source") or label_at(each) for each in listed(service, "configs"))
    return [each for name in names if (each := value_at(project, "configs", name or "", "content"))]


def _lenders(
    service: Mapping[str, Any], project: Mapping[str, Any], mounts: Mounts
) -> list[Mapping[str, Any]]:
    """The services whose volumes it has, with itself last."""
    lenders, seen = [service], set()
    for borrower in lenders:
        for entry in values_in(borrower.get("volumes_from")):
            name = entry.label.removeprefix("service:").partition(":")[0]
            lender = table(project, "services", name)
            if not lender:
                what = f"what {entry.label} mounts"
                mounts.anywhere = Missing(what, "scan the running container with docker://")
            elif name not in seen:
                seen.add(name)
                lenders.append(lender)
    return lenders[::-1]


def _add_volume(entry: object, mounts: Mounts) -> None:
    if isinstance(entry, Value):
        mounts.add_short(entry.field, entry.folder, entry.place)
    elif target := value_at(entry, "target"):
        settings = {
            key: each.field for key, each in table(entry).items() if isinstance(each, Value)
        }
        mounts.add_long(settings, target.folder, first_place(entry))
    else:
        mounts.anywhere = misshapen("a volume", entry)


def _config_files(declared: object, environment: Environment) -> VolumeFiles | None:
    if file := value_at(declared, "file"):
        return local_files(file.field, file.folder)
    content: Value | Missing | None = value_at(declared, "content")
    if variable := label_at(declared, "environment"):
        content = environment.get(variable) or unset(variable)
    if isinstance(content, Value):
        word = Field(content.as_arguments).word
        return ListedFiles((("", word.missing or word.text.encode(errors="replace")),))
    return ListedFiles((("", content),)) if content else None
