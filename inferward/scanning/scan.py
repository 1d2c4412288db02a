"""One scan: targets in, a report out."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from inferward.advisories.rules import load_catalogue
from inferward.domain.advisory import Catalogue
from inferward.domain.deployment import Deployment
from inferward.domain.errors import BadInputError, InferwardError, OfflineError
from inferward.domain.model import Model
from inferward.domain.report import Report, Skipped
from inferward.exposure.sharing import assess_all
from inferward.exposure.upgrades import known_releases
from inferward.inventory import import_path, model_config
from inferward.inventory.cache import Cache
from inferward.inventory.detectors import registry
from inferward.inventory.drift import tag_drift
from inferward.inventory.facts_file import read_facts
from inferward.inventory.images.image import Progress, no_progress
from inferward.inventory.images.layer import Request
from inferward.inventory.images.manifests import Platform
from inferward.inventory.images.sources import Connections, Sources, bare_name
from inferward.inventory.launch import scripts
from inferward.inventory.launch.invocation import HubModel, Invocation
from inferward.inventory.launch.redaction import Redactor
from inferward.inventory.launch.shell import startup
from inferward.inventory.model import ModelFinder, read_model_folder
from inferward.inventory.served_models import ServedModels
from inferward.inventory.workloads.discovery import Discovery
from inferward.inventory.workloads.hints import engine_named_in
from inferward.inventory.workloads.workload import ImageChoice, Workload
from inferward.scanning.candidate import add_with_candidate
from inferward.scanning.contents import Contents
from inferward.scanning.deployments import Inventory
from inferward.scanning.fleet import OUT_OF_REACH, Fleet, Survey
from inferward.scanning.notices import warnings_about
from inferward.scanning.targets import Gathered, gather, shown

READERS = (
    *registry.READERS,
    scripts.SCRIPT,
    startup.STARTUP,
    import_path.PATH_FILE,
    model_config.CONFIG,
    model_config.REF,
)
IMAGE_ALONE = Invocation(volumes=None, is_launch=False)


@dataclass(frozen=True)
class ScanOptions:
    #: How an image that is given by itself is run. Its variables go to every workload too.
    invocation: Invocation = IMAGE_ALONE
    platform: str | None = None
    model_dir: Path | None = None
    rule_folders: tuple[Path, ...] = ()
    fact_files: tuple[Path, ...] = ()
    #: The release candidate.
    image: str | None = None


def scan(
    targets: Sequence[str],
    options: ScanOptions,
    discovery: Discovery,
    progress: Progress = no_progress,
) -> Report:
    """A target that cannot be read is listed as skipped. A mistake in the options raises."""
    settings = discovery.settings
    catalogue = load_catalogue((*settings.rule_folders, *options.rule_folders))
    platform = Platform.parse(options.platform) if options.platform else None
    model = read_model_folder(options.model_dir) if options.model_dir else None
    facts = read_facts(options.fact_files)
    gathered = gather(targets, replace(discovery, secret_keys=facts.secret_keys))
    _check_options(options, gathered)
    cache = Cache(settings.cache)
    survey = Survey(skipped=gathered.found.skipped, warnings=gathered.found.warnings)
    with ExitStack() as resources:
        connections = Connections(settings, resources)

        def fetch(named: HubModel) -> Model:
            from inferward.inventory.hub import fetch_model

            return fetch_model(named.repository, named.revision or "main", connections.client)

        inventory = Inventory(settings, ModelFinder(fetch, facts, model), ServedModels(settings))
        sources = Sources(
            settings, cache, progress, resources, platform, connections, gathered.piped
        )
        fleet = Fleet(inventory, sources, Request(READERS), facts, survey)
        for target in gathered.images:
            _add_image(fleet, target, options.invocation)
        _add_workloads(fleet, gathered, options)
    deployments = list(_with_drift(survey.deployments, catalogue))
    if model and len({deployment.model.name for deployment in deployments} - {None}) > 1:
        raise BadInputError("--model-dir is one model, but these servers have several; use --facts")
    warnings = [*warnings_about(replace(survey, deployments=deployments)), cache.problem]
    if gathered.sources and not any(deployment.origin for deployment in deployments):
        warnings.insert(0, f"No inference server was found in {', '.join(gathered.sources)}.")
    return Report(
        assess_all(deployments, catalogue),
        catalogue.as_of,
        tuple(survey.skipped),
        tuple(dict.fromkeys(filter(None, warnings))),
        tuple(survey.passed_over),
        tuple(facts.used),
        has_read=bool(deployments or gathered.sources),
    )


def _check_options(options: ScanOptions, gathered: Gathered) -> None:
    if gathered.sources and options.invocation.is_launch:
        raise BadInputError(
            f"--entrypoint and arguments after -- go with an image; {gathered.sources[0]} "
            "gives its servers' own"
        )
    if options.image and gathered.images:
        other = shown(gathered.images[0])
        raise BadInputError(f"--image goes with a definition or a live source; {other} is neither")


@contextmanager
def _contents(fleet: Fleet, target: str, words: Sequence[str]) -> Iterator[Contents]:
    with ExitStack() as resources:
        sources = replace(fleet.sources, resources=resources)
        try:
            opened = sources.open(target, fleet.request.naming(words))
        except OfflineError as error:
            fleet.survey.offline[shown(target)] = str(error)
            yield fleet.unread(ImageChoice(shown(target)), OUT_OF_REACH)
        else:
            yield Contents.of(opened, fleet.facts, sources.cache)


def _add_image(fleet: Fleet, target: str, invocation: Invocation) -> None:
    try:
        with _contents(fleet, target, invocation.words) as contents:
            readings = contents.readings(
                invocation, None if contents.is_read else engine_named_in(bare_name(target))
            )
            fleet.survey.deployments += fleet.inventory.of_image(contents, readings)
    except InferwardError as error:
        fleet.survey.skipped.append(Skipped(shown(target), str(error), is_whole_target=True))


def _add_workloads(fleet: Fleet, gathered: Gathered, options: ScanOptions) -> None:
    found = _told_apart(gathered.found.workloads)
    workloads = [_completed(workload, options.invocation) for workload in found]
    first = len(fleet.survey.deployments)
    if options.image and gathered.sources:
        words = [word for workload in workloads for word in workload.invocation.words]
        with ExitStack() as stack:
            try:
                candidate = stack.enter_context(_contents(fleet, options.image, words))
            except InferwardError as error:
                raise BadInputError(f"--image {shown(options.image)}: {error}") from None
            add_with_candidate(fleet, workloads, candidate)
    else:
        fleet.add(workloads)
    order = {workload.origin: number for number, workload in enumerate(workloads)}
    own = fleet.survey.deployments[first:]
    fleet.survey.deployments[first:] = sorted(own, key=lambda d: order[d.origin] if d.origin else 0)


def _completed(workload: Workload, given: Invocation) -> Workload:
    """With --env, and the secrets of the lines that were filled into its words, as from `.env`."""
    own = workload.invocation
    lines = [line for excerpt in workload.excerpts for line in excerpt.text.split("\n")]
    assigned = [line for line in lines if re.match(r"\s*(export\s+)?\w+\s*=", line)]
    secrets = Redactor([{"": [*assigned]}]).known
    return replace(workload, invocation=replace(own, env={**own.env, **given.env}, secrets=secrets))


def _told_apart(workloads: Sequence[Workload]) -> list[Workload]:
    """Several files may define one name, as those of staging and production do."""
    files = defaultdict(set)
    for workload in workloads:
        if place := workload.origin.place:
            files[workload.id].add(place.file)
    return [
        replace(w, id=f"{w.id}@{w.origin.place.file}")
        if w.origin.place and len(files[w.id]) > 1
        else w
        for w in workloads
    ]


def _with_drift(deployments: Sequence[Deployment], catalogue: Catalogue) -> Iterator[Deployment]:
    releases = {e: known_releases(catalogue, e or "") for e in {d.engine for d in deployments}}
    return (replace(d, drift=tag_drift(d, releases[d.engine])) for d in deployments)
