"""An image as a source presents it: its identity, its configuration and a way to its layers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

from inferward.domain.deployment import ImageIdentity
from inferward.domain.errors import InferwardError
from inferward.inventory.images.layer import Layer, LayerIndex, Request

#: Starts a task of so many bytes (None where unknown), and gives the function that advances it.
Progress: TypeAlias = Callable[[str, int | None], Callable[[int], None]]

#: The stamp of a copy that cannot be recognised again, and so is verified on every scan.
UNSTAMPED = ""


class SpentError(InferwardError):
    """A stream that can be read only once was asked for again."""


def no_progress(label: str, total: int | None) -> Callable[[int], None]:
    return lambda amount: None


@dataclass(frozen=True)
class ImageConfig:
    """The command and environment are raw, and may hold secrets."""

    entrypoint: tuple[str, ...] = field(default=(), repr=False)
    cmd: tuple[str, ...] = field(default=(), repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    working_dir: str = "/"
    #: None where it is not known; "" for root.
    user: str | None = None
    #: The configuration's own digest, which engines call the image's id.
    digest: str | None = None

    @property
    def words(self) -> tuple[str, ...]:
        return (*self.entrypoint, *self.cmd, *self.env.values())


class LayerSource(Protocol):
    def scan(
        self, layers: Sequence[Layer], request: Request, progress: Progress
    ) -> Iterator[tuple[Layer, LayerIndex]]:
        """Read and verify these layers, in any order. An empty request only verifies."""

    def stamp(self, layer: Layer) -> str | None:
        """Changes whenever a local copy of the layer does; None for a remote one."""


@dataclass(frozen=True)
class Image:
    identity: ImageIdentity
    config: ImageConfig
    layers: tuple[Layer, ...]
    source: LayerSource
