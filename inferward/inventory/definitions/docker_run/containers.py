"""The containers of one script."""

import os
import re
from dataclasses import replace
from pathlib import Path

from inferward.domain.missing import Missing
from inferward.domain.origin import Origin, Place, Runner
from inferward.domain.report import Skipped
from inferward.inventory.definitions.definition import Definition
from inferward.inventory.definitions.docker_run.command import workload_of
from inferward.inventory.definitions.docker_run.options import RunCommand
from inferward.inventory.definitions.docker_run.pasted import as_script
from inferward.inventory.definitions.docker_run.script import Call, Script
from inferward.inventory.definitions.docker_syntax.later_commands import effect_of
from inferward.inventory.images.reference import Reference
from inferward.inventory.launch.invocation import Volume
from inferward.inventory.launch.shell.state import State, unresolved
from inferward.inventory.launch.volume_files import LocalFiles
from inferward.inventory.workloads.workload import Excerpt, Found, Workload

_WRITTEN = Missing("a file that the script writes", "scan the running container with docker://")


def containers_in(file: Definition) -> Found:
    path = Path(os.path.abspath(file.path or "-"))
    script = Script(as_script(file.text, file.name), str(path), str(path.parent))
    script.follow()
    found = Found()
    found.skipped += (Skipped(f"{file.name}:{n + 1}", why) for n, why in script.problems.items())
    started: list[tuple[Call, Workload]] = []
    for call in script.calls:
        if call.is_exec:
            _add_exec(call, started, file, found)
            continue
        workload = _workload(call, file, _id(call, started))
        if why := script.cut_off.get(call.lines[0]):
            workload = replace(workload, invocation=replace(workload.invocation, open_flags=why))
        if not any(workload == other for _, other in started):
            started.append((call, workload))
    found.workloads[:0] = [workload for _, workload in started]
    if file.named and not (found.workloads or found.skipped):
        reason = "no command that runs a container could be read; give that command alone"
        found.skipped.append(Skipped(file.name, reason))
    return found


def _name(command: RunCommand) -> str:
    if (name := command.last("name")) and name.word.text:
        return name.word.text
    reference = Reference.parse(command.image.word.text)
    if reference is None:
        return re.sub(r":(?![-=])[^/]*$", "", command.image.word.text)
    return reference.repository.removeprefix("library/")


def _id(call: Call, started: list[tuple[Call, Workload]]) -> str:
    """The paths through one command share it, as do the commands that give one name."""
    name = _name(call.command)
    lines = [other.lines for other, workload in started if workload.name == name]
    number = list(dict.fromkeys([*lines, call.lines])).index(call.lines) + 1
    is_only = number == 1 or call.command.last("name")
    return f"docker-run/{name}" if is_only else f"docker-run/{name}-{number}"


def _workload(call: Call, file: Definition, id: str) -> Workload:
    first, last = call.lines
    lines, place = file.text.split("\n"), Place(file.name, first + 1)
    excerpts = [Excerpt(place, "\n".join(lines[first : last + 1]))]
    if first:
        excerpts.insert(0, Excerpt(Place(file.name, 1), "\n".join(lines[:first])))
    name, state = _name(call.command), call.state
    options = tuple(
        (option, unresolved(value.word.text, _WRITTEN))
        if option == "env-file" and _is_written(state.absolute(value.word.text), state)
        else (option, value)
        for option, value in call.command.options
    )
    workload = workload_of(
        replace(call.command, options=options),
        id,
        name,
        Origin(Runner.DOCKER, "container", name, place=place),
        _folder(state, file),
        dict(call.inherited).get,
        tuple(excerpts),
    )
    volumes = tuple(_as_it_runs(each, state) for each in workload.invocation.volumes or ())
    return replace(workload, invocation=replace(workload.invocation, volumes=volumes))


def _folder(state: State, file: Definition) -> Path | None:
    """None once the script has changed to a folder of the machine that it runs on."""
    home = file.path.parent if file.path else Path()
    start, now = Path(os.path.abspath(home)), Path(state.folder or "/")
    if now == now.parent or not (now.is_relative_to(start) or start.is_relative_to(now)):
        return None
    return Path(os.path.normpath(home / os.path.relpath(now, start)))


def _is_written(path: str | None, state: State) -> bool:
    if path is None:
        return False
    is_above = any(pattern.startswith(f"{path}/") for pattern in state.touched)
    return is_above or state.may_have_written(path, vaguely=True)


def _as_it_runs(volume: Volume, state: State) -> Volume:
    files = volume.files
    is_stale = isinstance(files, LocalFiles) and _is_written(os.path.abspath(files.root), state)
    return replace(volume, files=None) if is_stale else volume


def _add_exec(
    call: Call, started: list[tuple[Call, Workload]], file: Definition, found: Found
) -> None:
    """`docker exec` may start the server in an idle container, or install over its code."""
    words, place = call.command.arguments, Place(file.name, call.lines[0] + 1)
    if not words:
        return
    effect = effect_of(words, "/", f"the command at {place}")
    named = call.command.image.word
    owners = [at for at, (_, each) in enumerate(started) if each.name == named.text]
    owners = owners or list(range(len(started)) if named.missing else ())
    if effect.starts_server and not owners:
        reason = "it starts a server in a container that is made elsewhere; scan docker://"
        found.skipped.append(Skipped(str(place), reason))
    for at in owners:
        run, container = started[at]
        replaced = {**effect.replaced, **container.invocation.replaced}
        invocation = replace(container.invocation, replaced=replaced)
        started[at] = run, replace(container, invocation=invocation)
        if effect.starts_server:
            options = run.command.options + call.command.options
            command = replace(run.command, options=options)
            own = _workload(replace(call, command=command), file, f"{container.id}/exec")
            invocation = replace(
                own.invocation, entrypoint=words, arguments=None, replaced=replaced
            )
            found.workloads.append(replace(own, invocation=invocation))
