"""Every detector, in the order in which they run."""

from collections.abc import Mapping

from inferward.domain.component import Component
from inferward.inventory.detectors import (
    cpython,
    cuda,
    ghostscript,
    llama_bundled,
    llama_cpp,
    ollama,
    python_packages,
    system_packages,
    tgi,
    triton,
    vllm,
)
from inferward.inventory.detectors.detector import Contents
from inferward.inventory.images.filesystem import FileSystem

DETECTORS = (
    python_packages.DETECTOR,
    vllm.DETECTOR,
    llama_cpp.DETECTOR,
    llama_bundled.DETECTOR,
    ollama.DETECTOR,
    tgi.DETECTOR,
    triton.DETECTOR,
    cpython.DETECTOR,
    cuda.DETECTOR,
    ghostscript.DETECTOR,
)

READERS = tuple(
    dict.fromkeys((*system_packages.READERS, *(r for d in DETECTORS for r in d.readers)))
)


def detect_components(files: FileSystem, env: Mapping[str, str]) -> tuple[Component, ...]:
    found: tuple[Component, ...] = ()
    for detector in DETECTORS:
        found += tuple(detector.detect(Contents(files, env, found)))
    return found
