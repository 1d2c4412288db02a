"""Which of a container's changes to its image matter, and how to fetch just those."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from inferward.domain.errors import OutOfReachError
from inferward.domain.missing import Missing
from inferward.inventory.definitions.documents import text
from inferward.inventory.images.tar import normalised
from inferward.inventory.launch.installs import OTHER_PACKAGES
from inferward.inventory.launch.mounted import is_within

_ADDED, _DELETED = "1", "2"

BYTECODE = re.compile(r"/__pycache__(/|$)")
#: Too large to fetch, or put there by the engine or by NVIDIA's container toolkit.
_NEVER = re.compile(
    r"""
    \.(safetensors|gguf|ggml|onnx|pt|ckpt|incomplete|log|pid|sock|lock)$
    | /(models--[^/]+|models)/blobs(/|$) | /pytorch_model[^/]*\.bin$
    | ^/(dev|proc|sys)(/|$) | ^/(etc|root|\.dockerenv)$ | /(docker|podman)-init$
    | ^/etc/(hosts|hostname|resolv\.conf|mtab|ld\.so\.cache)$
    | ^/etc/ld\.so\.conf\.d/[^/]*(nvcr|compat|nvidia)
    | ^/(etc|usr/share)/(nvidia|vulkan|glvnd|egl|X11|OpenCL)(/|$)
    | ^(/usr)?/lib/firmware(/|$) | ^/usr/bin/(nvidia-[^/]*|nv-fabricmanager)$
    | ^(/usr)?/lib(64)?/([\w-]+-linux-gnu/)?(
        lib(cuda|cudadebugger|nvidia-[\w-]+|nvcuvid|nvoptix|\w+_nvidia)\.so[\d.]*$
        | (nvidia|vdpau|gbm)(/|$) )
    """,
    re.VERBOSE,
)
#: Folders that servers write to as they run. A launch may still name something in them.
_SCRATCH = re.compile(
    r"""
    ^/(tmp|run|var/(tmp|run|log|cache|lock|spool))(?=/|$)
    | /\.(cache|triton|nv|cupy|tilelang|deep_gemm|humming|ollama|config/(vllm|miopen))(?=/|$)
    | /\.\w+_history$
    """,
    re.VERBOSE,
)
#: A script may read these without the command naming them.
_LOOSE_SETTINGS = re.compile(r"/(tmp|run|var/tmp)/([^/]*\.(sh|env|ya?ml|conf|cfg|ini|args)|env)")
_PACKAGE = re.compile(r".*-packages/([^/]+)")
_PACKAGE_RECORD = re.compile(r"/conda-meta/|/var/lib/dpkg/status|/lib/apk/db/|/bin/python[\d.]*$")
#: These decide which code Python imports.
_IMPORT_RULES = re.compile(r"-packages/[^/]*\.(pth|egg-link)$|/(pyvenv\.cfg|\w+customize\.py)$")
_ENGINE_PROGRAMS = {
    "llama.cpp": r"llama(-server.*)?|(\w+-)?rpc-server|server|lib(llama|ggml|mtmd).*\.so[\d.]*",
    "ollama": "ollama",
    "tgi": r"text-generation-[\w-]+",
    "triton": r"(lib)?tritonserver(\.so)?",
    "vllm": "vllm(-rs)?",
}
_ENGINE_PACKAGES = {
    "llama.cpp": r"llama_cpp(_python)?",
    "litellm": "litellm",
    "sglang": "sglang",
    "tgi": "text_generation_server",
    "vllm": r"vllm(_(cpu|tpu|rocm)\w*)?",
}


class Step(Enum):
    MAKE_FOLDER = auto()
    REMOVE = auto()
    #: A file, a link, or a folder in which nothing else is listed.
    FETCH = auto()
    FETCH_FOLDER = auto()


class Change(NamedTuple):
    step: Step
    path: str


@dataclass
class _Node:
    kind: str | None = None
    children: dict[str, "_Node"] = field(default_factory=dict)
    #: Whether anything at or below it matters; and whether anything there must not be fetched.
    matters: bool = False
    has_noise: bool = False


@dataclass(frozen=True)
class Changes:
    #: The changed files that matter.
    paths: tuple[str, ...] = ()
    #: What turns the image's files into the container's.
    steps: tuple[Change, ...] = ()


def changes_of(diff: object, mounts: Sequence[str], named: Sequence[str]) -> Changes:
    """`diff` is the engine's list. `named` are the paths that the launch names."""
    if not isinstance(diff, list | None) or not all(text(each, "Path") for each in diff or ()):
        raise OutOfReachError("the container engine's list of them is malformed")
    root = _Node()
    for each in diff or ():
        node = root
        for name in filter(None, normalised(each["Path"]).split("/")):
            node = node.children.setdefault(name, _Node())
        node.kind = text(each, "Kind")
    paths = []

    def mark(path: str, node: _Node) -> None:
        for name, child in node.children.items():
            mark(f"{path}/{name}", child)
            node.matters |= child.matters
            node.has_noise |= child.has_noise
        is_mount_point = any(is_within(mount, path) for mount in mounts)
        node.has_noise |= is_mount_point
        # A folder that was removed and made again has lost all that the image put in it.
        if not path or (node.children and node.kind != _DELETED) or BYTECODE.search(path):
            return
        is_hidden = any(is_within(path, mount) for mount in mounts)
        if is_hidden or (is_mount_point and node.kind == _ADDED) or _is_noise(path, named):
            node.has_noise |= not is_in_package(path)
        else:
            node.matters = True
            paths.append(path)

    mark("", root)
    return Changes(tuple(sorted(paths)), tuple(_steps("", root)))


