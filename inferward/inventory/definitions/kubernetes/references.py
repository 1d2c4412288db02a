"""Find the object that another one names."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from inferward.domain.missing import Missing
from inferward.inventory.definitions.kubernetes.resources import Resource
from inferward.inventory.workloads.discovery import Discovery


class References:
    """All of a scan's objects. `cluster` is None for files."""

    def __init__(
        self,
        resources: Iterable[Resource],
        discovery: Discovery,
        cluster: str | None,
        unseen: Mapping[str, Missing],
    ) -> None:
        self.discovery, self.cluster, self.unseen = discovery, cluster, unseen
        self._named: dict[tuple[str, str], dict[str | None, list[Resource]]] = {}
        self._kinds: dict[str, list[Resource]] = defaultdict(list)
        for each in resources:
            by_namespace = self._named.setdefault((each.kind, each.name), {})
            by_namespace.setdefault(each.namespace, []).append(each)
            self._kinds[each.kind].append(each)

    def of_kind(self, *kinds: str) -> list[Resource]:
        return [each for kind in kinds for each in self._kinds.get(kind, ())]

    def candidates(self, kind: str, name: str | None, user: Resource) -> list[Resource]:
        """The nearest objects of this name that may share a namespace with `user`."""
        by_namespace = self._named.get((kind, name or ""), {})
        spaces = (user.namespace, None) if user.namespace else by_namespace
        return nearest([each for space in spaces for each in by_namespace.get(space, ())], user)

    def first(self, kind: str, name: str | None, user: Resource) -> Resource | None:
        return next(iter(self.candidates(kind, name, user)), None)

    def find(self, kind: str, name: str | None, user: Resource) -> Resource | Missing:
        """An object whose content can be relied on."""
        candidates = self.candidates(kind, name, user)
        what = f"the {kind} {name or 'without a name'}"
        if not candidates:
            if self.cluster is None:
                return Missing(what, "scan its file too, or scan the running pods")
            if kind in self.unseen:
                return Missing(what, self.unseen[kind].settle)
            return Missing(f"{what}, which no longer exists", "restore it, and restart the pods")
        if why := next((each.patched for each in candidates if each.patched), None):
            return Missing(f"{what}, as Kustomize builds it", why.settle)
        if any(_content(each) != _content(candidates[0]) for each in candidates[1:]):
            settle = "scan only the files that are applied together"
            return Missing(f"{what}, which is defined in several ways", settle)
        return candidates[0]

    def is_absent(self, kind: str, name: str | None, user: Resource) -> bool:
        """Files never show that an object is absent: the cluster may hold it."""
        is_listed = self.cluster is not None and kind not in self.unseen
        return is_listed and not self.candidates(kind, name, user)


def nearest(candidates: Sequence[Resource], user: Resource) -> list[Resource]:
    """Those of the same file, else of the same folder, else all; the same namespace first."""
    if len(candidates) < 2:
        return list(candidates)

    def distance(each: Resource) -> tuple[bool, bool, bool]:
        folders = os.path.dirname(each.file or ""), os.path.dirname(user.file or "")
        return each.file != user.file, folders[0] != folders[1], each.namespace != user.namespace

    least = min(map(distance, candidates))
    return [each for each in candidates if distance(each) == least]


def may_share_namespace(one: str | None, other: str | None) -> bool:
    """An object that states no namespace may be applied to any."""
    return one == other or one is None or other is None


def _content(resource: Resource) -> dict[str, object]:
    return {key: each for key, each in resource.body.items() if key not in ("metadata", "status")}
