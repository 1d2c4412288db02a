"""Follow a container's command through wrappers, shells and Python to the servers it starts."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from inferward.domain.launch import Program
from inferward.domain.missing import Missing
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.images.readers import Fact
from inferward.inventory.launch import programs
from inferward.inventory.launch.installs import after_install
from inferward.inventory.launch.prefixes import after_env, after_wrapper
from inferward.inventory.launch.python_command import read_python_command
from inferward.inventory.launch.scripts import describe_program, find_program
from inferward.inventory.launch.shell import commands
from inferward.inventory.launch.shell.expansion import run_time_value
from inferward.inventory.launch.shell.state import (
    GIVE_COMMAND,
    Field,
    Part,
    State,
    TooComplexError,
    fields_of,
)

_SYSTEM_FOLDERS = ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/")
#: llama-server's name before b3142.
_OLD_LLAMA_SERVER = ("/server", "/app/server", "./server")
_MAX_STARTS = 256


@dataclass(frozen=True)
class Python:
    #: As it was named, since a virtual environment is found beside the link.
    path: str | None
    switches: str
    #: What it puts first on the import path: the script's folder, or the working one.
    first: str | None
    module: str | None


@dataclass(frozen=True)
class Start:
    program: Program
    arguments: tuple[Field, ...] = field(repr=False)
    state: State
    executable: str | None
    python: Python | None = None


class Follower:
    def __init__(self, files: FileSystem) -> None:
        self._files = files
        self.starts: list[Start] = []
        #: Programs that were not looked into and may be the server: each takes its caller's
        #: place, or is handed a server's command.
        self.doubts: list[Missing] = []

    def follow(self, command: Sequence[str], state: State) -> list[State]:
        try:
            return self.spawn(fields_of(command), state, True)
        except (TooComplexError, RecursionError) as error:
            cause = error if isinstance(error, TooComplexError) else "nests too deeply"
            why = Missing(f"what the launch's script does, which {cause}", GIVE_COMMAND)
            return self._unreadable(why, state, last=True)

    def spawn(self, fields: Sequence[Field], state: State, last: bool) -> list[State]:
        """Run a program; `last` where it takes the place of its caller."""
        word, arguments = fields[0].word, fields[1:]
        if word.missing:
            return self._opaque(word.missing, arguments, state, last=True)
        name, path = posixpath.basename(word.text), find_program(self._files, word.text, state)
        if installed := after_install(name, arguments, state):
            return [installed]
        if name == "env":
            command, state = after_env(arguments, state)
            return self.spawn(command, state, last) if command else [_ran(state)]
        if name in programs.WRAPPERS or name in programs.ENVIRONMENT_TOOLS:
            if (wrapped := after_wrapper(name, arguments, state, self._files))[0]:
                return self.spawn(*wrapped, last)
            return self._opaque(_unread(name), arguments, state, last)
        if name in programs.SHELLS:
            return self._sh(arguments, state, last)
        if name in programs.IDLE:
            return [_ran(state)]
        if programs.PYTHON.fullmatch(name):
            return self._python(path, arguments, state, last)
        # The system's own tools are often scripts, and none of them starts a server.
        is_tool = path and path.startswith(_SYSTEM_FOLDERS) and not programs.is_program_name(name)
        if (
            path
            and (last or not is_tool)
            and (script := describe_program(self._files, path, state))
        ):
            return self._script(path, script, arguments, state, last)
        if word.text in _OLD_LLAMA_SERVER and any(a.known in ("-m", "--model") for a in arguments):
            name = "llama-server"
        if found := programs.server_of(name, arguments):
            return self._start(Start(found[0], tuple(found[1]), state, path))
        if path is None and ("/" in word.text or name.endswith(".sh")):
            return self._unreadable(commands.absent_script(fields[0]), state, last)
        return self._opaque(_unread(name), arguments, state, last)

    @cached_property
    def _shell(self) -> commands.Shell:
        from inferward.inventory.launch.shell.interpreter import Interpreter

        return Interpreter(self._files, self.spawn)

    def _script(
        self, path: str, script: Fact, arguments: Sequence[Field], state: State, last: bool
    ) -> list[State]:
        folder = posixpath.dirname(self._files.real_path(path) or path)
        interpreter = re.sub(r"^\.(?=/)", lambda _: folder, script["interpreter"])
        if script["sets_variables"]:
            state = state.doubting_variables(Missing(f"what {path} sets", GIVE_COMMAND))
        command = fields_of([interpreter, *script["switches"], path])
        return self.spawn([*command, *arguments], state, last)

    def _sh(self, arguments: Sequence[Field], state: State, last: bool) -> list[State]:
        rest, letters = list(arguments), ""
        while rest and (option := rest[0].known or "").startswith(("-", "+")):
            is_long = option.startswith("--")
            letters += "l" if option == "--login" else "" if is_long else option
            rest = rest[2 if option[-1] in "oO" and not is_long else 1 :]
        if not rest or "s" in letters:
            why = Missing("what a shell reads from its input", GIVE_COMMAND)
            return self._opaque(why, (), state, last=True)
        # A login shell's profile may put another Python first.
        known = state.path_known and not {"l", "i"} & set(letters)
        state = replace(state, path_known=known, export_all="a" in letters, succeeded=True)
        if "c" in letters:
            name = rest[1].word.text if len(rest) > 1 else "sh"
            inside = replace(state, name=name, arguments=tuple(rest[2:]))
            ends = commands.evaluate_fields(self._shell, rest[:1], inside)
        else:
            text = commands.read_script(self._files, rest[0], state)
            if isinstance(text, Missing):
                return self._unreadable(text, state, last)
            script = state.absolute(rest[0].word.text) or ""
            inside = replace(state, script=script, name=script, arguments=tuple(rest[1:]))
            ends = self._shell.run_text(text, inside)
        return [state.after(end) for end in ends]

    def _python(
        self, path: str | None, arguments: Sequence[Field], state: State, last: bool
    ) -> list[State]:
        command = read_python_command(arguments)
        module, rest, first, script = command.module, command.arguments, state.folder, None
        if command.script:
            script = state.absolute(command.script.known) if command.script.known else None
            if not (script and self._files.is_file(script)):
                return self._unreadable(commands.absent_script(command.script), state, last)
            inside = re.search(r"-packages/(.+)\.py$", script)
            fact = None if inside else describe_program(self._files, script, state)
            module = inside[1].replace("/", ".") if inside else (fact or {}).get("module")
            first = posixpath.dirname(self._files.real_path(script) or script)
        if module in ("pip", "uv") and (installed := after_install(module, rest, state)):
            return [installed]
        python = Python(path, command.switches, first, module)
        equal = programs.MODULES.get(module or "")
        if isinstance(equal, Program):
            return self._start(Start(equal, tuple(rest), state, script, python))
        # A console script of a known name is that command, whatever its module is called now.
        name = equal or posixpath.basename(script or "")
        if module and (found := programs.server_of(name, rest)):
            return self._start(Start(found[0], tuple(found[1]), state, script, python))
        return self._opaque(_unread(name or module or "Python"), rest, state, last)

    def _start(self, start: Start) -> list[State]:
        only_asks = any(a.known in ("--help", "-h", "--version") for a in start.arguments)
        if not only_asks and start not in self.starts:
            self.starts.append(start)
        if len(self.starts) > _MAX_STARTS:
            raise TooComplexError(f"starts more than {_MAX_STARTS} servers")
        return [_ran(start.state if only_asks else replace(start.state, served=True))]

    def _unreadable(self, why: Missing, state: State, last: bool) -> list[State]:
        return self._opaque(why, (), state.replacing("*", why), last)

    def _opaque(
        self, why: Missing, arguments: Sequence[Field], state: State, last: bool
    ) -> list[State]:
        """It may write any path that it is given."""
        words = [argument.word.text for argument in arguments]
        if last or programs.holds_server_command(" ".join(words)):
            self.doubts.append(why)
        paths = filter(None, (state.absolute(word.rpartition("=")[2]) for word in words if word))
        served = state.served is True or why
        return [_ran(replace(state, touched=state.touched.union(paths), served=served))]


def _ran(state: State) -> State:
    return state.printing((Part("$(...)", run_time_value(state)),)).finished(None)


def _unread(name: str) -> Missing:
    return Missing(f"whether {name} starts a server, and how", GIVE_COMMAND)
