"""A running server's privileges, ports and GPUs."""

import pwd
import re
from collections.abc import Sequence
from dataclasses import replace

from inferward.domain.missing import Missing
from inferward.domain.surroundings import Port, Privileges, Surroundings
from inferward.inventory.live.host.procfs import Process, Table
from inferward.inventory.live.host.servers import Server
from inferward.inventory.live.host.sockets import listening
from inferward.inventory.workloads import capabilities

_NAMESPACES = {"network": "net", "pid": "pid", "ipc": "ipc"}
_ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def surroundings_of(server: Server, table: Table) -> Surroundings:
    privileges = _privileges(server.process, table)
    # A router passes requests on, so its ports lead to its children too.
    ports = listening([*server.processes, *([server.router.process] if server.router else [])])
    unseen = None
    if server.process.executable is None:
        unseen = Missing("its ports and GPUs", as_its_user(server.process))
    elif not ports:
        unseen = Missing("the ports that it will listen on", "scan again once it has started")
    elif not _shares(server.process, table, "net"):
        unseen = Missing("the ways into its network namespace", "run it in the machine's own")
    return Surroundings(
        privileges,
        ports=tuple(
            Port(str(port), published=str(port), address="0.0.0.0" if host == "::" else host)
            for port, host in ports
        ),
        gpus=_gpus(server.processes),
        unseen=(unseen,) if unseen else (),
    )


def address_of(server: Server, table: Table, port: str | None) -> str | None:
    """Where its API's port answers, for a program in the scanner's place."""
    if server.process.link("ns/net") != table.scanner.link("ns/net"):
        return None
    hosts = (host for number, host in listening(server.processes) if port in (str(number), None))
    return next((_ANY_ADDRESS.get(host, host) for host in hosts), None)


def user_of(process: Process) -> str | None:
    """The effective one."""
    number = next(iter(process.status.get("Uid", [])[1:]), None)
    try:
        return number and pwd.getpwuid(int(number)).pw_name
    except KeyError:
        return number


def as_its_user(process: Process) -> str:
    user = user_of(process)
    if user in ("root", None):
        return "scan as root, with the capability SYS_PTRACE"
    return f"scan as {user}, or as root"


def _privileges(process: Process, table: Table) -> Privileges:
    def named(key: str) -> set[str]:
        bits = int(process.status[key][0], 16)
        return {name for bit, name in enumerate(capabilities.NAMES) if bits >> bit & 1}

    if not process.status.keys() >= {"CapPrm", "CapBnd", "NoNewPrivs"}:
        return Privileges(user_of(process))
    root = process.mounts.get("/")
    return replace(
        capabilities.privileges_of(named("CapPrm"), named("CapBnd")),
        user=user_of(process),
        may_escalate=process.status["NoNewPrivs"] != ["1"],
        read_only_root="ro" in root[5].split(",") if root else None,
        host_namespaces=tuple(
            n for n, file in _NAMESPACES.items() if _shares(process, table, file)
        ),
    )


def _shares(process: Process, table: Table, namespace: str) -> bool:
    """One that cannot be told counts as shared, since nothing shows it to be private."""
    own = process.link(f"ns/{namespace}")
    first = table.processes.get(1, table.scanner)
    return own is None or own in (each.link(f"ns/{namespace}") for each in (first, table.scanner))


def _gpus(processes: Sequence[Process]) -> dict[str, str]:
    opened = frozenset[str]().union(*(each.opened for each in processes))
    patterns = {
        "nvidia": r"/dev/nvidia\d+",
        "amd" if "/dev/kfd" in opened else "dri": r"/dev/dri/renderD\d+",
    }
    counts = {n: sum(bool(re.fullmatch(p, path)) for path in opened) for n, p in patterns.items()}
    return {name: str(count) for name, count in counts.items() if count}
