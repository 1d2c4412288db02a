"""The copies of llama.cpp inside llama-cpp-python and Ollama."""

import re
from collections.abc import Iterator

from inferward.domain.component import Component
from inferward.domain.versions import parse_version
from inferward.inventory.detectors import llama_builds, llama_files, ollama
from inferward.inventory.detectors.detector import Contents, Detector
from inferward.inventory.detectors.llama_dating import date_pinned
from inferward.inventory.detectors.llama_files import Installation, installations

_PATCHED = "Ollama patches this copy, so it may hold fixes that the build lacks"


def detect(contents: Contents) -> Iterator[Component]:
    carriers = _carriers(contents)
    found = installations(contents.files) if carriers else []
    for carrier in carriers:
        own = [binaries for binaries in found if _carries(carrier, binaries)]
        if carrier.python_package and not own and _links_condas(contents, carrier, found):
            continue
        yield _copy(contents, carrier, _main(own))


def is_bundled(contents: Contents, binaries: Installation) -> bool:
    return any(_carries(carrier, binaries) for carrier in _carriers(contents))


def _carriers(contents: Contents) -> list[Component]:
    bindings = [c for c in contents.components if c.python_package and c.name == "llama-cpp-python"]
    return [*bindings, *ollama.detect(contents)]


def _carries(carrier: Component, binaries: Installation) -> bool:
    path = binaries[0].path
    if carrier.python_package:
        # The wheel leaves a second set of libraries in site-packages/lib.
        inside = re.escape(carrier.location) + r"/(llama_cpp|lib|lib64|bin)/"
        return bool(re.match(inside, path)) and binaries[0].name != "llama-server"
    prefix = re.sub(r"(/bin)?/[^/]*$", "", carrier.location)
    return bool(re.match(re.escape(prefix) + r"/lib(64)?/ollama/", path))


def _links_condas(contents: Contents, carrier: Component, found: list[Installation]) -> bool:
    """conda-forge builds the bindings against the environment's own llama.cpp package."""
    prefix = carrier.location.rpartition("/lib/")[0]
    return contents.files.is_folder(f"{prefix}/conda-meta") and any(
        binary.path.startswith(f"{prefix}/lib/libllama.so") for each in found for binary in each
    )


def _main(own: list[Installation]) -> Installation:
    """Ollama's llama-server, or the libraries that the bindings load."""
    return min(
        own, key=lambda i: ("/llama_cpp/" not in i[0].path, not i[0].is_executable), default=()
    )


def _is_patched(carrier: Component) -> bool:
    """From 0.30.0 Ollama runs upstream's llama-server."""
    version = parse_version(carrier.name, carrier.version)
    return not carrier.python_package and version is not None and version.release < (0, 30)


def _copy(contents: Contents, carrier: Component, binaries: Installation) -> Component:
    release = (carrier.version or "").partition("+")[0]
    dating = date_pinned(binaries, *llama_builds.pin_of(carrier.name, release))
    notes = [dating.note, _PATCHED if _is_patched(carrier) else None]
    return Component(
        "llama.cpp",
        dating.version,
        (*carrier.evidence[:1], *(contents.files.evidence(binary.path) for binary in binaries)),
        location=carrier.location,
        bundled_in=carrier.name,
        commit=dating.commit,
        note="; ".join(filter(None, notes)) or None,
        missing=dating.missing,
    )


DETECTOR = Detector((llama_files.READER, *ollama.DETECTOR.readers), detect)
