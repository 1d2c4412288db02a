"""The configuration files and model folders that a process's arguments name."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from inferward.domain.missing import Missing
from inferward.domain.surroundings import Mount, MountKind
from inferward.inventory.definitions.docker_syntax.variables import read_text
from inferward.inventory.launch.invocation import Volume
from inferward.inventory.launch.volume_files import LocalFiles
from inferward.inventory.live.host.changes import RESTART, has_changed
from inferward.inventory.live.host.code import Code, absolute
from inferward.inventory.live.host.procfs import Process

_CONFIGURATION = (".yaml", ".yml", ".ini")
_MODEL_SIGNS = ("config.json", "params.json")
_MODEL_SETTING = re.compile(
    r"""(?m)^["']?(?:model|hf.config.path)["']?[ \t]*:[ \t]*["']?([^"'\s]+)"""
)


@dataclass(frozen=True)
class StartFiles:
    """A file or folder, as far as it is still what the process found at its start."""

    path: str
    process: Process

    def read(self, path: str) -> bytes | Missing | None:
        file, started = os.path.normpath(f"{self.path}/{path}"), self.process.started
        if not self.process.sees(self.path):
            what = f"the content of {file}, as the server sees it"
            return Missing(what, "keep it outside the service's private folders")
        # A folder's ctime moves when a file is removed from it.
        holder = next(each for each in (Path(file), *Path(file).parents) if os.path.lexists(each))
        if has_changed(str(holder), started):
            return Missing(f"what {file} held when the server started", RESTART)
        if str(holder) != file and os.access(holder, os.X_OK):
            return None
        return LocalFiles(Path(file)).read("")


def volumes_of(process: Process, code: Code) -> tuple[Volume, ...]:
    """None lies over code, which a mount would put in doubt."""
    own = (*code.sites, *code.imported, *code.files)
    paths = (p for p in _named(process) if not any(Path(each).is_relative_to(p) for each in own))
    return tuple(
        Volume(
            Mount(path, MountKind.HOST, path, _is_read_only(path, process)),
            StartFiles(path, process),
        )
        for path in dict.fromkeys(paths)
    )


def _named(process: Process) -> Iterator[str]:
    words = [re.sub(r"^--?[\w-]+=", "", word) for word in process.words[1:]]
    files = [
        p for word in words if word.endswith(_CONFIGURATION) and (p := absolute(word, process))
    ]
    yield from files
    words += (name for p in files for name in _MODEL_SETTING.findall(read_text(Path(p)) or ""))
    for path in filter(None, (absolute(word, process) for word in words if word)):
        if any(os.path.isfile(f"{path}/{name}") for name in _MODEL_SIGNS):
            yield path


def _is_read_only(path: str, process: Process) -> bool:
    real = Path(os.path.realpath(path))
    mounts = (process.mounts.get(str(each)) for each in (real, *real.parents))
    return next(("ro" in row[5].split(",") for row in mounts if row), False)
