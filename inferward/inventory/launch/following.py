"""Follow a container's command through wrappers, shells and Python to the servers that it starts."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from inferward.domain.launch import Program
from inferward.domain.missing import Missing
from inferward.domain.text import decode
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.images.readers import Fact
from inferward.inventory.launch import programs
from inferward.inventory.launch.installs import after_install
from inferward.inventory.launch.scripts import SCRIPT, describe, find_program
from inferward.inventory.launch.shell import commands, lexing
from inferward.inventory.launch.shell.expansion import Expander, run_time_value
from inferward.inventory.launch.shell.state import (
    Field,
    Part,
    State,
    TooComplexError,
    fields_of,
)

if TYPE_CHECKING:
    from inferward.inventory.launch.shell.interpreter import Interpreter

_SYSTEM_FOLDERS = ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/")
_GIVE_COMMAND = "give the server's own command with --entrypoint and --"
_MAX_STARTS = 256


@dataclass(frozen=True)
class Python:
    #: As it was named, since a virtual environment is found beside the link.
    path: str | None
    switches: str = ""
    #: What it puts first on the import path: the script's folder, or the working one.
    first: str | None = None
    module: str | None = None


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
        self._shell: Interpreter | None = None
        self.starts: list[Start] = []
        #: Programs that were not looked into, and whether each ends its path through the launch.
        self.opaque: list[tuple[Missing, bool]] = []

    def follow(self, command: Sequence[str], state: State) -> list[State]:
        try:
            return self.spawn(fields_of(command), state, True)
        except (TooComplexError, RecursionError) as error:
            cause = error if isinstance(error, TooComplexError) else "nests too deeply"
            why = Missing(f"what the launch's script does, which {cause}", _GIVE_COMMAND)
            self.opaque.append((why, True))
            return [state.replacing("*", why)]

    def spawn(self, fields: Sequence[Field], state: State, last: bool) -> list[State]:
        """Run a program; `last` where it takes the place of its caller."""
        written, arguments = fields[0].known, fields[1:]
        if written is None:
            return self._opaque(fields[0].word.missing, arguments, state, last)
        name, path = posixpath.basename(written), find_program(self._files, written, state)
        if installed := after_install(name, arguments, state):
            return [installed]
        if name == "env":
            return self._env(arguments, state, last)
        if name in programs.SHELLS:
            return self._sh(arguments, state, last)
        if name in programs.WRAPPERS or name in programs.ENVIRONMENT_TOOLS:
            return self._wrapped(name, arguments, state, last)
        if name in programs.IDLE:
            return [_ran(state)]
        is_python = programs.PYTHON.fullmatch(name)
        is_tool = path and path.startswith(_SYSTEM_FOLDERS) and not (last or name.endswith(".sh"))
        if path and (is_python or name in programs.COMMAND_NAMES or not is_tool):
            if script := None if is_python else self._describe(path, state):
                return self._script(path, script, arguments, state, last)
        if is_python:
            return self._python(Python(path), arguments, state, last)
        # llama.cpp's server was called `server` until June 2024.
        is_old_llama = written in ("/server", "/app/server", "./server") and any(
            field.known in ("-m", "--model") for field in arguments
        )
        if found := programs.server_of("llama-server" if is_old_llama else name, arguments):
            return self._start(*found, state, path)
        if path is None and ("/" in written or name.endswith(".sh")):
            return self._unreadable(fields[0], state, last)
        return self._opaque(_unread(name), arguments, state, last)

    def _describe(self, path: str, state: State) -> Fact | None:
        if path in state.touched:
            return {"interpreter": "sh", "switches": [], "module": None, "sets_variables": False}
        if SCRIPT.wants(self._files.real_path(path) or path):
            return self._files.fact(SCRIPT, path)
        if (
            posixpath.basename(path) in programs.COMMAND_NAMES
            and (self._files.size(path) or 0) > 8192
        ):
            return None
        content = self._files.content(path)
        if not isinstance(content, bytes) or (b"\0" in content[:64] and b"\0#" not in content[:8]):
            return None
        # A shell runs a text file with no first line of its own as a script.
        return describe(decode(content).encode()) or describe(b"#!/bin/sh")

    def _script(
        self, path: str, script: Fact, arguments: Sequence[Field], state: State, last: bool
    ) -> list[State]:
        interpreter = script["interpreter"]
        if interpreter.startswith("./"):
            interpreter = posixpath.join(
                posixpath.dirname(self._files.real_path(path) or ""), interpreter
            )
        if script["sets_variables"]:
            state = state.doubting_variables(
                Missing(f"the variables that {path} sets", _GIVE_COMMAND)
            )
        command = fields_of([interpreter, *script["switches"], path])
        return self.spawn([*command, *arguments], state, last)

    def _env(self, arguments: Sequence[Field], state: State, last: bool) -> list[State]:
        rest = list(arguments)
        while rest:
            word = rest[0].word
            name, equals, value = word.text.partition("=")
            operand = rest[1].known if len(rest) > 1 else None
            if word.text in ("-u", "--unset") and operand:
                state, rest = state.unset(operand), rest[2:]
            elif word.text in ("-C", "--chdir") and operand:
                state, rest = replace(state, folder=state.absolute(operand)), rest[2:]
            elif word.text in ("-S", "--split-string") and operand:
                expander = Expander(state, lambda text, _: (Part(f"$({text})"),))
                rest[:2] = [f for raw in lexing.split(operand) for f in expander.fields(raw)]
            elif word.text in ("-i", "-", "--ignore-environment"):
                state, rest = replace(state, variables={}, exported=frozenset()), rest[1:]
            elif equals and re.fullmatch(r"[\w.]+", name):
                assigned = (Field((Part(value, word.missing),)),)
                state, rest = state.assign(name, assigned, export=True), rest[1:]
            elif word.text in ("--", "-v"):
                rest = rest[1:]
            elif word.text.startswith("-") or (word.missing and len(rest) > 1):
                state = state.doubting_variables(word.missing or _unread("env"))
                rest = rest[1:]
            else:
                return self.spawn(rest, state, last)
        return [_ran(state)]

    def _sh(self, arguments: Sequence[Field], state: State, last: bool) -> list[State]:
        rest, letters = list(arguments), ""
        while rest and (option := rest[0].known or "").startswith(("-", "+")):
            takes_value = not option.startswith("--") and option[-1] in "oO"
            letters += "l" if option == "--login" else "" if option.startswith("--") else option
            rest = rest[1 + takes_value :]
        if not rest:
            return self._opaque(_unread("an interactive or piped shell"), (), state, last)
        if self._shell is None:
            from inferward.inventory.launch.shell.interpreter import Interpreter

            self._shell = Interpreter(self._files, self.spawn)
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
                return self._unreadable(rest[0], state, last, text)
            script = state.absolute(rest[0].word.text) or ""
            inside = replace(state, script=script, name=script, arguments=tuple(rest[1:]))
            ends = self._shell.run_text(text, inside)
        return [state.after(end) for end in ends]

    def _wrapped(
        self, name: str, arguments: Sequence[Field], state: State, last: bool
    ) -> list[State]:
        """A wrapper's own options are skipped, up to the first word that is a program."""
        if name in programs.ENVIRONMENT_TOOLS:
            state = replace(state, path_known=False)
        for at, argument in enumerate(arguments):
            word, option = argument.word, arguments[at - 1].word.text if at else ""
            base = posixpath.basename(word.text)
            # A user or an environment may be called `vllm` too.
            named = option in ("-n", "-p", "-u", "--name", "--with", "--from", "--python") or (
                at == 0 and name in ("gosu", "su-exec")
            )
            if name == "uvx" or (name == "uv" and option == "--with"):
                state = state.replacing("*", _unread(f"the packages that {name} fetches"))
            if "=" in word.text and name == "sudo":
                return self._env(arguments[at:], state, last)
            if named or word.text.startswith("-"):
                continue
            if programs.is_runner(base) or base in programs.IDLE or base.endswith((".sh", ".py")):
                return self.spawn(arguments[at:], state, last)
            if word.splits or (word.text != "run" and find_program(self._files, word.text, state)):
                return self.spawn(arguments[at:], state, last)
        return self._opaque(_unread(name), arguments, state, last)

    def _python(
        self, python: Python, arguments: Sequence[Field], state: State, last: bool
    ) -> list[State]:
        rest, module = list(arguments), None
        while rest and module is None and (option := rest[0].known or "").startswith("-"):
            switches, taker, value = re.fullmatch(r"-([^cmWX]*)(.?)(.*)", option, re.S).groups()  # type: ignore[union-attr]
            python = replace(python, switches=python.switches + switches)
            operand = value or (rest[1].known if taker and len(rest) > 1 else None)
            rest = rest[2 if taker and not value else 1 :]
            if taker == "c" or option == "-" or (taker == "m" and not operand):
                return self._opaque(_unread("a Python program"), rest, state, last)
            if taker == "m":
                module, python = operand, replace(python, first=state.folder)
        executable = None
        if module is None and rest:
            executable = state.absolute(rest[0].known) if rest[0].known else None
            if not (executable and self._files.is_file(executable)):
                return self._unreadable(rest[0], state, last)
            inside = re.search(r"-packages/(.+)\.py$", executable)
            script = None if inside else self._describe(executable, state)
            module = inside[1].replace("/", ".") if inside else script and script["module"]
            real = self._files.real_path(executable) or executable
            python, rest = replace(python, first=posixpath.dirname(real)), rest[1:]
        if module in ("pip", "uv") and (installed := after_install(module, rest, state)):
            return [installed]
        equal, python = programs.MODULES.get(module or ""), replace(python, module=module)
        if isinstance(equal, Program):
            return self._start(equal, rest, state, executable, python)
        name = equal[0] if equal else posixpath.basename(executable or "")
        # A console script of a known name is that command, whatever its module is called now.
        if (equal or module) and (found := programs.server_of(name, rest)):
            return self._start(*found, state, executable, python)
        return self._opaque(_unread(name or module or "Python"), rest, state, last)

    def _start(
        self,
        program: Program,
        arguments: Sequence[Field],
        state: State,
        executable: str | None,
        python: Python | None = None,
    ) -> list[State]:
        start = Start(program, tuple(arguments), state, executable, python)
        if not any(f.known in ("--help", "-h", "--version") for f in arguments):
            if start not in self.starts:
                self.starts.append(start)
            if len(self.starts) > _MAX_STARTS:
                raise TooComplexError(f"starts more than {_MAX_STARTS} servers")
        return [_ran(state)]

    def _unreadable(
        self, script: Field, state: State, last: bool, why: Missing | None = None
    ) -> list[State]:
        why = why or Missing(
            f"what {script.word.text} does, which the image does not hold", _GIVE_COMMAND
        )
        return self._opaque(why, (), state.replacing("*", why), last)

    def _opaque(
        self, why: Missing | None, arguments: Sequence[Field], state: State, last: bool
    ) -> list[State]:
        """A program that is not looked into may write any path that it is given."""
        words = [field.word.text for field in arguments]
        runs_server = any(
            (
                programs.server_of(posixpath.basename(word), arguments[at + 1 :])
                and (word.startswith("vllm") or len(words) > at + 1)
            )
            or word in programs.MODULES
            for at, word in enumerate(words)
        )
        why = why or run_time_value(state)
        self.opaque.append((why, last or runs_server))
        paths = {state.absolute(w.rpartition("=")[2]) for w in words if w and not w[0].isspace()}
        state = replace(state, touched=state.touched | {path for path in paths if path})
        return [_ran(state)]


def _ran(state: State) -> State:
    return state.printing((Part("$(...)", run_time_value(state)),)).finished(None)


def _unread(name: str) -> Missing:
    return Missing(f"which server {name} starts, and how", _GIVE_COMMAND)
