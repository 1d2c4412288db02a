"""Which real release to move to."""

from collections.abc import Iterator, Sequence

from packaging.version import Version

from inferward.domain.advisory import Advisory, Catalogue
from inferward.domain.finding import Finding, Upgrade
from inferward.domain.versions import parse_version


def known_releases(catalogue: Catalogue, product: str) -> dict[Version, str]:
    """Oldest first. A product with no list of its own has the releases that its fixes name."""
    names = catalogue.releases.get(product, ())
    own = [a for a in catalogue.advisories if a.product == product and (a.rule_file or not names)]
    fixes = [span.fixed for advisory in own for span in advisory.affected if span.fixed]
    parsed = {v: name for name in (*fixes, *names) if (v := parse_version(product, name))}
    return {version: parsed[version] for version in sorted(parsed) if not version.is_prerelease}


def upgrades(findings: Sequence[Finding], catalogue: Catalogue) -> Iterator[Upgrade]:
    """One for each component in use that has a finding with a fix, whatever its verdict."""
    in_use = [f for f in findings if f.component.serving or f.verdict.is_open]
    for product in dict.fromkeys(f.advisory.product for f in in_use):
        own = [f for f in in_use if f.advisory.product == product]
        if (own[0].leads or any(f.verdict.is_open for f in own)) and (
            upgrade := _upgrade(product, own, catalogue)
        ):
            yield upgrade


def _upgrade(product: str, findings: list[Finding], catalogue: Catalogue) -> Upgrade | None:
    fixable = [f.advisory for f in findings if f.fixed_in]
    versions = [v for f in findings if (v := parse_version(product, f.component.version))]
    advisories = [a for a in catalogue.advisories if a.product == product and not a.withdrawn]
    releases = known_releases(catalogue, product)

    def holding(version: Version) -> list[Advisory]:
        return [advisory for advisory in advisories if advisory.affects(version) is not False]

    # Starting from the highest fix keeps an unknown version from being sent to an ancient release.
    floor = max(filter(None, (parse_version(product, f.fixed_in) for f in findings)), default=None)
    enough = [
        version
        for version in releases
        if floor is not None
        and version >= floor
        and all(version > current for current in versions)
        and not any(a.affects(version) is not False and a.fixed_in(version) for a in fixable)
    ]
    if not enough:
        return None
    clean = next((v for v in enough if not any(a.fixed_in(v) for a in holding(v))), enough[0])
    left = holding(clean)
    brings = tuple(a.id for a in holding(enough[0]) if a not in left)
    component = findings[0].component
    return Upgrade(
        product,
        component.version,
        releases[clean],
        clears=tuple(f.advisory.id for f in findings if f.advisory not in left),
        left=tuple(advisory.id for advisory in left),
        nearer=releases[enough[0]] if clean != enough[0] else None,
        nearer_brings=brings,
        bundled_in=component.bundled_in,
    )
