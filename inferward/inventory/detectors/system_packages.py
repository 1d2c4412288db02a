"""The records of dpkg, apk and conda, which other detectors consult.

Distribution packages are not components themselves. RPM's database is not read: its files are
recognised by their content instead.
"""

import json
import re
from dataclasses import dataclass

from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.images.readers import Fact, Reader

_MIB = 1 << 20


@dataclass(frozen=True)
class SystemPackage:
    manager: str
    name: str
    #: As the manager writes it: `1:3.11.2-6+deb12u5`.
    version: str
    #: The file that records it.
    record: str
    #: What its files are installed under: "" for the root, else a conda environment.
    prefix: str

    @property
    def upstream_version(self) -> str:
        """Without epoch, revision and repacking marks."""
        return re.split(r"[-+~]", self.version.split(":")[-1])[0]


def _read_stanzas(content: bytes, name_key: bytes, version_key: bytes) -> Fact:
    versions = {}
    for stanza in content.split(b"\n\n"):
        name = re.search(rb"^%b: ?(\S{1,200})" % name_key, stanza, re.MULTILINE)
        version = re.search(rb"^%b: ?(\S{1,200})" % version_key, stanza, re.MULTILINE)
        removed = re.search(rb"^Status: .* (config-files|not-installed)$", stanza, re.MULTILINE)
        if name and version and not removed:
            versions[name[1].decode(errors="replace")] = version[1].decode(errors="replace")
    return versions


def _read_conda(content: bytes) -> Fact | None:
    try:
        record = json.loads(content)
        return {str(record["name"])[:200]: str(record["version"])[:200]}
    except (ValueError, KeyError, TypeError, RecursionError):
        return None


def _read_dpkg(content: bytes) -> Fact:
    return _read_stanzas(content, b"Package", b"Version")


def _read_apk(content: bytes) -> Fact:
    return _read_stanzas(content, b"P", b"V")


DPKG = Reader("dpkg", 1, "status", _read_dpkg, 64 * _MIB, "/var/lib/dpkg$")
DISTROLESS = Reader("dpkg.d", 1, r".*(?<!\.md5sums)", _read_dpkg, _MIB, r"/var/lib/dpkg/status\.d$")
APK = Reader("apk", 1, "installed", _read_apk, 64 * _MIB, "/lib/apk/db$")
CONDA = Reader("conda", 1, r".*\.json", _read_conda, 64 * _MIB, "/conda-meta$")
READERS = (DPKG, DISTROLESS, APK, CONDA)


def system_packages(files: FileSystem, name: str) -> list[SystemPackage]:
    """The installed packages whose whole name matches the pattern."""

    def inside(*folders: str) -> list[str]:
        return [f"{folder}/{child}" for folder in folders for child in files.children(folder)]

    databases = [
        ("dpkg", DPKG, ["/var/lib/dpkg/status"]),
        ("dpkg", DISTROLESS, inside("/var/lib/dpkg/status.d")),
        ("apk", APK, ["/lib/apk/db/installed"]),
        ("conda", CONDA, inside(*files.find("conda-meta"))),
    ]
    wanted = re.compile(name).fullmatch
    return [
        SystemPackage(manager, package, version, path, path.rpartition("/conda-meta/")[0])
        for manager, reader, paths in databases
        for path, fact in files.facts(reader, filter(reader.wants, paths)).items()
        for package, version in (fact or {}).items()
        if wanted(package)
    ]
