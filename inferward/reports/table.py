"""The report for people: a summary, what is exposed, the rest folded, and a plan."""

import json
from collections import Counter
from collections.abc import Sequence
from datetime import date

from inferward.domain.advisory import Severity
from inferward.domain.component import Component, title
from inferward.domain.deployment import Deployment
from inferward.domain.finding import Assessment, Finding, Verdict
from inferward.domain.missing import Missing
from inferward.domain.report import Report
from inferward.reports.plan_text import write_plan
from inferward.reports.terminal import Page, counted

#: How many exposed findings are spelled out. Critical and high ones are never folded.
_SHOWN = 10
_SEVERITY_STYLES = {Severity.CRITICAL: "bold red", Severity.HIGH: "red", Severity.MEDIUM: "yellow"}
_VERDICT_STYLES = {Verdict.EXPOSED: "bold red", Verdict.UNKNOWN: "bold yellow"}


def render_table(report: Report, page: Page, today: date, *, everything: bool = False) -> str:
    for assessment in report.assessments:
        _write_deployment(page, assessment, everything)
    if report.skipped:
        page.heading("Skipped", "bold red")
        for skipped in report.skipped:
            page.line(f"{skipped.target}: {skipped.reason}", 2)
    if report.warnings:
        page.heading("Warnings", "bold yellow")
        for warning in report.warnings:
            page.line(warning, 2)
    age = counted(max(0, (today - report.catalogue_as_of).days), "day")
    page.heading(
        f"Advisory data: the built-in catalogue of {report.catalogue_as_of}, {age} old. "
        "`inferward explain ID` shows an advisory.",
        "dim",
    )
    return str(page)


def _write_deployment(page: Page, assessment: Assessment, everything: bool) -> None:
    deployment = assessment.deployment
    leading = [f for f in assessment.findings if f.leads]
    others = [f for f in assessment.findings if not f.leads]
    worst = min((f.verdict for f in leading), key=lambda verdict: verdict.rank, default=None)
    page.heading(
        _summary(deployment, leading) + _beside(others),
        _VERDICT_STYLES.get(worst or Verdict.MITIGATED, "bold"),
    )
    page.blank()
    _write_inventory(page, assessment, everything)
    for verdict in Verdict:
        group = [f for f in leading if f.verdict is verdict]
        if group and (everything or verdict is Verdict.EXPOSED):
            page.heading(
                f"{_name(verdict).capitalize()} ({len(group)})",
                _VERDICT_STYLES.get(verdict, "bold"),
            )
            _write_findings(page, group, everything)
    # A match by version alone is folded; one whose condition holds is not.
    confirmed = [f for f in others if f.verdict is Verdict.EXPOSED and f.advisory.has_condition]
    if shown := others if everything else confirmed:
        page.heading(f"Python, CUDA and other packages ({len(shown)} of {len(others)})")
        for finding in shown:
            _write_finding(
                page, finding, f"{title(finding.component.name)}, {_name(finding.verdict)}: "
            )
    if not everything:
        _write_folded(page, leading, others)
    if past := assessment.past_last_affected:
        names = f": {', '.join(past)}" if everything else ""
        page.heading(
            f"Not counted: {counted(len(past), 'advisory', 'advisories')} last seen in an older "
            f"version, with no fix recorded{names}.",
            "dim",
        )
    write_plan(page, assessment, everything)


def _summary(deployment: Deployment, findings: Sequence[Finding]) -> str:
    if deployment.engine is None:
        verdict = "not read" if deployment.unseen else "no inference engine found"
        return f"{deployment.name}: {verdict}" + (f"; {_tally(findings)}" if findings else "")
    versions = dict.fromkeys(c.version or "of unknown version" for c in deployment.engine_copies)
    engine = f"{title(deployment.engine)} {' or '.join(versions)}"
    return f"{engine}: {_tally(findings) if findings else 'no known advisory is in range'}"


def _beside(others: Sequence[Finding]) -> str:
    exposed = sum(finding.verdict is Verdict.EXPOSED for finding in others)
    return f"; {exposed} exposed in other components" if exposed else ""


def _tally(findings: Sequence[Finding]) -> str:
    counts = Counter(f.verdict for f in findings)
    grave = Counter(f.advisory.severity for f in findings if f.verdict is Verdict.EXPOSED)
    detail = ", ".join(f"{grave[s]} {s}" for s in (Severity.CRITICAL, Severity.HIGH) if grave[s])
    return ", ".join(
        f"{counts[verdict]} {_name(verdict)}"
        + (f" ({detail})" if detail and verdict is Verdict.EXPOSED else "")
        for verdict in Verdict
        if counts[verdict] or verdict is Verdict.EXPOSED
    )


