"""The credentials in pull secrets, and the images that a kubelet would try them for."""

import base64
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import chain

from inferward.inventory.definitions.documents import table, text
from inferward.inventory.definitions.kubernetes.workloads import pull_secrets_of
from inferward.inventory.images.credentials import MALFORMED, Credentials, credentials_in
from inferward.inventory.images.reference import DOCKER_HUB, Reference
from inferward.inventory.live.kubernetes.api import Object
from inferward.inventory.live.kubernetes.reader import Key, Reader
from inferward.inventory.live.kubernetes.resources import SECRETS
from inferward.inventory.workloads.workload import Found

#: By a Secret's type: the key of its file, and where in the file the entries are.
_FORMATS = {
    "kubernetes.io/dockerconfigjson": (".dockerconfigjson", ("auths",)),
    "kubernetes.io/dockercfg": (".dockercfg", ()),
}
_HUB_KEY = "index.docker.io"


@dataclass(frozen=True)
class Entry:
    #: A host, perhaps with wildcards and a port, and the start of a path.
    key: str
    credentials: Credentials


def attach_pull_secrets(found: Found, pods: Sequence[Object], reader: Reader) -> list[str]:
    """Gives each workload's image the credentials that its pods name. Returns warnings."""
    named: dict[Key, list[Key]] = {}
    for pod in pods:
        namespace, name = text(pod, "metadata", "namespace"), text(pod, "metadata", "name") or ""
        named[namespace, name] = [(namespace, each) for each in sorted(pull_secrets_of(pod))]
    secrets = reader.named(SECRETS, chain.from_iterable(named.values()))
    entries = {key: entries_of(secret or {}) for key, secret in secrets.items()}
    for at, workload in enumerate(found.workloads):
        image, origin = workload.image, workload.origin
        keys = dict.fromkeys(k for pod in origin.instances for k in named[origin.namespace, pod])
        own = [entry for key in keys for entry in entries.get(key) or ()]
        names = filter(None, (image.pinned, image.reference))
        fitting = dict.fromkeys(each for name in names for each in credentials_for(name, own))
        found.workloads[at] = replace(workload, image=replace(image, credentials=tuple(fitting)))
    unusable = sorted(f"{key[0]}/{key[1]}" for key, each in entries.items() if each is None)
    said = f"pods name pull secrets that are absent or not valid: {', '.join(unusable)}"
    return [said] if unusable else []


def entries_of(secret: Object) -> list[Entry] | None:
    """None where it is no valid pull secret."""
    name = "/".join(text(secret, "metadata", key) or "" for key in ("namespace", "name"))
    if not (layout := _FORMATS.get(text(secret, "type") or "")):
        return None
    try:
        document = json.loads(base64.b64decode(text(secret, "data", layout[0]) or ""))
        return [
            Entry(_normalised(key), replace(found, remedy="renew that Secret"))
            for key, entry in table(document, *layout[1]).items()
            if (found := credentials_in(entry, f"the pull secret {name}"))
        ]
    except MALFORMED:
        return None


def credentials_for(image: str, entries: Sequence[Entry]) -> Iterable[Credentials]:
    """The most specific first. Each is tied to the image's registry."""
    if not (reference := Reference.parse(image)):
        return ()
    fitting = [each for each in entries if _matches(each.key, reference)]
    if not fitting and reference.registry == DOCKER_HUB:
        fitting = [each for each in entries if each.key == _HUB_KEY]
    fitting.sort(key=lambda each: each.key, reverse=True)
    return [replace(each.credentials, registry=reference.registry) for each in fitting]


def _normalised(key: str) -> str:
    host, slash, path = key.removeprefix("https://").removeprefix("http://").partition("/")
    path = path[3:] if path.startswith(("v1/", "v2/")) else path
    return host.lower() + (slash + path if path else "")


def _matches(key: str, reference: Reference) -> bool:
    place, _, path = key.partition("/")
    (labels, port), (own_labels, own_port) = _parts(place), _parts(reference.registry)
    return (
        port == own_port
        and len(labels) == len(own_labels)
        and (labels == own_labels or all(map(fnmatchcase, own_labels, labels)))
        and reference.repository.startswith(path)
    )


def _parts(place: str) -> tuple[list[str], str]:
    host, colon, port = place.rpartition(":")
    return (host.split("."), port) if colon and port.isdecimal() else (place.split("."), "")
