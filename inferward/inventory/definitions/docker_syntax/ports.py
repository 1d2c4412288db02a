"""Published ports, in the short form: `[[ADDRESS:]PUBLISHED:]CONTAINER[/PROTOCOL]`."""

from inferward.domain.origin import Place
from inferward.domain.surroundings import Port
from inferward.inventory.definitions.docker_syntax.cutting import cut, settings_of
from inferward.inventory.launch.shell.state import Field

ALL_ADDRESSES = "0.0.0.0"


def published_port(written: Field, place: Place | None) -> Port:
    if "target" in (long := settings_of(written)):
        texts = {key: value.word.text for key, value in long.items()}
        protocol, published = texts.get("protocol", "tcp"), texts.get("published", "any")
        return Port(texts["target"], protocol, None, published, ALL_ADDRESSES, place)
    *outside, inside = cut(written, ":")
    container, *protocols = (piece.word.text for piece in cut(inside, "/", 1))
    *address, published = [piece.word.text for piece in outside] or [""]
    return Port(
        container,
        protocols[0].lower() if protocols else "tcp",
        published=published if published not in ("", "0") else "any",
        address=":".join(address).strip("[]") or ALL_ADDRESSES,
        place=place,
    )


def exposed_port(written: Field, place: Place | None) -> Port:
    container, *protocols = (piece.word.text for piece in cut(written, "/", 1))
    return Port(container, protocols[0].lower() if protocols else "tcp", place=place)
