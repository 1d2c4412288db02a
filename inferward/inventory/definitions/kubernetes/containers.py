"""One container of a pod as a workload, by the kubelet's rules."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from inferward.domain.missing import Missing
from inferward.domain.origin import Origin, Runner
from inferward.inventory.definitions.documents import at, excerpts_of, place_of
from inferward.inventory.definitions.kubernetes.admission import before_admission
from inferward.inventory.definitions.kubernetes.config_maps import ConfigMaps
from inferward.inventory.definitions.kubernetes.environment import Environment
from inferward.inventory.definitions.kubernetes.expansion import (
    IN_COMMAND,
    expanded,
    scalar_text,
)
from inferward.inventory.definitions.kubernetes.hooks import replaced_by_hook
from inferward.inventory.definitions.kubernetes.images import image_of, platform_of, required_labels
from inferward.inventory.definitions.kubernetes.owners import Owner
from inferward.inventory.definitions.kubernetes.references import References
from inferward.inventory.definitions.kubernetes.settings import settings_of
from inferward.inventory.definitions.kubernetes.template import (
    Container,
    PodTemplate,
    entries,
)
from inferward.inventory.definitions.kubernetes.volumes import Volumes
from inferward.inventory.launch.invocation import Invocation
from inferward.inventory.launch.programs import holds_server_command
from inferward.inventory.launch.shell.state import Field, fields_of, unresolved
from inferward.inventory.workloads.workload import Workload

_NOT_STARTED = "A pod has not pulled its image yet, so the image was looked up by its name."
_DEFAULTS = "The Template's parameters were read with their default values."


@dataclass(frozen=True)
class Running:
    """What a pod's status says about one of its containers."""

    image_id: str | None = None
    platform: str | None = None
    changed_config_maps: frozenset[str] = frozenset()


def workloads_of_container(
    template: PodTemplate,
    container: Container,
    owner: Owner,
    references: References,
    running: Running | None = None,
) -> Iterator[Workload]:
    """Without instances, labels or network. A server that its hook starts is a second workload."""
    source, body, status = template.source, container.body, running or Running()
    maps = ConfigMaps(references, source, status.changed_config_maps)
    environment = Environment(template, container, maps)
    written_hook = at(body, "lifecycle", "postStart", "exec", "command")
    hook = [scalar_text(each) or "?" for each in entries(written_hook)]
    replaced = replaced_by_hook(hook) if hook else {}
    is_written = bool(hook or template.open_flags or template.rest or source.patched)
    volumes = Volumes(template, container, maps, is_written)
    invocation = Invocation(
        entrypoint=_words(body.get("command"), environment),
        arguments=_words(body.get("args"), environment),
        env=environment.values,
        open_variables=environment.open,
        open_flags=template.open_flags,
        working_dir=scalar_text(body.get("workingDir")) or None,
        volumes=volumes.all,
        replaced=replaced,
    )
    platform = status.platform or platform_of(required_labels(template.spec))
    image = image_of(template, container, status.image_id, platform)
    if not template.is_admitted:
        invocation = before_admission(invocation, template, image.reference)
    surroundings, places = settings_of(template, container, references)
    command = (*entries(body.get("command")), *entries(body.get("args")))
    command = (*template.written, *command) if container.is_main else command
    written = {"image": body.get("image"), "command": next(filter(place_of, command), None)}
    places |= {name: place for name, value in written.items() if (place := place_of(value))}
    notes = {_NOT_STARTED: running and not running.image_id, _DEFAULTS: source.has_parameters}
    cluster, namespace = references.cluster, source.namespace
    scope = "manifest" if cluster is None else f"k8s/{cluster}"
    path = (scope, namespace or "default", *owner, template.role, container.name)
    place = place_of(body, "name") or place_of(body) or source.place
    workload = Workload(
        id="/".join(filter(None, path)),
        name=f"{namespace}/{owner.name}" if namespace else owner.name,
        origin=Origin(Runner.KUBERNETES, *owner, container.name, namespace, cluster, place),
        image=image,
        invocation=invocation,
        surroundings=surroundings,
        engine=template.engine if container.is_main else None,
        places=places | environment.places,
        excerpts=(*excerpts_of(*command), *environment.excerpts, *volumes.excerpts),
        notes=(*template.notes, *(note for note, applies in notes.items() if applies)),
    )
    yield workload
    if holds_server_command(" ".join(hook)):
        started = replace(invocation, entrypoint=fields_of(hook), arguments=None)
        excerpts = (*excerpts_of(written_hook), *environment.excerpts)
        yield replace(
            workload, id=f"{workload.id}/postStart", invocation=started, excerpts=excerpts
        )


def _words(written: object, environment: Environment) -> tuple[Field, ...] | None:
    """An empty list counts as none, and leaves the image's."""
    placeholders = environment.placeholders and IN_COMMAND
    words = []
    for each in entries(written):
        literal = scalar_text(each)
        if isinstance(each, Field):
            words.append(each)
        elif literal is not None and isinstance(written, list):
            words.append(Field(expanded(literal, environment.in_command, placeholders)))
        else:
            why = Missing("a command or arguments that are no list of strings", "mend the manifest")
            words.append(unresolved(literal or "$@", why, splits=True))
    return tuple(words) or None
