"""Read llama.cpp's executables and libraries, and group them into installations."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice
from posixpath import basename, dirname

from inferward.inventory.detectors import elf, namesakes
from inferward.inventory.detectors.llama_builds import FEATURE_PATTERNS
from inferward.inventory.detectors.package_files import checksums_of
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.images.readers import Fact, Reader

#: In the order in which they stand for an installation. `server` became llama-server in b3142.
_EXECUTABLES = (
    "llama-server",
    "server",
    "llama",
    "ggml-rpc-server",
    "llama-rpc-server",
    "rpc-server",
    "llama-cli",
)
#: Other programs have these names too.
_AMBIGUOUS = ("server", "llama", "rpc-server")
_VARIANT = r"llama-server[-_.](?:bin|real|cpu|cuda[0-9]*|rocm|vulkan|avx[0-9]*)"
_LIBRARY = r"lib(?:llama|llama-common|llama-server-impl|ggml-base)\.so(?:\.[0-9]{1,9}){0,3}"

_SIGNS = (b"LLAMA_BUILD_NUMBER", b"libllama", b"llama_model_load", b"ggml_backend_rpc_")
_FORK_SIGNS = (b"ik_llama.cpp", b"--run-time-repack", b"iqk_repack_tensor")
_MAX_STRINGS = 2000
_MAX_COMMIT_SEARCH = 32 << 20


def _strings(content: bytes, pattern: bytes, most: int = _MAX_STRINGS) -> set[str]:
    """The C strings that end with the pattern. The linker merges a string into a longer one."""
    found = islice(re.finditer(pattern + rb"\0", content), most)
    return {match[0].strip(b"\0").decode() for match in found}


def _read(content: bytes) -> Fact:
    if not content.startswith(elf.MAGIC):
        return namesakes.not_elf(content)
    number = elf.symbol_integer(content, "LLAMA_BUILD_NUMBER")
    recognised = number is not None or any(sign in content for sign in _SIGNS)
    if not recognised and b"ggml_" not in content:
        return {"checksums": checksums_of(content)}
    commit = elf.symbol_string(content, "LLAMA_COMMIT") or ""
    patterns = [pattern for part in FEATURE_PATTERNS.values() for pattern in part]
    # Stripping removes the symbols, but the commit's text stays.
    searched = b"" if commit else content[:_MAX_COMMIT_SEARCH]
    return {
        "recognised": recognised,
        "number": number,
        "commit": commit if re.fullmatch("[0-9a-f]{7,40}", commit) else None,
        "hashes": sorted(_strings(searched, rb"\0[0-9a-f]{7,12}", 200)),
        "features": sorted(set().union(*(_strings(content, pattern) for pattern in patterns))),
        "fork": any(sign in content for sign in _FORK_SIGNS),
        "linked": b"libllama.so" in content or b"libllama-server-impl.so" in content,
        "checksums": checksums_of(content),
    }


READER = Reader("llama.cpp", 2, "|".join((*_EXECUTABLES, _VARIANT, _LIBRARY)), _read, 256 << 20)


@dataclass(frozen=True)
class Binary:
    #: Its real path, and the name that it was found under.
    path: str
    name: str
    #: None for a file past the reader's limit.
    fact: Fact | None = field(repr=False)

    @property
    def is_executable(self) -> bool:
        return self.name in _EXECUTABLES

    @property
    def is_ggml(self) -> bool:
        """whisper.cpp and others use ggml too, so it makes no installation by itself."""
        return self.name.startswith("libggml")

    @property
    def library_version(self) -> str | None:
        """`0.0.BUILD`, or a release. ggml has version numbers of its own."""
        found = re.search(r"\.so\.([0-9]{1,9}\.[0-9]{1,9}\.[0-9]{1,9})$", self.path)
        return found[1] if found and not self.is_ggml else None

    @property
    def facts(self) -> Fact:
        return self.fact or {}


#: The file that stands for the installation, then the libraries that it loads.
Installation = tuple[Binary, ...]


def installations(files: FileSystem) -> list[Installation]:
    groups: dict[str, list[Binary]] = defaultdict(list)
    for binary in _binaries(files):
        groups[_root(dirname(binary.path))].append(binary)
    found = [part for group in groups.values() for part in _split(group)]
    libraries = [i for i in found if not i[0].is_executable and "-packages/" not in i[0].path]
    lacking = [i for i in found if len(i) == 1 and i[0].is_executable and i[0].facts.get("linked")]
    if lacking and len(libraries) == 1:
        # The executable went to one place and the libraries to another, as many Dockerfiles do.
        found = [i + libraries[0] if i in lacking else i for i in found if i != libraries[0]]
    return found


def _binaries(files: FileSystem) -> list[Binary]:
    binaries: dict[str, Binary] = {}
    for path, fact in files.facts(READER).items():
        name, real = re.sub(_VARIANT, "llama-server", basename(path)), files.real_path(path) or path
        foreign = name in _AMBIGUOUS and not (fact or {}).get("recognised")
        if namesakes.may_be_program(real, fact) and not (foreign or _is_stale(files, path)):
            known = binaries.get(real)
            if known is None or _rank(name) < _rank(known.name):
                binaries[real] = Binary(real, name, fact)
    return sorted(binaries.values(), key=lambda binary: (_rank(binary.name), binary.path))


def _is_stale(files: FileSystem, path: str) -> bool:
    """An upgrade in place leaves libllama.so.0.0.OLD beside the file that is loaded."""
    found = re.fullmatch(r"(.*\.so\.\d+)\.\d+\.\d+", path)
    if not found or not files.is_file(found[1]):
        return False
    if files.link_target(found[1]) is None:
        return files.fact(READER, found[1]) != files.fact(READER, path)
    return files.real_path(found[1]) != files.real_path(path)


def _rank(name: str) -> int:
    order = (*_EXECUTABLES, "libllama", "libllama-common", "libllama-server-impl", "libggml-base")
    return order.index(name.partition(".")[0])


def _root(folder: str) -> str:
    """The prefix that bin/ and lib/ share. Debian has lib/x86_64-linux-gnu/llama."""
    return re.sub(r"/(s?bin|libexec|lib(64)?(/\w+-linux-\w+)?(/llama(\.cpp)?)?)$|/$", "", folder)


def _split(group: list[Binary]) -> list[Installation]:
    """One installation for each folder of executables, with the libraries nearest to it."""
    libraries = [binary for binary in group if not binary.is_executable]
    leaders: dict[str, Binary] = {}
    for binary in group:
        if binary.is_executable:
            leaders.setdefault(dirname(binary.path), binary)
    if not leaders:
        return [tuple(libraries)] if libraries and not libraries[0].is_ggml else []
    return [
        (leader, *([each for each in libraries if dirname(each.path) == folder] or libraries))
        for folder, leader in leaders.items()
    ]
