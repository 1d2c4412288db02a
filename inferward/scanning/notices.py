"""The warnings of a scan. What holds for many deployments is said once."""

from collections import defaultdict
from collections.abc import Iterator

from inferward.domain.component import title
from inferward.domain.deployment import Deployment
from inferward.domain.phrases import listed
from inferward.scanning.fleet import Survey

_NAMED = 3


def warnings_about(survey: Survey) -> Iterator[str]:
    yield from survey.warnings
    names: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for image, rule in survey.offline.items():
        names["Not read, so of unknown versions: ", f". {rule}."][image] = None
    for deployment in survey.deployments:
        for around in _sentences(deployment):
            names[around][deployment.name] = None
    for each in survey.passed_over:
        if not each.is_sure:
            names["Cannot tell all that runs in ", f". {each.reason}"][each.id] = None
    for (before, after), own in names.items():
        yield before + _some(list(own)) + after


def _sentences(deployment: Deployment) -> Iterator[tuple[str, str]]:
    """Each as the text before and after the deployment's name."""
    if deployment.engine is None:
        yield "No inference engine was found in ", "."
    if drift := deployment.drift:
        holds = f"the image holds {title(deployment.engine or '')} {drift.found}"
        yield "", f": the tag of {deployment.image.reference} says {drift.tagged}, but {holds}."
    # Where nothing was read, the engine's unknown version says so already.
    is_blank = deployment.engine and not any(c.evidence for c in deployment.components)
    if (unseen := deployment.unseen) and not is_blank:
        yield "", f" may hold more than is listed. Not known: {unseen.what}."
    yield from (("", f": {note}") for note in deployment.launch.notes)


def _some(names: list[str]) -> str:
    more = len(names) - _NAMED
    return listed(names if more < 2 else [*names[:_NAMED], f"{more:,} more"])
