"""Image references, as Docker reads them."""

import re
from dataclasses import dataclass

from inferward.inventory.images.manifests import DIGEST

_PART = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_HOST = re.compile(r"(?:[A-Za-z0-9](?:[A-Za-z0-9.-]*[A-Za-z0-9])?|\[[0-9a-fA-F:]+\])(?::\d{1,5})?")
_REST = re.compile(rf"({_PART}(?:/{_PART})*)(?::(\w[\w.-]{{0,127}}))?", re.ASCII)
DOCKER_HUB = "docker.io"
HUB_NAMES = (DOCKER_HUB, "index.docker.io", "registry-1.docker.io")


@dataclass(frozen=True)
class Reference:
    registry: str
    repository: str
    tag: str | None = None
    digest: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Reference | None":
        name, at, digest = text.partition("@")
        registry, slash, rest = name.partition("/")
        if not (slash and (registry == "localhost" or re.search("[.:A-Z]", registry))):
            registry, rest = DOCKER_HUB, name
        match = _REST.fullmatch(rest) if len(text) < 1000 else None
        if not match or not _HOST.fullmatch(registry) or (at and not DIGEST.fullmatch(digest)):
            return None
        registry, repository = registry.lower(), match[1]
        if registry in HUB_NAMES:
            registry = DOCKER_HUB
            repository = repository if "/" in repository else f"library/{repository}"
        return cls(registry, repository, match[2], digest or None)

    @property
    def host(self) -> str:
        return "registry-1.docker.io" if self.registry == DOCKER_HUB else self.registry

    @property
    def selector(self) -> str:
        return self.digest or self.tag or "latest"
