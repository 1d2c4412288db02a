"""What a container finds in a ConfigMap."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from inferward.domain.missing import Missing
from inferward.inventory.definitions.documents import at, items, switch, table, text
from inferward.inventory.definitions.kubernetes.references import References
from inferward.inventory.definitions.kubernetes.resources import Resource
from inferward.inventory.definitions.kubernetes.template import containers_of

_CONTENT = ("data", "binaryData")


@dataclass(frozen=True)
class ConfigMap:
    name: str
    data: Mapping[str, Any] = field(default_factory=dict, repr=False)
    binary_data: Mapping[str, Any] = field(default_factory=dict, repr=False)
    #: Why the container may see other keys and values than these.
    doubt: Missing | None = None


@dataclass(frozen=True)
class ConfigMaps:
    """Those of one container."""

    references: References
    user: Resource
    #: The names of those that were changed after it started.
    changed: frozenset[str] = frozenset()

    def get(self, reference: object) -> ConfigMap:
        name = text(reference, "name") or ""
        found = self.references.find("ConfigMap", name, self.user)
        if isinstance(found, Missing):
            is_optional = switch(reference, "optional")
            is_absent = is_optional and self.references.is_absent("ConfigMap", name, self.user)
            return ConfigMap(name, doubt=None if is_absent else found)
        doubt = None
        if name in self.changed:
            what = f"the ConfigMap {name} as it was when the container started"
            doubt = Missing(what, "restart the pods, since it has changed")
        elif not all(isinstance(found.body.get(key) or {}, dict) for key in _CONTENT):
            doubt = Missing(f"the ConfigMap {name}, whose data is no mapping", "mend it")
        return ConfigMap(name, table(found.body, "data"), table(found.body, "binaryData"), doubt)


def changed_at(config_map: Resource) -> str:
    """When its content was last written. The API's times are in UTC, and sort as text."""
    metadata = table(config_map.body, "metadata")
    times = [
        text(entry, "time") or ""
        for entry in items(metadata, "managedFields")
        if not (fields := table(entry, "fieldsV1")) or any(f"f:{k}" in fields for k in _CONTENT)
    ]
    return max([text(metadata, "creationTimestamp") or "", *times])


def config_maps_of(pod: Mapping[str, Any]) -> set[str]:
    """The names of the ConfigMaps that a pod's variables and volumes come from."""
    spec = table(pod, "spec")
    references = []
    for container in containers_of(spec):
        body = container.body
        references += [at(each, "configMapRef") for each in items(body, "envFrom")]
        references += [at(each, "valueFrom", "configMapKeyRef") for each in items(body, "env")]
    for volume in items(spec, "volumes"):
        sources = (volume, *items(volume, "projected", "sources"))
        references += [at(each, "configMap") for each in sources]
    return {name for each in filter(None, references) if (name := text(each, "name"))}