def replaced_code(paths: Iterable[str]) -> dict[str, Missing]:
    """For a running container, whose processes may have loaded what was there before."""
    replaced: dict[str, Missing] = {}
    for path in paths:
        for owner in _owners(path):
            shown = package[0] if (package := _PACKAGE.match(path)) else path
            what = f"whether the server runs {shown} as it is now, or as the image has it"
            settle = "make the change in the image, and create the container again"
            replaced.setdefault(owner, Missing(what, settle))
    return replaced


def is_in_package(path: str) -> bool:
    return bool(_PACKAGE.match(path) or _PACKAGE_RECORD.search(path))


def _owners(path: str) -> Iterator[str]:
    yield from _program_owners(path)
    if _IMPORT_RULES.search(path):
        yield "*"
    package = _PACKAGE.match(path)
    # An editable install keeps its code in a checkout.
    names = [package[1]] if package else path.split("/") if re.search(r"\.(py|so)$", path) else []
    for engine, pattern in _ENGINE_PACKAGES.items():
        if any(re.fullmatch(rf"{pattern}(-\d.*|\.egg-info)?", name) for name in names):
            yield engine
    if is_in_package(path):
        yield OTHER_PACKAGES


def _program_owners(path: str) -> list[str]:
    name = posixpath.basename(path)
    return [engine for engine, names in _ENGINE_PROGRAMS.items() if re.fullmatch(names, name)]


def _is_noise(path: str, named: Sequence[str]) -> bool:
    if _NEVER.search(path):
        return True
    scratch = _SCRATCH.search(path)
    if not scratch or is_in_package(path) or _LOOSE_SETTINGS.fullmatch(path):
        return False
    name = posixpath.basename(path)
    # vLLM's and Ollama's own cache folders bear their names.
    if name not in ("vllm", "ollama") and _program_owners(path):
        return False
    return not any(len(each) > scratch.end() and is_within(path, each) for each in named)


def _steps(folder: str, parent: _Node) -> Iterator[Change]:
    for name, node in sorted(parent.children.items()):
        path = f"{folder}/{name}"
        if not node.matters:
            continue
        if not node.children:
            yield Change(Step.REMOVE if node.kind == _DELETED else Step.FETCH, path)
        # One request, in the place of one for each of a package's thousands of files.
        elif not node.has_noise and (node.kind == _ADDED or _PACKAGE.fullmatch(path)):
            yield from (Change(Step.REMOVE, path), Change(Step.FETCH_FOLDER, path))
        else:
            if node.kind == _DELETED:
                yield Change(Step.REMOVE, path)
            yield Change(Step.MAKE_FOLDER, path)
            yield from _steps(path, node)
