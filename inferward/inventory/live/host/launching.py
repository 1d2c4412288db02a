"""How a running server was started, and the files that it runs from."""

from dataclasses import replace

from inferward.domain.missing import Missing
from inferward.inventory.launch.invocation import Invocation
from inferward.inventory.launch.shell.state import Field, fields_of, plain, unresolved
from inferward.inventory.live.host.changes import replaced_in
from inferward.inventory.live.host.code import native_code, python_code
from inferward.inventory.live.host.named_files import volumes_of
from inferward.inventory.live.host.procfs import Process, Table
from inferward.inventory.live.host.servers import Server, is_python, python_command
from inferward.inventory.live.host.surroundings import as_its_user
from inferward.inventory.workloads.workload import ImageChoice

_BY_COMMAND = "start the engine by its own command, whose flags can be read"
#: No file system holds it, so that nothing is taken to lie there.
_UNKNOWN_FOLDER = "/proc/self/cwd"


def launch_of(server: Server, table: Table) -> tuple[ImageChoice, Invocation]:
    process = server.process
    is_titled = is_python(process) and python_command(process) is None
    open_flags = open_variables = None
    if process.executable is None:
        open_variables = Missing("the process's variables", as_its_user(process))
    elif is_titled or process.variables is None:
        what = "the variables that the process's new title has overwritten"
        open_variables = Missing(what, "keep it from calling setproctitle, or scan its unit")
    if server.program is None:
        what = f"the settings that the program gives {server.engine} in its own code"
        titled = "the arguments that the process's new title has overwritten"
        open_flags = Missing(titled if is_titled else what, _BY_COMMAND)
        open_variables = open_variables or open_flags
    words = fields_of(process.words)
    if is_titled and open_flags:
        words = (*fields_of(["python"]), unresolved("$@", open_flags, splits=True))
    invocation = Invocation(
        entrypoint=words,
        arguments=(),
        env={} if is_titled else _variables(process, open_variables),
        open_variables=open_variables,
        open_flags=open_flags,
        working_dir=process.working_dir or _UNKNOWN_FOLDER,
        volumes=None,
    )
    if why := _out_of_sight(process, table):
        return ImageChoice(None, missing=why), replace(invocation, entrypoint=_plain(server, words))
    # A native program, such as Triton's stub, runs vLLM in the environment of its workers.
    runs_python = is_python(process) or not (server.command or server.engine == "llama.cpp")
    runner = next((each for each in server.processes if runs_python and is_python(each)), process)
    code = python_code(runner) if is_python(runner) else native_code(runner, server.command)
    return ImageChoice(code.name, (), opener=code), replace(
        invocation,
        entrypoint=(Field(plain(code.program)), *words[1:]),
        volumes=volumes_of(process, code),
        replaced=replaced_in(server, code, runner),
    )


def _variables(process: Process, why: Missing | None) -> dict[str, Field]:
    """A program that embeds an engine often sets the engine's variables itself."""
    return {
        name: unresolved(value, why) if why else Field(plain(value))
        for name, value in sorted((process.variables or {}).items())
    }


def _out_of_sight(process: Process, table: Table) -> Missing | None:
    if process.executable is None:
        return Missing("the files that the process runs", as_its_user(process))
    if not process.has_root_of(table.scanner):
        what = "the files that the process runs, under a root of its own"
        return Missing(what, "give that root's folder with --image")
    return None


def _plain(server: Server, words: tuple[Field, ...]) -> tuple[Field, ...]:
    """A command that reads as the server's without any of its files."""
    python = python_command(server.process)
    if server.program and python and python.script and not python.switches:
        return (python.script, *python.arguments)
    return (*fields_of([server.command]), *words[1:]) if server.command else words
