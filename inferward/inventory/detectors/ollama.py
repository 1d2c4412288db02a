"""The Ollama server. PyPI's `ollama` is only its client."""

import re
from collections.abc import Iterator
from itertools import islice

from inferward.domain.component import Component
from inferward.domain.missing import Missing
from inferward.inventory.detectors import elf, namesakes, package_files
from inferward.inventory.detectors.detector import Contents, Detector
from inferward.inventory.detectors.system_packages import system_packages
from inferward.inventory.images.readers import Fact, Reader

_MODULE = rb"github\.com/(?:ollama|jmorganca)/ollama"
_VERSION = rb"[0-9]{1,3}\.[0-9]{1,3}\.[0-9]{1,3}(?:-[\w.-]{1,40})?"
_DESCRIBED = re.compile(r"v?(\d+\.\d+)\.(\d+)(?:-(rc\d+))?(?:-(\d+)-g[0-9a-f]+)?(?:-dirty)?", re.A)


def _read(content: bytes) -> Fact:
    if not content.startswith(elf.MAGIC):
        return namesakes.not_elf(content)
    return {"version": _stamped(content), "checksums": package_files.checksums_of(content)}


def _stamped(content: bytes) -> str | None:
    """The value that `-X .../version.Version=` gave, else the module's version."""
    flag = re.search(_MODULE + rb"/version\.Version=v?(%b)" % _VERSION, content)
    if flag:
        return flag[1].decode()
    # Official builds use -trimpath and -s, which drop the flags and the symbols. The linker ends
    # an -X value with a NUL, unlike other Go strings, and a string variable points to it.
    values = set()
    tails = re.finditer(rb"\.[0-9]{1,3}\.[0-9]{1,3}(?:-[\w.-]{1,40})?\0", content)
    # Go names nested closures `func1.2.3`.
    candidates = (
        t for t in islice(tails, 5000) if b"func" not in content[t.start() - 16 : t.end()]
    )
    for tail in islice(candidates, 32):
        start, end = tail.start() - 1, tail.end() - 1
        if content[start : start + 1].isdigit() and elf.is_go_string(content, start, end - start):
            values.add(content[start:end].decode())
    if len(values) == 1:
        return values.pop()
    module = re.search(rb"\nmod\t%b\tv(%b)\t" % (_MODULE, _VERSION), content)
    return module[1].decode() if module else None


READER = Reader("ollama", 2, "ollama", _read, 256 << 20)


def detect(contents: Contents) -> Iterator[Component]:
    files = contents.files
    found = {files.real_path(path) or path: fact for path, fact in files.facts(READER).items()}
    facts = {p: fact or {} for p, fact in found.items() if namesakes.may_be_program(p, fact)}
    for path, fact in facts.items():
        paths, version = [path], _release(fact.get("version"))
        if version is None:
            packages = system_packages(files, r"ollama(-(cpu|cuda|rocm|vulkan).*)?")
            package = package_files.owner(files, packages, path, fact.get("checksums", []))
            if package and (version := _release(package.upstream_version)):
                paths.append(package.record)
        missing = Missing(
            f"Ollama's version ({path} states none, or is past the limit of 256 MiB)",
            "run an official release of Ollama, or a package of one",
        )
        yield Component(
            "ollama",
            version,
            tuple(map(files.evidence, paths)),
            location=path,
            missing=None if version else missing,
        )


def _release(described: str | None) -> str | None:
    """From `git describe`, where `0.5.7-0-ga420a45-dirty` is 0.5.7 itself. 0.0.0 is unset."""
    found = _DESCRIBED.fullmatch(described or "")
    if not found or (found[1], found[2]) == ("0.0", "0"):
        return None
    minor, patch, candidate, distance = found.groups("")
    if candidate or distance in ("", "0"):
        return f"{minor}.{patch}{candidate}"
    return f"{minor}.{int(patch) + 1}.dev{distance}"


DETECTOR = Detector((READER, *package_files.READERS), detect)
