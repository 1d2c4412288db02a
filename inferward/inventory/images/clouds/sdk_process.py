"""Ask a cloud's SDK, in a process that answers as a Docker credential helper does.

The SDKs bring their own HTTP clients, retries and logs. In a process of their own they can be given
a deadline, kept from printing secrets, and held to the offline rule.
"""

import json
import re
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from inferward.domain.errors import OfflineError
from inferward.inventory.images.clouds.providers import provider_of
from inferward.net import check_offline_rule
from inferward.settings import Settings

_THROUGH_A_PROXY = re.compile(rb"(?:CONNECT |[A-Z]+ http://)([^/\s]+)")


class _OfflineRule:
    """An audit hook, which sees every connection whichever library makes it."""

    def __init__(self, allowed_hosts: list[str]) -> None:
        self._settings = Settings(Path(), offline=True, allowed_hosts=frozenset(allowed_hosts))
        #: An SDK may hide the error among those of the other places where it looked.
        self.refusals: list[str] = []

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "subprocess.Popen":
            raise PermissionError("another program could not be held to the offline rule")
        if event == "socket.getaddrinfo":
            host, port = arguments[:2]
            self._check(f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
        elif event == "http.client.send" and (line := _THROUGH_A_PROXY.match(arguments[1])):
            self._check(line[1].decode())

    def _check(self, place: str) -> None:
        try:
            check_offline_rule(self._settings, f"http://{place}")
        except OfflineError as error:
            self.refusals.append(str(error))
            raise


def main(options: list[str]) -> None:
    """Takes `--offline HOST...` or nothing, and the registry's host on standard input."""
    registry, rule = sys.stdin.read(), _OfflineRule(options[1:])
    provider = provider_of(registry)
    assert provider
    if options:
        sys.addaudithook(rule)
    try:
        with redirect_stdout(sys.stderr):
            answer = dict(zip(("Username", "Secret"), provider.ask(registry), strict=True))
    except Exception as error:
        # The error's text may quote a token.
        answer = {"Error": next(iter(rule.refusals), type(error).__name__)}
    print(json.dumps(answer))


if __name__ == "__main__":
    main(sys.argv[1:])
