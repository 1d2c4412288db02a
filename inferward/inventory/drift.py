"""Whether an image's tag names another version of the engine than the image holds."""

import re
from collections.abc import Collection

from packaging.version import Version

from inferward.domain.deployment import Deployment, Drift
from inferward.domain.versions import parse_version
from inferward.inventory.images.reference import Reference
from inferward.inventory.images.sources import bare_name
from inferward.inventory.workloads.hints import engine_of_image

_VERSION = r"v?(\d{1,4}\.\d{1,4}(?:\.\d{1,4}(?:rc\d{1,3})?)?)(?![\d.]*\d)"


def tag_drift(deployment: Deployment, releases: Collection[Version]) -> Drift | None:
    """`releases` are the engine's. Vendors and teams put versions of their own in tags."""
    engine, reference = deployment.engine, bare_name(deployment.image.reference or "")
    parsed = Reference.parse(reference)
    copies = [copy for copy in deployment.engine_copies if copy.version and not copy.bundled_in]
    if not (engine and parsed and parsed.tag and copies) or "llm-d" in parsed.repository:
        return None
    if engine == "llama.cpp":
        named, leading = re.search(r"(?:^|[-_.])(b\d{3,6})(?![0-9a-z])", parsed.tag), None
    else:
        named = re.search(f"{engine}[-_]?{_VERSION}", parsed.tag)
        leading = re.match(f"(?:main-)?{_VERSION}", parsed.tag)
    match = named or leading
    tagged = parse_version(engine, match[1]) if match else None
    held = [version for copy in copies if (version := parse_version(engine, copy.version))]
    if not (match and tagged and held) or any(_fits(tagged, version) for version in held):
        return None
    is_engines = engine_of_image(reference) == engine and tagged.major == held[0].major
    if named or ((is_engines or tagged in releases) and not copies[0].vendor_build):
        return Drift(match[1], str(copies[0].version))
    return None


def _fits(tagged: Version, held: Version) -> bool:
    """A tag may name a whole line, as `0.31` does."""
    is_line = len(tagged.release) == 2
    same = held.release[: len(tagged.release)] == tagged.release
    return same and (is_line or (held.pre == tagged.pre and not held.is_devrelease))
