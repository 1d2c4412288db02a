"""What every detector is: readers for the files that it needs, and a function over their facts."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from inferward.domain.component import Component
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.images.readers import Reader


@dataclass(frozen=True)
class Contents:
    """What a detector looks at."""

    files: FileSystem
    #: The image's own variables. Derived images inherit them, so they are hints.
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    #: What the detectors before this one found.
    components: tuple[Component, ...] = ()


Detect: TypeAlias = Callable[[Contents], Iterable[Component]]


@dataclass(frozen=True)
class Detector:
    readers: tuple[Reader, ...]
    detect: Detect
