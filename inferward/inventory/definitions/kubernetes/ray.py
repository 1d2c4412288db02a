"""How KubeRay starts the containers of a Ray cluster."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from inferward.domain.surroundings import Route, Service, ServicePort
from inferward.inventory.definitions.documents import at, items, switch, table, text
from inferward.inventory.definitions.kubernetes.expansion import scalar_text
from inferward.inventory.definitions.kubernetes.routes import EVERY_PATH
from inferward.inventory.definitions.kubernetes.template import (
    GENERATED,
    PodTemplate,
    entries,
)
from inferward.inventory.launch.shell.state import fields_of

NODE_TYPE = "ray.io/node-type"
_HEAD, _WORKERS = "headGroupSpec", "workerGroupSpecs"
_OVERWRITE = "ray.io/overwrite-container-cmd"


def is_group(keys: Sequence[str]) -> bool:
    return keys[-2:] == ["template", "spec"] and keys[-3:-2] in ([_HEAD], [_WORKERS])


def as_started(
    template: PodTemplate, trail: Sequence[tuple[str, Mapping[str, Any]]]
) -> PodTemplate:
    """`trail` leads from the object down to the pod's spec."""
    (key, group), source = trail[-3], template.source
    is_head = key == _HEAD
    start = "ray start --head --block" if is_head else "ray start --address=head:6379 --block"
    labels = {
        "ray.io/is-ray-node": "yes",
        "ray.io/identifier": source.name + GENERATED,
        "app.kubernetes.io/name": "kuberay",
        "app.kubernetes.io/created-by": "kuberay-operator",
        **({"ray.io/serve": "true"} if source.kind == "RayService" else {}),
        **template.labels,
        NODE_TYPE: "head" if is_head else "worker",
        "ray.io/group": text(group, "groupName") or "headgroup",
        "ray.io/cluster": source.name + ("" if source.kind == "RayCluster" else GENERATED),
    }
    injected = {"KUBERAY_GEN_RAY_START_CMD": fields_of([start])[0]}
    template = replace(template, labels=labels, injected=injected)
    template = _with_services(template, group) if is_head else template
    main, *others = entries(template.spec.get("containers")) or [None]
    words = (*entries(at(main, "command")), *entries(at(main, "args")))
    own = [scalar_text(each) for each in words]
    is_kept = any(switch(body, "metadata", "annotations", _OVERWRITE) for _, body in trail)
    script = " ".join(filter(None, own))
    if is_kept or "ray start" in script or None in own or not isinstance(main, dict):
        return template
    # KubeRay joins the container's own words with spaces, unquoted, and runs them first.
    arguments = [f"{script} && {start}" if script else start]
    main = {**main, "command": ["/bin/bash", "-c", "--"], "args": arguments}
    return replace(template, spec={**template.spec, "containers": [main, *others]}, written=words)


def _with_services(head: PodTemplate, group: Mapping[str, Any]) -> PodTemplate:
    source = head.source
    ports = tuple(
        ServicePort(number, number, text(each, "name"))
        for container in head.containers[:1]
        for each in items(container.body, "ports")
        if (number := text(each, "containerPort"))
    )

    def service(ending: str, own: object, served: tuple[ServicePort, ...]) -> Service:
        name = text(own, "metadata", "name") or f"{source.name}-{ending}"
        type_ = text(own, "spec", "type") or text(group, "serviceType") or "ClusterIP"
        return Service(name, type_, served, place=source.place)

    services = [service("head-svc", table(group, "headService"), ports)]
    if source.kind == "RayService":
        served = tuple(each for each in ports if each.name == "serve") or (
            ServicePort("8000", "8000"),
        )
        services.append(service("serve-svc", table(source.spec, "serveService"), served))
    dashboard = Route(
        "Ingress", f"{source.name}-head-ingress", services[0].name, "8265", (), EVERY_PATH
    )
    routes = (dashboard,) if switch(group, "enableIngress") else ()
    return replace(head, services=tuple(services), routes=routes)
