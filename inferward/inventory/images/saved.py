"""Find the image in a saved copy: an OCI layout, or the formats of `docker save` and skopeo."""

from dataclasses import replace
from typing import Any, Protocol

from inferward.domain.deployment import ImageIdentity
from inferward.domain.errors import BadInputError
from inferward.inventory.images import manifests
from inferward.inventory.images.image import Image, LayerSource
from inferward.inventory.images.layer import Layer
from inferward.inventory.images.manifests import Document, Platform, Resolved, field

_NAME_ANNOTATIONS = ("io.containerd.image.name", "org.opencontainers.image.ref.name")


class Store(Protocol):
    """The files of a folder or an archive, by relative name."""

    def read(self, name: str) -> bytes | None:
        """A small file; None where it is absent."""

    def size(self, name: str) -> int | None: ...

    def source(self) -> LayerSource: ...


def open_saved(store: Store, reference: str, tag: str | None, platform: Platform | None) -> Image:
    index, listing = store.read("index.json"), store.read("manifest.json")
    if index is not None and not _lists_more(listing, index):
        digest, found = _from_layout(store, manifests.parse_json(index, "index"), tag, platform)
    elif listing is None:
        raise BadInputError("it is no image archive: it has neither index.json nor manifest.json")
    elif isinstance(document := manifests.parse_json(listing, "manifest"), list):
        digest, found = _from_docker_save(store, document, tag, platform)
    else:
        digest, found = manifests.digest_of(listing), _from_skopeo_dir(store, document, platform)
    for layer in found.layers:
        size = store.size(layer.member)
        if size is None:
            raise BadInputError(f"it lacks its layer {layer.digest[:19]}; save the image again")
        if size != layer.size:
            raise BadInputError(
                f"its layer {layer.digest[:19]} is truncated or altered: it has {size:,} bytes, "
                f"where {layer.size:,} are expected; save the image again"
            )
    identity = ImageIdentity(reference, digest, found.platform)
    return Image(identity, found.config, found.layers, store.source())


def _lists_more(listing: bytes | None, index: bytes) -> bool:
    """Docker 25 and later write both, and may leave untagged images out of the index."""
    if listing is None:
        return False
    images = manifests.parse_json(listing, "manifest")
    indexed = field(manifests.parse_json(index, "index"), "manifests", list, [])
    return isinstance(images, list) and len(images) > len(indexed)


def _from_layout(
    store: Store, index: Document, tag: str | None, platform: Platform | None
) -> tuple[str, Resolved]:
    def fetch(route: str, digest: str) -> bytes | None:
        return store.read(manifests.blob_name(digest))

    def names(entry: Document) -> list[str]:
        annotations = field(entry, "annotations", dict, {})
        named = [str(annotations[key]) for key in _NAME_ANNOTATIONS if key in annotations]
        return [*named, field(entry, "digest", str)]

    entries = [e for e in field(index, "manifests", list) if not manifests.is_attestation(e)]
    entries = _tagged(entries, [names(entry) for entry in entries], tag)
    entries = list({entry["digest"]: entry for entry in entries}.values())
    if len(entries) == 1:
        document = manifests.load(entries[0], fetch)
        # An entry that names its platform is held to it, as in any index.
        named = {"manifests": entries} if entries[0].get("platform") else document
        return entries[0]["digest"], manifests.resolve(named, fetch, platform)
    platforms = {Platform.of(field(entry, "platform", dict, {})) for entry in entries}
    if None in platforms or len(platforms) < len(entries):
        raise _several([names(entry)[0] for entry in entries])
    found = manifests.resolve({"manifests": entries}, fetch, platform)
    return manifests.digest_of(store.read("index.json") or b""), found


def _from_docker_save(
    store: Store, listing: list[Any], tag: str | None, platform: Platform | None
) -> tuple[str, Resolved]:
    def names(entry: Document) -> list[str]:
        return [*map(str, field(entry, "RepoTags", list, [])), field(entry, "Config", str)]

    entries = _tagged(listing, [names(entry) for entry in listing], tag)
    if len(entries) > 1:
        raise _several([names(entry)[0] for entry in entries])
    name = entries[0]["Config"]
    content = store.read(name)
    if content is None:
        raise BadInputError("it lacks its configuration; save the image again")
    digest = manifests.digest_of(content)
    claimed = "sha256:" + name.removesuffix(".json")[-64:]
    if manifests.DIGEST.fullmatch(claimed) and claimed != digest:
        raise BadInputError("its configuration does not match its digest")
    config = manifests.parse_json(content, "configuration")
    members, digests = field(entries[0], "Layers", list), manifests.diff_ids(config)
    if len(members) != len(digests):
        raise BadInputError(f"its manifest lists {len(members)} of its {len(digests)} layers")
    layers = tuple(
        Layer(diff_id, store.size(str(member)), str(member), diff_id=True)
        for member, diff_id in zip(members, digests, strict=True)
    )
    return digest, manifests.resolved(config, layers, platform)


def _from_skopeo_dir(store: Store, manifest: Document, platform: Platform | None) -> Resolved:
    def fetch(route: str, digest: str) -> bytes | None:
        name = digest.partition(":")[2]
        return store.read(f"{name}.manifest.json") or store.read(name)

    found = manifests.resolve(manifest, fetch, platform)
    layers = (replace(layer, member=layer.digest.partition(":")[2]) for layer in found.layers)
    return replace(found, layers=tuple(layers))


def _tagged(entries: list[Document], names: list[list[str]], tag: str | None) -> list[Document]:
    if not entries:
        raise BadInputError("it holds no image")
    if tag is None:
        return entries
    named = list(zip(entries, names, strict=True))
    chosen = [entry for entry, known in named if tag in known] or [
        entry for entry, known in named if any(n.endswith((f":{tag}", f"/{tag}")) for n in known)
    ]
    if not chosen:
        raise BadInputError(f"it has no tag '{tag}', only {', '.join(n[0] for n in names[:20])}")
    return chosen


def _several(names: list[str]) -> BadInputError:
    return BadInputError(
        f"it holds several images; add one of their names as PATH:NAME: {', '.join(names[:20])}"
    )
