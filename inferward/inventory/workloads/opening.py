"""Open the files that a workload runs."""

from dataclasses import dataclass, replace

from inferward.domain.errors import BadInputError, InferwardError
from inferward.inventory.images.image import Image
from inferward.inventory.images.layer import Request
from inferward.inventory.images.manifests import Platform
from inferward.inventory.images.reference import Reference
from inferward.inventory.images.sources import (
    ENGINE_PREFIX,
    REGISTRY_PREFIX,
    Opened,
    Sources,
    image_name,
    stable_name,
)
from inferward.inventory.workloads.hints import repository_of
from inferward.inventory.workloads.workload import ImageChoice, Store


@dataclass(frozen=True)
class Stored:
    image: Image
    store: Store
    #: Where it may not be the image that would run, a sentence that says why.
    caveat: str | None = None


def open_choice(
    choice: ImageChoice, sources: Sources, request: Request
) -> tuple[Opened, str | None]:
    """With its caveat. Never a path: a folder that is called like the image is not that image."""
    if choice.opener:
        return choice.opener.open(sources, request), None
    found = find_image(choice, sources)
    return sources.merged(found.image, choice.reference or "", request), found.caveat


def find_image(choice: ImageChoice, sources: Sources) -> Stored:
    """Reads no layer."""
    if choice.platform:
        sources = replace(sources, platform=Platform.parse(choice.platform))
    errors: dict[Store, InferwardError] = {}
    for store in choice.stores:
        try:
            image = _from(store, choice, sources)
        except InferwardError as error:
            errors[store] = error
            continue
        if Store.REGISTRY not in errors or pinned_digest(choice):
            return Stored(image, store)
        local = f"{choice.reference} was read from this machine's engine, whose copy may be stale"
        return Stored(image, store, f"{local}: {errors[Store.REGISTRY]}.")
    # Most machines have no engine, or not this image in it, so the registry's cause tells more.
    raise errors.get(Store.REGISTRY) or errors[Store.ENGINE]


def choice_of(target: str) -> ImageChoice:
    """For a target that is no path, as `Sources.open` looks for it."""
    only = {ENGINE_PREFIX: Store.ENGINE, REGISTRY_PREFIX: Store.REGISTRY}
    stores = tuple(store for prefix, store in only.items() if target.startswith(prefix))
    return ImageChoice(image_name(target), stores or (Store.ENGINE, Store.REGISTRY))


def pinned_digest(choice: ImageChoice) -> str | None:
    """What is known of the image's identity without reading it."""
    reference = Reference.parse(choice.pinned or choice.reference or "")
    return (reference and reference.digest) or choice.image_id


def _from(store: Store, choice: ImageChoice, sources: Sources) -> Image:
    name = choice.pinned or choice.reference or ""
    if store is Store.ENGINE:
        return sources.from_engine(choice.image_id or name)
    try:
        image = sources.from_registry(name, choice.credentials)
    except InferwardError:
        # A node names the first repository that it saw the digest in, which may be another's.
        own = f"{repository_of(choice.reference or '')}@{pinned_digest(choice)}"
        if not (choice.pinned and choice.reference) or stable_name(own) == stable_name(name):
            raise
        image = sources.from_registry(own, choice.credentials)
    if choice.pinned or choice.image_id in (None, image.config.digest, image.identity.digest):
        return image
    raise BadInputError(
        f"the tag no longer points to the image that runs ({(choice.image_id or '')[:19]}); "
        "scan on the machine that holds it, or pass a copy with --image"
    )
