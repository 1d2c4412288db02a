"""Python distributions, as their .dist-info and .egg-info record them."""

import posixpath
import re
from dataclasses import dataclass
from urllib.parse import unquote

from packaging.utils import canonicalize_name

from inferward.domain.text import decode
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.images.readers import Fact, Reader

_VENDORED = re.compile(
    r"-packages/.*/(_?vendor(ed)?(_packages)?|_?extern(al)?|third_?party(_files)?)(/|$)"
)
_UV_CACHE = re.compile(r"/(archive|sdists|built-wheels|wheels)-v\d+/(?!.*-packages$)")
_CONDA_CACHE = re.compile(r".*/pkgs/([^/]+/)*?[^/]+-[^/-]+-[^/-]+(?=/)")
_FOLDER_NAME = re.compile(r"(\w[\w.]*)(?:-(\d[^-]*)(-py[\d.]+)?)?\.(dist|egg)-info")


@dataclass(frozen=True)
class Distribution:
    name: str
    version: str | None
    #: Its .dist-info or .egg-info, and the file in it that gave the version.
    record: str
    metadata: str
    #: The folder that Python imports it by way of.
    location: str
    #: Where the code of an editable install lies.
    editable: str | None = None


def _read_metadata(content: bytes) -> Fact | None:
    head = decode(content[: 1 << 20]).lstrip("\n").partition("\n\n")[0]
    name = re.search(r"^Name:[ \t]*([\w.-]{1,200})[ \t]*$", head, re.MULTILINE | re.IGNORECASE)
    version = re.search(r"^Version:[ \t]*(\S{1,200})[ \t]*$", head, re.MULTILINE | re.IGNORECASE)
    return {"name": name[1], "version": version and version[1]} if name else None


def _read_direct_url(content: bytes) -> Fact | None:
    """Only a local folder is kept: other addresses may hold a password."""
    url = re.search(rb'"url":\s*"file://(/[^"]{0,1000})"', content)
    editable = re.search(rb'"editable":\s*true', content)
    return {"folder": unquote(url[1].decode(errors="replace"))} if url and editable else None


METADATA = Reader(
    "python-metadata",
    1,
    "METADATA|PKG-INFO",
    _read_metadata,
    64 << 20,
    r"(\.(dist|egg)-info|/EGG-INFO)$",
)
EGG_FILE = Reader("python-egg-file", 1, r".*\.egg-info", _read_metadata, 64 << 20, "-packages$")
DIRECT_URL = Reader("python-url", 1, r"direct_url\.json", _read_direct_url, 1 << 16, "-info$")
READERS = (METADATA, EGG_FILE, DIRECT_URL)


def is_installed_place(files: FileSystem, folder: str) -> bool:
    """False inside another package's vendored copies, and in uv's and conda's caches."""
    if _VENDORED.search(folder) or _UV_CACHE.search(folder):
        return False
    unpacked = _CONDA_CACHE.match(folder)
    return not (unpacked and files.is_folder(f"{unpacked[0]}/info"))


def distributions(files: FileSystem) -> list[Distribution]:
    candidates = {
        record: [f"{record}/METADATA", f"{record}/PKG-INFO"]
        for record in files.find(r".+\.(dist|egg)-info|EGG-INFO")
        if is_installed_place(files, posixpath.dirname(record))
    }
    facts = files.facts(METADATA, (path for paths in candidates.values() for path in paths))
    facts |= files.facts(EGG_FILE, candidates)
    urls = files.facts(DIRECT_URL, (f"{record}/direct_url.json" for record in candidates))
    found = []
    for record, paths in candidates.items():
        metadata = next((path for path in (*paths, record) if path in facts), record)
        fact = facts.get(metadata) or _from_folder_name(files, record)
        if fact is None:
            continue
        url = urls.get(f"{record}/direct_url.json")
        name, location = canonicalize_name(fact["name"]), posixpath.dirname(record)
        editable = url["folder"].rstrip("/") if url else None
        found.append(Distribution(name, fact["version"], record, metadata, location, editable))
    # Building an editable install leaves an .egg-info in the source, which is the same copy.
    sources = [(d.name, f"{d.editable}/") for d in found if d.editable]
    return [
        d
        for d in found
        if not d.record.endswith(".egg-info")
        or not any(d.name == name and d.record.startswith(folder) for name, folder in sources)
    ]


def _from_folder_name(files: FileSystem, record: str) -> Fact | None:
    """For a record whose metadata is gone or unreadable. An empty folder is only a leftover."""
    named = _FOLDER_NAME.fullmatch(posixpath.basename(record))
    if named and (files.children(record) or not files.is_folder(record)):
        return {"name": named[1], "version": named[2]}
    return None
