"""Every installed Python package. SGLang and LiteLLM are among them; vLLM has its own detector."""

from collections import defaultdict
from collections.abc import Iterator

from inferward.domain.component import ENGINES, NOT_ON_PYPI, Component, title
from inferward.domain.missing import Missing
from inferward.domain.versions import parse_version
from inferward.inventory.detectors import distributions as records
from inferward.inventory.detectors.detector import Contents, Detector
from inferward.inventory.detectors.distributions import Distribution
from inferward.inventory.images.filesystem import FileSystem

#: Past this many commits from its tag, a build came from a clone whose tags were stale.
_MAX_DISTANCE = 2500


def is_telling(version: str | None) -> bool:
    """False for an engine's placeholder versions, which would otherwise read as very old or new."""
    parsed = parse_version("", version)
    if parsed is None or not any(parsed.release) or parsed.major >= 20:
        return False
    untagged = (parsed.major, parsed.minor, parsed.micro) <= (0, 1, 0)
    return parsed.dev is None or not (untagged or parsed.dev > _MAX_DISTANCE)


def useless_version(name: str, version: str | None) -> Missing:
    said = f", which calls itself {version}" if version else ""
    return Missing(
        f"the version of this {title(name)} build{said}",
        "build it from a clone with upstream's tags, or install a numbered release",
    )


def current_records(files: FileSystem, rivals: list[Distribution]) -> list[Distribution]:
    """Of several records in one folder, the one written in the same layer as the code; else all."""
    code = f"{rivals[0].location}/{rivals[0].name.replace('-', '_')}/__init__.py"
    layer = files.evidence(code).layer
    beside = [d for d in rivals if layer and files.evidence(d.metadata).layer == layer]
    return beside or rivals


def _detect(contents: Contents) -> Iterator[Component]:
    files = contents.files
    groups: dict[tuple[str, str], list[Distribution]] = defaultdict(list)
    for distribution in records.distributions(files):
        if distribution.name != "vllm":
            groups[distribution.name, distribution.location].append(distribution)
    for (name, location), rivals in sorted(groups.items()):
        current = current_records(files, rivals) if len(rivals) > 1 else rivals
        for found in {d.version: d for d in sorted(rivals, key=current.__contains__)}.values():
            is_engine = name in ENGINES and name not in NOT_ON_PYPI
            known = found.version is not None and (is_telling(found.version) or not is_engine)
            yield Component(
                name,
                found.version if known else None,
                (files.evidence(found.metadata),),
                serving=found in current,
                location=location,
                python_package=True,
                note=None if found in current else "A stale record: a later layer has the code.",
                missing=None if known else useless_version(name, found.version),
            )


DETECTOR = Detector(records.READERS, _detect)
