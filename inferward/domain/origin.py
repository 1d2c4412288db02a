"""Where a deployment was found, and where each of its settings is written."""

from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True)
class Place:
    file: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Runner(StrEnum):
    """What starts the server, and so in whose terms a fix is written."""

    KUBERNETES = "kubernetes"
    COMPOSE = "compose"
    DOCKER = "docker"
    QUADLET = "quadlet"
    SYSTEMD = "systemd"
    HUGGING_FACE = "huggingface"
    HOST = "host"


@dataclass(frozen=True)
class Origin:
    runner: Runner
    #: The owning object: `Deployment` and `chat`, `service` and `vllm`.
    kind: str
    workload: str
    container: str | None = None
    #: A Kubernetes or hub namespace, or a Compose project.
    namespace: str | None = None
    cluster: str | None = None
    #: None for a live source.
    place: Place | None = None
    #: The pods, containers or processes that run this revision.
    instances: tuple[str, ...] = ()
    #: In the runner's own word, such as `running`, `exited` or `scaledToZero`.
    state: str | None = None
