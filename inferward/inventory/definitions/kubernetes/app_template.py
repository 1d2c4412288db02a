"""The containers in a release's values for bjw-s' `app-template`, a chart for any application."""

from collections.abc import Iterator, Mapping
from typing import Any

from inferward.domain.missing import Missing
from inferward.inventory.definitions.documents import items, table, text
from inferward.inventory.definitions.kubernetes.resources import Resource
from inferward.inventory.definitions.kubernetes.template import SCAN_PODS, PodTemplate

_VALUES = {"HelmRelease": ("values",), "Application": ("source", "helm", "valuesObject")}
_REST = Missing("the pod that the chart builds from these values", SCAN_PODS)


def templates_of(resource: Resource) -> Iterator[PodTemplate]:
    """The chart is told by its values' shape, since a release may refer to it by any name."""
    path = _VALUES.get(resource.kind)
    values = table(resource.spec, *path) if path else {}
    volumes = table(values, "persistence")
    for role, controller in table(values, "controllers").items():
        spec = {
            key: [
                {**_container(name, each), "volumeMounts": list(_mounts(volumes, role, name))}
                for name, each in table(controller, key).items()
            ]
            for key in ("containers", "initContainers")
        }
        spec["volumes"] = [_volume(*each) for each in volumes.items()]
        if spec["containers"]:
            yield PodTemplate(
                resource, spec, role=role, may_inject=True, rest=_REST, open_flags=_REST
            )


def _container(name: str, values: Any) -> dict[str, Any]:
    body, image = table(values), table(values, "image")
    parts = zip(
        ("", ":", "@"), (text(image, k) for k in ("repository", "tag", "digest")), strict=True
    )
    reference = "".join(joint + part for joint, part in parts if part)
    words = {key: [body[key]] if text(body, key) else body.get(key) for key in ("command", "args")}
    variables = [_variable(*each) for each in table(body, "env").items()] or items(body, "env")
    return {
        **body,
        **words,
        "name": name,
        "image": reference if text(image, "repository") else text(body, "image"),
        "env": variables,
        # It may name its sources in the chart's own way. They come before `env` in any case.
        "envFrom": None,
    }


def _variable(name: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {"name": name, "value": value}
    is_whole = value.keys() & {"value", "valueFrom"}
    return {"name": name, **(value if is_whole else {"valueFrom": value})}


def _volume(name: str, values: Any) -> dict[str, Any]:
    """The chart makes the names of ConfigMaps, so they too count as volumes out of sight."""
    kind = text(values, "type")
    if kind in ("hostPath", "emptyDir"):
        return {"name": name, kind: {"path": text(values, "hostPath")}}
    return {
        "name": name,
        "persistentVolumeClaim": {"claimName": text(values, "existingClaim") or name},
    }


def _mounts(volumes: Mapping[str, Any], role: str, container: str) -> Iterator[dict[str, Any]]:
    """A volume that is given no path is mounted under its name."""
    for name, volume in volumes.items():
        given = [*items(volume, "globalMounts"), *items(volume, "advancedMounts", role, container)]
        is_placed = table(volume).keys() & {"globalMounts", "advancedMounts"}
        for mount in given if is_placed else [{}]:
            yield {**table(mount), "name": name, "mountPath": text(mount, "path") or f"/{name}"}
