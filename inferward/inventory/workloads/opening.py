"""Open the files that a workload runs."""

from dataclasses import replace

from inferward.domain.errors import BadInputError, InferwardError
from inferward.inventory.images.image import Image
from inferward.inventory.images.layer import Request
from inferward.inventory.images.manifests import Platform
from inferward.inventory.images.reference import Reference
from inferward.inventory.images.sources import Opened, Sources
from inferward.inventory.workloads.workload import ImageChoice, Store


def open_choice(choice: ImageChoice, sources: Sources, request: Request) -> Opened:
    """Never a path: a folder here that is called like the image is not that image."""
    if choice.platform:
        sources = replace(sources, platform=Platform.parse(choice.platform))
    if choice.opener:
        return choice.opener.open(sources, request)
    errors: dict[Store, InferwardError] = {}
    for store in choice.stores:
        try:
            image = _from(store, choice, sources)
        except InferwardError as error:
            errors[store] = error
        else:
            return sources.merged(image, choice.reference or "", request)
    # Most machines have no engine, or not this image in it, so the registry's cause tells more.
    raise errors.get(Store.REGISTRY) or errors[Store.ENGINE]


def pinned_digest(choice: ImageChoice) -> str | None:
    """What is known of the image's identity without reading it."""
    reference = Reference.parse(choice.pinned or choice.reference or "")
    return (reference and reference.digest) or choice.image_id


def _from(store: Store, choice: ImageChoice, sources: Sources) -> Image:
    name = choice.pinned or choice.reference or ""
    if store is Store.ENGINE:
        return sources.from_engine(choice.image_id or name)
    image = sources.from_registry(name, choice.credentials)
    if choice.pinned or choice.image_id in (None, image.config.digest, image.identity.digest):
        return image
    raise BadInputError(
        f"the tag no longer points to the image that runs ({(choice.image_id or '')[:19]}); "
        "scan on the machine that holds it, or pass a copy with --image"
    )
