"""`--image`: read one image, the release candidate, for every server of a definition."""

from collections.abc import Sequence
from dataclasses import replace

from inferward.domain.component import title
from inferward.domain.errors import BadInputError
from inferward.inventory.images.sources import bare_name, stable_name
from inferward.inventory.workloads.hints import engine_named_in, repository_of
from inferward.inventory.workloads.workload import ImageChoice, Workload
from inferward.scanning.contents import Contents
from inferward.scanning.fleet import Fleet, Survey, sort_out


def add_with_candidate(fleet: Fleet, workloads: Sequence[Workload], candidate: Contents) -> None:
    """Sidecars keep their own images, and so does a server of an engine that it does not hold."""
    reference = candidate.opened.identity.reference or ""
    repository = stable_name(repository_of(bare_name(reference)))
    engines: dict[int, str | None] = {}
    for number, workload in enumerate(workloads):
        servers, _ = sort_out(workload, fleet.unread(workload.image))
        if servers:
            engines[number] = servers[0].server.engine
        elif stable_name(repository_of(workload.image.reference or "")) == repository:
            engines[number] = None
    # What the definition does not tell, the images that it names may.
    others = replace(fleet, survey=Survey())
    unnamed = [number for number in range(len(workloads)) if number not in engines]
    others.add([workloads[number] for number in unnamed])
    found = {deployment.origin: deployment.engine for deployment in others.survey.deployments}
    engines |= {n: found[w.origin] for n, w in enumerate(workloads) if w.origin in found}
    unsure = {each.id for each in others.survey.passed_over if not each.is_sure}
    if not engines and len(unsure) == 1:
        engines = {n: None for n, workload in enumerate(workloads) if workload.id in unsure}
    held = candidate.engines or _supposed(reference, set(engines.values()), candidate.is_read)
    chosen = {number for number, engine in engines.items() if engine in (None, *held)}
    if not chosen:
        wanted = ", ".join(sorted({title(engine) for engine in engines.values() if engine}))
        cause = f"it does not hold their engine ({wanted})" if wanted else "none was recognised"
        raise BadInputError(f"--image {reference} fits none of the targets' servers: {cause}")
    image = ImageChoice(reference)
    fleet.take([replace(workloads[number], image=image) for number in sorted(chosen)], candidate)
    if not fleet.survey.deployments:
        raise BadInputError(f"--image {reference} starts no server with the targets' commands")
    done = set(chosen)
    # Their images have been read already, unless that reading holds a server that is replaced.
    if done.isdisjoint(unnamed):
        fleet.survey.add(others.survey)
        done.update(unnamed)
    fleet.add([workload for number, workload in enumerate(workloads) if number not in done])
    fleet.survey.warnings += [
        f"{workloads[number].name} keeps its own image, as --image is no {title(engine)} image."
        for number, engine in engines.items()
        if engine and number not in chosen
    ]


def _supposed(reference: str, served: set[str | None], is_read: bool) -> set[str | None]:
    """The engines of a candidate that is out of reach: by its name, else those behind a gateway."""
    if is_read:
        return set()
    named = engine_named_in(bare_name(reference))
    return {named} if named else served - {"litellm"} or served
