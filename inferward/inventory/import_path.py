"""The folders that an interpreter in the image imports from."""

import posixpath
import re
from dataclasses import dataclass

from inferward.inventory.detectors.cpython import VENV
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.images.readers import Fact, Reader
from inferward.inventory.images.tar import normalised


def _read_path_file(content: bytes) -> Fact:
    """Folders that it names, or that its code mentions (a venv layered on another does so)."""
    text = content.decode(errors="replace")
    lines = [line.strip() for line in text.splitlines() if not line.startswith(("#", "import"))]
    mentioned = re.findall(r"""(?:path|sitedir)[^;\n]{0,200}?['"](/[\w./+-]+)['"]""", text)
    folders = [f for f in (*lines, *mentioned) if re.fullmatch(r"[\w./+@ -]+", f)]
    return {"folders": folders[:200], "reorders": "sys.path" in text}


PATH_FILE = Reader("python-pth", 2, r".*\.pth", _read_path_file, 1 << 16, "-packages$")


@dataclass(frozen=True)
class ImportPath:
    """Real paths."""

    #: In the order in which they are searched.
    certain: tuple[str, ...]
    #: Those that depend on the user or on how Python was built. They may come before `certain`.
    possible: frozenset[str]
    #: Added by .pth files, after the others.
    last: frozenset[str]


def import_path(files: FileSystem, python: str, first: tuple[str, ...]) -> ImportPath | None:
    """None where it cannot be worked out."""
    real = files.real_path(python) or python
    named = re.search(r"\d\.\d+t?", posixpath.basename(real))
    line = f"python{named[0]}" if named else None
    home = posixpath.dirname(posixpath.dirname(python)).rstrip("/")
    base = posixpath.dirname(posixpath.dirname(real)).rstrip("/")
    venv = files.fact(VENV, f"{home}/pyvenv.cfg")
    if venv and venv["home"] and base == (files.real_path(home) or home):
        base = posixpath.dirname(venv["home"]).rstrip("/")
    certain = _site_folders(files, home, None) if venv else []
    possible: list[str] = []
    if not venv or venv["system"]:
        if base == "/usr":
            certain += [f"/usr/local/lib/{line}/dist-packages", "/usr/lib/python3/dist-packages"]
            # Red Hat's Python looks here. Debian's does not, and python.org's installs here.
            if not files.is_file("/etc/debian_version"):
                possible += _site_folders(files, "/usr/local", line)
            if line is None:
                possible += files.find("dist-packages")
        certain += _site_folders(files, base, line)
        # A user's own packages come before the system's, but after an environment's.
        possible += [p for p in files.find("site-packages") if f"/.local/lib/{line or ''}" in p]
    sites = [path for folder in certain if (path := files.real_path(folder))]
    leading = [path for folder in first if (path := files.real_path(folder))]
    # This module runs at every start, and may do anything to the path.
    customised = any(files.is_file(f"{f}/sitecustomize.py") for f in (*leading, *sites, *possible))
    if customised or not (sites or possible):
        return None
    listings = [
        f"{s}/{n}" for s in (*sites, *possible) for n in files.children(s) if n.endswith(".pth")
    ]
    last: list[str] = []
    for path, fact in files.facts(PATH_FILE, listings).items():
        if fact is None:
            return None
        for folder in fact["folders"]:
            added = normalised(posixpath.join(posixpath.dirname(path), folder))
            (possible if fact["reorders"] else last).append(added)
    return ImportPath(
        tuple(dict.fromkeys((*leading, *sites))),
        frozenset(filter(None, map(files.real_path, possible))),
        frozenset(filter(None, map(files.real_path, last))),
    )


def _site_folders(files: FileSystem, prefix: str, line: str | None) -> list[str]:
    return [
        f"{prefix}/{lib}/{name}/site-packages"
        for lib in ("lib64", "lib")
        for name in files.children(f"{prefix}/{lib}")
        if name == line or (line is None and name.startswith("python"))
    ]
