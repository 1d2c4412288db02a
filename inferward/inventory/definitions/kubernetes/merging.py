"""Kubernetes' strategic merge, for the fields of a pod."""

from typing import Any

from inferward.inventory.definitions.documents import text

#: Lists whose items are merged one by one, and the field that tells them apart.
_MERGE_KEYS = {
    **dict.fromkeys(("containers", "initContainers", "env", "volumes"), "name"),
    "volumeMounts": "mountPath",
    "ports": "containerPort",
}


def merged(base: Any, patch: Any, key: str = "") -> Any:
    if patch is None:
        return base
    if isinstance(base, dict) and isinstance(patch, dict):
        return {name: merged(base.get(name), patch.get(name), name) for name in {**base, **patch}}
    if not (isinstance(base, list) and isinstance(patch, list)):
        return patch
    if key not in _MERGE_KEYS:
        return patch or base
    own = {text(each, _MERGE_KEYS[key]): each for each in base}
    patched = {text(each, _MERGE_KEYS[key]) for each in patch}
    # A variable or a volume has one source, so it is replaced whole.
    is_whole = key in ("env", "volumes")
    # The patch's items come first, which matters to `$(NAME)`.
    return [
        *(e if is_whole else merged(own.get(text(e, _MERGE_KEYS[key])), e) for e in patch),
        *(each for each in base if text(each, _MERGE_KEYS[key]) not in patched),
    ]


def with_first(spec: Any, container: dict[str, Any]) -> dict[str, Any]:
    """A pod's spec in which this container leads, with its namesake laid over it."""
    whole = merged({"containers": [container]}, spec if isinstance(spec, dict) else None)
    listed = whole["containers"] if isinstance(whole["containers"], list) else [whole["containers"]]
    ordered = sorted(listed, key=lambda each: text(each, "name") != container["name"])
    return {**whole, "containers": ordered}
