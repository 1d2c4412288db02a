"""An advisory, its sources and its conditions, in words."""

from collections.abc import Sequence

from inferward.domain.advisory import Advisory, Provenance
from inferward.domain.component import title
from inferward.domain.condition import AllOf, AnyOf, Condition, Feature, walk
from inferward.domain.phrases import phrase
from inferward.reports.terminal import Page

_EVIDENCE = {
    Provenance.PRIMARY: "a primary record (CVE, GHSA, PYSEC or NVD) was read",
    Provenance.SECONDARY: "third parties' summaries only",
}


def render_explanation(advisories: Sequence[Advisory], page: Page, *, everything: bool) -> str:
    for advisory in advisories:
        page.heading(f"{advisory.id}: {advisory.title}")
        page.blank()
        for label, text in _facts(advisory):
            if text:
                page.row([(label, 9, "cyan")], text)
        _write_conditions(page, advisory, everything)
        if advisory.sources:
            page.heading("Sources")
        for source in advisory.sources:
            page.line(source, 2)
    return str(page)


def _facts(advisory: Advisory) -> list[tuple[str, str | None]]:
    score = f" ({advisory.score})" if advisory.score is not None else ""
    uncertain = "; ".join(map(str, advisory.uncertain))
    no_range = None if advisory.uncertain else "not established, so every version is unknown"
    return [
        ("Product", title(advisory.product)),
        ("Aliases", ", ".join(advisory.aliases)),
        ("Severity", f"{advisory.severity}{score}"),
        ("Impact", advisory.impact),
        ("Published", str(advisory.published or "")),
        ("Affected", "; ".join(map(str, advisory.affected)) or no_range),
        (
            "Uncertain",
            uncertain.replace("every", "every other") if advisory.affected else uncertain,
        ),
        (
            "Fixed in",
            ", ".join(s.fixed for s in advisory.affected if s.fixed)
            or advisory.fixed_in(None)
            or "no fix is known",
        ),
        ("KEV", f"listed as exploited since {advisory.kev}" if advisory.kev else None),
        ("Malicious", "the release itself is the attack" if advisory.malicious else None),
        ("Withdrawn", advisory.withdrawn),
        ("Evidence", advisory.provenance and _EVIDENCE[advisory.provenance]),
        ("Note", advisory.note),
        ("Your rule", advisory.rule_file),
    ]


def _write_conditions(page: Page, advisory: Advisory, everything: bool) -> None:
    conditions = [
        ("The flawed code is in use when", advisory.active, "not exposed"),
        ("An attacker can reach it when", advisory.reachable, "mitigated"),
    ]
    page.heading("Condition")
    for lead, condition, otherwise in conditions:
        if condition is not None:
            page.line(f"{lead} {phrase(condition)}. Otherwise it is {otherwise}.", 2)
    if not advisory.has_condition:
        page.line("None is known: every version in range is exposed.", 2)
    if advisory.basis:
        page.line(f"Basis: {advisory.basis}", 2, "dim")
    named = [c for _, condition, _ in conditions if condition for c in walk(condition, everything)]
    features = {part.name: part for part in named if isinstance(part, Feature)}
    for feature in features.values():
        page.heading(f"Feature {feature.name}: {feature.if_true}")
        _write_tree(page, feature.when, 2)
        page.line(f"Basis: {feature.basis}", 2, "dim")
    if features and not everything:
        page.heading("--all also defines the features that these are made of.", "dim")


def _write_tree(page: Page, condition: Condition, indent: int, bullet: str = "when") -> None:
    if not isinstance(condition, AllOf | AnyOf) or (bullet == "-" and len(phrase(condition)) < 160):
        page.line(f"{bullet} {phrase(condition)}", indent)
        return
    page.line(f"{bullet} {'all' if isinstance(condition, AllOf) else 'any'} of:", indent)
    for part in condition.parts:
        _write_tree(page, part, indent + 2, "-")
