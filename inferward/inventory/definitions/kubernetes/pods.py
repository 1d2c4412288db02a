"""Pods that exist, in groups that run the same thing."""

import json
import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from inferward.inventory.definitions.documents import at, items, table, text
from inferward.inventory.definitions.kubernetes.config_maps import changed_at, config_maps_of
from inferward.inventory.definitions.kubernetes.containers import Running
from inferward.inventory.definitions.kubernetes.environment import METADATA_FIELD, PER_POD_KEY
from inferward.inventory.definitions.kubernetes.images import platform_of
from inferward.inventory.definitions.kubernetes.owners import Owner, controller_of, top_owner
from inferward.inventory.definitions.kubernetes.references import References
from inferward.inventory.definitions.kubernetes.resources import Resource

_STATUS_LISTS = ("containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses")
_PLACEMENT = frozenset({"nodeName", "hostname", "subdomain", "affinity", "tolerations"})
_TOKEN_VOLUME = re.compile(r'"kube-api-access-\w{5}"')
_CLAIM = re.compile(r'"claimName": "[^"]*')


@dataclass
class PodGroup:
    owner: Owner
    #: By container.
    running: Mapping[str, Running]
    platform: str | None
    pods: list[Resource] = field(default_factory=list)

    def running_of(self, container: str) -> Running:
        return self.running.get(container) or Running(platform=self.platform)


def exists(pod: Resource) -> bool:
    """Whether a Pod of a file is a cluster's own account of it, and no manifest."""
    return bool(statuses_of(pod) or text(pod.body, "status", "phase") or controller_of(pod))


def is_finished(pod: Resource) -> bool:
    return text(pod.body, "status", "phase") in ("Succeeded", "Failed")


def statuses_of(pod: Resource) -> dict[str, Mapping[str, Any]]:
    listed = (each for key in _STATUS_LISTS for each in items(pod.body, "status", key))
    return {name: each for each in listed if (name := text(each, "name"))}


def state_of(pod: Resource, container: str) -> str:
    listed = (each for key in _STATUS_LISTS for each in items(pod.body, "status", key))
    status = next((each for each in listed if at(each, "name") == container), None)
    return str(next(iter(table(status, "state")), "waiting"))


def grouped(pods: Iterable[Resource], references: References) -> Iterable[PodGroup]:
    """A cheap first sorting, so that each group is read once. Equal groups may remain."""
    groups: dict[Hashable, PodGroup] = {}
    changes: dict[Hashable, dict[str, str]] = {}
    platforms: dict[Hashable, str | None] = {}
    for pod in pods:
        written = _fingerprint(pod)
        scope = (pod.file, pod.namespace, written)
        if scope not in changes:
            maps = (references.first("ConfigMap", name, pod) for name in config_maps_of(pod.body))
            changes[scope] = {each.name: changed_at(each) for each in maps if each}
        if (node := (pod.file, text(pod.spec, "nodeName"))) not in platforms:
            platforms[node] = _platform(pod, references)
        platform = platforms[node]
        running = {
            name: Running(text(status, "imageID"), platform, _changed(status, changes[scope]))
            for name, status in statuses_of(pod).items()
        }
        owner = top_owner(pod, references)
        key = (scope, owner, platform, tuple(running.items()), _metadata_read(pod, written))
        groups.setdefault(key, PodGroup(owner, running, platform)).pods.append(pod)
    return groups.values()


def _fingerprint(pod: Resource) -> str:
    written = json.dumps({k: v for k, v in pod.spec.items() if k not in _PLACEMENT}, default=str)
    # A StatefulSet's claims end with their pod's name.
    written = _CLAIM.sub(lambda match: match[0].removesuffix(f"-{pod.name}"), written)
    return _TOKEN_VOLUME.sub('""', written)


def _metadata_read(pod: Resource, written: str) -> tuple[str | None, ...]:
    """The labels and annotations that its variables take their values from."""
    fields = METADATA_FIELD.findall(written)
    return tuple(
        text(pod.body, "metadata", *each) for each in fields if not PER_POD_KEY.search(each[1])
    )


def _platform(pod: Resource, references: References) -> str | None:
    node = references.first("Node", text(pod.spec, "nodeName"), pod)
    return platform_of(node.labels, at(node.body, "status", "nodeInfo")) if node else None


def _changed(status: object, changes: Mapping[str, str]) -> frozenset[str]:
    started = next((text(each, "startedAt") for each in table(status, "state").values()), None)
    return frozenset(name for name, time in changes.items() if started and time > started)
