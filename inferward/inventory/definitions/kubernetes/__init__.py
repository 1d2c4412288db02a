"""Kubernetes objects, from manifests or from a cluster, as workloads."""

from collections.abc import Sequence

from inferward.inventory.definitions.definition import Definition
from inferward.inventory.definitions.kubernetes import kustomize
from inferward.inventory.definitions.kubernetes.resources import is_object, resources_in
from inferward.inventory.definitions.kubernetes.workloads import workloads_in
from inferward.inventory.workloads.discovery import Discovery
from inferward.inventory.workloads.workload import Found


def recognises(file: Definition) -> bool:
    listed = (each if isinstance(each, list) else [each] for each in file.documents)
    return kustomize.is_kustomization(file) or any(any(map(is_object, each)) for each in listed)


def read(files: Sequence[Definition], discovery: Discovery) -> Found:
    found = Found()
    resources = [
        resource
        for file in files
        if not kustomize.is_kustomization(file)
        for resource in resources_in(file.documents, file.name, found)
    ]
    found.add(workloads_in(kustomize.marked(resources, files, found), discovery))
    return found
