"""Lay one Compose file, or one service, over another."""

from dataclasses import dataclass
from typing import Any

from inferward.inventory.definitions.compose.values import Value, entries, listed

_REPLACED = (("command",), ("entrypoint",), ("healthcheck", "test"))
_ENTRIES = (("environment",), ("labels",), ("deploy", "labels"))
_LISTS = (("env_file",), ("label_file",), ("tmpfs",))


@dataclass(frozen=True)
class Tagged:
    """`!override`, or `!reset` where there is no value: what lies below it is dropped."""

    value: Any = None


def merged(base: Any, over: Any, path: tuple[str, ...] = ()) -> Any:
    """`base` holds no tags. Those of `over` are kept, since they apply to earlier files too."""
    setting = path[2:] if path[:1] == ("services",) else None
    if isinstance(over, Tagged) or setting in _REPLACED:
        return over
    if over is None or base is None:
        return base if over is None else over
    if setting in _ENTRIES:
        # So a tag removes a variable only where both are written as mappings.
        if isinstance(base, dict) and isinstance(over, dict):
            base = {name: each for name, each in base.items() if not _is_tagged(over, name)}
        return entries(base) + entries(untagged(over))
    if setting in _LISTS:
        return listed(base) + listed(over)
    if setting == ("networks",):
        base, over = by_name(base), by_name(over)
    if isinstance(base, dict) and isinstance(over, dict):
        return base | {key: merged(base.get(key), over[key], (*path, key)) for key in over}
    if isinstance(base, list) or isinstance(over, list):
        return listed(base) + listed(over)
    return over


def _is_tagged(mapping: dict[str, Any], name: str) -> bool:
    return isinstance(mapping.get(name), Tagged)


def by_name(networks: object) -> dict[str, Any]:
    if isinstance(networks, dict):
        return networks
    return {each.label: None for each in listed(networks) if isinstance(each, Value)}


def untagged(tree: Any) -> Any:
    if isinstance(tree, Tagged):
        return untagged(tree.value)
    if isinstance(tree, dict):
        return {key: untagged(value) for key, value in tree.items() if value != Tagged()}
    if isinstance(tree, list):
        return [untagged(value) for value in tree if value != Tagged()]
    return tree
