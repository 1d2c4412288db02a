"""The processes and containers that a service starts."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from inferward.domain.missing import Missing
from inferward.domain.origin import Origin, Runner
from inferward.inventory.definitions.docker_run.options import read_command
from inferward.inventory.definitions.systemd.commands import Command, commands_of, spawned
from inferward.inventory.definitions.systemd.containers import advice_for, container_in
from inferward.inventory.definitions.systemd.environment import Environment, environment_of
from inferward.inventory.definitions.systemd.surroundings import privilege_places, surroundings_of
from inferward.inventory.definitions.systemd.unit import SCAN_RUNNING, Unit
from inferward.inventory.launch.installs import after_install
from inferward.inventory.launch.invocation import Invocation
from inferward.inventory.launch.programs import holds_server_command
from inferward.inventory.launch.shell.state import Field, State, as_word
from inferward.inventory.launch.words import Word
from inferward.inventory.workloads.workload import Found, ImageChoice, Workload

_NO_IMAGE = Missing(
    "the files that the unit runs",
    "scan host:// where it runs, or give its environment's folder with --image ENVIRONMENT",
)
_UPDATES_CHECKOUT = ("pull", "checkout", "switch", "reset", "merge", "rebase")


def read_service(unit: Unit) -> Found:
    """Every ExecStart= line, and any other that starts a container or a server."""
    env = environment_of(unit)
    before, main, after = (
        list(commands_of(unit, key, env)) for key in ("ExecStartPre", "ExecStart", "ExecStartPost")
    )
    found, advice, is_created = Found(), [], False
    replaced: dict[str, Missing] = {}
    for command in (*before, *main, *after):
        inside = spawned(command.words, env)
        containers = list(_containers(unit, command, inside, env))
        is_created = is_created or bool(containers and "create" in _line(command.words).split())
        others = [words for words, _ in inside if read_command(words) is None]
        told = [each for words in others if (each := advice_for(words, is_created=is_created))]
        is_main = command in main and not (containers or any(map(advice_for, others)))
        found.workloads += containers
        advice += told
        if command.words and (is_main or any(holds_server_command(_line(w)) for w in others)):
            found.workloads.append(_process(unit, command, env, dict(replaced)))
        for words in others:
            replaced |= _installed(words, command)
    found.warnings += (
        f"{unit.place} starts containers that it does not describe; {each}"
        for each in dict.fromkeys(advice)
    )
    if len(main) > 1 and unit.value("Service", "Type") != "oneshot":
        note = "systemd refuses a second ExecStart=; a drop-in must first reset it with ExecStart=."
        found.workloads = [replace(each, notes=(*each.notes, note)) for each in found.workloads]
    return found


def _line(words: Sequence[Field]) -> str:
    return " ".join(each.word.text for each in words)


def _origin(unit: Unit, command: Command) -> Origin:
    return Origin(Runner.SYSTEMD, "service", f"{unit.stem}.service", place=command.setting.place)


def _containers(
    unit: Unit, command: Command, inside: list[tuple[Sequence[Field], State]], env: Environment
) -> Iterator[Workload]:
    working_dir = _working_dir(unit)
    is_known = working_dir.text.startswith("/") and not working_dir.missing
    folder = unit.machine.file(working_dir.text) if unit.machine and is_known else None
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
            working_dir=_working_dir(unit).text,
            volumes=None,
            replaced=replaced,
        ),
        surroundings_of(unit, command.prefixes),
        description=unit.value("Unit", "Description"),
        places={"command": command.setting.place, **variables.places, **privilege_places(unit)},
        excerpts=(*variables.excerpts.values(), command.setting.excerpt),
    )


def _working_dir(unit: Unit) -> Word:
    """A user's services start in their home."""
    default = "%h" if unit.machine and unit.machine.is_for_user else "/"
    written = unit.value("Service", "WorkingDirectory").removeprefix("-") or default
    return as_word(unit.specified(written))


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
