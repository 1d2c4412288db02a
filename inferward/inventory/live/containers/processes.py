"""Servers that someone started by hand in a running container, as with `docker exec`."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from inferward.domain.errors import OutOfReachError
from inferward.domain.launch import Program
from inferward.domain.missing import Missing
from inferward.inventory.definitions.documents import items, text
from inferward.inventory.launch import programs
from inferward.inventory.launch.shell.state import fields_of
from inferward.inventory.live.containers.workloads import CODE_VARIABLES, Host
from inferward.inventory.workloads.workload import Workload

_NOTE = "It was started by hand inside the container, and read from the list of its processes."
_SHELL_VARIABLES = Missing(
    "the variables of the shell that started it", "start it as the container's own command"
)


class _Process(NamedTuple):
    parent: str
    words: list[str]


def started_by_hand(host: Host, described: object, own: Workload) -> Iterator[Workload]:
    """`own` is the workload of the container's own command."""
    listable = ("running",) if host.is_podman else ("running", "paused")
    if text(described, "State", "Status") not in listable:
        return
    # For `ps` options, Podman would run the container's own `ps`. These it reads from /proc.
    columns = {"ps_args": "pid,ppid,args"} if host.is_podman else {}
    top = host.api.document(f"containers/{text(described, 'Id')}/top", **columns)
    launch = own.invocation
    env = {name: value for name, value in launch.env.items() if CODE_VARIABLES.fullmatch(name)}
    launch = replace(launch, env=env, open_variables=_SHELL_VARIABLES)
    commands = sorted(other_servers(top, text(described, "State", "Pid")))
    for number, words in enumerate(commands, 1):
        suffix = "/exec" if number == 1 else f"/exec-{number}"
        yield replace(
            own,
            id=own.id + suffix,
            name=own.name + suffix,
            invocation=replace(launch, entrypoint=fields_of(words)),
            notes=(*own.notes, _NOTE),
        )


def other_servers(top: object, first_pid: str | None) -> Iterator[list[str]]:
    """The commands of those that the container's own command did not start."""
    processes = _processes(top)
    roots = [pid for pid, process in processes.items() if process.parent not in processes]
    # Podman numbers the processes as the container does, and not as the machine does.
    main = first_pid if first_pid in roots else next(iter(roots), "")

    def ancestors(pid: str) -> Iterator[str]:
        for _ in processes:
            if (pid := processes[pid].parent) not in processes:
                return
            yield pid

    for pid, process in processes.items():
        if pid == main or not _is_server(process.words):
            continue
        above = list(ancestors(pid))
        # Ollama, and llama-server as a router, start servers of their own.
        is_inner = any(_is_server(processes[each].words) for each in above)
        if not is_inner and (main not in above or _only_waits(processes[above[-1]].words)):
            yield process.words


def _processes(top: object) -> dict[str, _Process]:
    titles = [(text(title) or "").strip() for title in items(top, "Titles")]
    if not ({"PID", "PPID"} <= set(titles) and titles[-1] in ("CMD", "COMMAND")):
        raise OutOfReachError("the container engine's list of them is malformed")
    processes = {}
    for row in items(top, "Processes"):
        cells = [(text(cell) or "").strip() for cell in items(row)]
        named, line = dict(zip(titles, cells, strict=False)), " ".join(cells[len(titles) - 1 :])
        processes[named.get("PID", "")] = _Process(named.get("PPID", ""), _words(line))
    return processes


def _words(line: str) -> list[str]:
    """`ps` joins the words with spaces. Only a JSON value can be put together again."""
    words: list[str] = []
    depth = 0
    for word in line.split():
        words.append(f"{words.pop()} {word}" if depth > 0 else word)
        depth += word.count("{") - word.count("}")
    return words


def _is_server(words: Sequence[str]) -> bool:
    if words and programs.PYTHON.fullmatch(posixpath.basename(words[0])):
        start = next((at for at, word in enumerate(words) if at and word[0] != "-"), 0)
        meant = programs.MODULES.get(words[start]) if words[start - 1] == "-m" else words[start]
        if isinstance(meant, Program):
            return True
        words = [meant or "", *words[start + 1 :]]
    return bool(words and programs.server_of(posixpath.basename(words[0]), fields_of(words[1:])))


def _only_waits(words: Sequence[str]) -> bool:
    """Such a command adopts what was left running in the background, and has started nothing."""
    if "--" in words and posixpath.basename(words[0]).endswith(("init", "tini")):
        words = words[words.index("--") + 1 :]
    name, *rest = [posixpath.basename(word) for word in words] or [""]
    if name in programs.SHELLS:
        rest = [word for word in rest if not word.startswith("-")]
        return not rest or (rest[0] in programs.IDLE and len(rest) <= 3)
    return name in programs.IDLE
