"""Which real release to move to."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from packaging.version import Version

from inferward.domain.advisory import Advisory, Catalogue
from inferward.domain.deployment import Deployment
from inferward.domain.finding import Finding, Upgrade
from inferward.domain.versions import parse_version
from inferward.exposure.verdicts import find


def known_releases(catalogue: Catalogue, product: str) -> dict[Version, str]:
    """Oldest first. A product with no list of its own has the releases that its fixes name."""
    names = catalogue.releases.get(product, ())
    own = [a for a in catalogue.advisories if a.product == product and (a.rule_file or not names)]
    fixes = [span.fixed for advisory in own for span in advisory.affected if span.fixed]
    parsed = {v: name for name in (*fixes, *names) if (v := parse_version(product, name))}
    return {version: parsed[version] for version in sorted(parsed) if not version.is_prerelease}


def upgrades(
    deployment: Deployment, findings: Sequence[Finding], catalogue: Catalogue
) -> Iterator[Upgrade]:
    """For the engine, wherever a fix exists; for another component, where it closes something."""
    in_use = [f for f in findings if f.component.serving or f.verdict.is_open]
    for product in dict.fromkeys(f.advisory.product for f in in_use):
        own = [f for f in in_use if f.advisory.product == product]
        worth_it = own[0].leads or any(f.verdict.is_open and f.fixed_in for f in own)
        if worth_it and (upgrade := _upgrade(deployment, own, catalogue)):
            yield upgrade


def _upgrade(
    deployment: Deployment, findings: list[Finding], catalogue: Catalogue
) -> Upgrade | None:
    component = findings[0].component
    product = component.name
    advisories = [a for a in catalogue.advisories if a.product == product and not a.withdrawn]
    releases = known_releases(catalogue, product)
    current = [v for f in findings if (v := parse_version(product, f.component.version))]
    fixes = [v for f in findings if (v := parse_version(product, f.fixed_in))]

    def fixable_at(version: Version, among: Iterable[Advisory]) -> tuple[str, ...]:
        return tuple(a.id for a in among if a.affects(version) is not False and a.fixed_in(version))

    enough = [
        version
        for version in (releases if fixes else ())
        if version >= max(fixes)
        and all(version > each for each in current)
        and not fixable_at(version, (f.advisory for f in findings))
    ]
    if not enough:
        return None
    clean = next((v for v in enough if not fixable_at(v, advisories)), enough[0])
    others = (c for c in deployment.components if c.name != product)
    upgraded = replace(component, version=releases[clean], missing=None, serving=True, fixes=())
    after = find(replace(deployment, components=(upgraded, *others)), advisories)
    remaining = {f.advisory.id for f in after}
    return Upgrade(
        product,
        component.version,
        releases[clean],
        clears=tuple(f.advisory.id for f in findings if f.advisory.id not in remaining),
        left=tuple(f.advisory.id for f in after if f.verdict.is_open),
        nearer=releases[enough[0]] if clean != enough[0] else None,
        nearer_brings=fixable_at(enough[0], advisories) if clean != enough[0] else (),
        bundled_in=component.bundled_in,
    )
