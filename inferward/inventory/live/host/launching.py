"""How a running server was started, and the files that it runs from."""

import re
from dataclasses import replace

from inferward.domain.missing import Missing
from inferward.inventory.launch.invocation import Invocation
from inferward.inventory.launch.shell.state import Field, fields_of, plain, unresolved
from inferward.inventory.live.host.changes import replaced_in
from inferward.inventory.live.host.code import native_code, python_code
from inferward.inventory.live.host.named_files import cached_model_files, volumes_of
from inferward.inventory.live.host.procfs import Process, Table
from inferward.inventory.live.host.servers import Server, has_title, is_python, python_command
from inferward.inventory.live.host.surroundings import as_its_user
from inferward.inventory.workloads.workload import ImageChoice

#: What a shell or systemd notes for itself. It would make each restart a new revision.
_OF_ONE_RUN = re.compile(r"_|(OLD)?PWD|SHLVL|INVOCATION_ID|JOURNAL_STREAM|\w+_PID")
#: No file system holds it, so that nothing is taken to lie there.
_UNKNOWN_FOLDER = "/proc/self/cwd"
#: For a Python program whose name is not known, so that it cannot pass for an idle one.
_NAMELESS = ("-m", "__main__")


def launch_of(server: Server, table: Table) -> tuple[ImageChoice, Invocation]:
    process, invocation = server.process, _invocation(server)
    if why := _out_of_sight(process, table):
        return ImageChoice(None, missing=why), replace(invocation, entrypoint=_bare(server))
    # A native program, such as Triton's stub, runs vLLM in the environment of its workers.
    runs_python = is_python(process) or not (server.command or server.engine == "llama.cpp")
    runner = next((each for each in server.processes if runs_python and is_python(each)), process)
    code = python_code(runner) if is_python(runner) else native_code(runner, server.command)
    volumes = volumes_of(process, code)
    code = replace(code, files=(*code.files, *cached_model_files(process)))
    return ImageChoice(code.name, (), opener=code), replace(
        invocation,
        entrypoint=fields_of([code.program, *_arguments(server, runner)]),
        volumes=volumes,
        replaced=replaced_in(server, code, runner),
    )


def _invocation(server: Server) -> Invocation:
    process, open_flags, open_variables = server.process, None, None
    if server.program is None:
        what = f"the settings that the program gives {server.engine} in its own code"
        titled = "the arguments that the process's new title has overwritten"
        settle = "start the engine by its own command, whose flags can be read"
        # Such a program often sets the engine's variables itself, too.
        open_flags = open_variables = Missing(titled if has_title(process) else what, settle)
    if process.executable is None:
        open_variables = Missing("the process's variables", as_its_user(process))
    elif process.variables is None:
        what = "the variables that the process has overwritten"
        open_variables = open_variables or Missing(what, "scan the definition that starts it")
    return Invocation(
        arguments=(),
        env={
            name: unresolved(value, open_variables) if open_variables else Field(plain(value))
            for name, value in sorted((process.variables or {}).items())
            if not _OF_ONE_RUN.fullmatch(name)
        },
        open_variables=open_variables,
        open_flags=open_flags,
        working_dir=process.working_dir or _UNKNOWN_FOLDER,
        volumes=None,
    )


def _out_of_sight(process: Process, table: Table) -> Missing | None:
    if process.executable is None:
        return Missing("the files that the process runs", as_its_user(process))
    if not process.has_root_of(table.scanner):
        what = "the files that the process runs, under a root of its own"
        return Missing(what, "give that root's folder with --image")
    return None


def _arguments(server: Server, runner: Process) -> tuple[str, ...]:
    python = python_command(runner)
    is_named = runner is server.process and python and (python.script or python.module)
    return runner.words[1:] if is_named or not is_python(runner) else _NAMELESS


def _bare(server: Server) -> tuple[Field, ...]:
    """A command that reads as the server's without any of its files."""
    python, words = python_command(server.process), server.process.words
    if server.program is None:
        return fields_of(["python", *_NAMELESS])
    if python and python.script and not python.switches:
        return (python.script, *python.arguments)
    return fields_of([server.command or words[0], *words[1:]])
