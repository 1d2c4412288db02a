"""Which server a context names, and as whom to ask it: from kubeconfig files, or in a pod.

The files are merged here because the official client lets the last `current-context` win, where
kubectl takes the first, and so would read another cluster than the user's.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from inferward.domain import safe_yaml
from inferward.domain.errors import BadInputError
from inferward.inventory.definitions.documents import items, table, text

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_FILE_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


@dataclass(frozen=True)
class Context:
    name: str
    #: Where it is defined.
    source: str
    #: As in a kubeconfig, with absolute paths and without empty values.
    cluster: Mapping[str, Any] = field(repr=False)
    user: Mapping[str, Any] = field(repr=False)


def load_context(target: str, kubeconfig: Path | None) -> Context:
    """`k8s://` alone means the current context. In a pod with no kubeconfig, any name will do."""
    name = target.partition("://")[2]
    paths = [kubeconfig] if kubeconfig else _usual_files()
    if not paths:
        return _in_cluster(name or "in-cluster")
    files = [(path, _read(path)) for path in paths]
    source = ", ".join(map(str, paths))
    name = name or next(filter(None, (text(each.get("current-context")) for _, each in files)), "")
    contexts, clusters, users = (_merged(files, kind) for kind in ("context", "cluster", "user"))
    if name not in contexts:
        cause = f"there is no context '{name}'" if name else "no context is current"
        choice = f"; name one of {', '.join(sorted(contexts))} after k8s://" if contexts else ""
        raise BadInputError(f"{cause} in {source}{choice}")
    cluster, user = (text(contexts[name].get(key)) or "" for key in ("cluster", "user"))
    if not text(clusters.get(cluster, {}).get("server")):
        raise BadInputError(f"the context's cluster '{cluster}' has no server in {source}; mend it")
    if user and user not in users:
        raise BadInputError(f"the context's user '{user}' is not in {source}; mend it")
    return Context(name, source, clusters[cluster], users.get(user, {}))


def _usual_files() -> list[Path]:
    listed = os.environ.get("KUBECONFIG", "")
    names = listed.split(os.pathsep) if listed else ["~/.kube/config"]
    paths = dict.fromkeys(os.path.expanduser(name) for name in names if name)
    found = [Path(path) for path in paths if os.path.exists(path)]
    if listed and not found:
        raise BadInputError("no file that KUBECONFIG names exists; mend or unset it")
    return found


def _in_cluster(name: str) -> Context:
    host, port = (os.environ.get(f"KUBERNETES_SERVICE_{part}") for part in ("HOST", "PORT"))
    if not (host and port):
        raise BadInputError(
            "there is no ~/.kube/config, and this is no pod; "
            "name a kubeconfig with --kubeconfig or KUBECONFIG"
        )
    if not os.path.isfile(SERVICE_ACCOUNT / "token"):
        raise BadInputError(
            "this pod has no service account token; set automountServiceAccountToken to true"
        )
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    cluster = {"server": server, "certificate-authority": str(SERVICE_ACCOUNT / "ca.crt")}
    user = {"tokenFile": str(SERVICE_ACCOUNT / "token")}
    return Context(name, "this pod's service account", cluster, user)


def _read(path: Path) -> Mapping[str, Any]:
    try:
        document = safe_yaml.load(path.read_bytes(), str(path))
    except OSError as error:
        raise BadInputError(f"cannot read the kubeconfig {path}: {error.strerror}") from None
    if not isinstance(document, dict | None):
        raise BadInputError(f"{path} is no kubeconfig; name one with --kubeconfig")
    return document or {}


def _merged(files: list[tuple[Path, Mapping[str, Any]]], kind: str) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for path, document in files:
        for entry in map(table, items(document.get(f"{kind}s"))):
            settled = _settled(table(entry.get(kind)), path.absolute().parent)
            found.setdefault(text(entry.get("name")) or "", settled)
    return found


def _settled(entry: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """A relative path starts at the folder of the file that holds it."""
    settled = {key: value for key, value in entry.items() if value}
    settled |= {key: str(folder / str(settled[key])) for key in _FILE_KEYS if key in settled}
    plugin = table(settled.get("exec"))
    if "/" in (command := text(plugin.get("command")) or ""):
        settled["exec"] = {**plugin, "command": str(folder / command)}
    return settled
