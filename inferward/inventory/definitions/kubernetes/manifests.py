"""Which objects of some files describe pods, and how each kind is read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from inferward.domain.report import Skipped
from inferward.inventory.definitions.documents import text
from inferward.inventory.definitions.kubernetes import finding
from inferward.inventory.definitions.kubernetes.owners import ancestors, controller_of, top_owner
from inferward.inventory.definitions.kubernetes.references import References
from inferward.inventory.definitions.kubernetes.resources import Resource
from inferward.inventory.definitions.kubernetes.template import (
    CONTAINER_LISTS,
    PodTemplate,
    entries,
)
from inferward.inventory.workloads.workload import Found

#: These hold data, schemas, patterns or history, which may look like pods.
_NO_PODS = frozenset(
    "ConfigMap Secret CustomResourceDefinition CompositeResourceDefinition ControllerRevision "
    "ClusterStorageContainer Node Event ImageRepository ImageStream BuildConfig".split()
)
_POLICY_GROUPS = ("kyverno.io", "gatekeeper.sh", "admissionregistration.k8s.io")
_MALFORMED = "its containers are not written as Kubernetes takes them: mend the manifest"


def templates_in(
    resources: Sequence[Resource], pods: Sequence[Resource], references: References, found: Found
) -> Iterator[PodTemplate]:
    """`pods` are listed already. An object is left out where what it made is there to be read."""
    read = {
        each: list(finding.templates_of(each))
        for each in resources
        if each.kind not in _NO_PODS and not each.group.endswith(_POLICY_GROUPS)
        if not _is_history(each)
    }
    covered = _covered([*pods, *(each for each in read if read[each])], references)
    for resource, templates in read.items():
        if resource in covered:
            continue
        if _is_malformed(resource, templates):
            found.skipped.append(Skipped(str(resource), _MALFORMED))
        yield from _with_needed_roles(templates)


def _is_history(resource: Resource) -> bool:
    """Whether it is an earlier revision or run, which its owner merely keeps."""
    if resource.kind == "Job":
        is_over = text(resource.body, "status", "active") in (None, "0")
        return is_over and controller_of(resource) is not None
    is_revision = resource.kind in ("ReplicaSet", "ReplicationController")
    return is_revision and text(resource.spec, "replicas") == "0" and bool(controller_of(resource))


def _covered(children: Sequence[Resource], references: References) -> set[Resource]:
    """The owners that came from the cluster with them. A manifest may hold a change yet to come."""
    return {
        each
        for child in children
        if controller_of(child)
        for owner in (*ancestors(child, references), top_owner(child, references))
        for each in references.candidates(*owner, child)
        if each is not child and (each.file == child.file or text(each.body, "metadata", "uid"))
    }


def _is_malformed(resource: Resource, templates: Sequence[PodTemplate]) -> bool:
    if not templates:
        return resource.kind in finding.BUILT_IN and not resource.patched
    listed = (e for t in templates for key in CONTAINER_LISTS for e in entries(t.spec.get(key)))
    return not all(isinstance(each, dict) for each in listed)


def _with_needed_roles(templates: Sequence[PodTemplate]) -> Iterator[PodTemplate]:
    """A role is part of an id only where a container's name is not enough."""
    names = Counter(container.name for each in templates for container in each.containers)
    for each in templates:
        is_needed = len(templates) > 1 and any(names[one.name] > 1 for one in each.containers)
        yield each if is_needed else replace(each, role="")
