"""CPython interpreters: a distribution's, python.org's, conda's and uv's."""

import posixpath
import re
from collections.abc import Iterator

from inferward.domain.component import Component
from inferward.domain.missing import Missing
from inferward.domain.text import decode
from inferward.inventory.detectors.detector import Contents, Detector
from inferward.inventory.detectors.distributions import is_installed_place
from inferward.inventory.detectors.elf import symbol_bytes
from inferward.inventory.detectors.system_packages import system_packages
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.images.readers import Fact, Reader

INTERPRETER = r"(platform-)?python([23](\.\d+)?[dmtu]*)?"
_LIBRARY = r"libpython[23]\.\d+[dmtu]*\.so(\.[\d.]+)?"
_LIBRARY_FOLDERS = ("lib", "lib64", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu")
_LEVELS = {0xA: "a", 0xB: "b", 0xC: "rc"}
_VERSION = r"[23]\.\d{1,2}\.\d{1,2}(?:(?:a|b|rc)\d{1,2})?"


def _read_binary(content: bytes) -> Fact | None:
    """From 3.11 on the version is a symbol; before, it is one string among look-alikes."""
    if not content.startswith(b"\x7fELF"):
        return None
    order = "big" if content[5:6] == b"\x02" else "little"
    raw = symbol_bytes(content, "Py_Version", 8 if content[4:5] == b"\x02" else 4) or b""
    major, minor, micro, last = (raw[::-1] if order == "little" else raw)[-4:].rjust(4, b"\0")
    if major == 3:
        suffix = f"{_LEVELS[last >> 4]}{last & 15}" if last >> 4 in _LEVELS else ""
        return {"versions": [f"{major}.{minor}.{micro}{suffix}"]}
    strings = re.findall(rb"(%b)\+?\0" % _VERSION.encode(), content)
    needed = re.search(rb"libpython([23]\.\d+)", content)
    return {
        "versions": sorted({text.decode() for text in strings})[:50],
        "line": needed and needed[1].decode(),
    }


def _read_header(content: bytes) -> Fact | None:
    match = re.search(rb'#define\s+PY_VERSION\s+"(%b)' % _VERSION.encode(), content)
    return {"versions": [match[1].decode()]} if match else None


def _read_venv(content: bytes) -> Fact:
    pairs = re.findall(r"^[ \t]*([\w-]+)[ \t]*=[ \t]*(.{0,1000}?)[ \t]*$", decode(content), re.M)
    settings = {key.lower(): value for key, value in pairs}
    version = re.match(_VERSION, settings.get("version") or settings.get("version_info", ""))
    return {
        "home": settings.get("home"),
        "system": settings.get("include-system-site-packages", "true").lower() == "true",
        "versions": [version[0]] if version else [],
    }


BINARY = Reader("cpython", 1, INTERPRETER, _read_binary, 160 << 20, "/(bin|libexec)$")
LIBRARY = Reader("libpython", 2, _LIBRARY, _read_binary, 160 << 20, r"/lib(64|/\w+-linux-gnu)?$")
HEADER = Reader("patchlevel", 1, r"patchlevel\.h", _read_header, 1 << 16, "/include/python")
VENV = Reader("pyvenv", 1, r"pyvenv\.cfg", _read_venv, 1 << 16)


def _detect(contents: Contents) -> Iterator[Component]:
    files = contents.files
    named = [path for path in files.find(INTERPRETER) if BINARY.wants(path) and files.is_file(path)]
    real = {files.real_path(path) or path for path in named}
    for path, fact in files.facts(BINARY, sorted(real)).items():
        if not is_installed_place(files, posixpath.dirname(path)):
            continue
        version, shown_by = next(_versions(files, path, fact), (None, path))
        # A script of this name is a wrapper, and no interpreter.
        if version or fact or (files.size(path) or 0) > BINARY.limit:
            yield Component(
                "cpython",
                version,
                tuple(map(files.evidence, dict.fromkeys((shown_by, path)))),
                location=path,
                vendor_build=path.startswith(("/usr/bin/", "/usr/libexec/")),
                missing=None
                if version
                else Missing(f"the version of {path}", "keep its library in the image"),
            )
    for path, fact in files.facts(VENV).items():
        python = f"{posixpath.dirname(path)}/bin/python"
        if fact and fact["versions"] and not any(map(files.is_file, (python, f"{python}3"))):
            note = "The interpreter is absent: this is the version that made the environment."
            evidence = (files.evidence(path),)
            yield Component("cpython", fact["versions"][0], evidence, location=python, note=note)


def _versions(files: FileSystem, path: str, fact: Fact | None) -> Iterator[tuple[str, str]]:
    """The interpreter's version and the file that shows it, from the best witness down."""
    prefix = posixpath.dirname(posixpath.dirname(path)).rstrip("/")
    named = re.search(r"[23]\.\d+", posixpath.basename(path))
    line = named[0] if named else (fact or {}).get("line")

    def fitting(witness: str, found: Fact | None) -> Iterator[tuple[str, str]]:
        versions = [v for v in (found or {}).get("versions", ()) if v.startswith(f"{line or 3}.")]
        if len(versions) == 1:
            yield versions[0], witness

    yield from fitting(path, fact)
    # An environment made with --copies leaves the library with its base.
    venv = files.fact(VENV, f"{prefix}/pyvenv.cfg")
    bases = [prefix, posixpath.dirname(venv["home"])] if venv and venv["home"] else [prefix]
    for folder in (f"{base}/{name}" for base in bases for name in _LIBRARY_FOLDERS):
        for name in files.children(folder):
            if line and name.startswith(f"libpython{line}") and re.fullmatch(_LIBRARY, name):
                yield from fitting(f"{folder}/{name}", files.fact(LIBRARY, f"{folder}/{name}"))
    for package in system_packages(files, rf"python|python3|python{line}(-minimal)?"):
        if package.prefix == prefix if package.manager == "conda" else prefix == "/usr":
            yield from fitting(package.record, {"versions": [package.upstream_version]})
    for name in files.children(f"{prefix}/include"):
        if name.startswith(f"python{line or 3}"):
            header = f"{prefix}/include/{name}/patchlevel.h"
            yield from fitting(header, files.fact(HEADER, header))
    yield from fitting(f"{prefix}/pyvenv.cfg", venv)


DETECTOR = Detector((BINARY, LIBRARY, HEADER, VENV), _detect)
