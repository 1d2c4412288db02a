"""What `inferward doctor` found."""

import json
from collections import Counter
from collections.abc import Sequence

from inferward.domain.checkup import Checkup, Health
from inferward.reports.json_report import SCHEMA_VERSION
from inferward.reports.terminal import Page, counted

_STYLES = {Health.OK: "green", Health.WARNING: "yellow", Health.FAILED: "bold red"}


def render_checkups(checkups: Sequence[Checkup], page: Page) -> str:
    for each in checkups:
        page.row([(each.health, 7, _STYLES[each.health])], f"{each.subject}: {each.detail}", 0)
    counts = Counter(each.health for each in checkups)
    failed, warned = counts[Health.FAILED], counted(counts[Health.WARNING], "warning")
    page.heading(f"{failed or 'Nothing'} to mend, and {warned}.")
    return str(page)


def render_checkups_json(checkups: Sequence[Checkup]) -> str:
    checks = [{"subject": c.subject, "status": c.health, "detail": c.detail} for c in checkups]
    return json.dumps({"schema_version": SCHEMA_VERSION, "checks": checks}, indent=2) + "\n"
