"""Whether files still show what a process loaded when it started."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from glob import escape, glob
from pathlib import Path

from inferward.domain.missing import Missing
from inferward.inventory.images.folder import links_to
from inferward.inventory.launch.installs import OTHER_PACKAGES
from inferward.inventory.live.host.code import ENGINE_PACKAGES, IN_SITE, Code
from inferward.inventory.live.host.procfs import Process
from inferward.inventory.live.host.servers import Server, is_python

RESTART = "restart it, and scan again"
#: A process's start is known to a hundredth of a second.
_ROUNDING = 0.02
_ENGINE_FILE = re.compile(r"/(?:(vllm|sglang|llama_cpp)/|lib(?:llama|ggml|mtmd)[^/]*$)")
_EXTENSION = re.compile(r"/((vllm|llama_cpp)/(?:_\w+\.[\w-]+\.so|lib/libllama\.so[.\d]*))$")
_ENGINE_RECORD = re.compile(r"(vllm|sglang|litellm|llama_cpp)(_(cpu\w*|tpu|xpu|rocm|python))?-")


def has_changed(path: str, since: float) -> bool:
    """Whether the file was written or put in place since, or the way to it leads elsewhere."""
    return _is_later(os.path.realpath(path), since, "st_ctime") or _was_rerouted(path, since)


def replaced_in(server: Server, code: Code, runner: Process) -> dict[str, Missing]:
    """By package. `runner` is the process that `code` was worked out from."""
    found: dict[str, Missing] = {}
    for package, path in (*_changed_files(server, code, runner), *_changed_packages(code, runner)):
        found.setdefault(package, Missing(f"what {path} held when the server started", RESTART))
    if what := next(_out_of_place(server, code, runner), None):
        found.setdefault("*", Missing(what, "start it by the whole path of its environment"))
    return found


def _changed_files(server: Server, code: Code, runner: Process) -> Iterator[tuple[str, str]]:
    """A system library that an upgrade replaced says nothing about any version in a report."""
    for process in server.processes:
        for path, is_deleted in process.mapped.items():
            # A hard link from another environment moves a file's ctime.
            if not (is_deleted or _is_later(path, runner.started, "st_mtime")):
                continue
            if engine := _ENGINE_FILE.search(path):
                yield ENGINE_PACKAGES.get(engine[1], "llama.cpp"), path
                yield from [(server.engine, path)] if server.engine == "ollama" else []
            elif path == runner.executable:
                yield "cpython" if is_python(runner) else server.engine, path
            elif "/libpython" in path:
                yield "cpython", path
            elif IN_SITE.match(path) or "/libcudart" in path:
                yield OTHER_PACKAGES, path
    if is_python(runner):
        folders = (os.path.dirname(code.program), *code.sites, *code.imported)
        yield from (("*", path) for path in folders if _was_rerouted(path, runner.started))


def _changed_packages(code: Code, runner: Process) -> Iterator[tuple[str, str]]:
    since = runner.started
    for place in (*code.sites, *code.imported):
        for record in sorted(glob(f"{escape(place)}/*-info")):
            # Installers make this folder anew, where they may link or backdate its files.
            if _is_later(record, since, "st_ctime"):
                engine = _ENGINE_RECORD.match(os.path.basename(record))
                yield ENGINE_PACKAGES[engine[1]] if engine else OTHER_PACKAGES, record
        for package, name in ENGINE_PACKAGES.items():
            folder = f"{place}/{package}"
            sources = Path(folder).rglob("*.py") if os.path.isfile(f"{folder}/__init__.py") else ()
            if _was_rerouted(folder, since) or any(_is_later(f, since) for f in sources):
                yield name, folder
    # A package that was removed leaves only this trace, and so does Python's first cache.
    for site in code.sites:
        if _is_later(site, max(since, _time(f"{site}/__pycache__", "st_mtime"))):
            yield OTHER_PACKAGES, site


def _out_of_place(server: Server, code: Code, runner: Process) -> Iterator[str]:
    """The process may have mounts of its own, or have added to its import path."""
    for path in (*code.sites, code.name):
        if os.path.exists(path) and not runner.sees(path):
            yield f"what the process's own mounts put at {path}"
    if not is_python(runner):
        return
    paths = (path for process in server.processes for path in process.mapped)
    loaded = (match for path in paths if (match := _EXTENSION.search(path)))
    own = [match for match in loaded if ENGINE_PACKAGES[match[2]] == server.engine]
    places = (*code.sites, *code.imported)
    for match in own:
        if all(os.path.realpath(f"{each}/{match[1]}") != match.string for each in places):
            yield f"the code that the process loaded from {match.string[: match.start()]}"
    if not (own or code.is_located):
        yield "which Python environment the process runs in"


def _was_rerouted(path: str, since: float) -> bool:
    """A renamed folder gets a new ctime alone. One whose content changes gets a new mtime too."""
    folders = (each for each in (Path(path), *Path(path).parents) if os.path.isdir(each))
    return any(_is_later(link, since, "st_ctime") for link in links_to(path)) or any(
        _is_later(each, max(since, _time(each, "st_mtime")), "st_ctime") for each in folders
    )


def _is_later(path: str | Path, since: float, clock: str = "st_mtime") -> bool:
    return _time(path, clock) > since + _ROUNDING


def _time(path: str | Path, clock: str) -> float:
    with suppress(OSError):
        return float(getattr(os.lstat(path), clock))
    return 0.0
