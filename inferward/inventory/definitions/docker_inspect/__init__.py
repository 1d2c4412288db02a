"""The output of `docker inspect`, `podman inspect` and `docker service inspect`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from inferward.domain.origin import Place
from inferward.domain.report import Skipped
from inferward.inventory.definitions.definition import Definition
from inferward.inventory.definitions.docker_inspect.container import grouped, is_infra, workload_of
from inferward.inventory.definitions.docker_inspect.service import service_workload
from inferward.inventory.definitions.documents import at, text
from inferward.inventory.workloads.discovery import Discovery
from inferward.inventory.workloads.workload import Found

_PREFIX = "docker-inspect"
_NOTE = (
    "Changes made inside the container, such as a `pip install`, cannot be seen from this output; "
    "scan docker:// on its machine to include them."
)
_INSPECT_CONTAINERS = "give the output of `docker inspect CONTAINER`, or scan docker://"
#: Keys that mark the engine's other objects, and what to do instead.
_OTHER_OBJECTS = (
    ({"RootFS", "RepoTags"}, "an image", "scan the image by its name"),
    ({"Driver", "IPAM"}, "a network", _INSPECT_CONTAINERS),
    ({"driver", "network_interface"}, "a network", _INSPECT_CONTAINERS),
    ({"Driver", "Mountpoint"}, "a volume", _INSPECT_CONTAINERS),
    ({"Containers", "CreateInfra"}, "a pod", _INSPECT_CONTAINERS),
    ({"Names", "Image", "Command"}, "a list of containers", _INSPECT_CONTAINERS),
)


def recognises(file: Definition) -> bool:
    return file.text.lstrip()[:1] in ("[", "{") and any(
        _is_container(each) or _is_service(each) or (file.named and _other_object(each))
        for each in _objects(file)
    )


def read(files: Sequence[Definition], discovery: Discovery) -> Found:
    found = Found()
    for file in files:
        objects = list(_objects(file))
        containers = [each for each in objects if _is_container(each)]
        workloads = []
        for number, each in enumerate(objects, 1):
            if _is_service(each):
                workloads.append(service_workload(each, _PREFIX))
            elif not _is_container(each):
                cause = _other_object(each) or "it describes no container"
                target = f"{file.name}, item {number}" if len(objects) > 1 else file.name
                found.skipped.append(Skipped(target, cause))
            elif not is_infra(each):
                workload = workload_of(each, _PREFIX, containers)
                workloads.append(replace(workload, notes=(_NOTE,)))
        for workload in grouped(workloads):
            # JSON that is not also YAML, such as one object on each line, comes without lines.
            place = workload.origin.place or Place(file.name)
            found.workloads.append(replace(workload, origin=replace(workload.origin, place=place)))
    return found


def _objects(file: Definition) -> Iterator[Any]:
    for document in file.documents:
        yield from document if isinstance(document, list) else [document]


def _is_container(item: object) -> bool:
    if not isinstance(item, dict) or "RootFS" in item:
        return False
    marks = {"Config", "HostConfig", "Path", "Args", "State"}.intersection(item)
    return len(marks) > 1 and bool(text(item, "Image") or text(item, "Id") or "HostConfig" in marks)


def _is_service(item: object) -> bool:
    return isinstance(at(item, "Spec", "TaskTemplate", "ContainerSpec"), dict)


def _other_object(item: object) -> str | None:
    for keys, kind, instead in _OTHER_OBJECTS:
        if isinstance(item, dict) and keys <= item.keys():
            return f"it describes {kind}, which does not say how a server is launched; {instead}"
    return None
