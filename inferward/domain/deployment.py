"""One inference server as it runs."""

from dataclasses import dataclass, field

from inferward.domain.component import Component
from inferward.domain.launch import Launch
from inferward.domain.missing import Missing
from inferward.domain.model import Model


@dataclass(frozen=True)
class ImageIdentity:
    reference: str
    digest: str | None = None
    platform: str | None = None


@dataclass(frozen=True)
class Deployment:
    id: str
    name: str
    engine: str | None
    image: ImageIdentity
    components: tuple[Component, ...]
    launch: Launch
    model: Model = field(default_factory=Model)
    #: Why `components` may be incomplete, so that the absence of one proves nothing.
    unseen: Missing | None = None
    #: The same for programs outside Python, which an environment's folder does not show.
    system_unseen: Missing | None = None
    #: Changes whenever the image or the launch does.
    revision: str = ""

    @property
    def engine_copies(self) -> tuple[Component, ...]:
        """The copies of its engine that may serve."""
        named = (c for c in self.components if c.name == self.engine)
        return tuple(c for c in named if c.serving and c.is_engine)
