"""The machine that a unit is installed on: this one, or a copy of another's root."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

#: Each list is in the order of precedence. `~` is the user's home.
_SEARCH_PATHS = (
    (
        "/etc/systemd/system.control /run/systemd/system.control /run/systemd/transient "
        "/etc/systemd/system /run/systemd/system /run/systemd/generator "
        "/usr/local/lib/systemd/system /usr/lib/systemd/system /lib/systemd/system"
    ).split(),
    (
        "~/.config/systemd/user /etc/systemd/user /run/systemd/user ~/.local/share/systemd/user "
        "/usr/local/lib/systemd/user /usr/lib/systemd/user /lib/systemd/user"
    ).split(),
    "/run/containers/systemd /etc/containers/systemd /usr/share/containers/systemd".split(),
    ["~/.config/containers/systemd"],
)
_HOME = re.compile(r"(.*?)((?:/var)?/home/[^/]+|/root)")


@dataclass(frozen=True)
class Machine:
    root: Path
    #: Where the unit's manager looks for units and drop-ins; the first wins.
    folders: tuple[Path, ...]
    is_for_user: bool
    #: As the machine itself names it.
    home: str | None = None

    @property
    def is_here(self) -> bool:
        return self.root == self.root.parent

    def file(self, path: str) -> Path | None:
        """None where a link in a copy leads out of it."""
        found = self.root / path.lstrip("/")
        if "\0" in path or not Path(os.path.realpath(found)).is_relative_to(self.root.resolve()):
            return None
        return found


def machine_of(folder: Path) -> Machine | None:
    """None unless systemd or Quadlet looks for units in this folder, or for Quadlets below it."""
    whole = os.path.abspath(folder) + "/"
    for search in _SEARCH_PATHS:
        for place in search:
            start, found, below = whole.rpartition(place.lstrip("~") + "/")
            if not found or (below and "containers" not in place):
                continue
            root, home = _root_and_home(start) if place[0] == "~" else (start, None)
            if root is not None:
                named = (each.replace("~", home) if home else each for each in search)
                folders = tuple(Path(root + each) for each in named if each[0] == "/")
                is_for_user = bool(home) or "/user" in place or below.startswith("users/")
                return Machine(Path(root or "/"), folders, is_for_user, home)
    return None


def _root_and_home(folder: str) -> tuple[str | None, str | None]:
    if folder == os.path.expanduser("~"):
        return "", folder
    match = _HOME.fullmatch(folder)
    return (match[1], match[2]) if match else (None, None)
