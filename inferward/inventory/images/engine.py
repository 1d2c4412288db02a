"""Read an image that a Docker or Podman engine holds."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from inferward.domain.deployment import ImageIdentity
from inferward.domain.errors import BadInputError, OutOfReachError
from inferward.inventory.images import manifests
from inferward.inventory.images.image import Image
from inferward.inventory.images.layer import Layer
from inferward.inventory.images.manifests import Platform
from inferward.inventory.images.reference import Reference
from inferward.inventory.images.streamed import StreamedStore
from inferward.inventory.images.streams import CHUNK, Chunks
from inferward.net import check_offline_rule
from inferward.settings import Settings

if TYPE_CHECKING:
    from docker import APIClient

#: An engine may prepare the whole archive before it sends the first byte.
_SAVE_TIMEOUT = 3600
_TIMEOUT = 20
_SYSTEM_SOCKET = "/var/run/docker.sock"
_PODMAN_SOCKET = "/run/podman/podman.sock"


class NotFoundError(BadInputError):
    """The engine has no such image, container or file."""


@dataclass(frozen=True)
class Engine:
    address: str
    tls: Any = field(default=False, compare=False, repr=False)
    #: Spares each connection the question.
    api_version: str | None = field(default=None, compare=False)

    @classmethod
    def find(cls, settings: Settings, *, podman: bool = False) -> "Engine":
        with engine_errors(), _well_formed():
            engine = cls(*(podman_address() if podman else engine_address()))
        if not engine.is_local:
            check_offline_rule(settings, "https://" + engine.address.rpartition("://")[2])
        return engine

    @property
    def is_local(self) -> bool:
        return self.address.startswith(("unix:", "http+unix:", "npipe:"))

    def connect(self) -> "APIClient":
        from docker import APIClient

        with engine_errors(), _well_formed():
            return APIClient(
                self.address, self.api_version, _TIMEOUT, self.tls, use_ssh_client=True
            )


def open_engine(
    name: str,
    platform: Platform | None,
    settings: Settings,
    resources: ExitStack,
    *,
    known_as: str | None = None,
    engine: Engine | None = None,
) -> Image:
    """`known_as` is the reference to report, where `name` is an id."""
    if not name.strip():
        raise BadInputError("it names no image")
    api = resources.enter_context((engine or Engine.find(settings)).connect())
    with engine_errors():
        details = api.inspect_image(name)  # type: ignore[no-untyped-call]
    config = {
        "os": details.get("Os"),
        "architecture": details.get("Architecture"),
        "variant": details.get("Variant"),
        "config": details.get("Config"),
        "rootfs": {"diff_ids": manifests.field(details, "RootFS", dict).get("Layers") or []},
    }
    layers = tuple(Layer(digest, diff_id=True) for digest in manifests.diff_ids(config))
    found = manifests.resolved(config, layers, platform)
    image_id = "sha256:" + manifests.field(details, "Id", str).removeprefix("sha256:")

    def save() -> Chunks:
        # By id, since the tag may have moved.
        with engine_errors():
            api.timeout = _SAVE_TIMEOUT
            yield from api.get_image(image_id, chunk_size=CHUNK)

    reference = known_as or name
    digest = _pushed_digest(reference, details.get("RepoDigests") or []) or image_id
    identity = ImageIdentity(reference, digest, found.platform)
    return Image(identity, replace(found.config, digest=image_id), layers, StreamedStore(save))


def _pushed_digest(name: str, pushed: list[str]) -> str | None:
    """An image has a digest for each repository that it is in, and may have several in one."""
    named = Reference.parse(name)

    def distance(entry: str) -> tuple[bool, bool]:
        other = Reference.parse(entry)
        if not (named and other):
            return True, True
        is_same = (named.registry, named.repository) == (other.registry, other.repository)
        return named.digest != other.digest, not is_same

    return min(pushed, key=distance).partition("@")[2] if pushed else None


def engine_address() -> tuple[str, Any]:
    """DOCKER_HOST, Docker's current context, CONTAINER_HOST, or a usual socket; and its TLS."""
    from docker import ContextAPI
    from docker.constants import DEFAULT_UNIX_SOCKET
    from docker.utils import kwargs_from_env

    options = kwargs_from_env()
    if "base_url" in options:
        return options["base_url"], options.get("tls", False)
    options = ContextAPI.kwargs_from_context()
    if options.get("base_url") not in (None, DEFAULT_UNIX_SOCKET.removeprefix("http+")):
        return options["base_url"], options.get("tls", False)
    runtime = os.environ.get("XDG_RUNTIME_DIR") or "/run"
    usual = (_SYSTEM_SOCKET, f"{runtime}/docker.sock", f"{runtime}/podman/podman.sock")
    socket = next(filter(os.path.exists, usual), _SYSTEM_SOCKET)
    return os.environ.get("CONTAINER_HOST") or f"unix://{socket}", False


def is_engine_set_up() -> bool:
    """False where nothing names an engine, and no usual socket is there."""
    try:
        with _well_formed():
            address, _ = engine_address()
    except BadInputError:
        return True
    return address != f"unix://{_SYSTEM_SOCKET}" or os.path.exists(_SYSTEM_SOCKET)


def podman_address() -> tuple[str, Any]:
    """CONTAINER_HOST, DOCKER_HOST, or Podman's usual socket; and its TLS."""
    if named := os.environ.get("CONTAINER_HOST"):
        return named, False
    if os.environ.get("DOCKER_HOST"):
        return engine_address()
    own = f"{os.environ.get('XDG_RUNTIME_DIR') or '/run'}/podman/podman.sock"
    return f"unix://{next(filter(os.path.exists, (own, _PODMAN_SOCKET)), own)}", False


@contextmanager
def _well_formed() -> Iterator[None]:
    try:
        yield
    except (ValueError, AttributeError, TypeError, KeyError, RecursionError):
        # The `docker` package reads both without checking their form.
        raise BadInputError("DOCKER_HOST or Docker's config.json is malformed; mend it") from None


@contextmanager
def engine_errors() -> Iterator[None]:
    from docker import errors
    from urllib3.exceptions import HTTPError

    try:
        yield
    except errors.NotFound:
        raise NotFoundError("the container engine has no such image; pull or build it") from None
    except errors.APIError as error:
        raise OutOfReachError(f"the container engine answered: {error.explanation}") from None
    except (errors.DockerException, OSError, HTTPError, ImportError):
        raise OutOfReachError(
            "the connection to the Docker or Podman engine failed; start it, or set DOCKER_HOST"
        ) from None
