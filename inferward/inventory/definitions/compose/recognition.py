"""Tell a Compose file from other YAML that has `services` or `image` in it."""

import re
from typing import Any

from inferward.inventory.definitions.definition import Definition
from inferward.inventory.definitions.documents import at, table, text

_SECTIONS = ("name", "include", "services", "models", "networks", "volumes", "secrets", "configs")
_TELLING = frozenset(
    """image build extends command entrypoint environment env_file volumes ports deploy networks
    profiles runtime gpus devices depends_on restart container_name user privileged labels
    healthcheck configs secrets cap_add cap_drop security_opt network_mode read_only""".split()
)


def is_compose(file: Definition) -> bool:
    by_name = bool(re.search(r"compose[^/]*$|\bfig\.ya?ml$", file.name, re.IGNORECASE))
    by_name = by_name and file.name.endswith((".yml", ".yaml"))
    return any(_is_project(each, by_name, file.named) for each in file.documents)


def _is_project(document: object, by_name: bool, named: bool) -> bool:
    if not isinstance(document, dict) or {"apiVersion", "kind"} <= document.keys():
        return False
    keys = [key for key in document if not key.startswith("x-")]
    if by_name and ("services" in keys or "include" in keys):
        return True
    services = [each for each in table(sections(document), "services").values() if each]
    has_image = [bool(text(each, "image") or at(each, "build")) for each in services]
    if "services" not in keys and services:
        return (by_name and any(map(_has_settings, services))) or (named and all(has_image))
    if any(key not in (*_SECTIONS, "version") for key in keys):
        return named and any(has_image)
    # A Helm chart's values give an image as a mapping.
    is_chart = any(table(each, "image") for each in services)
    return (any(map(_has_settings, services)) and not is_chart) or (named and "include" in keys)


def _has_settings(service: object) -> bool:
    return not _TELLING.isdisjoint(table(service))


def sections(document: object) -> dict[str, Any]:
    """The parts that are read. In a file of version 1, the services stand at the top."""
    top = {key: value for key, value in table(document).items() if not key.startswith("x-")}
    is_first_version = top.keys().isdisjoint(_SECTIONS) and "version" not in top
    if is_first_version and all(isinstance(each, dict) for each in top.values()):
        return {"services": top}
    return {key: value for key, value in top.items() if key in _SECTIONS}


def services_of(file: Definition) -> dict[str, Any]:
    """As they are written."""
    tables = (table(sections(document), "services") for document in file.documents)
    return {name: service for each in tables for name, service in each.items()}
