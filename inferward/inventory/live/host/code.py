"""The files that a process runs from, and nothing else of the machine."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from glob import escape, glob
from pathlib import Path
from urllib.parse import unquote

from inferward.domain.deployment import ImageIdentity
from inferward.domain.missing import Missing
from inferward.inventory.definitions.docker_syntax.variables import read_text
from inferward.inventory.images import folder
from inferward.inventory.images.layer import Request
from inferward.inventory.images.sources import Opened, Sources
from inferward.inventory.launch.shell.state import DEFAULT_PATH
from inferward.inventory.live.host.procfs import Process
from inferward.inventory.live.host.servers import python_command
from inferward.inventory.live.host.surroundings import user_of

#: The Python packages that are engines.
ENGINE_PACKAGES = {
    "vllm": "vllm",
    "sglang": "sglang",
    "litellm": "litellm",
    "llama_cpp": "llama.cpp",
}
IN_SITE = re.compile(r"((.*)/lib(?:64)?/python[^/]*/(?:site|dist)-packages)/")
#: What tells a native program's version, below the folder that holds its `bin`.
_BESIDE = {
    "ollama": ("lib/ollama/*", "lib/ollama/*/*"),
    "tritonserver": ("TRITON_VERSION",),
    "text-generation-launcher": ("bin/text-generation-*",),
}
_DPKG = ("/etc/debian_version", "/var/lib/dpkg/status", "/var/lib/dpkg/info/*llama*.md5sums")


@dataclass(frozen=True)
class Code:
    """It opens the files at their own paths."""

    #: An environment, or a program.
    name: str
    #: Package folders, which are read whole; and the folders that Python imports from besides.
    sites: tuple[str, ...] = ()
    imported: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    #: A path under which the program is known, and its file, where that has another name.
    alias: tuple[str, str] | None = None
    #: The interpreter or binary, by the path that it is started by.
    program: str = field(default="", compare=False)
    #: Whether the process still shows all that decides where Python imports from.
    is_located: bool = field(default=True, compare=False)

    def open(self, sources: Sources, request: Request) -> Opened:
        entries = [path for place in self.imported for path in _importable(place)]
        whole = [path for path in entries if _is_read_whole(path) and os.path.isdir(path)]
        files, unlisted = folder.read_paths(
            (*self.sites, *whole), (*self.files, *self.imported, *entries), request, self.alias
        )
        machine = Missing("the programs of the machine around this process", "scan its root folder")
        return Opened(
            "folder",
            self.name,
            ImageIdentity(self.name),
            files,
            unseen=folder.unseen_among(unlisted),
            system_unseen=machine,
        )


def native_code(process: Process, command: str | None) -> Code:
    """`command` is the name by which the program is known."""
    executable = process.executable or ""
    home, name = os.path.split(executable)
    prefix = re.sub(r"/bin$", "", home)
    beside = (f"{escape(prefix)}/{pattern}" for pattern in _BESIDE.get(command or "", ()))
    # A wheel may bring a native front end, whose version is the wheel's.
    site = IN_SITE.match(executable)
    program = f"{home}/{command or name}"
    return Code(
        executable,
        (site[1],) if site else (),
        files=_existing((*_matches(beside), *_shared(process), *_llama_settings(process))),
        alias=(program, executable) if program != executable else None,
        program=program,
    )


def python_code(process: Process) -> Code:
    named_as, command = _started_as(process), python_command(process)
    interpreter = named_as or _loaded_by(process)
    variables, switches = process.variables or {}, set(command.switches if command else "")
    home, base = Path(interpreter).parent.parent, Path(process.executable or "").parent.parent
    named = re.search(r"\d\.\d+t?", os.path.basename(process.executable or ""))
    lines = [f"python{named[0]}" if named else "python3*"]
    is_venv = os.path.isfile(home / "pyvenv.cfg")
    shared = folder.system_sites(home) if is_venv else folder.sites_under(base, lines)
    sites = [*(folder.sites_under(home, ["python3*"]) if is_venv else ()), *shared]
    if shared and not ({"s", "I"} & switches or variables.get("PYTHONNOUSERSITE")):
        sites += folder.sites_under(_user_base(process), lines)
    script = absolute(command.script.word.text, process) if command and command.script else None
    first = os.path.dirname(os.path.realpath(script)) if script else process.working_dir
    listed = variables.get("PYTHONPATH", "")
    imported = [first, *(absolute(each, process) for each in listed.split(":") if listed)]
    imported += (place for site in sites for place in _pointed_to(site))
    own = [interpreter, script, f"{home}/pyvenv.cfg", *folder.version_files(base)]
    # The names under which the interpreter looks for them may be links.
    own += _matches([f"{escape(str(home))}/lib*/python3*/site-packages"] if is_venv else [])
    places = _existing(imported)
    return Code(
        str(home) if is_venv or os.path.isdir(home / "conda-meta") else interpreter,
        tuple(dict.fromkeys((*sites, *(each for each in places if each.endswith("-packages"))))),
        tuple(each for each in places if not each.endswith("-packages")),
        _existing((*own, *(each for each in _shared(process) if not IN_SITE.match(each)))),
        program=interpreter,
        is_located=bool(named_as and process.variables is not None and process.working_dir),
    )


def absolute(path: str, process: Process) -> str | None:
    folder = "/" if path.startswith("/") else process.working_dir
    return folder and os.path.normpath(os.path.join(folder, path))


def _started_as(process: Process) -> str | None:
    """The path that Python was started by, since an environment is found beside that link."""
    written, variables = process.words[0], process.variables or {}
    search = [""] if "/" in written else variables.get("PATH", DEFAULT_PATH).split(":")
    paths = (absolute(os.path.join(each, written), process) for each in search)
    path = next((each for each in paths if each and os.path.isfile(each)), None)
    return path if path and os.path.realpath(path) == process.executable else None


def _loaded_by(process: Process) -> str:
    """After a new title or a change of folder, only the libraries that it loaded tell."""
    loaded = (f"{site[2]}/bin/python" for path in process.mapped if (site := IN_SITE.match(path)))
    executable = process.executable or ""
    return next((path for path in loaded if os.path.realpath(path) == executable), executable)


def _user_base(process: Process) -> Path:
    variables = process.variables or {}
    home = variables.get("HOME") or os.path.expanduser(f"~{user_of(process)}")
    return Path(variables.get("PYTHONUSERBASE") or f"{home}/.local")


def _pointed_to(site: str) -> Iterator[str]:
    """The folders of editable installs."""
    for path in glob(f"{escape(site)}/*.pth"):
        lines = (line.strip() for line in (read_text(Path(path)) or "").splitlines())
        yield from (os.path.join(site, x) for x in lines if x and not x.startswith(("#", "import")))
    for path in glob(f"{escape(site)}/*-info/direct_url.json"):
        text = read_text(Path(path)) or ""
        url = re.search(r'"url":\s*"file://(/[^"]*)"', text)
        if url and re.search(r'"editable":\s*true', text):
            yield unquote(url[1])


def _importable(place: str) -> list[str]:
    """Modules, packages and their records. A project's folder may also hold models."""
    patterns = ("*.py", "*.dist-info", "*.egg-info", "*/__init__.py")
    paths = _matches(f"{escape(place)}/{pattern}" for pattern in patterns)
    return [path.removesuffix("/__init__.py") for path in paths]


def _is_read_whole(path: str) -> bool:
    return path.endswith("-info") or os.path.basename(path) in ENGINE_PACKAGES


def _shared(process: Process) -> list[str]:
    """What it has mapped, and the records of the package manager that may have installed that."""
    prefix = re.sub(r"(/bin)?/[^/]*$", "", process.executable or "")
    patterns = [f"{escape(prefix)}/conda-meta/*.json", *(_DPKG if prefix == "/usr" else ())]
    return [*process.mapped, *_matches(patterns)]


def _llama_settings(process: Process) -> list[str]:
    variables = process.variables or {}
    own = variables.get("XDG_CONFIG_HOME") or f"{variables.get('HOME', '')}/.config"
    return [f"{place}/llama.cpp/config.ini" for place in ("/etc", own)]


def _matches(patterns: Iterable[str]) -> list[str]:
    return [path for pattern in patterns for path in sorted(glob(pattern))]


def _existing(paths: Iterable[str | None]) -> tuple[str, ...]:
    present = (path for path in paths if path and path[0] == "/" and os.path.exists(path))
    return tuple(dict.fromkeys(map(os.path.normpath, present)))
