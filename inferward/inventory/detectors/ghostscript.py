"""Ghostscript, which Pillow runs for PostScript images."""

import posixpath
import re
from collections.abc import Iterator

from inferward.domain.component import Component
from inferward.domain.missing import Missing
from inferward.inventory.detectors.detector import Contents, Detector
from inferward.inventory.detectors.distributions import is_installed_place
from inferward.inventory.detectors.system_packages import system_packages
from inferward.inventory.images.filesystem import FileSystem

_VERSION = r"\d{1,2}\.\d{1,2}(\.\d{1,2})?"


def _detect(contents: Contents) -> Iterator[Component]:
    files = contents.files
    named = [path for path in files.find("gs") if path.endswith("/bin/gs") and files.is_file(path)]
    for path in sorted({files.real_path(path) or path for path in named}):
        if is_installed_place(files, posixpath.dirname(path)):
            version, shown_by = next(_versions(files, path), (None, path))
            yield Component(
                "ghostscript",
                version,
                tuple(map(files.evidence, dict.fromkeys((shown_by, path)))),
                location=path,
                vendor_build=path.startswith("/usr/bin/"),
                missing=None
                if version
                else Missing(f"the version of {path}", "install it from a package, or remove it"),
            )


def _versions(files: FileSystem, path: str) -> Iterator[tuple[str, str]]:
    prefix = posixpath.dirname(posixpath.dirname(path)).rstrip("/")
    for package in system_packages(files, "ghostscript"):
        if package.prefix == prefix if package.manager == "conda" else prefix in ("", "/usr"):
            yield package.upstream_version, package.record
    resources = f"{prefix}/share/ghostscript"
    versions = [name for name in files.children(resources) if re.fullmatch(_VERSION, name)]
    if len(versions) == 1:
        yield versions[0], f"{resources}/{versions[0]}"
    for library in files.find(rf"libgs\.so\.{_VERSION}"):
        if library.startswith(f"{prefix}/lib"):
            yield library.rpartition(".so.")[2], library


DETECTOR = Detector((), _detect)
