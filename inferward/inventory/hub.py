"""Fetch a model's config.json from the Hugging Face hub, at one revision."""

import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from inferward.domain.checkup import Checkup, Health
from inferward.domain.errors import InferwardError, OfflineError
from inferward.domain.missing import Missing
from inferward.domain.model import NO_CONFIG, Model
from inferward.inventory.model_config import MAX_CONFIG, MODULES, parse_config
from inferward.net import Client


def fetch_model(repository: str, revision: str, client: Client) -> Model:
    folder = f"{_endpoint()}/{repository}/resolve/{quote(revision, safe='')}"
    headers = _headers()
    try:
        with client.open(f"{folder}/config.json", headers) as reply:
            config = parse_config(reply.read(MAX_CONFIG)) if reply.status == 200 else None
        if config:
            with client.open(f"{folder}/{MODULES}", headers) as reply:
                if reply.status in (200, 404):
                    source = f"the hub, at revision {revision}"
                    return Model(config=config, source=source, has_modules=reply.status == 200)
        cause = {
            200: "the hub's file is no model configuration",
            401: "the hub has no such public model; a gated one needs HF_TOKEN",
            403: "the hub refuses access; check HF_TOKEN",
            404: f"the hub has none at revision {revision}",
        }.get(reply.status, f"the hub answered with status {reply.status}")
    except OfflineError:
        return Model()
    except InferwardError as error:
        cause = str(error)
    return Model(config=Missing(f"{NO_CONFIG.what} ({cause})", NO_CONFIG.settle))


def check_hub(client: Client) -> Checkup:
    headers, loss = _headers(), "the config of a model that is named by its repository is unknown"
    try:
        with client.open(f"{_endpoint()}/api/whoami-v2", headers) as reply:
            status = reply.status
    except InferwardError as error:
        return Checkup("model hub", Health.WARNING, f"{error}; so {loss}, unless --facts gives it")
    if headers and status == 401:
        return Checkup("model hub", Health.FAILED, "it refuses the token; renew HF_TOKEN")
    if headers and status != 200:
        return Checkup("model hub", Health.WARNING, f"it answers with {status} about the token")
    token = "accepts the token" if headers else "a gated model would need HF_TOKEN"
    return Checkup("model hub", Health.OK, f"it answers, and {token}")


def _endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def _headers() -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"} if (token := hub_token()) else {}


def hub_token() -> str:
    """The token of whoever scans, where `huggingface_hub` finds it; never the one in a launch."""
    given = os.environ.get
    token = (given("HF_TOKEN") or given("HUGGING_FACE_HUB_TOKEN") or "").strip()
    home = given("HF_HOME") or f"{given('XDG_CACHE_HOME') or '~/.cache'}/huggingface"
    path = os.path.expandvars(os.path.expanduser(given("HF_TOKEN_PATH") or f"{home}/token"))
    with suppress(OSError, ValueError):
        token = token or Path(path).read_text(encoding="utf-8-sig").strip()
    return token if token.isascii() else ""
