"""CUDA's runtime, as a wheel or a library, and its toolkit. The driver is the host's."""

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from inferward.domain.component import Component, Role
from inferward.domain.missing import Missing
from inferward.inventory.detectors.detector import Contents, Detector
from inferward.inventory.detectors.distributions import is_installed_place
from inferward.inventory.detectors.system_packages import system_packages
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.images.readers import Fact, Reader

_NUMBER = r"\d{1,3}\.\d{1,3}(?:\.\d{1,4})?"


def _read_version(content: bytes) -> Fact | None:
    try:
        text = str(json.loads(content)["cuda"]["version"])
    except (ValueError, KeyError, TypeError, RecursionError):
        text = content.decode(errors="replace").partition("CUDA Version")[2]
    match = re.match(rf"\s*({_NUMBER})", text)
    return {"version": match[1]} if match else None


VERSION = Reader("cuda-version", 1, r"version\.(json|txt)", _read_version, 1 << 20, "/cuda[^/]*$")


def _detect(contents: Contents) -> Iterator[Component]:
    for wheel in contents.components:
        if re.fullmatch(r"nvidia-cuda-runtime(-cu\d+)?", wheel.name) and _is_real(wheel.version):
            yield replace(wheel, name="cuda", python_package=False, role=Role.RUNTIME)
    runtimes = list(_libraries(contents.files))
    yield from runtimes
    yield from _toolkits(contents, runtimes)


def _is_real(version: str | None) -> bool:
    """NVIDIA keeps retired wheel names alive as empty 0.0.x releases."""
    return not (version or "").startswith("0.")


def _libraries(files: FileSystem) -> Iterator[Component]:
    """Copies inside other wheels are private to them, and so not the server's runtime."""
    paths = {files.real_path(p) for p in files.find(r"libcudart\.so[.\d]*") if files.is_file(p)}
    found = False
    for path in sorted(p for p in paths if p and "-packages/" not in p):
        if is_installed_place(files, posixpath.dirname(path)):
            found = True
            match = re.search(rf"\.so\.({_NUMBER})$", path)
            missing = Missing(f"the version of {path}", "keep the library's full file name")
            yield Component(
                "cuda",
                match[1] if match else None,
                (files.evidence(path),),
                location=path,
                role=Role.RUNTIME,
                missing=None if match else missing,
            )
    for package in (
        () if found else system_packages(files, r"cuda-cudart(-\d+-\d+)?|libcudart[\d.]+")
    ):
        evidence = (files.evidence(package.record),)
        yield Component(
            "cuda", package.upstream_version, evidence, location=package.record, role=Role.RUNTIME
        )


def _toolkits(contents: Contents, runtimes: list[Component]) -> Iterator[Component]:
    files = contents.files
    lines = set()

    def toolkit(version: str, path: str, location: str, note: str | None = None) -> Component:
        lines.add(_line(version))
        evidence = (files.evidence(path),)
        return Component("cuda", version, evidence, location=location, role=Role.TOOLKIT, note=note)

    for path, fact in files.facts(VERSION).items():
        if fact and _line(fact["version"]) not in lines:
            yield toolkit(fact["version"], path, posixpath.dirname(path))
    names = r"cuda-(toolkit|libraries|compiler)-\d+-\d+|(nvidia-)?cuda-?toolkit"
    for package in system_packages(files, names):
        if _line(package.upstream_version) not in lines:
            location = package.prefix or "/usr/local/cuda"
            yield toolkit(package.upstream_version, package.record, location)
    # The variable is inherited, so it counts only where a library of that line bears it out.
    said = contents.env.get("CUDA_VERSION", "")
    if re.fullmatch(rf"{_NUMBER}(\.\d+)?", said) and _line(said) not in lines:
        for runtime in runtimes:
            if _line(runtime.version or "") == _line(said) and _line(said) not in lines:
                note = "From CUDA_VERSION, which this runtime bears out."
                yield toolkit(said, runtime.evidence[0].path, "/usr/local/cuda", note)


def _line(version: str) -> tuple[str, ...]:
    return tuple(version.split(".")[:2])


DETECTOR = Detector((VERSION,), _detect)
