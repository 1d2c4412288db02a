"""Text Generation Inference, from its Rust executables.

Its Python package says 2.0.5 when the product is 3.3.7, so it shows only that TGI is there.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from posixpath import dirname

from inferward.domain.component import Component
from inferward.domain.missing import Missing
from inferward.inventory.detectors.detector import Contents, Detector
from inferward.inventory.images.readers import Fact, Reader

#: Rust strings have no terminator, so the crate's version is told by its neighbours: clap's
#: derive puts it beside the description and the author.
_NEIGHBOURS = (b"Text Generation Launcher", b"Text Generation Webserver", b"Olivier Dehaene")
_VERSION = rb"[0-9]\.[0-9]{1,2}\.[0-9]{1,2}(?:-dev[0-9]?)?"
#: The releases after these were tagged with the crate's version unchanged.
_SHARED_VERSIONS = ("1.0.1", "2.0.2")

_MISSING = Missing(
    "TGI's version (no executable of it names a release)",
    "run the official image of a TGI release",
)


def _read(content: bytes) -> Fact:
    versions = set()
    for neighbour in _NEIGHBOURS:
        for found in islice(re.finditer(neighbour, content), 20):
            before = content[max(found.start() - 16, 0) : found.start()]
            after = content[found.end() : found.end() + 16]
            versions.update(re.findall(rb"(?<![0-9.])%b\Z" % _VERSION, before))
            versions.update(re.findall(rb"\A%b(?![0-9.-])" % _VERSION, after))
    # The official build compiles in DOCKER_LABEL, which is `sha-` and the commit.
    labels = {found[1] for found in islice(re.finditer(rb"sha-([0-9a-f]{7})", content), 20)}
    return {
        "versions": sorted(version.decode() for version in versions),
        "commits": sorted(label.decode() for label in labels),
    }


READER = Reader(
    "tgi", 1, "text-generation-(?:launcher|router(?:-v2|-llamacpp)?)", _read, limit=256 << 20
)


def detect(contents: Contents) -> Iterator[Component]:
    files = contents.files
    folders: dict[str, dict[str, Fact]] = defaultdict(dict)
    for path, fact in files.facts(READER).items():
        real = files.real_path(path) or path
        folders[dirname(real)][real] = fact or {}
    for facts in folders.values():
        paths = sorted(facts)
        # A launcher and a router of different releases are no release.
        named = {release for fact in facts.values() if (release := _release(fact))}
        version = named.pop() if len(named) == 1 else None
        labels = {commit for fact in facts.values() for commit in fact.get("commits", ())}
        commit = _releases().get(version or "")
        yield Component(
            "tgi",
            version,
            tuple(map(files.evidence, paths)),
            location=paths[0],
            commit=commit if commit and commit[:7] in labels else None,
            missing=None if version else _MISSING,
        )
    if not folders:
        for package in contents.components:
            if package.python_package and package.name == "text-generation-server":
                yield Component("tgi", None, package.evidence, missing=_MISSING)


def _release(fact: Fact) -> str | None:
    """By commit first: the crates of both 3.3.6 and 3.3.7 say 3.3.6-dev0."""
    releases = _releases()
    named = [name for name, commit in releases.items() if commit[:7] in fact.get("commits", ())]
    named = named or fact.get("versions", [])
    if len(named) != 1 or "-dev" in named[0]:
        return None
    is_sure = releases.get(named[0], "")[:7] in fact["commits"] or named[0] not in _SHARED_VERSIONS
    return named[0] if is_sure else None


@cache
def _releases() -> dict[str, str]:
    """Each release's commit, from upstream's tags."""
    lines = (Path(__file__).with_name("data") / "tgi-releases.txt").read_text().splitlines()
    return dict(line.split() for line in lines)


DETECTOR = Detector((READER,), detect)
