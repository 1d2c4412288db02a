"""Read an image that a Docker or Podman engine holds."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from inferward.domain.deployment import ImageIdentity
from inferward.domain.errors import BadInputError, OutOfReachError
from inferward.inventory.images import manifests
from inferward.inventory.images.image import Image
from inferward.inventory.images.layer import Layer
from inferward.inventory.images.manifests import Platform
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


def open_engine(
    name: str, platform: Platform | None, settings: Settings, resources: ExitStack
) -> Image:
    if not name.strip():
        raise BadInputError("it names no image")
    with _translated():
        api = resources.enter_context(_connect(settings))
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
        with _translated():
            api.timeout = _SAVE_TIMEOUT
            yield from api.get_image(image_id, chunk_size=CHUNK)

    pushed = [entry.partition("@")[2] for entry in details.get("RepoDigests") or []]
    digest = next((d for d in pushed if name.endswith(d)), pushed[0] if pushed else image_id)
    identity = ImageIdentity(name, digest, found.platform)
    return Image(identity, found.config, layers, StreamedStore(save))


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


def _connect(settings: Settings) -> "APIClient":
    from docker import APIClient

    try:
        address, tls = engine_address()
        if not address.startswith(("unix:", "http+unix:", "npipe:")):
            check_offline_rule(settings, "https://" + address.rpartition("://")[2])
        return APIClient(address, tls=tls, timeout=_TIMEOUT, use_ssh_client=True)
    except (ValueError, AttributeError, TypeError, KeyError, RecursionError):
        # The `docker` package reads both without checking their form.
        raise BadInputError("DOCKER_HOST or Docker's config.json is malformed; mend it") from None


@contextmanager
def _translated() -> Iterator[None]:
    from docker import errors
    from urllib3.exceptions import HTTPError

    try:
        yield
    except errors.NotFound:
        raise BadInputError("the container engine has no such image; pull or build it") from None
    except errors.APIError as error:
        raise OutOfReachError(f"the container engine answered: {error.explanation}") from None
    except (errors.DockerException, OSError, HTTPError, ImportError):
        raise OutOfReachError(
            "the connection to the Docker or Podman engine failed; start it, or set DOCKER_HOST"
        ) from None
