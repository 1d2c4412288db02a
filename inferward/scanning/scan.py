"""One scan: targets in, a report out."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from inferward.advisories.rules import load_catalogue
from inferward.domain.deployment import Deployment
from inferward.domain.errors import InferwardError, OfflineError
from inferward.domain.missing import Missing
from inferward.domain.report import Report, Skipped
from inferward.exposure.assessment import assess
from inferward.inventory import import_path, model_config
from inferward.inventory.cache import Cache
from inferward.inventory.detectors import registry
from inferward.inventory.images.image import Progress, no_progress
from inferward.inventory.images.layer import Request
from inferward.inventory.images.manifests import Platform
from inferward.inventory.images.sources import Sources
from inferward.inventory.launch import scripts
from inferward.inventory.launch.reading import Overrides
from inferward.inventory.launch.redaction import Redactor
from inferward.inventory.launch.shell import startup
from inferward.inventory.model import read_model_folder
from inferward.scanning.deployments import Inventory
from inferward.settings import Settings

READERS = (
    *registry.READERS,
    scripts.SCRIPT,
    startup.STARTUP,
    import_path.PATH_FILE,
    model_config.CONFIG,
    model_config.REF,
)


@dataclass(frozen=True)
class ScanOptions:
    overrides: Overrides = field(default_factory=Overrides)
    platform: str | None = None
    model_dir: Path | None = None
    rule_folders: tuple[Path, ...] = ()


def scan(
    targets: Sequence[str],
    options: ScanOptions,
    settings: Settings,
    progress: Progress = no_progress,
) -> Report:
    """A target that cannot be read is listed as skipped. A mistake in the options raises."""
    catalogue = load_catalogue((*settings.rule_folders, *options.rule_folders))
    platform = Platform.parse(options.platform) if options.platform else None
    model = read_model_folder(options.model_dir) if options.model_dir else None
    cache = Cache(settings.cache)
    inventory = Inventory(settings, cache, options.overrides, model)
    request = Request(READERS).naming(options.overrides.words)
    deployments: list[Deployment] = []
    skipped, warnings = [], []
    for target in dict.fromkeys(targets):
        shown = Redactor().text(target)
        try:
            with ExitStack() as resources:
                sources = Sources(settings, cache, progress, resources, platform)
                found = inventory.deployments(sources.open(target, request))
            deployments += found
            warnings += [warning for deployment in found for warning in _warnings(deployment)]
        except OfflineError as error:
            why = Missing("what the image holds", "scan it where its registry is in reach")
            deployments += inventory.out_of_reach(shown, why)
            warnings.append(f"{shown} was not read, so its versions are unknown: {error}.")
        except InferwardError as error:
            skipped.append(Skipped(shown, str(error)))
    if cache.problem:
        warnings.append(cache.problem)
    assessments = tuple(assess(deployment, catalogue) for deployment in deployments)
    return Report(assessments, catalogue.as_of, tuple(skipped), tuple(warnings))


def _warnings(deployment: Deployment) -> Iterator[str]:
    if deployment.engine is None:
        yield f"No inference engine was found in {deployment.name}."
    if unseen := deployment.unseen:
        yield f"{deployment.name} may hold more than is listed. Not known: {unseen.what}."
    yield from (f"{deployment.name}: {note}" for note in deployment.launch.notes)
