"""How a runner starts a container or a process. All of it may hold secrets."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from inferward.domain.missing import Missing
from inferward.domain.surroundings import Mount
from inferward.inventory.launch.shell.state import Field


class VolumeFiles(Hashable, Protocol):
    """Equal ones hold the same files."""

    def read(self, path: str) -> bytes | Missing | None:
        """A small file by its path below the mount ("" where the mount is itself a file).

        None where there is surely no such file.
        """


@dataclass(frozen=True)
class HubModel:
    repository: str
    revision: str | None = None


@dataclass(frozen=True)
class Volume:
    mount: Mount
    #: None where its content is out of sight.
    files: VolumeFiles | None = None
    #: The model that the runner downloads into it.
    model: HubModel | None = None


@dataclass(frozen=True)
class Invocation:
    """A word with an unresolved part keeps that part's text as written, and says why."""

    #: None keeps the image's. Any other, an empty one too, also drops the image's Cmd.
    entrypoint: tuple[Field, ...] | None = field(default=None, repr=False)
    #: None keeps the image's Cmd.
    arguments: tuple[Field, ...] | None = field(default=None, repr=False)
    #: Laid over the image's variables.
    env: Mapping[str, Field] = field(default_factory=dict, repr=False)
    #: Why any variable that `env` does not name could be set, or differ from the image's.
    open_variables: Missing | None = None
    #: Why the runner could add flags. Those that are given stand.
    open_flags: Missing | None = None
    #: Why the command that runs could be another, so that nothing in this one clears a finding.
    may_differ: Missing | None = None
    working_dir: str | None = None
    #: None where nothing is known about mounts.
    volumes: tuple[Volume, ...] | None = ()
    #: Packages or engines (`*` for any) that may differ from what the files show, and why.
    replaced: Mapping[str, Missing] = field(default_factory=dict)
    #: Values that are secret where they came from, whatever they are called here.
    secrets: tuple[str, ...] = field(default=(), repr=False)
    #: Whether it was seen in a pod, a container or a process, where nothing is left to fill in.
    is_observed: bool = False
    #: False for an image given alone, whose defaults say nothing about how it is run.
    is_launch: bool = True

    @property
    def command(self) -> tuple[Field, ...]:
        """As far as it is given, without the image's part."""
        return (*(self.entrypoint or ()), *(self.arguments or ()))

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(each.word.text for each in (*self.command, *self.env.values()))

    @property
    def key(self) -> Hashable:
        """Equal for invocations that read alike."""
        mappings = (tuple(self.env.items()), tuple(self.replaced.items()))
        command = (self.entrypoint, self.arguments, self.working_dir, self.is_launch)
        doubts = (self.open_variables, self.open_flags, self.may_differ)
        return (*command, *mappings, *doubts, self.volumes, self.secrets, self.is_observed)
