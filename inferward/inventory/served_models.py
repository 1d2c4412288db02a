"""Ask a live server which model it loaded, where its launch does not say."""

import json
from collections import Counter
from contextlib import closing
from dataclasses import replace
from typing import Any

from packaging.version import Version

from inferward.domain.errors import InferwardError
from inferward.domain.launch import Launch, Program
from inferward.domain.versions import parse_version
from inferward.settings import Settings

#: Before it, vLLM gives the served name as the root, as SGLang still does.
_FIRST_WITH_ROOT = Version("0.6.2")
_MAX_REPLY = 1 << 20
_TIMEOUT = 2
#: Pods' addresses are out of reach from most laptops, and each try would wait in vain.
_MAX_FAILURES = 3


class ServedModels:
    """One GET of /v1/models for each server, with no credentials. It makes nothing generate."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._failures: Counter[str | None] = Counter()

    def root(
        self, address: str, launch: Launch, version: str | None, cluster: str | None
    ) -> str | None:
        """The path or hub name that it was started with. A served name proves nothing."""
        from inferward.net import Client

        port, release = str(launch.flags.get("port") or 8000), parse_version("vllm", version)
        tells = launch.program is Program.VLLM_SERVE and release and release >= _FIRST_WITH_ROOT
        # On a port that is in doubt, a neighbour might answer.
        if not (tells and port.isdecimal()) or self._failures[cluster] >= _MAX_FAILURES:
            return None
        host = f"[{address}]" if ":" in address else address
        direct = replace(self._settings, plain_http_hosts=frozenset({address}))
        try:
            with (
                closing(Client(direct, attempts=1, timeout=_TIMEOUT, direct=True)) as client,
                client.open(f"http://{host}:{port}/v1/models") as reply,
            ):
                body = reply.read(_MAX_REPLY) if reply.status == 200 else b""
        except InferwardError:
            self._failures[cluster] += cluster is not None
            return None
        self._failures[cluster] = 0
        return _root(body)


def _root(body: bytes) -> str | None:
    try:
        cards: list[Any] = json.loads(body)["data"]
        # A LoRA adapter names its base model as its parent.
        roots = {card["root"] for card in cards if not card.get("parent")}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    root = roots.pop() if len(roots) == 1 else None
    return root if isinstance(root, str) else None
