"""vLLM, by its code and by whichever distribution provides it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from inferward.domain.component import Component, Role
from inferward.domain.missing import Missing
from inferward.domain.versions import parse_version
from inferward.inventory.detectors.detector import Contents, Detector
from inferward.inventory.detectors.distributions import (
    Distribution,
    distributions,
    is_installed_place,
)
from inferward.inventory.detectors.python_packages import (
    current_records,
    is_telling,
    useless_version,
)
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.images.readers import Fact, Reader

#: Known repackagings, for a record with no list of files. Other `vllm-*` names are plugins.
_PROVIDERS = re.compile(r"vllm(-(cpu.*|tpu|xpu|rocm|cu\d+))?")
#: Parts of a local version that name the hardware or the commit, and so no vendor.
_PLAIN_LOCAL = re.compile(
    r"(cu|rocm|neuron)\d*|cpu|tpu|xpu|empty|precompiled|g[0-9a-f]{6,}|d\d{8}|\d+|"
)


def _read_version(content: bytes) -> Fact | None:
    def assigned(name: bytes, value: bytes) -> str | None:
        pattern = rb"^__%b__(?: = \w+)? = ['\"]%b['\"]" % (name, value)
        match = re.search(pattern, content, re.MULTILINE)
        return match[1].decode() if match else None

    version = assigned(b"version", rb"([\w.+!-]{1,100})")
    commit = assigned(b"commit_id", rb"g?([0-9a-f]{7,40})")
    return {"version": version, "commit": commit} if version else None


def _read_record(content: bytes) -> Fact:
    return {"provides": b"\nvllm/__init__.py," in b"\n" + content}


VERSION = Reader("vllm-version", 1, r"(_?version|__init__)\.py", _read_version, 1 << 16, "/vllm$")
RECORD = Reader("vllm-record", 1, "RECORD", _read_record, 16 << 20, r"vllm[^/]*\.dist-info$")


def _detect(contents: Contents) -> Iterator[Component]:
    files = contents.files
    by_location: dict[str, list[Distribution]] = defaultdict(list)
    for found in distributions(files):
        if "vllm" in found.name and _provides_vllm(files, found):
            by_location[found.location].append(found)
    claimed = set()
    for location, records in by_location.items():
        folders = [f"{place}/vllm" for place in (location, *(d.editable for d in records)) if place]
        code = next((folder for folder in folders if _is_vllm(files, folder)), folders[0])
        claimed.add(files.real_path(code))
        copies = _copies(files, location, code, records)
        points_away = files.link_target(code) or any(d.editable for d in records)
        if points_away and not _is_vllm(files, code):
            missing = Missing(
                "the version of vLLM, whose code lies outside the image", "scan the mounted code"
            )
            copies = (replace(copy, version=None, missing=missing) for copy in copies)
        yield from copies
    for code in files.find("vllm"):
        location = posixpath.dirname(code)
        if (
            files.real_path(code) not in claimed
            and _is_vllm(files, code)
            and is_installed_place(files, location)
            # Other projects have subpackages of this name.
            and not ("-packages/" in location and files.is_file(f"{location}/__init__.py"))
        ):
            role = None if location.endswith("-packages") else Role.SOURCE
            yield from (replace(c, role=role) for c in _copies(files, location, code, []))


def _provides_vllm(files: FileSystem, found: Distribution) -> bool:
    if _PROVIDERS.fullmatch(found.name):
        return True
    record = files.fact(RECORD, f"{found.record}/RECORD")
    return bool(record and record["provides"])


def _is_vllm(files: FileSystem, code: str) -> bool:
    signs = {"_version.py", "sampling_params.py", "envs.py"}
    bare = code.endswith("-packages/vllm") and files.is_file(f"{code}/__init__.py")
    return bare or not signs.isdisjoint(files.children(code))


def _copies(
    files: FileSystem, location: str, code: str, records: list[Distribution]
) -> Iterator[Component]:
    """Usually one. Where records and code disagree and nothing decides, each claim is a copy."""
    facts = files.facts(VERSION, (f"{code}/{n}.py" for n in ("_version", "version", "__init__")))
    path, own = next(((path, fact) for path, fact in facts.items() if fact), (code, {}))
    stated, commit = own.get("version"), own.get("commit")

    def copy(version: str | None, *paths: str) -> Component:
        local = (version or "").partition("+")[2]
        vendor = is_telling(version) and not all(map(_PLAIN_LOCAL.fullmatch, local.split(".")))
        return Component(
            "vllm",
            version if is_telling(version) else None,
            tuple(map(files.evidence, paths)),
            location=location,
            python_package=True,
            commit=commit,
            vendor_build=vendor,
            missing=None if is_telling(version) else useless_version("vllm", version),
        )

    agreeing = [d for d in records if stated and _release(d.version) == _release(stated)]
    current = agreeing[:1] or (current_records(files, records) if records else [])
    for found in current:
        yield copy(found.version, found.metadata, *([path] if agreeing else []))
    if not records:
        yield copy(stated, path)
    elif stated and not agreeing:
        yield replace(copy(stated, path), note="The code and its record give different versions.")
    for found in records:
        if found not in current and found not in agreeing:
            stale = "A stale record: the code is another version's."
            yield replace(copy(found.version, found.metadata), serving=False, note=stale)


def _release(version: str | None) -> object:
    """Repackagers add post-releases and local parts of their own."""
    parsed = parse_version("vllm", version)
    return (parsed.base_version, parsed.pre, parsed.dev) if parsed else version


DETECTOR = Detector((VERSION, RECORD), _detect)
