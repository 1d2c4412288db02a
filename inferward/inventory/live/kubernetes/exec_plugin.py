"""Run a kubeconfig's credential plugin.

The official client would wait for it for ever, and on a failure log its output and go on as nobody.
"""

import base64
import json
import os
import subprocess
import sys
from typing import Any

from inferward.domain.errors import BadInputError
from inferward.inventory.definitions.documents import items, table, text
from inferward.inventory.live.kubernetes.kubeconfig import Context

TIMEOUT = 60
#: Time for a person to log in through a browser.
_INTERACTIVE_TIMEOUT = 300
_CLUSTER_KEYS = (
    "server",
    "tls-server-name",
    "insecure-skip-tls-verify",
    "certificate-authority-data",
    "proxy-url",
)
_EXTENSION = "client.authentication.k8s.io/exec"


def plugin_credentials(context: Context) -> dict[str, str]:
    """Its token or client certificate, as the entries of a kubeconfig's user."""
    plugin = table(context.user["exec"])
    command = text(plugin.get("command")) or ""
    attended = plugin.get("interactiveMode") != "Never" and all(
        stream and stream.isatty() for stream in (sys.stdin, sys.stderr)
    )
    variables = {
        text(entry.get("name")) or "": text(entry.get("value")) or ""
        for entry in map(table, items(plugin.get("env")))
    }
    timeout = _INTERACTIVE_TIMEOUT if attended else TIMEOUT
    remedy = f"run `kubectl --context {context.name} version` to see why, and log in again"
    try:
        done = subprocess.run(
            [command, *(text(word) or "" for word in items(plugin.get("args")))],
            env={**os.environ, **variables, "KUBERNETES_EXEC_INFO": _request(context, attended)},
            stdin=None if attended else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=None if attended else subprocess.DEVNULL,
            timeout=timeout,
        )
    except (OSError, ValueError):
        cause, remedy = "cannot be started", "install it, or put it on PATH"
    except subprocess.TimeoutExpired:
        cause = f"gave no answer in {timeout} seconds"
    else:
        if not done.returncode and (found := _credentials(done.stdout)):
            return found
        cause = f"ended with status {done.returncode}" if done.returncode else "gave no credentials"
    raise BadInputError(f"the credential plugin '{command}' {cause}; {remedy}")


def _request(context: Context, attended: bool) -> str:
    plugin = table(context.user["exec"])
    spec: dict[str, Any] = {"interactive": attended}
    if plugin.get("provideClusterInfo"):
        spec["cluster"] = {k: v for k, v in context.cluster.items() if k in _CLUSTER_KEYS}
        if authority := context.cluster.get("certificate-authority"):
            with open(authority, "rb") as file:
                spec["cluster"].setdefault("certificate-authority-data", _encoded(file.read()))
        for entry in map(table, items(context.cluster.get("extensions"))):
            if entry.get("name") == _EXTENSION:
                spec["cluster"]["config"] = entry.get("extension")
    request = {"apiVersion": plugin.get("apiVersion"), "kind": "ExecCredential", "spec": spec}
    return json.dumps(request, default=str)


def _credentials(output: bytes) -> dict[str, str]:
    try:
        status = table(table(json.loads(output)).get("status"))
    except (ValueError, RecursionError):
        return {}
    token, certificate, key = (
        text(status.get(name)) for name in ("token", "clientCertificateData", "clientKeyData")
    )
    found = {"token": token} if token else {}
    if certificate and key:
        found["client-certificate-data"] = _encoded(certificate.encode())
        found["client-key-data"] = _encoded(key.encode())
    return found


def _encoded(content: bytes) -> str:
    return base64.b64encode(content).decode()
