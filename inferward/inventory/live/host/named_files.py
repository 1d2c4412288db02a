"""The configuration files and model folders that a process's arguments name."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from glob import escape, glob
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
        if os.path.isdir(file):
            return None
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


def cached_model_files(process: Process) -> list[str]:
    """What tells the revision and the settings of a model in the hub's cache."""
    variables = process.variables or {}
    caches = variables.get("XDG_CACHE_HOME") or f"{variables.get('HOME', '')}/.cache"
    home = variables.get("HF_HOME") or f"{caches}/huggingface"
    cache = variables.get("HF_HUB_CACHE") or variables.get("HUGGINGFACE_HUB_CACHE") or f"{home}/hub"
    names = (word.replace("/", "--") for word in _words(process) if word.count("/") == 1)
    folders = filter(None, (absolute(f"{cache}/models--{name}", process) for name in names))
    patterns = ("refs/*", "snapshots/*/config.json", "snapshots/*/modules.json")
    paths = (path for each in folders for end in patterns for path in glob(f"{escape(each)}/{end}"))
    # A snapshot never changes, but a branch may have moved on.
    return sorted(p for p in paths if "/refs/" not in p or not has_changed(p, process.started))


def _named(process: Process) -> Iterator[str]:
    for word in _words(process):
        path = absolute(word, process) if word else None
        is_model = any(os.path.isfile(f"{path}/{name}") for name in _MODEL_SIGNS)
        if path and (is_model or word.endswith(_CONFIGURATION)):
            yield path


def _words(process: Process) -> list[str]:
    """Its arguments' values, and the model that a configuration file among them names."""
    words = [re.sub(r"^--?[\w-]+=", "", word) for word in process.words[1:]]
    paths = (absolute(word, process) for word in words if word.endswith(_CONFIGURATION))
    texts = [read_text(Path(path)) or "" for path in paths if path]
    return [*words, *(name for text in texts for name in _MODEL_SETTING.findall(text))]


def _is_read_only(path: str, process: Process) -> bool:
    real = Path(os.path.realpath(path))
    mounts = (process.mounts.get(str(each)) for each in (real, *real.parents))
    return next(("ro" in row[5].split(",") for row in mounts if row), False)
