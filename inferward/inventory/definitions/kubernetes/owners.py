"""The workload that a pod belongs to."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from inferward.inventory.definitions.documents import items, switch, text
from inferward.inventory.definitions.kubernetes.references import References
from inferward.inventory.definitions.kubernetes.resources import Resource

#: Kinds that their owner replaces as it runs, so that their names do not last.
_PASSING = frozenset({"Pod", "ReplicaSet", "ReplicationController", "Revision", "Configuration"})
_LASTING_OWNERS = {
    "Job": ("CronJob", "JobSet", "ScaledJob"),
    "RayCluster": ("RayService", "RayJob"),
}
#: Labels that name the top owner, where the objects in between are seldom listed.
_OWNER_LABELS = {
    "leaderworkerset.sigs.k8s.io/name": "LeaderWorkerSet",
    "jobset.sigs.k8s.io/jobset-name": "JobSet",
    "serving.knative.dev/service": "Service",
    "serving.knative.dev/configuration": "Configuration",
}
_HASH_LABELS = {"pod-template-hash": "Deployment", "rollouts-pod-template-hash": "Rollout"}
_MAX_CHAIN = 8


class Owner(NamedTuple):
    kind: str
    name: str


def controller_of(resource: Resource) -> Owner | None:
    owners = items(resource.body, "metadata", "ownerReferences")
    chosen = next((each for each in (*filter(_is_controller, owners), *owners)), None)
    kind, name = text(chosen, "kind"), text(chosen, "name")
    return Owner(kind, name) if kind and name else None


def _is_controller(reference: object) -> bool:
    return bool(switch(reference, "controller"))


def top_owner(resource: Resource, references: References) -> Owner:
    """An operator's own object is not climbed to: it may own many unrelated workloads."""
    top, controller = Owner(resource.kind, resource.name), controller_of(resource)
    if controller is None:
        return top
    if controller.kind == "Node":
        return Owner(top.kind, top.name.removesuffix(f"-{controller.name}"))
    for label, kind in _OWNER_LABELS.items():
        if name := resource.labels.get(label):
            return Owner(kind, name)
    for owner in ancestors(resource, references):
        if top.kind not in _PASSING and owner.kind not in _LASTING_OWNERS.get(top.kind, ()):
            break
        top = owner
    return top


def ancestors(resource: Resource, references: References) -> Iterator[Owner]:
    owner = controller_of(resource)
    for _ in range(_MAX_CHAIN):
        if owner is None:
            return
        yield owner
        listed = references.first(*owner, resource)
        owner = controller_of(listed) if listed else _by_name(owner, resource, references)


def _by_name(owner: Owner, pod: Resource, references: References) -> Owner | None:
    """The owner of an object that is not listed, from how controllers name what they make."""
    stem, _, ending = owner.name.rpartition("-")
    if owner.kind == "ReplicaSet":
        kinds = (kind for label, kind in _HASH_LABELS.items() if pod.labels.get(label) == ending)
        return next((Owner(kind, stem) for kind in kinds), None)
    if owner.kind == "ReplicationController" and pod.labels.get("deploymentconfig") == stem:
        return Owner("DeploymentConfig", stem)
    if owner.kind == "Job" and re.fullmatch(r"\d{8}", ending):
        # The minutes since 1970.
        return Owner("CronJob", stem)
    if owner.kind == "RayCluster" and len(ending) == 5:
        name = stem.removesuffix("-raycluster")
        if "ray.io/serve" in pod.labels or references.first("RayService", name, pod):
            return Owner("RayService", name)
    return None
