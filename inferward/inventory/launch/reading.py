"""Read a container's launch: which servers it starts, with secrets removed."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from inferward.domain.launch import Launch, Program
from inferward.domain.missing import Missing
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.images.image import ImageConfig
from inferward.inventory.launch import programs, settling
from inferward.inventory.launch.following import Follower, Start
from inferward.inventory.launch.process import Process, Server
from inferward.inventory.launch.redaction import Redactor
from inferward.inventory.launch.scripts import find_program
from inferward.inventory.launch.shell.state import State

NO_LAUNCH = Missing("the server's launch", "give its arguments after --")
_NO_SERVER = Missing(
    "the server's launch, since this command starts none",
    "give the server's command with --entrypoint and --",
)
_MODEL_FLAGS = ("model", "model-path", "model-id", "model-url", "hf-repo", "docker-repo")

#: The version of the engine's copy that a process uses, where there is just one.
VersionOf = Callable[[str, Process], str | None]


@dataclass(frozen=True)
class Overrides:
    """What `docker run` would be given. All of it may hold secrets."""

    #: Replaces the image's Cmd. None is no launch at all; an empty one keeps the Cmd.
    arguments: tuple[str, ...] | None = field(default=None, repr=False)
    entrypoint: str | None = field(default=None, repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def words(self) -> tuple[str, ...]:
        return (self.entrypoint or "", *(self.arguments or ()), *self.env.values())


def read_servers(
    files: FileSystem,
    config: ImageConfig,
    overrides: Overrides,
    engine: str | None,
    version_of: VersionOf,
) -> list[Server]:
    """One entry for each program that the launch starts; at least one.

    `engine` is the image's, and takes arguments that come without any command.
    """
    state = State.initial({**config.env, **overrides.env}, config.working_dir)
    command, notes = _command(files, config, overrides, engine, state)
    follower = Follower(files)
    ends = follower.follow(command, state) if command else []
    given = overrides.arguments is not None or overrides.entrypoint is not None

    starts: dict[Program, list[Start]] = defaultdict(list)
    for start in follower.starts:
        starts[start.program].append(start)
    servers = [_server(group, files, version_of) for group in starts.values()]
    redactor = Redactor(
        [
            settling.environment_of(state).values,
            *(o.values for server in servers for o in (server.launch.flags, server.launch.env)),
            *(
                {
                    name: word.text
                    for name in start.state.variables
                    if (word := start.state.value(name))
                }
                for start in follower.starts
            ),
        ]
    )
    redactor.text(" ".join(command))
    instead = next((why for why, is_last in follower.opaque if is_last), None)
    if instead:
        servers = [replace(s, launch=settling.all_doubted(s.launch, instead)) for s in servers]
    if not given and not any(_names_model(server.launch) for server in servers):
        own = servers[0].engine if servers else None
        servers = [Server(own, Launch.unknown(NO_LAUNCH, settling.environment_of(state).values))]
    elif not servers:
        why = instead or (follower.opaque[-1][0] if follower.opaque else _NO_SERVER)
        launch = Launch.unknown(
            why if command else NO_LAUNCH, settling.environment_of(state).values
        )
        replaced = {name: cause for end in ends for name, cause in end.replaced.items()}
        servers = [Server(None, launch, Process(replaced=replaced))]
    return [_redacted(server, notes, redactor) for server in servers]


def _command(
    files: FileSystem, config: ImageConfig, overrides: Overrides, engine: str | None, state: State
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The words that would be run, by Docker's rules, and a note on what was assumed."""
    entrypoint, cmd = config.entrypoint, config.cmd
    if overrides.entrypoint is not None:
        entrypoint, cmd = (overrides.entrypoint,) if overrides.entrypoint else (), ()
    command = (*entrypoint, *(overrides.arguments or cmd))
    if entrypoint or not overrides.arguments or engine is None:
        return command, ()
    name = posixpath.basename(command[0])
    is_program = programs.is_runner(name) or name in programs.IDLE or name.endswith((".sh", ".py"))
    if is_program or (find_program(files, command[0], state) and not name.endswith(".gguf")):
        return command, ()
    usual = programs.USUAL_COMMANDS[engine]
    # Without flags, an absent path could as well be a mounted program as a model.
    if (
        len(command) > 1
        and not any(word.startswith("-") for word in command[:2])
        and name != "serve"
    ):
        return command, ()
    note = f"There is no entry point, so the arguments were read as those of `{' '.join(usual)}`."
    return (*usual, *command[command[0] == usual[-1] :]), (note,)


def _server(starts: list[Start], files: FileSystem, version_of: VersionOf) -> Server:
    engine = starts[0].program.engine
    process = settling.agreed_process([settling.process_of(start, files) for start in starts])
    version = version_of(engine, process)
    launch = settling.agreed_launch([settling.launch_of(s, version, files) for s in starts])
    return Server(engine, launch, process)


def _names_model(launch: Launch) -> bool:
    """An image may leave the name to a variable that it does not set."""
    flags = launch.flags
    return any(flags.values.get(n) and "$" not in str(flags.values[n]) for n in _MODEL_FLAGS)


def _redacted(server: Server, notes: tuple[str, ...], redactor: Redactor) -> Server:
    launch, process = server.launch, server.process
    return Server(
        server.engine,
        replace(
            launch,
            flags=redactor.options(launch.flags),
            env=redactor.options(launch.env),
            python_flags=redactor.options(launch.python_flags),
            notes=tuple(map(redactor.text, (*notes, *launch.notes))),
        ),
        replace(
            process,
            replaced={name: redactor.missing(why) for name, why in process.replaced.items()},
        ),
    )
