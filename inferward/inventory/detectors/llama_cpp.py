"""llama.cpp's own installations. The copies inside other products are llama_bundled's."""

import re
from collections.abc import Iterator

from inferward.domain.component import Component
from inferward.inventory.detectors import llama_bundled, package_files
from inferward.inventory.detectors.detector import Contents, Detector
from inferward.inventory.detectors.llama_dating import date
from inferward.inventory.detectors.llama_files import Installation, installations
from inferward.inventory.detectors.system_packages import SystemPackage, system_packages
from inferward.inventory.images.filesystem import FileSystem

_PACKAGES = r"llama[.-]cpp(?!-python).*|libllama.*|llama-server"


def detect(contents: Contents) -> Iterator[Component]:
    files = contents.files
    found = installations(files)
    packages = system_packages(files, _PACKAGES) if found else []
    for binaries in found:
        if llama_bundled.is_bundled(contents, binaries):
            continue
        package = _owner(files, packages, binaries)
        recorded = _build_of(package) if package else None
        dating = date(binaries, recorded)
        paths = [binary.path for binary in binaries]
        note = dating.note
        if package and recorded and dating.build == recorded:
            paths.insert(0, package.record)
            if package.manager != "conda":
                note = f"packaged as {package.version}; the distribution may have backported fixes"
        yield Component(
            "llama.cpp",
            dating.version,
            tuple(map(files.evidence, paths)),
            location=binaries[0].path,
            commit=dating.commit,
            note=note,
            missing=dating.missing,
        )


def _owner(
    files: FileSystem, packages: list[SystemPackage], binaries: Installation
) -> SystemPackage | None:
    """A package speaks only if every file came from that build. ggml is often packaged apart."""
    owners = [
        package_files.owner(files, packages, binary.path, binary.facts.get("checksums", []))
        for binary in binaries
        if not binary.is_ggml
    ]
    return owners[0] if len({owner and owner.upstream_version for owner in owners}) == 1 else None


def _build_of(package: SystemPackage) -> int | None:
    """Packagers write 7880, b7880 or 0.0.7880. A release such as 0.4.1 names no build."""
    found = re.fullmatch(r"(?:b|0\.0\.)?([0-9]{4,5})", package.upstream_version)
    return int(found[1]) if found else None


DETECTOR = Detector(llama_bundled.DETECTOR.readers, detect)
