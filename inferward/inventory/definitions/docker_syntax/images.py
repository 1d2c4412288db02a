"""Where Docker takes a container's image from."""

from inferward.domain.missing import Missing
from inferward.inventory.launch.shell.state import Field
from inferward.inventory.workloads.workload import ImageChoice, Store

_LOCAL_FIRST = (Store.ENGINE, Store.REGISTRY)
_PULLED_AGAIN = ("always", "newer", "refresh", "daily", "weekly", "every_")


def image_choice(written: Field, pull: Field | None, platform: Field | None) -> ImageChoice:
    word, policy = written.word, pull.word.text if pull else ""
    stores: tuple[Store, ...] = _LOCAL_FIRST
    # Podman puts `localhost/` before the name of an image that was built here.
    if policy in ("never", "build") or word.text.startswith("localhost/"):
        stores = (Store.ENGINE,)
    elif policy.startswith(_PULLED_AGAIN):
        stores = _LOCAL_FIRST[::-1]
    why = word.missing or (platform.word.missing if platform else None)
    return ImageChoice(
        word.text,
        stores,
        platform=(platform.known or None) if platform else None,
        missing=why and Missing(f"which image runs: {why.what}", f"{why.settle}, or give --image"),
    )
