"""A registry's credentials, from Docker's and Podman's configuration and credential helpers."""

import base64
import json
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from inferward.domain.errors import BadInputError
from inferward.domain.text import decode
from inferward.inventory.images.reference import DOCKER_HUB, HUB_NAMES, Reference


@dataclass(frozen=True)
class Credentials:
    #: Where they come from, to follow "from": a file's path, or "the pull secret team/registry".
    origin: str
    username: str = ""
    password: str = field(default="", repr=False)
    identity_token: str = field(default="", repr=False)
    #: What to do if they are refused, where that is not `docker login`.
    remedy: str | None = None
    #: The only registry that may be given them; None for any.
    registry: str | None = None


MALFORMED = (ValueError, AttributeError, TypeError, RecursionError)


class HelperError(BadInputError):
    """A credential helper gave no answer. A public image can still be read without it."""


def find_credentials(reference: Reference) -> Credentials | None:
    for path in configuration_files():
        if found := _from_file(path, reference):
            return found
    return None


def configuration_files() -> list[Path]:
    # Unlike Path.is_file, this is false in another user's folder, as after `sudo -u`.
    return [path for path in dict.fromkeys(_usual_places()) if os.path.isfile(path)]


def helpers_in(path: Path) -> list[str]:
    with _configuration(path) as document:
        names = [document.get("credsStore"), *(document.get("credHelpers") or {}).values()]
        return sorted({str(name) for name in names if name})


def known_registries() -> list[str]:
    """The hosts that the user has logged in to. A file that cannot be read names none."""
    keys: list[str] = []
    for path in configuration_files():
        with suppress(BadInputError), _configuration(path) as document:
            keys += [*(document.get("auths") or {}), *(document.get("credHelpers") or {})]
    hosts = (str(key).rpartition("://")[2].partition("/")[0].lower() for key in keys)
    return sorted({DOCKER_HUB if host in HUB_NAMES else host for host in hosts if host})


def credentials_in(entry: Any, origin: str) -> Credentials | None:
    """From one entry of `auths`. One of the wrong shape raises one of MALFORMED."""
    entry = {key.lower(): value for key, value in entry.items()}
    if entry.get("auth"):
        # Padding is often lost where the value is pasted into a CI variable.
        pair = base64.b64decode(entry["auth"] + "==").decode()
        entry["username"], entry["password"] = pair.split(":", 1)
    user, password, token = (
        str(entry.get(key) or "") for key in ("username", "password", "identitytoken")
    )
    return Credentials(origin, user, password, token) if user or password or token else None


def _usual_places() -> Iterator[Path]:
    home = Path(os.path.expanduser("~"))
    if explicit := os.environ.get("REGISTRY_AUTH_FILE"):
        yield Path(explicit)
    yield Path(os.environ.get("DOCKER_CONFIG") or home / ".docker", "config.json")
    if runtime := os.environ.get("XDG_RUNTIME_DIR"):
        yield Path(runtime, "containers/auth.json")
    yield Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "containers/auth.json")


@contextmanager
def _configuration(path: Path) -> Iterator[Any]:
    try:
        yield json.loads(decode(path.read_bytes()).strip() or "{}")
    except OSError as error:
        raise BadInputError(f"cannot read {path}: {error.strerror}") from None
    except MALFORMED:
        raise BadInputError(f"{path} is not a valid Docker configuration; mend it") from None


def _from_file(path: Path, reference: Reference) -> Credentials | None:
    with _configuration(path) as document:
        helper = _closest(document.get("credHelpers"), reference) or document.get("credsStore")
        entry = _from_helper(str(helper), path, reference.registry) if helper else None
        return credentials_in(entry or _closest(document.get("auths"), reference) or {}, str(path))


def _closest(entries: dict[str, Any] | None, reference: Reference) -> Any:
    """Docker's keys are hosts or addresses. Podman's may add a namespace, and the longest wins."""
    fitting = []
    for key, entry in (entries or {}).items():
        scheme, _, rest = key.rpartition("://")
        host, _, path = rest.lower().rstrip("/").partition("/")
        if (DOCKER_HUB if host in HUB_NAMES else host) != reference.registry:
            continue
        if scheme or path in ("", "v1", "v2"):
            fitting.append((-len(path), entry))
        elif f"{reference.repository}/".startswith(f"{path}/"):
            fitting.append((len(path), entry))
    return max((fit for fit in fitting if fit[1]), key=lambda fit: fit[0], default=(0, None))[1]


def _from_helper(helper: str, path: Path, registry: str) -> Any:
    from docker import auth, errors

    try:
        with warnings.catch_warnings(action="ignore"):
            return auth.AuthConfig({"credsStore": helper}).resolve_authconfig(registry)
    except (ValueError, KeyError, TypeError, errors.DockerException):
        # The helper's own output may hold the secret, so it is not repeated.
        raise HelperError(
            f"the credential helper docker-credential-{helper}, which {path} names, "
            f"is missing or failed for {registry}"
        ) from None
