"""Recognise what a target is, and open it."""

import os
import sys
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from inferward.domain.deployment import ImageIdentity
from inferward.domain.errors import BadInputError, InferwardError
from inferward.domain.missing import Missing
from inferward.inventory.cache import Cache
from inferward.inventory.images import folder
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.images.image import Image, ImageConfig, Progress
from inferward.inventory.images.layer import Request
from inferward.inventory.images.manifests import Platform
from inferward.inventory.images.merged import merge
from inferward.inventory.images.reference import Reference
from inferward.inventory.images.saved import open_saved
from inferward.inventory.images.stores import archive_store, folder_store, no_archive
from inferward.inventory.images.streamed import StreamedStore
from inferward.inventory.images.streams import CHUNK, Chunks, file_chunks, is_compressed
from inferward.settings import Settings

ENGINE_PREFIX = "docker-daemon:"
REGISTRY_PREFIX = "registry://"
_SAVED_PREFIXES = ("oci:", "oci-archive:", "docker-archive:", "dir:")
_ARCHIVE_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.zst", ".tar.xz", ".yaml", ".yml", ".json")


@dataclass(frozen=True)
class Opened:
    #: `image` or `folder`, and a name that stays the same when the tag moves on.
    kind: str
    stable_name: str
    identity: ImageIdentity
    files: FileSystem
    config: ImageConfig = field(default_factory=ImageConfig)
    #: Why it may hold more than `files` shows.
    unseen: Missing | None = None
    system_unseen: Missing | None = None


@dataclass(frozen=True)
class Sources:
    settings: Settings
    cache: Cache
    progress: Progress
    #: Closes connections, once nothing more is to be read.
    resources: ExitStack
    platform: Platform | None = None

    def open(self, target: str, request: Request) -> Opened:
        try:
            path, tag = _local_path(target)
            if path and path.is_dir() and not _is_saved_image(path):
                return _open_folder(target, path, request)
            if path or target == "-":
                image = self._saved(target, path, tag, request)
                name = f"{path.resolve()}{f':{tag}' if tag else ''}" if path else "-"
            else:
                image, name = self._named(target), stable_name(target)
            files = merge(image, request.naming(image.config.words), self.cache, self.progress)
        except OSError as error:
            raise BadInputError(f"cannot read {error.filename or 'it'}: {error.strerror}") from None
        return Opened("image", name, image.identity, files, image.config)

    def _saved(self, target: str, path: Path | None, tag: str | None, request: Request) -> Image:
        if path and path.is_dir():
            return open_saved(folder_store(path), target, tag, self.platform)
        if path and path.is_file() and not is_compressed(b"".join(file_chunks(path, size=16))):
            return open_saved(archive_store(path), target, tag, self.platform)
        store = StreamedStore(
            lambda: file_chunks(path) if path else _standard_input(),
            once=not (path and path.is_file()),
        )
        store.load(request, self.progress)
        return open_saved(store, target, tag, self.platform)

    def _named(self, target: str) -> Image:
        """As `docker run` does, take the local engine's image before the registry's."""
        from inferward.inventory.images.engine import open_engine
        from inferward.inventory.images.registry import open_registry
        from inferward.net import Client

        name = target.removeprefix(ENGINE_PREFIX).removeprefix(REGISTRY_PREFIX)
        reference = Reference.parse(name)
        if target.startswith(ENGINE_PREFIX):
            return open_engine(name, self.platform, self.settings, self.resources)
        if reference is None or name.endswith(_ARCHIVE_SUFFIXES):
            raise BadInputError("there is no such file or folder, and it is no image reference")
        if name == target:
            with suppress(InferwardError):
                return open_engine(name, self.platform, self.settings, self.resources)
        client = self.resources.enter_context(closing(Client(self.settings)))
        return open_registry(client, name, reference, self.platform)


def stable_name(target: str) -> str:
    name = target.removeprefix(ENGINE_PREFIX).removeprefix(REGISTRY_PREFIX)
    reference = Reference.parse(name)
    return f"{reference.registry}/{reference.repository}" if reference else name


def _local_path(target: str) -> tuple[Path | None, str | None]:
    """An existing path, and the image's name in it where the target reads PATH:NAME."""
    if os.path.exists(target):
        return Path(target), None
    prefix = next((p for p in _SAVED_PREFIXES if target.startswith(p)), "")
    rest = target.removeprefix(prefix)
    for end in (len(rest), *(at for at, letter in enumerate(rest) if letter in ":@")):
        path = Path(rest[:end])
        # A checkout called `vllm` must not be taken for the image `vllm:dev`.
        if end and (_is_saved_image(path) or os.path.isfile(path) or (prefix and path.is_dir())):
            return path, rest[end + 1 :] or None
    if prefix:
        raise BadInputError("there is no such file or folder")
    return None, None


def _is_saved_image(path: Path) -> bool:
    def has(*names: str) -> bool:
        return any(os.path.exists(path / name) for name in names)

    layout = has("oci-layout") or (has("index.json") and has("blobs"))
    return layout or (has("manifest.json") and has("version", "repositories"))


def _open_folder(target: str, path: Path, request: Request) -> Opened:
    if not (folder.is_environment(path) or folder.is_root(path)):
        raise no_archive()
    files, unlisted = folder.read_folder(path, request)
    unseen = None
    if unlisted:
        more = f" and {len(unlisted) - 1} more paths" if len(unlisted) > 1 else ""
        unseen = Missing(
            f"the content of {unlisted[0]}{more}", "scan it where, and as whom, it can be read"
        )
    opened = Opened("folder", str(path.resolve()), ImageIdentity(target), files, unseen=unseen)
    if not folder.is_environment(path):
        return opened
    machine = Missing("the programs of the machine around this environment", "scan its root folder")
    config = ImageConfig(env={"PATH": f"{path.resolve()}/bin"})
    return replace(opened, config=config, system_unseen=machine)


def _standard_input() -> Chunks:
    if sys.stdin is None or sys.stdin.isatty():
        raise BadInputError("nothing is piped in; try `docker save IMAGE | inferward scan -`")
    # Unbuffered, since a thread that holds the buffer's lock would abort Python's exit.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stream:
        while chunk := stream.read(CHUNK):
            yield chunk
