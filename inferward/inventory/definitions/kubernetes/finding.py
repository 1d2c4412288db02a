"""Find the pod templates of any object, at any depth."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from inferward.domain.missing import Missing
from inferward.domain.surroundings import Service, ServicePort
from inferward.inventory.definitions.documents import items, table, text
from inferward.inventory.definitions.kubernetes import ray, role_groups
from inferward.inventory.definitions.kubernetes.resources import Resource, strings, texts
from inferward.inventory.definitions.kubernetes.routes import platform_route
from inferward.inventory.definitions.kubernetes.template import (
    CONTAINER_LISTS,
    GENERATED,
    SCAN_PODS,
    PodTemplate,
    entries,
    set_by,
)

BUILT_IN = frozenset(
    "Pod PodTemplate ReplicationController ReplicaSet Deployment StatefulSet DaemonSet Job "
    "CronJob DeploymentConfig Rollout CloneSet".split()
)
#: Their controllers set variables, but start a container with the command that it is given.
_FAITHFUL = frozenset(
    "LeaderWorkerSet JobSet Service Configuration Revision RayCluster RayService RayJob "
    "RayClusterFleet RayClusterReplicaSet StormService RoleSet RoleBasedGroup PodCliqueSet "
    "ScaledJob PyTorchJob AppWrapper".split()
)
_NOT_SEARCHED = frozenset({"status", "metadata", "openAPIV3Schema"})
#: Keys that lead to a template, and say nothing about which one it is.
_WRAPPERS = frozenset({"spec", "template", "jobTemplate", "leaderWorkerTemplate", "extraPodSpec"})
_LWS_LABEL = "leaderworkerset.sigs.k8s.io/"

#: The mappings on the way down to a value, each with the key that it stands under.
Trail = tuple[tuple[str, Mapping[str, Any]], ...]


def templates_of(resource: Resource) -> Iterator[PodTemplate]:
    body = resource.body
    if resource.kind == "RoleBasedGroup":
        body = {**body, "spec": role_groups.with_whole_templates(resource.spec)}
    for trail in _trails(body, "", ()):
        yield _with_controller(_template(resource, trail), trail)


def _trails(value: object, key: str, above: Trail) -> Iterator[Trail]:
    """The way to each pod's spec, and to each container that stands outside one."""
    if isinstance(value, list):
        for each in value:
            yield from _trails(each, key, above)
    elif isinstance(value, dict):
        trail = (*above, (key, value))
        is_spec = _is_spec(value)
        if is_spec or _is_container(key, value):
            yield trail
        for name, each in value.items():
            if name not in _NOT_SEARCHED and not (is_spec and name in CONTAINER_LISTS):
                yield from _trails(each, name, trail)


def _is_spec(value: Mapping[str, Any]) -> bool:
    listed = (each for key in CONTAINER_LISTS for each in entries(value.get(key)))
    return any(table(each).keys() & {"image", "command", "args"} for each in listed)


def _is_container(key: str, value: Mapping[str, Any]) -> bool:
    signs = value.keys() & {"command", "args"} or key in ("container", "mainContainer")
    return bool(signs and text(value, "image"))


def _template(resource: Resource, trail: Trail) -> PodTemplate:
    key, spec = trail[-1]
    steps = (text(body, "groupName") or text(body, "name") or step for step, body in trail[1:])
    role = ".".join(step.removesuffix("Template") for step in steps if step not in _WRAPPERS)
    metadata = table(trail[-2][1], "metadata") if len(trail) > 1 else {}
    labels, annotations = texts(metadata, "labels"), texts(metadata, "annotations")
    template = PodTemplate(resource, spec, labels, annotations, role)
    if _is_spec(spec):
        return template
    rest = Missing(f"the pod that the {resource.kind}'s controller builds around it", SCAN_PODS)
    container = {"name": key, **spec}
    if "script" in spec or "source" in spec:
        # Tekton and Argo Workflows save the script to a file, and run that.
        container |= {"command": ["sh", "-c"], "args": [spec.get("script") or spec.get("source")]}
    is_front = any(text(body, "componentType") == "frontend" for _, body in trail)
    if is_front and resource.kind.startswith("Dynamo") and not spec.keys() & {"command", "args"}:
        # Its operator gives it this command, often in an engine's image.
        container["command"] = ["python3", "-m", "dynamo.frontend"]
    return replace(template, spec={"containers": [container]}, rest=rest)


def _with_controller(template: PodTemplate, trail: Trail) -> PodTemplate:
    resource, keys = template.source, [key for key, _ in trail]
    kind, name = resource.kind, resource.name
    labels, injected = dict(template.labels), dict(template.injected)
    if kind == "StatefulSet":
        labels["statefulset.kubernetes.io/pod-name"] = f"{name}-{GENERATED}"
        labels["apps.kubernetes.io/pod-index"] = GENERATED
    if kind == "Job":
        labels |= {"job-name": name, "batch.kubernetes.io/job-name": name}
    if kind == "JobSet":
        labels["jobset.sigs.k8s.io/jobset-name"] = name
        labels["jobset.sigs.k8s.io/replicatedjob-name"] = template.role
    if kind == "JobSet" or any(text(body, "completionMode") == "Indexed" for _, body in trail):
        injected |= set_by("the Job's controller", "JOB_COMPLETION_INDEX")
    if "leaderWorkerTemplate" in keys:
        labels |= {f"{_LWS_LABEL}name": name, f"{_LWS_LABEL}group-index": GENERATED}
        labels[f"{_LWS_LABEL}worker-index"] = "0" if "leaderTemplate" in keys else GENERATED
        names = ("LWS_LEADER_ADDRESS", "LWS_GROUP_SIZE", "LWS_WORKER_INDEX")
        injected |= set_by("LeaderWorkerSet", *names)
        template = replace(template, services=(Service(name, "ClusterIP", place=resource.place),))
    if kind == "DeploymentConfig":
        labels["deploymentconfig"] = name
        template = replace(template, image_doubts=_triggered(resource))
    is_built_in = kind in BUILT_IN and "volcano" not in resource.group
    template = replace(template, labels=labels, injected=injected, may_inject=not is_built_in)
    if resource.group == "serving.knative.dev":
        template = _knative(template)
    if ray.is_group(keys):
        template = ray.as_started(template, trail)
    if kind in BUILT_IN or kind in _FAITHFUL:
        return template
    return replace(
        template, open_flags=Missing(f"flags that the {kind}'s controller adds", SCAN_PODS)
    )


def _triggered(config: Resource) -> dict[str, Missing]:
    why = Missing("the image, which an image stream's trigger sets", SCAN_PODS)
    triggers = items(config.spec, "triggers")
    return {
        n: why for each in triggers for n in strings(each, "imageChangeParams", "containerNames")
    }


def _knative(template: PodTemplate) -> PodTemplate:
    source = template.source
    ports = (each for one in template.containers for each in items(one.body, "ports"))
    target = text(next(ports, None), "containerPort") or "8080"
    return replace(
        template,
        labels={**source.labels, **template.labels, "serving.knative.dev/service": source.name},
        injected=set_by("Knative", "PORT", "K_SERVICE", "K_CONFIGURATION", "K_REVISION"),
        services=(
            Service(source.name, "ClusterIP", (ServicePort("80", target),), (), source.place),
        ),
        routes=platform_route("Knative", source.name, source.labels, source),
    )
