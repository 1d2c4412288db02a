"""What a kustomization may change in the manifests that it builds on. Nothing is applied here."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from inferward.domain.missing import Missing
from inferward.domain.text import decode
from inferward.inventory.definitions.definition import Definition
from inferward.inventory.definitions.documents import items, table, text
from inferward.inventory.definitions.kubernetes.resources import Resource, strings
from inferward.inventory.launch.volume_files import LocalFiles
from inferward.inventory.workloads.hints import repository_of
from inferward.inventory.workloads.workload import Found

_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_PATCHES = ("patches", "patchesStrategicMerge", "patchesJson6902")
_GENERATORS = {"configMapGenerator": "ConfigMap", "secretGenerator": "Secret"}
#: These may change any object.
_SWEEPING = ("transformers", "components", "vars")
_CHANGES = (
    *_PATCHES,
    *_GENERATORS,
    *_SWEEPING,
    "replacements",
    "images",
    "generators",
    "helmCharts",
)


@dataclass(frozen=True)
class _Target:
    """None stands for any."""

    kind: str | None = None
    name: str | None = None

    def holds(self, resource: Resource) -> bool:
        # A name may be a pattern, and may carry the prefix or suffix that a base gave it.
        is_named = not self.name or resource.name in self.name or re.search(r"[*+|?[]", self.name)
        is_kind = self.kind in (None, resource.kind) or not re.fullmatch(r"\w+", self.kind or "")
        return bool(is_named and is_kind)


def is_kustomization(file: Definition) -> bool:
    if os.path.basename(file.name) in _NAMES:
        return any(isinstance(each, dict) for each in file.documents)
    versions = [text(each, "apiVersion") or "" for each in file.documents]
    return len(versions) == 1 and versions[0].startswith("kustomize.config.k8s.io/")


def marked(
    resources: Sequence[Resource], files: Sequence[Definition], found: Found
) -> list[Resource]:
    """The resources with what may change them, and a stand-in for each one that is generated."""
    paths = {file.name: _normal(file.path or Path(file.name)) for file in files}
    builds = {paths[file.name].parent: file for file in files if is_kustomization(file)}
    scanned = {*paths.values(), *builds}
    for folder in sorted({file.path.parent for file in files if file.path}):
        if _normal(folder) not in builds and (beside := _kustomization_in(folder)):
            builds[_normal(folder)] = beside
    by_path: dict[Path, list[Resource]] = {}
    for each in resources:
        by_path.setdefault(paths[each.file or ""], []).append(each)
    generated, unapplied = [], []
    for folder, file in builds.items():
        body = table(file.documents[0])
        reach = set(_reach(folder, body, set()))
        is_changing = any(body.get(key) for key in _CHANGES)
        # One that was not scanned itself matters only for the files that were.
        if (
            (is_changing or reach - scanned)
            if folder in scanned
            else (is_changing and reach & scanned)
        ):
            unapplied.append(file.name)
            settle = f"scan the output of `kustomize build {os.path.dirname(file.name) or '.'}`"
            why = Missing(f"what {file.name} changes", settle)
            generated += _mark(
                folder,
                body,
                why,
                {path: by_path[path] for path in reach if path in by_path},
                file.name,
            )
    if unapplied:
        more = f" and {len(unapplied) - 1} more" if unapplied[1:] else ""
        found.warnings.append(
            f"What {unapplied[0]}{more} would change or add was not applied: "
            "scan the output of `kustomize build`"
        )
    return [*(each for listed in by_path.values() for each in listed), *generated]


def _mark(
    folder: Path,
    body: Mapping[str, Any],
    why: Missing,
    reached: Mapping[Path, list[Resource]],
    name: str,
) -> list[Resource]:
    """Marks those in `reached`, and returns the stand-ins."""
    targets, patches = list(_targets(folder, body)), set(_patch_files(folder, body))
    images = {repository_of(text(each, "name") or ""): why for each in items(body, "images")}
    for path, listed in reached.items():
        for at, each in enumerate(listed):
            is_patched = path in patches or any(target.holds(each) for target in targets)
            patched = each.patched or (why if is_patched else None)
            listed[at] = replace(each, patched=patched, retagged={**images, **each.retagged})
    return [
        Resource(kind, {"metadata": {"name": text(each, "name")}}, name, why)
        for key, kind in _GENERATORS.items()
        for each in items(body, key)
    ]


def _normal(path: Path) -> Path:
    return Path(os.path.abspath(path))


def _loaded(path: Path) -> Definition | None:
    content = LocalFiles(path).read("")
    return Definition(str(path), decode(content), path) if isinstance(content, bytes) else None


def _kustomization_in(folder: Path) -> Definition | None:
    files = (_loaded(folder / name) for name in _NAMES)
    return next((file for file in files if file and is_kustomization(file)), None)


def _reach(folder: Path, body: Mapping[str, Any], seen: set[str]) -> Iterator[Path]:
    """The files that a build reads, its patches among them."""
    entries = [each for key in ("resources", "bases", "components") for each in strings(body, key)]
    yield from _patch_files(folder, body)
    for path in (_normal(folder / entry) for entry in entries if _is_path(entry)):
        yield path
        if (real := os.path.realpath(path)) not in seen and (inner := _kustomization_in(path)):
            seen.add(real)
            yield from _reach(path, table(inner.documents[0]), seen)


def _patch_files(folder: Path, body: Mapping[str, Any]) -> Iterator[Path]:
    entries = (text(each, "path") or text(each) or "" for k in _PATCHES for each in items(body, k))
    return (_normal(folder / entry) for entry in entries if _is_path(entry))


def _is_path(entry: str) -> bool:
    return bool(re.fullmatch(r"[^\n\0]{1,1000}", entry))


def _targets(folder: Path, body: Mapping[str, Any]) -> Iterator[_Target]:
    if any(body.get(key) for key in _SWEEPING):
        yield _Target()
    for key, kind in _GENERATORS.items():
        yield from (_Target(kind, text(each, "name")) for each in items(body, key))
    for replacement in items(body, "replacements"):
        for each in items(replacement, "targets") or [None]:
            yield _Target(text(each, "select", "kind"), text(each, "select", "name"))
    for patch in (each for key in _PATCHES for each in items(body, key)):
        if target := table(patch, "target"):
            yield _Target(text(target, "kind"), text(target, "name"))
            continue
        written = text(patch, "path") or text(patch, "patch") or text(patch) or ""
        file = _loaded(folder / written) if _is_path(written) else Definition("a patch", written)
        for each in (file and file.documents) or [None]:
            yield _Target(text(each, "kind"), text(each, "metadata", "name"))
