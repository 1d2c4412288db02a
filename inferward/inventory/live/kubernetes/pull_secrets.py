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
from inferward.inventory.workloads.workload import Workload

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


class PullSecrets:
    """Those that these pods name."""

    def __init__(self, pods: Sequence[Object], reader: Reader) -> None:
        self._of_pod: dict[Key, list[Key]] = {}
        for pod in pods:
            namespace, name = (text(pod, "metadata", key) or "" for key in ("namespace", "name"))
            self._of_pod[namespace, name] = [(namespace, n) for n in sorted(pull_secrets_of(pod))]
        secrets = reader.named(SECRETS, chain.from_iterable(self._of_pod.values()))
        self._entries = {key: entries_of(secret or {}) for key, secret in secrets.items()}

    @property
    def warnings(self) -> list[str]:
        names = sorted(f"{space}/{name}" for (space, name), e in self._entries.items() if e is None)
        said = f"pods name pull secrets that are absent or not valid: {', '.join(names)}"
        return [said] if names else []

    def attached(self, workload: Workload) -> Workload:
        image, origin = workload.image, workload.origin
        keys = (key for pod in origin.instances for key in self._of_pod[origin.namespace, pod])
        own = [entry for key in dict.fromkeys(keys) for entry in self._entries.get(key) or ()]
        names = filter(None, (image.pinned, image.reference))
        fitting = dict.fromkeys(each for name in names for each in credentials_for(name, own))
        return replace(workload, image=replace(image, credentials=tuple(fitting)))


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
