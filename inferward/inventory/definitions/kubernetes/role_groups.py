"""A RoleBasedGroup's roles share pod templates, and patch them."""

from collections.abc import Mapping
from typing import Any

from inferward.inventory.definitions.documents import at, items, table, text
from inferward.inventory.definitions.kubernetes.merging import merged

_PATTERNS = ("standalonePattern", "leaderWorkerPattern", "leaderWorkerSet")
#: By the pod that they change, as each version of the API names them.
_PATCHES = {
    "leader": ("leaderTemplatePatch", "patchLeaderTemplate"),
    "worker": ("workerTemplatePatch", "patchWorkerTemplate"),
}
_MERGED = frozenset({"template", "templateRef", "templatePatch"}).union(*_PATCHES.values())


def with_whole_templates(spec: Mapping[str, Any]) -> Mapping[str, Any]:
    """A shared template that no role uses stays, and a role without a template stays as it is."""
    shared = {text(each, "name"): each for each in items(spec, "roleTemplates")}
    roles = items(spec, "roles")
    used = {text(_setting(role, "templateRef"), "name") for role in roles} - {None}
    unused = [each for each in items(spec, "roleTemplates") if text(each, "name") not in used]
    whole = [_whole(role, shared) for role in roles]
    return {**spec, "roleTemplates": unused, "roles": whole} if roles else spec


def _whole(role: Any, shared: Mapping[str | None, Any]) -> Any:
    reference = _setting(role, "templateRef")
    named = at(shared.get(text(reference, "name")), "template") if reference else None
    template = merged(named, _setting(role, "template"))
    if not isinstance(template, dict):
        return role
    template = merged(template, at(reference, "patch") or _setting(role, "templatePatch"))
    patches = {pod: _setting(role, *keys) for pod, keys in _PATCHES.items()}
    rest = {k: _unmerged(v) if k in _PATTERNS else v for k, v in _unmerged(role).items()}
    if not any(at(each, "spec") for each in patches.values()):
        return {**rest, "template": template}
    return {**rest, **{f"{pod}Template": merged(template, each) for pod, each in patches.items()}}


def _setting(role: Any, *keys: str) -> Any:
    holders = (role, *(table(role, pattern) for pattern in _PATTERNS))
    return next(filter(None, (at(holder, key) for holder in holders for key in keys)), None)


def _unmerged(holder: Any) -> dict[str, Any]:
    return {key: value for key, value in table(holder).items() if key not in _MERGED}
