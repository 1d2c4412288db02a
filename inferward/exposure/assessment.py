"""The core's one entrance: a deployment and the catalogue in, findings and a plan out."""

from collections import defaultdict
from collections.abc import Sequence

from inferward.domain.advisory import Catalogue
from inferward.domain.deployment import Deployment
from inferward.domain.finding import Assessment, Finding, NextInput, Plan
from inferward.domain.missing import Missing
from inferward.domain.versions import parse_version
from inferward.exposure.launch_changes import launch_changes
from inferward.exposure.upgrades import known_releases, upgrades
from inferward.exposure.verdicts import find


def assess(deployment: Deployment, catalogue: Catalogue) -> Assessment:
    findings = find(deployment, catalogue.advisories)
    moves = tuple(upgrades(deployment, findings, catalogue))
    cleared = {(move.component, name) for move in moves for name in move.clears}
    plan = Plan(
        moves,
        tuple(launch_changes(deployment, findings)),
        _next_input(findings),
        no_fix=tuple(
            f.advisory.id
            for f in findings
            if f.verdict.is_open and (f.advisory.product, f.advisory.id) not in cleared
        ),
    )
    engine = deployment.engine or ""
    releases = known_releases(catalogue, engine)
    versions = [parse_version(engine, copy.version) for copy in deployment.engine_copies]
    oldest = min(filter(None, versions), default=None) if all(versions) else None
    return Assessment(
        deployment,
        findings,
        plan,
        _past_last_affected(deployment, catalogue, findings),
        releases_behind=sum(v > oldest for v in releases) if oldest and releases else None,
        newest_release=releases[max(releases)] if releases else None,
    )


def _next_input(findings: Sequence[Finding]) -> NextInput | None:
    waiting: dict[Missing, list[Finding]] = defaultdict(list)
    for finding in findings:
        for missing in finding.missing:
            waiting[missing].append(finding)

    def worth(missing: Missing) -> tuple[int, int]:
        own = waiting[missing]
        return sum(f.leads for f in own), sum(len(f.missing) == 1 for f in own)

    if not waiting:
        return None
    best = max(waiting, key=worth)
    return NextInput(best, tuple(f.advisory.id for f in waiting[best]), worth(best)[1])


def _past_last_affected(
    deployment: Deployment, catalogue: Catalogue, findings: Sequence[Finding]
) -> tuple[str, ...]:
    found = {(f.advisory.product, f.advisory.id) for f in findings}
    versions = defaultdict(list)
    for component in deployment.components:
        if component.serving and component.is_product:
            versions[component.name].append(parse_version(component.name, component.version))
    return tuple(
        advisory.id
        for advisory in catalogue.advisories
        if (advisory.product, advisory.id) not in found
        and not (advisory.withdrawn or advisory.malicious or advisory.fixed_in(None))
        and any(
            version and span.is_past_last_affected(advisory.product, version)
            for version in versions.get(advisory.product, ())
            for span in advisory.affected
        )
    )
