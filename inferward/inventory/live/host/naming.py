"""Names for servers that outlive their processes."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from inferward.domain.launch import Program
from inferward.inventory.live.host.procfs import Process, Table
from inferward.inventory.live.host.servers import Server, python_command
from inferward.inventory.live.host.sockets import listening

#: These services only start other programs, or are named anew for each run.
_NO_OWNER = re.compile(
    r"(user@|run-|app-|ssh|cron|atd|.*getty|supervisor|rc-local|slurm|tmux|screen|jupyter).*"
)
_DEFAULT_PORTS = {
    Program.VLLM_SERVE: "8000",
    Program.LLAMA_SERVER: "8080",
    Program.OLLAMA: "11434",
    Program.SGLANG: "30000",
    Program.LITELLM: "4000",
}
#: Ports from here on are usually picked by the kernel, anew at each start.
_FIRST_EPHEMERAL = 32768


def names_of(servers: Sequence[Server], table: Table) -> list[str]:
    """The unit, else the program and its port; both where a unit runs several servers."""
    units = {each.process: unit_of(each.process, table) for each in servers if not each.router}
    sharing = Counter(units.values())

    def name_of(server: Server) -> str:
        if server.router:
            model = _option(server.process, "--alias", "-a", "--model", "-m") or "model"
            return f"{name_of(server.router)}/{posixpath.basename(model)}"
        unit, own = (
            units[server.process],
            "-".join(filter(None, (_program(server), port_of(server)))),
        )
        return own if unit is None else unit if sharing[unit] == 1 else f"{unit}/{own}"

    names = [name_of(server) for server in servers]
    # One port may be bound on several addresses.
    hosts = (_option(server.process, "--host") for server in servers)
    return [
        f"{name}@{host}" if host and names.count(name) > 1 else name
        for name, host in zip(names, hosts, strict=True)
    ]


def unit_of(process: Process, table: Table) -> str | None:
    """A user's own units are told apart by the user's number. The scanner's is a mere session."""
    path = re.search(r"(?m)^(?:0:|\d+:name=systemd):(.*/([^/\n]+\.service))(/.*)?$", process.groups)
    if path is None or _NO_OWNER.fullmatch(path[2]) or path[1] in table.scanner.groups:
        return None
    user = re.search(r"/user@(\d+)\.service/", path[1])
    return f"user-{user[1]}/{path[2]}" if user else path[2]


def port_of(server: Server) -> str | None:
    """The API's port, also before it listens there."""
    variables = server.process.variables or {}
    is_llama = server.program is Program.LLAMA_SERVER
    given = _option(server.process, "--port", "--http-port") or (
        variables.get("LLAMA_ARG_PORT") if is_llama else None
    )
    if given and given.isdigit() and given != "0":
        return given
    default = _DEFAULT_PORTS.get(server.program) if server.program else None
    ports = listening([server.process]) or listening(server.processes)
    lasting = [str(port) for port, _ in ports if port < _FIRST_EPHEMERAL]
    if not ports or default in lasting:
        return default
    return next(iter(lasting), None)


def _program(server: Server) -> str:
    python = python_command(server.process)
    if server.program:
        return "vllm" if server.program is Program.VLLM_SERVE else server.program
    own = python and (python.module or (python.script and python.script.word.text))
    return f"{server.engine}-in-{posixpath.basename(own or server.process.executable or 'python')}"


def _option(process: Process, *flags: str) -> str | None:
    words = [piece for word in process.words for piece in word.split("=", 1)]
    values = dict(pairwise(words))
    return next((values[flag] for flag in flags if flag in values), None)
