"""The processes and containers that a service starts."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from inferward.domain.missing import Missing
from inferward.domain.origin import Origin, Runner
from inferward.inventory.definitions.docker_run.options import PROGRAMS
from inferward.inventory.definitions.systemd.commands import Command, commands_of, spawned
from inferward.inventory.definitions.systemd.containers import advice_for, container_in
from inferward.inventory.definitions.systemd.environment import Environment, environment_of
from inferward.inventory.definitions.systemd.surroundings import privilege_places, surroundings_of
from inferward.inventory.definitions.systemd.unit import SCAN_RUNNING, Unit
from inferward.inventory.launch.installs import after_install
from inferward.inventory.launch.invocation import Invocation
from inferward.inventory.launch.programs import holds_server_command
from inferward.inventory.launch.shell.state import Field, State, as_word
from inferward.inventory.workloads.workload import Found, ImageChoice, Workload

_NO_IMAGE = Missing(
    "the files that the unit runs",
    "scan host:// where it runs, or give its environment's folder with --image ENVIRONMENT",
)
_RUNS_CONTAINER = re.compile(rf"\b({PROGRAMS}) (container )?run\b")
_UPDATES_CHECKOUT = ("pull", "checkout", "switch", "reset", "merge", "rebase")


def read_service(unit: Unit) -> Found:
    """Every ExecStart= line, and any other that starts a container or a server."""
    env = environment_of(unit)
    before, main, after = (
        list(commands_of(unit, key, env)) for key in ("ExecStartPre", "ExecStart", "ExecStartPost")
    )
    found, advice = Found(), []
    replaced: dict[str, Missing] = {}
    for command in (*before, *main, *after):
        inside = spawned(command.words, env)
        containers = list(_containers(unit, command, inside, env))
        found.workloads += containers
        is_main = command.setting.key == "ExecStart"
        others = [words for words, _ in inside if not _RUNS_CONTAINER.search(_line(words))]
        told = [each for words in others if (each := advice_for(words))]
        advice += told if is_main or not any(map(_is_server, (each.words for each in main))) else []
        is_server = any(map(_is_server, others))
        if not containers and len(others) < len(inside):
            advice.append("scan the running containers with docker:// or podman://")
        elif command.words and (is_server or (is_main and not (containers or told))):
            found.workloads.append(_process(unit, command, env, dict(replaced)))
        for words, _ in inside:
            replaced |= _installed(words, command)
    # `docker create` and then `docker start` needs nothing else.
    if advice and not any(each.image.reference for each in found.workloads):
        found.warnings.append(
            f"{unit.place} starts containers that it does not describe; {advice[0]}"
        )
    if len(main) > 1 and unit.value("Service", "Type") != "oneshot":
        note = "systemd refuses a second ExecStart=; a drop-in must first reset it with ExecStart=."
        found.workloads = [replace(each, notes=(*each.notes, note)) for each in found.workloads]
    return found


def _line(words: Sequence[Field]) -> str:
    return " ".join(each.word.text for each in words)


def _is_server(words: Sequence[Field]) -> bool:
    return holds_server_command(_line(words))


def _origin(unit: Unit, command: Command) -> Origin:
    return Origin(Runner.SYSTEMD, "service", f"{unit.stem}.service", place=command.setting.place)


def _containers(
    unit: Unit, command: Command, inside: list[tuple[Sequence[Field], State]], env: Environment
) -> Iterator[Workload]:
    working_dir = _working_dir(unit)
    folder = unit.machine.file(working_dir) if unit.machine and working_dir else None
    for words, state in {tuple(words): state for words, state in inside}.items():
        workload = container_in(
            unit,
            words,
            _origin(unit, command),
            folder=folder,
            variables=partial(_exported, state),
            excerpts=(*env.variables.excerpts.values(), command.setting.excerpt),
        )
        yield from [workload] if workload else []


def _exported(state: State, name: str) -> Field | None:
    return next(iter(state.variables.get(name, ())), None) if name in state.exported else None


def _process(
    unit: Unit, command: Command, env: Environment, replaced: dict[str, Missing]
) -> Workload:
    origin, variables = _origin(unit, command), env.variables
    written = as_word(unit.specified(unit.value("Service", "WorkingDirectory").removeprefix("-")))
    return Workload(
        f"systemd/{origin.workload}",
        unit.stem,
        origin,
        ImageChoice(None, missing=_NO_IMAGE),
        Invocation(
            entrypoint=command.words,
            arguments=(),
            env=variables.values,
            open_variables=variables.open,
            working_dir=_working_dir(unit) or written.text or "~",
            volumes=None,
            replaced=replaced,
        ),
        surroundings_of(unit, command.prefixes),
        places={"command": command.setting.place, **variables.places, **privilege_places(unit)},
        excerpts=(*variables.excerpts.values(), command.setting.excerpt),
    )


def _working_dir(unit: Unit) -> str | None:
    """None where it is unresolved. A user's services start in their home."""
    default = "%h" if unit.machine and unit.machine.is_for_user else "/"
    written = unit.value("Service", "WorkingDirectory").removeprefix("-") or default
    word = as_word(unit.specified(written))
    return word.text if word.text.startswith("/") and not word.missing else None


def _installed(words: Sequence[Field], command: Command) -> dict[str, Missing]:
    """The packages that the words may replace before a later command runs."""
    why = Missing(f"what {command.setting.key}= installs at {command.setting.place}", SCAN_RUNNING)
    names = [posixpath.basename(each.word.text) for each in words]
    if names[0] == "git" and any(name in _UPDATES_CHECKOUT for name in names):
        return {"*": why}
    # The installer may stand behind `sudo` or `python -m`.
    for at, name in enumerate(names[:8]):
        if state := after_install(name, words[at + 1 :], State.initial({}, "/")):
            return dict.fromkeys(state.replaced, why)
    return {}
