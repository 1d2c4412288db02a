"""The plan, in words."""

from collections.abc import Sequence

from inferward.domain.component import title
from inferward.domain.finding import Assessment, Upgrade, Verdict
from inferward.domain.phrases import listed
from inferward.reports.terminal import Page, counted

_SHOWN_CHANGES = 4
_SHOWN_IDS = 3


def write_plan(page: Page, assessment: Assessment, everything: bool) -> None:
    plan = assessment.plan
    leading = {f.advisory.product for f in assessment.findings if f.leads}
    exposed = {f.advisory.id for f in assessment.findings if f.verdict is Verdict.EXPOSED}

    def ids(names: Sequence[str]) -> str:
        more = len(names) - _SHOWN_IDS
        return listed(names if everything or more < 2 else [*names[:_SHOWN_IDS], f"{more} more"])

    steps = []
    for upgrade in plan.upgrades:
        text = _upgrade(upgrade, assessment)
        if upgrade.component in leading:
            text += f" Left: {ids(upgrade.left)}." if upgrade.left else " Nothing is left."
            if upgrade.nearer:
                text += (
                    f" {upgrade.nearer} would clear them too, but has {ids(upgrade.nearer_brings)}."
                )
        steps.append(("Upgrade" if upgrade.component in leading else "Also", text))
    changes = plan.launch_changes if everything else plan.launch_changes[:_SHOWN_CHANGES]
    today = []
    for change in changes:
        sure = [name for name in change.closes if name in exposed]
        unsure = len(change.closes) - len(sure)
        closed = [*([ids(sure)] if sure else []), *([f"{unsure} unknown"] if unsure else [])]
        action = change.change[:1].upper() + change.change[1:]
        today.append(("Today", f"{action}: closes {', and '.join(closed)}. Then {change.effect}."))
    if hidden := len(plan.launch_changes) - len(changes):
        today.append(("Today", f"--all shows {counted(hidden, 'more change')}."))
    steps = [
        *(s for s in steps if s[0] == "Upgrade"),
        *today,
        *(s for s in steps if s[0] == "Also"),
    ]
    if plan.no_fix:
        steps.append(("No fix", f"No known release clears {ids(plan.no_fix)}."))
    if step := plan.next_input:
        bears = (
            f"bears on {counted(len(step.concerns), 'unknown')}, and alone settles {step.settles}"
        )
        steps.append(
            (
                "Find out",
                f"{step.missing.what[:1].upper()}{step.missing.what[1:]} {bears}: {step.missing.settle}.",
            )
        )
    if not plan.upgrades and assessment.releases_behind:
        steps.append(("Also", f"The newest known release is {assessment.newest_release}."))
    if steps:
        page.heading("Plan")
    for number, (label, text) in enumerate(steps):
        page.row([("" if number and steps[number - 1][0] == label else label, 8, "green")], text)


def _upgrade(upgrade: Upgrade, assessment: Assessment) -> str:
    name = title(upgrade.component)
    move = f"{name} to {upgrade.release}"
    if upgrade.bundled_in:
        move = f"{title(upgrade.bundled_in)} to a release that carries {name} {upgrade.release}"
    newest = assessment.newest_release
    if upgrade.component == assessment.deployment.engine and newest != upgrade.release:
        move += f" or later (the newest known is {newest})"
    return f"{move}: clears {counted(len(upgrade.clears), 'finding')}."
