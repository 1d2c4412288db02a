"""Read a container's launch: which servers it starts, with secrets removed."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from inferward.domain.launch import MODEL_FLAGS, Launch, Program
from inferward.domain.missing import Missing
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.images.image import ImageConfig
from inferward.inventory.launch import programs, settling
from inferward.inventory.launch.following import Follower, Start
from inferward.inventory.launch.process import Process, Server
from inferward.inventory.launch.redaction import Redactor
from inferward.inventory.launch.scripts import find_program
from inferward.inventory.launch.shell.state import GIVE_COMMAND, State

NO_LAUNCH = Missing("the server's launch", "give its arguments after --")
_NO_SERVER = Missing("the server's launch, since this command starts none", GIVE_COMMAND)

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
    starts: dict[Program, list[Start]] = defaultdict(list)
    for start in follower.starts:
        starts[start.program].append(start)
    servers = [_server(group, files, version_of) for group in starts.values()]
    redactor = _redactor(command, [state, *(start.state for start in follower.starts)], servers)
    # A path that ends well without a known server may have run one that is not known.
    unserved = [
        e.served for e in ends if isinstance(e.served, Missing) and e.succeeded is not False
    ]
    instead = next(iter(follower.doubts + unserved), None)
    if instead:
        servers = [replace(s, launch=settling.all_doubted(s.launch, instead)) for s in servers]
    env = settling.environment_of(state).values
    replaced = {name: why for end in ends for name, why in end.replaced.items()}
    given = overrides.arguments is not None or overrides.entrypoint is not None
    if not (given or any(_names_model(server.launch) for server in servers)) or not command:
        # What the image's own entry point installs, it installs for any launch.
        kept = Process(replaced=replaced if config.entrypoint else {})
        servers = [
            Server(servers[0].engine if servers else None, Launch.unknown(NO_LAUNCH, env), kept)
        ]
    elif not servers:
        why = instead or _NO_SERVER
        servers = [Server(None, Launch.unknown(why, env), Process(replaced=replaced))]
    return [_redacted(server, notes, redactor) for server in servers]


def _redactor(command: tuple[str, ...], states: list[State], servers: list[Server]) -> Redactor:
    """A secret may recur under a harmless name, so all are gathered before any text is shown."""
    variables = [
        {name: word.text for name in state.variables if (word := state.value(name))}
        for state in states
    ]
    flags = [server.launch.flags.values for server in servers]
    return Redactor([*variables, *flags, {"": " ".join(command)}])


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
    if programs.is_program_name(name) or (
        find_program(files, command[0], state) and not name.endswith(".gguf")
    ):
        return command, ()
    usual = programs.USUAL_COMMANDS[engine]
    arguments = command[1:] if command[0] == usual[-1] else command
    # A model is followed by a flag or by nothing. Anything else is a program that is mounted.
    if len(arguments) > 1 and not any(word.startswith("-") for word in arguments[:2]):
        return command, ()
    note = f"There is no entry point, so the arguments were read as those of `{' '.join(usual)}`."
    return (*usual, *arguments), (note,)


def _server(starts: list[Start], files: FileSystem, version_of: VersionOf) -> Server:
    engine = starts[0].program.engine
    process = settling.agreed_process([settling.process_of(start, files) for start in starts])
    version = version_of(engine, process)
    launch = settling.agreed_launch([settling.launch_of(s, version, files) for s in starts])
    return Server(engine, launch, process)


def _names_model(launch: Launch) -> bool:
    """An image may leave the name to a variable that it does not set."""
    flags = launch.flags
    return any(flags.values.get(n) and "$" not in str(flags.values[n]) for n in MODEL_FLAGS)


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
