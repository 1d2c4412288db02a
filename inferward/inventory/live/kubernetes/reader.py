"""Read one kind of object within the chosen namespaces, and keep account of what was refused."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from typing import TypeAlias
from urllib.parse import quote

from inferward.domain.errors import BadInputError, InferwardError, OutOfReachError
from inferward.domain.missing import Missing
from inferward.inventory.definitions.documents import items, text
from inferward.inventory.live.kubernetes.api import RETRIED, Api, Object, has_status
from inferward.inventory.live.kubernetes.connection import PARALLEL_REQUESTS
from inferward.inventory.live.kubernetes.resources import PODS, Resource
from inferward.inventory.workloads.discovery import Discovery

#: A namespace, where the kind has one, and a name.
Key: TypeAlias = tuple[str | None, str]

_UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"


@dataclass
class Gap:
    """A kind that could not be read in full."""

    resource: Resource
    error: InferwardError
    #: Empty for the whole cluster.
    places: set[str] = field(default_factory=set)

    @property
    def missing(self) -> Missing:
        places, resource = sorted(self.places), self.resource
        more = f" and {len(places) - 3} more" if len(places) > 3 else ""
        where = f" in {', '.join(places[:3])}{more}" if places else ""
        settle = f"scan again, since {self.error}"
        if has_status(self.error, 403):
            settle = f"let the scan's account {resource.verb} {resource.name}"
        return Missing(f"the cluster's {resource.name}{where}", settle)

    @property
    def warning(self) -> str:
        return f"{self.missing.what} could not be read; {self.missing.settle}"


class Reader:
    """With `sampling`, no listing asks for more than one object."""

    def __init__(self, api: Api, discovery: Discovery, sampling: bool = False) -> None:
        self._api, self._selector, self._sampling = api, discovery.selector, sampling
        self._discovered = cache(api.get)
        self.namespaces = tuple(dict.fromkeys(filter(None, discovery.namespaces)))
        self.gaps: dict[Resource, Gap] = {}
        self.absent: set[Resource] = set()

    def pods(self) -> list[Object]:
        """Raises unless those of at least one of the namespaces can be listed."""
        query = {"fieldSelector": _UNFINISHED, "labelSelector": self._selector or ""}
        found = self._everywhere(PODS, query)
        gap = self.gaps.get(PODS)
        if gap is None or len(gap.places) < len(self.namespaces):
            return found
        if self._selector and has_status(gap.error, 400):
            raise BadInputError(f"{gap.error}; check --selector")
        if not has_status(gap.error, 403):
            raise gap.error
        if self.namespaces:
            raise BadInputError(f"{gap.missing.what} may not be listed; {gap.missing.settle}")
        raise BadInputError(
            "the pods of all namespaces may not be listed; name those that may with --namespace, "
            "or bind the role in deploy/rbac.yaml"
        )

    def listed(self, resource: Resource) -> list[Object]:
        """Those that can be read. A failure leaves a gap."""
        if self.namespaces and resource.reaches_across:
            try:
                return self._within(resource, None, {})
            except InferwardError as error:
                self._note(resource, error, "other namespaces")
        return self._everywhere(resource, {})

    def named(self, resource: Resource, keys: Iterable[Key]) -> dict[Key, Object | None]:
        """None for one that does not exist. A failure leaves it out, and leaves a gap."""
        found: dict[Key, Object | None] = {}

        def fetch(key: Key) -> None:
            namespace, name = key
            try:
                # Thousands of time-outs in a row would never end.
                if (gap := self.gaps.get(resource)) and _is_outage(gap.error):
                    raise gap.error
                path = f"{_path(resource, 'v1', namespace)}/{quote(name, safe='')}"
                found[key] = self._api.get(path)
            except InferwardError as error:
                if has_status(error, 404):
                    found[key] = None
                else:
                    self._note(resource, error, namespace)

        with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
            list(pool.map(fetch, dict.fromkeys(keys)))
        return found

    def _everywhere(self, resource: Resource, query: Mapping[str, str]) -> list[Object]:
        found = []
        for namespace in self.namespaces if self.namespaces and resource.namespaced else [None]:
            try:
                found += self._within(resource, namespace, query)
            except InferwardError as error:
                self._note(resource, error, namespace)
        return found

    def _within(
        self, resource: Resource, namespace: str | None, query: Mapping[str, str]
    ) -> list[Object]:
        if not (version := resource.version or self._served_version(resource)):
            self.absent.add(resource)
            return []
        path = _path(resource, version, namespace)
        if self._sampling:
            return self._api.sample(path, query)
        # A list's items do not say what they are.
        identity = {"apiVersion": f"{resource.group}/{version}".lstrip("/"), "kind": resource.kind}
        return [each | identity for each in self._api.listing(path, query, resource.metadata_only)]

    def _served_version(self, resource: Resource) -> str | None:
        """To ask for a kind does not show that it is absent, since RBAC answers first."""
        groups = items(self._discovered("/apis"), "groups")
        group = next((each for each in groups if text(each, "name") == resource.group), None)
        # The preferred version comes first, but need not have all of the group's kinds.
        for version in items(group, "versions"):
            served = items(self._discovered(f"/apis/{text(version, 'groupVersion')}"), "resources")
            if any(text(each, "name") == resource.plural for each in served):
                return text(version, "version")
        return None

    def _note(self, resource: Resource, error: InferwardError, place: str | None) -> None:
        gap = self.gaps.setdefault(resource, Gap(resource, error))
        gap.error = error if _is_outage(error) else gap.error
        gap.places.update([place] if place else [])


def _is_outage(error: InferwardError) -> bool:
    return isinstance(error, OutOfReachError) or has_status(error, *RETRIED)


def _path(resource: Resource, version: str, namespace: str | None) -> str:
    root = f"/apis/{resource.group}" if resource.group else "/api"
    within = f"/namespaces/{quote(namespace, safe='')}" if namespace else ""
    return f"{root}/{version}{within}/{resource.plural}"
