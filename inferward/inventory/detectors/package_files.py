"""Whether a dpkg, apk or conda package really owns a file, by the checksum that it recorded.

A record outlives its files: a later layer may overwrite them, or add a hand-built copy.
"""

import base64
import hashlib
import json
import re

from inferward.inventory.detectors import system_packages
from inferward.inventory.detectors.system_packages import SystemPackage
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.images.readers import Fact, Reader

_MIB = 1 << 20
_MAX_FILES = 2000
#: Checksums are kept only for these packages.
_NAMES = r"(?:libllama|llama[.-]cpp|llama-server|ollama)"


def checksums_of(content: bytes) -> list[str]:
    """As conda, dpkg and apk write them."""
    sha1 = hashlib.sha1(content, usedforsecurity=False).digest()
    return [
        hashlib.sha256(content).hexdigest(),
        hashlib.md5(content, usedforsecurity=False).hexdigest(),
        "Q1" + base64.b64encode(sha1).decode(),
    ]


def _read_conda(content: bytes) -> Fact | None:
    try:
        paths = json.loads(content)["paths_data"]["paths"][:_MAX_FILES]
        sums = (path.get(key) for path in paths for key in ("sha256", "sha256_in_prefix"))
        return {"": sorted({str(checksum)[:64] for checksum in sums if checksum})}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None


def _read_md5sums(content: bytes) -> Fact:
    sums = re.findall(rb"^([0-9a-f]{32}) ", content, re.MULTILINE)
    return {"": [checksum.decode() for checksum in sums[:_MAX_FILES]]}


def _read_apk(content: bytes) -> Fact:
    packages: Fact = {}
    for stanza in content.split(b"\n\n"):
        name = re.search(rb"^P:(%b[\w.+-]{0,100})$" % _NAMES.encode(), stanza, re.MULTILINE)
        if name and len(packages) < 100:
            sums = re.findall(rb"^Z:(Q1[\w+/=]{28})$", stanza, re.MULTILINE)
            packages[name[1].decode()] = [checksum.decode() for checksum in sums[:_MAX_FILES]]
    return packages


_CONDA = Reader("conda-sums", 1, rf"{_NAMES}.*\.json", _read_conda, 16 * _MIB, "/conda-meta$")
_DPKG = Reader("dpkg-sums", 1, rf"{_NAMES}.*\.md5sums", _read_md5sums, _MIB, "/var/lib/dpkg/")
_APK = Reader("apk-sums", 1, "installed", _read_apk, 64 * _MIB, "/lib/apk/db$")
READERS = (*system_packages.READERS, _CONDA, _DPKG, _APK)


def owner(
    files: FileSystem, packages: list[SystemPackage], path: str, checksums: list[str]
) -> SystemPackage | None:
    """The package that installed this very file. One that lists no checksums goes by place."""
    for package in sorted(packages, key=lambda package: -len(package.prefix)):
        if not path.startswith(f"{package.prefix}/"):
            continue
        recorded = _recorded(files, package)
        if recorded and checksums:
            if not recorded.isdisjoint(checksums):
                return package
        elif _is_in_place(files, package, path):
            return package
    return None


def _recorded(files: FileSystem, package: SystemPackage) -> set[str]:
    if package.manager == "apk":
        return set((files.fact(_APK, package.record) or {}).get(package.name, ()))
    if package.manager == "conda":
        facts = files.facts(_CONDA, [package.record])
    else:
        facts = files.facts(_DPKG, files.find(rf"{re.escape(package.name)}(:\w+)?\.md5sums"))
    return {checksum for fact in facts.values() if fact for checksum in fact[""]}


def _is_in_place(files: FileSystem, package: SystemPackage, path: str) -> bool:
    """Where the manager puts its files, and in no later layer than the record."""
    layer, recorded = (files.digests.index(files.evidence(p).layer) for p in (path, package.record))
    folders = r"/(bin|lib)/" if package.manager == "conda" else r"(/usr)?/(bin|lib|lib64|libexec)/"
    return layer <= recorded and bool(re.match(folders, path.removeprefix(package.prefix)))
