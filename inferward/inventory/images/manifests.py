"""Indexes, manifests and image configurations, in the OCI's and Docker's formats."""

import hashlib
import json
import platform as host
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from inferward.domain.errors import BadInputError
from inferward.inventory.images import limits
from inferward.inventory.images.image import ImageConfig
from inferward.inventory.images.layer import Layer
from inferward.inventory.images.tar import normalised

Document: TypeAlias = dict[str, Any]
#: Gives one of the `manifests` or `blobs` by digest; None where a partial copy lacks it.
Fetch: TypeAlias = Callable[[str, str], bytes | None]

DIGEST = re.compile(r"sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}")
_ARCHITECTURES = {"x86_64": "amd64", "x86-64": "amd64", "aarch64": "arm64"}


@dataclass(frozen=True)
class Platform:
    os: str
    architecture: str
    variant: str = ""

    @classmethod
    def parse(cls, text: str) -> "Platform":
        parts = text.strip().lower().split("/")
        if len(parts) == 1:
            parts.insert(0, "linux")
        if len(parts) > 3 or not all(parts):
            raise BadInputError(f"'{text}' is not a platform like linux/arm64")
        return cls(parts[0], _ARCHITECTURES.get(parts[1], parts[1]), *parts[2:])

    @classmethod
    def of(cls, document: Document) -> "Platform | None":
        system, architecture = document.get("os"), document.get("architecture")
        if not (system and architecture):
            return None
        return cls.parse(f"{system}/{architecture}/{document.get('variant') or ''}".rstrip("/"))

    def admits(self, other: "Platform") -> bool:
        same = (self.os, self.architecture) == (other.os, other.architecture)
        return same and (self.variant == other.variant or not (self.variant and other.variant))

    def __str__(self) -> str:
        return "/".join(filter(None, (self.os, self.architecture, self.variant)))


@dataclass(frozen=True)
class Resolved:
    platform: str | None
    config: ImageConfig
    layers: tuple[Layer, ...]


def digest_of(content: bytes, like: str = "sha256:") -> str:
    algorithm = like.partition(":")[0]
    return f"{algorithm}:{hashlib.new(algorithm, content).hexdigest()}"


def parse_json(content: bytes, what: str) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        raise BadInputError(f"its {what} is not valid JSON") from None


def field(document: object, key: str, kind: type, default: Any = None) -> Any:
    """A typed field of a JSON object. Null counts as absent, which is an error with no default."""
    if not isinstance(document, dict):
        raise BadInputError(f"its metadata is malformed: '{key}' is not inside an object")
    value = default if document.get(key) is None else document[key]
    if not isinstance(value, kind):
        raise BadInputError(f"its metadata is malformed: '{key}' is missing or of the wrong type")
    return value


def checked_digest(text: object) -> str:
    if not isinstance(text, str) or not DIGEST.fullmatch(text):
        raise BadInputError("its metadata holds a digest that is not a SHA-256 or SHA-512 value")
    return text


def resolve(document: Document, fetch: Fetch, wanted: Platform | None) -> Resolved:
    """Follow an index, however nested, to one platform's image."""
    if field(document, "schemaVersion", int, 2) == 1:
        raise BadInputError("it has Docker's retired schema 1 manifest; push it again")
    if "manifests" in document:
        document = _choose(document, fetch, wanted)
    descriptor = field(document, "config", dict)
    kind = field(descriptor, "mediaType", str, "image")
    if "image" not in kind:
        raise BadInputError(f"it is no container image, but an artifact of type {kind[:100]}")
    config = _load(descriptor, fetch, "configuration")
    layers = tuple(
        Layer(digest, field(layer, "size", int), blob_name(digest))
        for layer in field(document, "layers", list)
        for digest in [checked_digest(field(layer, "digest", str))]
    )
    found = resolved(config, layers, wanted)
    return replace(found, config=replace(found.config, digest=descriptor["digest"]))


