"""Fetch a model's config.json from the Hugging Face hub, at one revision."""

import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from inferward.domain.errors import InferwardError, OfflineError
from inferward.domain.missing import Missing
from inferward.domain.model import NO_CONFIG, Model
from inferward.inventory.model_config import MAX_CONFIG, MODULES, parse_config
from inferward.net import Client


def fetch_model(repository: str, revision: str, client: Client) -> Model:
    endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    folder = f"{endpoint}/{repository}/resolve/{quote(revision, safe='')}"
    headers = {"Authorization": f"Bearer {token}"} if (token := hub_token()) else {}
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


def hub_token() -> str:
    """The token of whoever scans, where `huggingface_hub` finds it; never the one in a launch."""
    given = os.environ.get
    token = (given("HF_TOKEN") or given("HUGGING_FACE_HUB_TOKEN") or "").strip()
    home = given("HF_HOME") or f"{given('XDG_CACHE_HOME') or '~/.cache'}/huggingface"
    path = os.path.expandvars(os.path.expanduser(given("HF_TOKEN_PATH") or f"{home}/token"))
    with suppress(OSError, ValueError):
        token = token or Path(path).read_text(encoding="utf-8-sig").strip()
    return token if token.isascii() else ""
