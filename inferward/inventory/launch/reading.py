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
from inferward.inventory.launch.locating import agreed_process, process_of
from inferward.inventory.launch.mounts import python_doubts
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
    """One entry for each server that the launch starts; at least one.

    `engine` is the image's, and takes arguments that come without any command.
    """
    state = State.initial({**config.env, **overrides.env}, config.working_dir)
    command, notes = _command(files, config, overrides, engine, state)
    follower = Follower(files, config.env.get("PATH", ""))
    ends = follower.follow(command, state) if command else [state]
    starts: dict[tuple[Program, int], list[Start]] = defaultdict(list)
    for start in follower.starts:
        starts[start.program, start.number].append(start)
    redactor = Redactor([{"": [*follower.commands]}, *map(_variables, (state, *ends))])
    servers = [
        _server(group, files, config.working_dir, version_of, redactor) for group in starts.values()
    ]

    def unknown(engine: str | None, why: Missing) -> Server:
        replaced = {name: cause for end in ends for name, cause in end.replaced.items()}
        if doubt := next(python_doubts(state, files), None):
            replaced.setdefault("*", doubt)
        launch = Launch.unknown(why, settling.environment_of(state).values)
        return Server(engine, launch, Process(replaced=replaced))

    # A path that ends well without a known server may have run one that is not known.
    unserved = (e.unread for e in ends if e.unread and not e.servers and e.succeeded is not False)
    instead = follower.given_up or next(unserved, None)
    given = overrides.arguments is not None or overrides.entrypoint is not None
    if not command or not (given or any(_names_model(server.launch) for server in servers)):
        servers = [unknown(servers[0].engine if servers else None, NO_LAUNCH)]
    elif not servers:
        servers = [unknown(None, instead or next(iter(follower.others), _NO_SERVER))]
    elif instead:
        servers = [replace(s, launch=settling.all_doubted(s.launch, instead)) for s in servers]
    elif follower.others:
        servers.append(unknown(None, follower.others[0]))
    return [_redacted(server, notes, redactor) for server in servers]


def _variables(state: State) -> dict[str, str]:
    return {name: word.text for name in state.variables if (word := state.value(name))}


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


def _server(
    starts: list[Start],
    files: FileSystem,
    working_dir: str,
    version_of: VersionOf,
    redactor: Redactor,
) -> Server:
    engine = starts[0].program.engine
    process = agreed_process([process_of(start, files, working_dir) for start in starts])
    version = version_of(engine, process)
    launches = [settling.launch_of(start, version, files) for start in starts]
    # A secret may recur under a harmless name, so all are learnt before any text is shown.
    redactor.learn([*(x.flags.values for x in launches), *(_variables(s.state) for s in starts)])
    return Server(engine, settling.agreed_launch(launches), process)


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