def resolved(config: Document, layers: tuple[Layer, ...], wanted: Platform | None) -> Resolved:
    platform = Platform.of(config)
    if wanted and platform and not wanted.admits(platform):
        raise _no_such_platform(wanted, [platform])
    if platform and platform.os != "linux":
        raise BadInputError(f"it is an image for {platform}; only Linux images are read")
    if len(layers) > limits.MAX_LAYERS:
        raise BadInputError(f"it has more than the limit of {limits.MAX_LAYERS:,} layers")
    if not layers:
        raise BadInputError("it has no layers")
    listed = len(field(field(config, "rootfs", dict, {}), "diff_ids", list, []))
    if listed > len(layers):
        raise BadInputError(f"its manifest lists {len(layers)} of its {listed} layers")
    return Resolved(str(platform) if platform else None, _image_config(config), layers)


def diff_ids(config: Document) -> list[str]:
    return [checked_digest(d) for d in field(field(config, "rootfs", dict), "diff_ids", list)]


def blob_name(digest: str) -> str:
    return "blobs/" + digest.replace(":", "/")


def load(descriptor: Document, fetch: Fetch) -> Document:
    return _load(descriptor, fetch, "manifest")


def is_attestation(descriptor: Document) -> bool:
    annotations = field(descriptor, "annotations", dict, {})
    return (
        annotations.get("vnd.docker.reference.type") == "attestation-manifest"
        or field(descriptor, "platform", dict, {}).get("os") == "unknown"
        or "image" not in field(descriptor, "artifactType", str, "image")
    )


def _load(descriptor: Document, fetch: Fetch, what: str) -> Document:
    digest = checked_digest(field(descriptor, "digest", str))
    content = fetch("manifests" if what == "manifest" else "blobs", digest)
    if content is None:
        platform = Platform.of(field(descriptor, "platform", dict, {}))
        hint = f" for {platform}; choose another with --platform" if platform else ""
        raise BadInputError(f"it lacks the {what} {digest[:19]}{hint}")
    if digest_of(content, digest) != digest:
        raise BadInputError(f"its {what} {digest[:19]} does not match its digest")
    document: Document = field({what: parse_json(content, what)}, what, dict)
    return document


def _choose(index: Document, fetch: Fetch, wanted: Platform | None) -> Document:
    offers = list(_offers(index, fetch, depth=0, budget=iter(range(limits.MAX_DESCRIPTORS))))
    # Servers are mostly amd64, whatever the laptop that scans them is.
    preferences = [wanted] if wanted else [Platform.parse(a) for a in ("amd64", host.machine())]
    for preference in preferences:
        fitting = [(p, d) for p, d in offers if p and preference.admits(p)]
        if fitting:
            return load(min(fitting, key=lambda offer: offer[0] != preference)[1], fetch)
    raise _no_such_platform(preferences[0], [platform for platform, _ in offers if platform])


def _offers(
    index: Document, fetch: Fetch, depth: int, budget: Iterator[int]
) -> Iterator[tuple[Platform | None, Document]]:
    for descriptor in field(index, "manifests", list):
        if depth > limits.MAX_INDEX_DEPTH or next(budget, None) is None:
            raise BadInputError("its indexes nest or repeat past the limit")
        if is_attestation(descriptor):
            continue
        platform = Platform.of(field(descriptor, "platform", dict, {}))
        if platform and not re.search("index|list", field(descriptor, "mediaType", str, "")):
            yield platform, descriptor
        elif "manifests" in (document := load(descriptor, fetch)):
            yield from _offers(document, fetch, depth + 1, budget)
        else:
            config = _load(field(document, "config", dict), fetch, "configuration")
            yield Platform.of(config), descriptor


def _no_such_platform(wanted: Platform, offered: list[Platform]) -> BadInputError:
    names = ", ".join(dict.fromkeys(map(str, offered)))
    hint = f"; choose one of {names} with --platform" if names else ", nor any other"
    return BadInputError(f"it has no image for {wanted}{hint}")


def _image_config(document: Document) -> ImageConfig:
    config = field(document, "config", dict, {})

    def texts(key: str) -> tuple[str, ...]:
        if isinstance(config.get(key), str):
            return (config[key],)
        return tuple(str(item) for item in field(config, key, list, []))

    entrypoint = texts("Entrypoint")
    return ImageConfig(
        entrypoint=() if entrypoint == ("",) else entrypoint,
        cmd=texts("Cmd"),
        env=dict(pair.split("=", 1) for pair in texts("Env") if "=" in pair),
        working_dir=normalised(field(config, "WorkingDir", str, "/")),
        user=str(config.get("User") or ""),
    )
