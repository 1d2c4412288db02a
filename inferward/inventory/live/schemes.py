"""The live sources, by the scheme of their targets."""

from collections.abc import Iterable
from importlib import import_module
from typing import Protocol, cast

from inferward.domain.checkup import Checkup
from inferward.inventory.workloads.discovery import Discovery
from inferward.inventory.workloads.workload import Found

#: Imported on demand, since their clients are slow to load.
_MODULES = {
    "docker": "containers",
    "podman": "containers",
    "k8s": "kubernetes.source",
    "hf": "hugging_face",
    "host": "host.source",
}


class LiveSource(Protocol):
    """`target` is whole, with its scheme."""

    def discover(self, target: str, discovery: Discovery) -> Found:
        """Raises an InferwardError where the source as a whole cannot be read."""

    def check(self, target: str, discovery: Discovery) -> Iterable[Checkup]:
        """Tries each thing that `discover` needs. It never raises."""


def live_source(target: str) -> LiveSource | None:
    scheme, separator, _ = target.partition("://")
    if not (separator and scheme in _MODULES):
        return None
    return cast(LiveSource, import_module(f"{__package__}.{_MODULES[scheme]}"))
