"""A registry's credentials, from Docker's and Podman's configuration and credential helpers."""

import json
import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from inferward.domain.errors import BadInputError
from inferward.domain.text import decode


@dataclass(frozen=True)
class Credentials:
    #: The configuration file that led to them.
    origin: Path
    username: str = ""
    password: str = field(default="", repr=False)
    identity_token: str = field(default="", repr=False)


def find_credentials(registry: str) -> Credentials | None:
    for path in _configuration_files():
        if path.is_file() and (found := _from_file(path, registry)):
            return found
    return None


def _configuration_files() -> Iterator[Path]:
    if explicit := os.environ.get("REGISTRY_AUTH_FILE"):
        yield Path(explicit)
    yield Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker") / "config.json"
    if runtime := os.environ.get("XDG_RUNTIME_DIR"):
        yield Path(runtime, "containers/auth.json")
    yield Path.home() / ".config/containers/auth.json"


def _from_file(path: Path, registry: str) -> Credentials | None:
    from docker import auth, errors

    try:
        document = json.loads(decode(path.read_bytes()).strip() or "{}")
        entries = document.get("auths") or {}
        stores = {key: document[key] for key in ("credsStore", "credHelpers") if document.get(key)}
        # The `docker` package drops entries that spell out a username and a password.
        parsed = auth.AuthConfig.parse_auth(entries, raise_on_error=True)
        config = auth.AuthConfig(
            {"auths": {k: v or entries[k] for k, v in parsed.items()}} | stores
        )
        helper = config.get_credential_store(registry)
    except (OSError, ValueError, AttributeError, TypeError, errors.DockerException):
        raise BadInputError(f"{path} is not a readable Docker configuration; mend it") from None
    try:
        with warnings.catch_warnings(action="ignore"):
            entry = {k.lower(): v for k, v in (config.resolve_authconfig(registry) or {}).items()}
    except (ValueError, KeyError, TypeError, errors.DockerException):
        # The helper's own output may hold the secret, so it is not repeated.
        raise HelperError(
            f"the credential helper docker-credential-{helper}, which {path} names, "
            f"is missing or failed for {registry}"
        ) from None
    secrets = [str(entry.get(key) or "") for key in ("username", "password", "identitytoken")]
    return Credentials(path, *secrets) if any(secrets) else None


class HelperError(BadInputError):
    """A credential helper gave no answer. A public image can still be read without it."""
