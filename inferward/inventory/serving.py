"""Work out from the launch which copy of each component serves."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from inferward.domain.component import ENGINES, NATIVE_ENGINES, Component, Role, title
from inferward.domain.missing import Missing
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.import_path import ImportPath, import_path
from inferward.inventory.launch.process import Process


def choose_serving(
    components: Sequence[Component], engine: str | None, process: Process, files: FileSystem
) -> tuple[Component, ...]:
    """Mark the copies that the process provably does not use, and add what may replace them."""
    chosen = _located(components, engine, process, files) if process.located else None
    if chosen is None or not any(c.serving and c.name == engine for c in chosen):
        chosen = list(components)
    # A checkout that is on no import path was only built from.
    places = {*process.import_first, process.folder}
    installed = {c.name for c in chosen if c.role is not Role.SOURCE}
    chosen = [
        c
        for c in _one_runtime(chosen)
        if c.role is not Role.SOURCE
        or c.name not in installed
        or (c.serving and (process.located or c.location in places))
    ]
    return (*chosen, *_stand_ins(chosen, engine or leading_engine(chosen), process))


def leading_engine(components: Sequence[Component]) -> str | None:
    """For an image without a launch: the engine that it was most likely built to serve."""
    present = {c.name for c in components if c.is_engine}
    # LiteLLM is often a mere library beside a real engine.
    ranked = sorted(ENGINES, key=lambda name: name == "litellm")
    return next((name for name in ranked if name in present), None)


def version_served(components: Sequence[Component], engine: str) -> str | None:
    versions = {c.version for c in components if c.name == engine and c.serving and c.is_engine}
    return versions.pop() if len(versions) == 1 else None


def _located(
    components: Sequence[Component], engine: str | None, process: Process, files: FileSystem
) -> list[Component] | None:
    if process.python:
        path = import_path(files, process.python, process.import_first)
        # A link can put a package where no detector listed it.
        places = {c.location for c in components if c.name == engine}
        if path is None or any(
            f not in places and files.link_target(f"{f}/{engine}") for f in path.certain
        ):
            return None
        return _for_python(components, path, files, files.real_path(process.python))
    if engine in NATIVE_ENGINES and process.executable:
        return [replace(c, serving=c.serving and _runs(c, process.executable)) for c in components]
    return None


def _runs(component: Component, executable: str) -> bool:
    if component.is_engine and not component.python_package:
        paths = (component.location, *(evidence.path for evidence in component.evidence))
        # An installation's programs lie side by side, and share its libraries.
        return executable in paths or (
            posixpath.dirname(component.location) == posixpath.dirname(executable)
            and component.bundled_in is None
            and (component.name == "ollama") == executable.endswith("/ollama")
        )
    return not (component.python_package or component.name == "cpython")


def _for_python(
    components: Sequence[Component], path: ImportPath, files: FileSystem, interpreter: str | None
) -> list[Component]:
    order = {folder: rank for rank, folder in enumerate(path.certain)}
    first: dict[str, int] = defaultdict(lambda: len(order))
    for c in components:
        # A build leaves its record behind in the working folder, where it hides nothing.
        has_code = c.location.endswith("-packages") or files.is_folder(f"{c.location}/{c.name}")
        if c.serving and _is_imported(c) and c.location in order and has_code:
            first[c.name] = min(first[c.name], order[c.location])
    has_interpreter = any(c.name == "cpython" and c.location == interpreter for c in components)
    has_bindings = any(c.name == "llama-cpp-python" for c in components)

    def is_used(c: Component) -> bool:
        if _is_imported(c):
            if c.location in path.possible:
                return True
            rank = order.get(c.location, len(order) if c.location in path.last else None)
            return rank is not None and rank <= first[c.name]
        if c.name == "cpython":
            return c.location == interpreter or not has_interpreter
        # Bindings may load a system-wide libllama. Other engines are programs of their own.
        return not c.is_engine or (c.name == "llama.cpp" and has_bindings and not c.bundled_in)

    return [replace(c, serving=c.serving and is_used(c)) for c in components]


def _is_imported(component: Component) -> bool:
    """Whether `location` is a folder on an import path."""
    in_wheel = component.role is Role.RUNTIME and component.location.endswith("-packages")
    return component.python_package or component.bundled_in == "llama-cpp-python" or in_wheel


def _one_runtime(components: list[Component]) -> list[Component]:
    """torch loads its wheel's CUDA runtime, and then no other of that major version is loaded."""

    def major(component: Component) -> str:
        return (component.version or "").partition(".")[0]

    cuda = [c for c in components if c.name == "cuda" and not c.python_package]
    loaded = {major(c) for c in cuda if c.serving and _is_imported(c)}
    if any(c.serving and c.is_engine and not c.python_package for c in components):
        return components
    return [
        replace(c, serving=False)
        if c in cuda
        and loaded
        and not _is_imported(c)
        and (c.role is Role.TOOLKIT or major(c) in loaded)
        else c
        for c in components
    ]


def _stand_ins(chosen: list[Component], engine: str | None, process: Process) -> list[Component]:
    """An engine of unknown version, where the one that serves may not be the image's."""
    if engine is None:
        return []
    why = process.replaced.get(engine) or process.replaced.get("*")
    if why is None and not any(c.name == engine and c.is_engine for c in chosen):
        why = Missing(
            f"the version of {title(engine)}, which the image does not hold",
            "scan the image or folder that holds it",
        )
    note = "What serves may not come from the image."
    return [Component(engine, None, note=note, missing=why)] if why else []
