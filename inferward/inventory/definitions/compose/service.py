"""The containers of a loaded Compose project."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from inferward.domain.missing import Missing
from inferward.domain.origin import Origin, Runner
from inferward.domain.report import Skipped
from inferward.inventory.definitions.compose.loading import ENVIRONMENT, PLACES, UNREAD
from inferward.inventory.definitions.compose.mounts import config_contents, mounts_of
from inferward.inventory.definitions.compose.splitting import split_command
from inferward.inventory.definitions.compose.surroundings import PRIVILEGE_KEYS, surroundings_of
from inferward.inventory.definitions.compose.values import (
    Value,
    entries,
    field_at,
    first_place,
    label_at,
    listed,
    misshapen,
    values_in,
)
from inferward.inventory.definitions.compose.variables import ServiceVariables
from inferward.inventory.definitions.docker_syntax.images import image_choice
from inferward.inventory.definitions.docker_syntax.later_commands import effect_of
from inferward.inventory.definitions.docker_syntax.variables import read_labels
from inferward.inventory.definitions.documents import at, table
from inferward.inventory.launch.invocation import Invocation
from inferward.inventory.launch.shell.state import Field, unresolved
from inferward.inventory.workloads.workload import Found, ImageChoice, Workload

_NO_BASE = Missing(
    "the file that gives this service its image", "name that file before this one in the scan"
)
_OWN_COMMAND = Missing(
    "the image's command, which Docker runs where an empty entry point has none",
    "give the service its command",
)
_NOTED = ("image", "platform", "entrypoint", "command", "env_file", "volumes", "ports")


def workloads_of(project: Mapping[str, Any], name: str, file: str, notes: Iterable[str]) -> Found:
    found = Found()
    for key, service in table(project, "services").items():
        if not isinstance(service, dict):
            found.skipped.append(Skipped(f"{file}: {key}", "the service is not a mapping"))
        elif "provider" not in service:
            workload = _workload(key, service, name, project, file)
            found.workloads += _with_hooks(
                replace(workload, notes=(*notes, *workload.notes)), service
            )
            if why := service.get(UNREAD):
                found.skipped.append(Skipped(f"{file}: {key}", f"{why.what}; {why.settle}"))
    providers = (label_at(each, "provider", "type") for each in table(project, "services").values())
    if table(project, "models") or "model" in providers:
        reason = "Docker Model Runner serves them, and the file does not say with what engine"
        found.skipped.append(Skipped(f"{file}: models", reason))
    return found


def _workload(
    name: str, service: Mapping[str, Any], project_name: str, project: Mapping[str, Any], file: str
) -> Workload:
    has_image = service.get("image") is not None or service.get("build") is not None
    unread: Missing | None = service.get(UNREAD) or (None if has_image else _NO_BASE)
    variables = ServiceVariables(service[ENVIRONMENT])
    variables.read(service)
    mounts = mounts_of(service, project, service[ENVIRONMENT])
    entrypoint, arguments = _words(service.get("entrypoint")), _words(service.get("command"))
    if not arguments:
        # The engine takes an empty command for none, whatever the specification says.
        why = unread or (_OWN_COMMAND if entrypoint == () else None)
        arguments = (unresolved("$@", why, splits=True),) if why else None
    working_dir = field_at(service, "working_dir")
    anything = unread or mounts.anywhere or (working_dir and working_dir.word.missing)
    launch = [
        *variables.sources.values(),
        *config_contents(service, project),
        *values_in([service.get("entrypoint"), service.get("command")]),
    ]
    keys = {"image": "image" if "image" in service else "build", **PRIVILEGE_KEYS}
    keys["command"] = "command" if service.get("command") else "entrypoint"
    places = {setting: first_place(service, key) for setting, key in keys.items()}
    excerpts = [each for value in launch for each in value.excerpts]
    container = label_at(service, "container_name")
    place = max(service[PLACES][::-1], key=lambda each: each.file == file)
    return Workload(
        f"compose/{project_name}/{name}",
        name,
        Origin(Runner.COMPOSE, "service", name, container, project_name, place=place),
        _image(service, unread),
        Invocation(
            entrypoint,
            arguments,
            variables.env.values,
            open_variables=variables.env.open or unread,
            open_flags=unread,
            working_dir=(working_dir.known or None) if working_dir else None,
            volumes=mounts.volumes,
            replaced={"*": anything} if anything else {},
        ),
        surroundings_of(service, project, unread, mounts.anywhere),
        built_from=tuple(_built_from(service)),
        labels=_labels(service),
        places={key: place for key, place in places.items() if place} | variables.env.places,
        excerpts=tuple(dict.fromkeys((*variables.env.excerpts.values(), *excerpts))),
        notes=tuple(_notes(service, launch)),
    )


def _words(command: object) -> tuple[Field, ...] | None:
    if isinstance(command, Value):
        return tuple(split_command(command.as_arguments).words)
    if command is None:
        return None
    return tuple(
        Field(each.as_arguments)
        if isinstance(each, Value)
        else unresolved("$@", misshapen("an argument", each or command), splits=True)
        for each in listed(command)
    )


def _image(service: Mapping[str, Any], unread: Missing | None) -> ImageChoice:
    image = field_at(service, "image")
    if image and image.word.text:
        return image_choice(image, field_at(service, "pull_policy"), field_at(service, "platform"))
    if service.get("build") is not None:
        why = Missing("the image that Compose builds", "build it, and give it with --image")
        return ImageChoice(None, missing=why)
    return ImageChoice(None, missing=unread or misshapen("the image", service.get("image")))


def _built_from(service: Mapping[str, Any]) -> Iterator[str]:
    """The most telling first."""
    build = service.get("build")
    yield from re.findall(r"(?im)^[ \t]*FROM +(\S+)", label_at(build, "dockerfile_inline") or "")
    for entry in values_in(entries(table(build), "args")):
        name, _, value = entry.shown.partition("=")
        yield from [value] if name.endswith("IMAGE") else []
    paths = (label_at(build, "dockerfile"), label_at(build, "context"), label_at(service, "build"))
    yield from filter(None, paths)


def _with_hooks(workload: Workload, service: Mapping[str, Any]) -> list[Workload]:
    """A hook that starts a server is listed too."""
    invocation, started = workload.invocation, []
    for number, hook in enumerate(listed(service, "post_start"), start=1):
        command = _words(at(hook, "command") if isinstance(hook, dict) else hook)
        if not command:
            continue
        folder = label_at(hook, "working_dir") or invocation.working_dir or "/"
        effect = effect_of(command, folder, f"the hook at {first_place(hook)}")
        invocation = replace(invocation, replaced={**effect.replaced, **invocation.replaced})
        if effect.starts_server:
            started.append((number, command, hook))
    hooks = []
    for number, command, hook in started:
        variables = ServiceVariables(service[ENVIRONMENT])
        variables.read(table(hook))
        own = replace(
            invocation,
            entrypoint=command,
            arguments=None,
            env={**invocation.env, **variables.env.values},
            open_variables=variables.env.open or invocation.open_variables,
        )
        excerpts = tuple(each for value in values_in(hook) for each in value.excerpts)
        id = f"{workload.id}/post_start-{number}"
        hooks.append(replace(workload, id=id, invocation=own, excerpts=excerpts))
    return [replace(workload, invocation=invocation), *hooks]


def _labels(service: Mapping[str, Any]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for file in values_in(service.get("label_file")):
        labels |= read_labels(file.field, file.folder)
    for entry in values_in([entries(service, "deploy", "labels"), entries(service, "labels")]):
        name, _, value = entry.shown.partition("=")
        if entry.field.known is not None:
            labels[name] = value
    return labels


def _notes(service: Mapping[str, Any], launch: list[Value]) -> Iterator[str]:
    if profiles := dict.fromkeys(each.label for each in values_in(service.get("profiles"))):
        yield f"It runs only under the profile {' or '.join(profiles)}."
    values = [
        *launch,
        *values_in([service.get(key) for key in (*_NOTED, *PRIVILEGE_KEYS.values())]),
    ]
    if defaulted := sorted({name for each in values for name in each.defaulted}):
        yield f"Read with the defaults of {', '.join(defaulted)}, which a deployment may set."
    if inherited := sorted({name for each in values for name in each.inherited}):
        yield f"Read with {', '.join(inherited)} from this process's environment."
    for key in ("entrypoint", "command"):
        command = service.get(key)
        if isinstance(command, Value) and (stop := split_command(command.text).stopped_at):
            yield f"Compose runs no shell, and drops its {key} from the first bare {stop} on."
    if label_at(service, "image") and service.get("build") is not None:
        yield "Compose may build this image, so a registry's image of that name may differ."
