"""A cloud registry's credentials, from the cloud's helper or SDK, kept for a few minutes."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from threading import Lock

from inferward.domain.errors import InferwardError
from inferward.inventory.images.clouds.providers import Provider, provider_of
from inferward.inventory.images.credentials import MALFORMED, Credentials, HelperError
from inferward.net import Client
from inferward.settings import Settings

TIMEOUT = 60
_KEPT_SECONDS = 300
_MAX_REPLY = 1 << 20


@dataclass(frozen=True)
class _Kept:
    #: The credentials, or why there are none.
    outcome: Credentials | str
    since: float


_kept: dict[tuple[str, Settings], _Kept] = {}
_lock = Lock()


def cloud_credentials(registry: str, client: Client) -> Iterator[Credentials]:
    """Those that are kept, if any, and then fresh ones. Nothing, for a host that is no cloud's."""
    if not (provider := provider_of(registry)):
        return
    key, started = (registry, client.settings), time.monotonic()
    for oldest in (started - _KEPT_SECONDS, started):
        with _lock:
            if key not in _kept or _kept[key].since < oldest:
                _kept[key] = _Kept(_fetched(provider, registry, client), time.monotonic())
            kept = _kept[key]
        if isinstance(kept.outcome, str):
            raise HelperError(kept.outcome)
        yield kept.outcome
        if kept.since >= started:
            return


def _fetched(provider: Provider, registry: str, client: Client) -> Credentials | str:
    causes = []
    for origin, command in _commands(provider, client.settings).items():
        try:
            user, secret = _answer(command, registry)
            if provider.exchanged and command[0] == sys.executable:
                secret = _exchanged(secret, registry, client)
        except InferwardError as error:
            causes.append(f"{origin} gave none ({error})")
            continue
        remedy = f"give the {provider.name} identity {provider.grant}"
        if user == "<token>":
            return Credentials(origin, identity_token=secret, remedy=remedy)
        return Credentials(origin, user, secret, remedy=remedy)
    remedy = f"check this machine's {provider.name} identity"
    if not _is_installed(provider.module):
        remedy = (
            f"to use this machine's {provider.name} identity, install inferward[{provider.extra}]"
        )
        if not (causes or client.settings.offline):
            remedy += f" or docker-credential-{provider.helpers[0]}"
    cause = f", and {' and '.join(causes)}" if causes else ""
    return f"{registry} wants credentials{cause}; {remedy}, or run `docker login {registry}`"


def _commands(provider: Provider, settings: Settings) -> dict[str, list[str]]:
    """A helper cannot be held to the offline rule, so under it only the SDK is asked."""
    programs = [] if settings.offline else [f"docker-credential-{h}" for h in provider.helpers]
    commands = {name: [name, "get"] for name in programs if shutil.which(name)}
    if _is_installed(provider.module):
        rule = ["--offline", *settings.allowed_hosts] if settings.offline else []
        # Without -P, modules in the folder that is being scanned could be imported.
        command = [sys.executable, "-P", "-m", f"{__package__}.sdk_process", *rule]
        commands[f"the {provider.name} SDK"] = command
    return commands


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ImportError:
        return False


def _answer(command: list[str], registry: str) -> tuple[str, str]:
    """Whatever else a helper prints may hold a secret, and is not repeated."""
    try:
        done = subprocess.run(
            command, input=registry.encode(), capture_output=True, timeout=TIMEOUT
        )
        answer = json.loads(done.stdout)
        if answer.get("Secret") and not done.returncode:
            return str(answer.get("Username", "")), str(answer["Secret"])
        cause = answer.get("Error") if command[0] == sys.executable else None
    except subprocess.TimeoutExpired:
        cause = f"no answer in {TIMEOUT} seconds"
    except (OSError, *MALFORMED):
        cause = None
    raise HelperError(cause or "it failed")


def _exchanged(token: str, registry: str, client: Client) -> str:
    form = {"grant_type": "access_token", "service": registry, "access_token": token}
    with client.open(f"https://{registry}/oauth2/exchange", form=form) as reply:
        body = reply.read(_MAX_REPLY)
    try:
        return str(json.loads(body)["refresh_token"])
    except (KeyError, *MALFORMED):
        raise HelperError(f"the exchange of its token ended with status {reply.status}") from None
