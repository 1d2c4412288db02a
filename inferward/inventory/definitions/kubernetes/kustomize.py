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
from inferward.inventory.definitions.kubernetes.images import repository_of
from inferward.inventory.definitions.kubernetes.resources import Resource, strings
from inferward.inventory.launch.volume_files import LocalFiles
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
    for folder in {file.path.parent for file in files if file.path}:
        if _normal(folder) not in builds and (beside := _kustomization_in(folder)):
            builds[_normal(folder)] = beside
    result, generated = list(resources), []
    for folder, file in builds.items():
        body = table(file.documents[0])
        if not any(body.get(key) for key in _CHANGES):
            continue
        settle = f"scan the output of `kustomize build {os.path.dirname(file.name) or '.'}`"
        found.warnings.append(f"{file.name} changes or adds objects, and was not applied: {settle}")
        why = Missing(f"what {file.name} changes", settle)
        reach, targets = set(_reach(folder, body, set())), list(_targets(folder, body))
        images = {repository_of(text(each, "name") or ""): why for each in items(body, "images")}
        for at, each in enumerate(result):
            if paths[each.file or ""] in reach:
                is_patched = any(target.holds(each) for target in targets)
                patched = each.patched or (why if is_patched else None)
                result[at] = replace(each, patched=patched, retagged={**images, **each.retagged})
        generated += [
            Resource(kind, {"metadata": {"name": text(each, "name")}}, file.name, why)
            for key, kind in _GENERATORS.items()
            for each in items(body, key)
        ]
    return result + generated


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
    entries += [text(e, "path") or text(e) or "" for key in _PATCHES for e in items(body, key)]
    for path in (_normal(folder / entry) for entry in entries if _is_path(entry)):
        yield path
        if (real := os.path.realpath(path)) not in seen and (inner := _kustomization_in(path)):
            seen.add(real)
            yield from _reach(path, table(inner.documents[0]), seen)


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
