"""Which objects of some files describe pods, and how each kind is read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from inferward.domain.report import Skipped
from inferward.inventory.definitions.documents import text
from inferward.inventory.definitions.kubernetes import (
    app_template,
    finding,
    kserve,
    llm_service,
    operators,
)
from inferward.inventory.definitions.kubernetes.owners import ancestors, controller_of, top_owner
from inferward.inventory.definitions.kubernetes.references import References
from inferward.inventory.definitions.kubernetes.resources import Resource
from inferward.inventory.definitions.kubernetes.template import (
    CONTAINER_LISTS,
    SCAN_PODS,
    PodTemplate,
    entries,
)
from inferward.inventory.workloads.hints import engine_named_in
from inferward.inventory.workloads.workload import Found

#: These hold data, schemas, patterns or history, which may look like pods.
_NO_PODS = frozenset(
    "ConfigMap Secret CustomResourceDefinition CompositeResourceDefinition ControllerRevision "
    "ClusterStorageContainer Node Event ImageRepository ImagePolicy ImageStream BuildConfig "
    "HelmRepository GitRepository OCIRepository".split()
)
_POLICY_GROUPS = ("kyverno.io", "gatekeeper.sh", "admissionregistration.k8s.io")
_MALFORMED = "its containers are not written as Kubernetes takes them: mend the manifest"


def templates_in(
    resources: Sequence[Resource], pods: Sequence[Resource], references: References, found: Found
) -> Iterator[PodTemplate]:
    """`pods` are listed already. An object is left out where what it made is there to be read."""
    read = {
        each: list(_templates_of(each, references))
        for each in resources
        if each.kind not in _NO_PODS and not each.group.endswith(_POLICY_GROUPS)
        if not _is_history(each)
    }
    covered = _covered([*pods, *(each for each in read if read[each])], references)
    covered.update(base for each in read for base in _built_on(each, references))
    for resource, templates in read.items():
        if resource in covered:
            continue
        if _is_malformed(resource, templates):
            found.skipped.append(Skipped(str(resource), _MALFORMED))
        elif _hides_server(resource, templates):
            found.warnings.append(
                f"{resource} may start a server that it does not describe: "
                f"scan the objects that are made from it, or {SCAN_PODS}"
            )
        yield from _with_needed_roles(templates)


def _templates_of(resource: Resource, references: References) -> Iterable[PodTemplate]:
    if resource.group == kserve.GROUP:
        if resource.kind == "InferenceService":
            return kserve.service_templates(resource, references)
        if resource.kind in kserve.RUNTIMES:
            return kserve.runtime_templates(resource)
        if resource.kind == llm_service.SERVICE:
            return llm_service.service_templates(resource, references)
        if resource.kind == llm_service.CONFIG:
            return llm_service.config_templates(resource)
    if template := operators.template_of(resource):
        return [template]
    return [*app_template.templates_of(resource), *finding.templates_of(resource)]


def _built_on(resource: Resource, references: References) -> list[Resource]:
    """The runtimes and configurations that are read as a part of it."""
    bases: Sequence[object] = ()
    if (resource.group, resource.kind) == (kserve.GROUP, "InferenceService"):
        bases = [kserve.runtime_of(resource, references)]
    elif (resource.group, resource.kind) == (kserve.GROUP, llm_service.SERVICE):
        bases = llm_service.configs_of(resource, references)
    return [each for each in bases if isinstance(each, Resource)]


def _is_history(resource: Resource) -> bool:
    """Whether it is an earlier revision or run, which its owner merely keeps."""
    if resource.kind == "Job":
        is_over = text(resource.body, "status", "active") in (None, "0")
        return is_over and "status" in resource.body and bool(controller_of(resource))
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


def _hides_server(resource: Resource, templates: Sequence[PodTemplate]) -> bool:
    """Whether it points to an engine that none of its containers stands for."""
    if resource.kind in finding.BUILT_IN or any(each.engine for each in templates):
        return False
    images = [text(one.body, "image") or "" for each in templates for one in each.containers]
    if resource.group == kserve.GROUP and any(each.rest for each in templates) and not any(images):
        return kserve.may_generate(resource)
    return not any(map(engine_named_in, images)) and operators.may_start_server(resource, images)


def _with_needed_roles(templates: Sequence[PodTemplate]) -> Iterator[PodTemplate]:
    """A role is part of an id only where a container's name is not enough."""
    names = Counter(container.name for each in templates for container in each.containers)
    for each in templates:
        is_needed = len(templates) > 1 and any(names[one.name] > 1 for one in each.containers)
        yield each if is_needed else replace(each, role="")
