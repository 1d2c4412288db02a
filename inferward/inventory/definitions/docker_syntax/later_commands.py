"""What a command that is run inside a started container does to the server's code."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from inferward.domain.missing import Missing
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.launch.following import Follower
from inferward.inventory.launch.mounted import Mounted
from inferward.inventory.launch.shell.state import Field, State, TooComplexError

_CODE = re.compile(r"^(\*|/|/(usr|opt|app|lib\w*|s?bin)(/.*)?)$|-packages|venv|\.(py|pth|so)$")


@dataclass(frozen=True)
class Effect:
    #: As in `Invocation.replaced`.
    replaced: dict[str, Missing]
    starts_server: bool = False


def effect_of(command: Sequence[Field], folder: str, what: str) -> Effect:
    """`what` names the command: "the hook at compose.yaml:9"."""
    why = Missing(
        f"what {what} installs or writes",
        "scan the running container with docker://",
    )
    follower = Follower(Mounted(FileSystem.empty(), None))
    try:
        ends = follower.spawn(command, State.initial({}, folder), True)
    except (TooComplexError, RecursionError):
        return Effect({"*": why})
    packages = [package for end in ends for package in end.replaced]
    writes_code = any(_CODE.search(path) for end in ends for path in end.touched)
    if writes_code or command[0].known is None:
        packages.append("*")
    return Effect(dict.fromkeys(packages, why), bool(follower.starts))