def _name(verdict: Verdict) -> str:
    return verdict.replace("_", " ")


def _write_inventory(page: Page, assessment: Assessment, everything: bool) -> None:
    deployment = assessment.deployment
    image, launch, model = deployment.image, deployment.launch, deployment.model
    details = ", ".join(filter(None, (image.digest and image.digest[:19], image.platform)))
    rows = [("Target", deployment.name + (f" ({details})" if details else ""))]
    products = [c for c in deployment.components if c.is_engine or not c.python_package]
    rows += [(title(c.name), _component(c)) for c in products]
    if packages := len(deployment.components) - len(products):
        rows.append(("Packages", f"{counted(packages, 'more Python package')}; see --format json"))
    flags = [_flag(name, value) for name, value in launch.flags.values.items()]
    rows.append(("Launch", " ".join([launch.program or "", *flags]).strip() or "not known"))
    if launch.program or flags or everything:
        rows += [("", f"not known: {missing.what}") for missing in launch.unresolved]
    if not isinstance(model.config, Missing):
        rows.append(("Model", f"{', '.join(model.architectures) or 'read'}, from {model.source}"))
    width = max(len(label) for label, _ in rows)
    for label, text in rows:
        page.row([(label, width, "cyan")], text)


def _flag(name: str, value: object) -> str:
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    items = value if isinstance(value, list) and value else [value]
    return " ".join([f"--{name}", *(i if isinstance(i, str) else json.dumps(i) for i in items)])


def _component(component: Component) -> str:
    remarks = [
        component.role,
        component.bundled_in and f"inside {title(component.bundled_in)}",
        "a vendor's build" if component.vendor_build else None,
        None if component.serving else "not loaded by this launch",
    ]
    text = component.version or "unknown"
    if any(remarks):
        text += f" ({', '.join(filter(None, remarks))})"
    if component.location:
        text += f" in {component.location}"
    doubt = f"Not known: {component.missing.what}." if component.missing else None
    note = component.note and component.note[:1].upper() + component.note[1:].rstrip(".") + "."
    return " ".join(filter(None, (text + ("." if doubt or note else ""), note, doubt)))


def _write_findings(page: Page, findings: Sequence[Finding], everything: bool) -> None:
    minor = (Severity.MEDIUM, Severity.LOW)
    shown = [
        finding
        for number, finding in enumerate(findings)
        if everything or number < _SHOWN or finding.advisory.severity not in minor
    ]
    several = len({f.component.name for f in findings}) > 1
    for finding in shown:
        _write_finding(page, finding, f"{title(finding.component.name)}: " if several else "")
    if hidden := len(findings) - len(shown):
        page.line(f"and {hidden} more of medium or low severity; --all shows them", 2, "dim")


def _write_finding(page: Page, finding: Finding, prefix: str) -> None:
    advisory = finding.advisory
    marks = [
        advisory.impact,
        "exploited in the wild" if advisory.kev else None,
        "malicious release" if advisory.malicious else None,
        f"fixed in {finding.fixed_in}" if finding.fixed_in else "no fix known",
    ]
    cells = [(advisory.severity.value, 8, _SEVERITY_STYLES.get(advisory.severity, ""))]
    headline = f"{prefix}{advisory.title} ({'; '.join(filter(None, marks))})"
    page.row([*cells, (advisory.id, 19, "bold")], headline)
    page.line(finding.reason, 12 if page.width < 63 else 33, "dim")


def _write_folded(page: Page, leading: Sequence[Finding], others: Sequence[Finding]) -> None:
    if not others and all(f.verdict is Verdict.EXPOSED for f in leading):
        return
    page.heading("Folded (--all shows them)")
    for verdict in (Verdict.UNKNOWN, Verdict.MITIGATED, Verdict.NOT_EXPOSED):
        if group := [f for f in leading if f.verdict is verdict]:
            severities = Counter(f.advisory.severity for f in group)
            text = ", ".join(f"{severities[s]} {s}" for s in Severity if severities[s])
            page.row(
                [(f"{len(group)} {_name(verdict)}", 16, _VERDICT_STYLES.get(verdict, ""))], text
            )
    for name in dict.fromkeys(f.component.name for f in others):
        own = [f for f in others if f.component.name == name]
        page.row([(f"{len(own)} in {title(name)}", 16, "")], _tally(own))
