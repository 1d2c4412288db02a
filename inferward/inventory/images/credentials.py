"""A registry's credentials, from Docker's and Podman's configuration and credential helpers."""

import base64
import json
import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from inferward.domain.errors import BadInputError
from inferward.domain.text import decode
from inferward.inventory.images.reference import DOCKER_HUB, HUB_NAMES, Reference


@dataclass(frozen=True)
class Credentials:
    #: The configuration file that led to them.
    origin: Path
    username: str = ""
    password: str = field(default="", repr=False)
    identity_token: str = field(default="", repr=False)


class HelperError(BadInputError):
    """A credential helper gave no answer. A public image can still be read without it."""


def find_credentials(reference: Reference) -> Credentials | None:
    for path in _configuration_files():
        # Unlike Path.is_file, this is false in another user's folder, as after `sudo -u`.
        if os.path.isfile(path) and (found := _from_file(path, reference)):
            return found
    return None


def _configuration_files() -> Iterator[Path]:
    home = Path(os.path.expanduser("~"))
    if explicit := os.environ.get("REGISTRY_AUTH_FILE"):
        yield Path(explicit)
    yield Path(os.environ.get("DOCKER_CONFIG") or home / ".docker", "config.json")
    if runtime := os.environ.get("XDG_RUNTIME_DIR"):
        yield Path(runtime, "containers/auth.json")
    yield Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "containers/auth.json")


def _from_file(path: Path, reference: Reference) -> Credentials | None:
    try:
        document = json.loads(decode(path.read_bytes()).strip() or "{}")
        helper = _closest(document.get("credHelpers"), reference) or document.get("credsStore")
        entry = _from_helper(str(helper), path, reference.registry) if helper else None
        entry = entry or _closest(document.get("auths"), reference) or {}
        entry = {key.lower(): value for key, value in entry.items()}
        if entry.get("auth"):
            # Padding is often lost where the value is pasted into a CI variable.
            pair = base64.b64decode(entry["auth"] + "==").decode()
            entry["username"], entry["password"] = pair.split(":", 1)
    except OSError as error:
        raise BadInputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, AttributeError, TypeError, RecursionError):
        raise BadInputError(f"{path} is not a valid Docker configuration; mend it") from None
    secrets = [str(entry.get(key) or "") for key in ("username", "password", "identitytoken")]
    return Credentials(path, *secrets) if any(secrets) else None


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
