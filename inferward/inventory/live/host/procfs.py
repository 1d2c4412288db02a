"""A process, as /proc shows it. None stands for what may not be read, or is gone."""

import os
import re
import time
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

PROC = Path("/proc")
_DELETED = " (deleted)"
_KERNEL_THREAD = 0x00200000
_CONTAINER_GROUP = re.compile(
    r"/(docker|libpod|crio|cri-containerd|nerdctl)[-/][0-9a-f]{12}|kubepods|/lxc[./]"
    r"|libpod-payload|/machine\.slice/|/[0-9a-f]{64}\b"
)


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    #: When it was forked, in seconds since the epoch.
    started: float = field(compare=False)
    #: A new title takes the place of these words, and often of the variables behind them.
    words: tuple[str, ...] = field(repr=False, compare=False)

    @property
    def folder(self) -> Path:
        return PROC / str(self.pid)

    @cached_property
    def executable(self) -> str | None:
        path = self.link("exe")
        return path and path.removesuffix(_DELETED)

    @cached_property
    def working_dir(self) -> str | None:
        path = self.link("cwd")
        return None if path is None or path.endswith(_DELETED) else path

    @cached_property
    def variables(self) -> dict[str, str] | None:
        """As they were at its start. None too where a title has overwritten them."""
        text = self.read("environ")
        pairs = [entry.partition("=") for entry in (text or "").split("\0")[:-1]]
        if text is None or text[-1:] not in ("", "\0") or not all(pair[1] for pair in pairs):
            return None
        # getenv() and Python both take the first of two with the same name.
        return {name: value for name, _, value in reversed(pairs)}

    @cached_property
    def mapped(self) -> dict[str, bool]:
        """Its executable and libraries, and whether each has been deleted or replaced."""
        paths = {
            *re.findall(r"(?m)^\S+ ..x. \S+ \S+ \d+ +(/.*)$", self.read("maps") or ""),
            *filter(None, [self.link("exe")]),
        }
        ordered = sorted(paths, key=lambda path: (path.endswith(_DELETED), path))
        return {path.removesuffix(_DELETED): path.endswith(_DELETED) for path in ordered}

    @cached_property
    def opened(self) -> frozenset[str]:
        """What its file descriptors lead to."""
        try:
            numbers = os.listdir(self.folder / "fd")
        except OSError:
            return frozenset()
        return frozenset(filter(None, (self.link(f"fd/{number}") for number in numbers)))

    @cached_property
    def status(self) -> dict[str, list[str]]:
        lines = (line.partition(":") for line in (self.read("status") or "").splitlines())
        return {key: value.split() for key, _, value in lines}

    @cached_property
    def groups(self) -> str:
        return self.read("cgroup") or ""

    @cached_property
    def mounts(self) -> dict[str, list[str]]:
        """The fields of the topmost mount at each path."""
        rows = (line.split(" ") for line in (self.read("mountinfo") or "").splitlines())
        return {row[4]: row for row in rows if len(row) > 5}

    def has_root_of(self, other: "Process") -> bool:
        """A service with ProtectSystem= has mounts of its own, but the same root below them."""
        try:
            return os.path.samefile(self.folder / "root", other.folder / "root")
        except OSError:
            return self.mounts.get("/", [])[2:4] == other.mounts.get("/", [])[2:4]

    def is_contained_for(self, scanner: "Process") -> bool:
        """A scanner's neighbours in its own container share its root, and so are not."""
        if self.has_root_of(scanner):
            return False
        is_nested = len(self.status.get("NSpid", ())) > len(scanner.status.get("NSpid", ()))
        return is_nested or bool(_CONTAINER_GROUP.search(self.groups))

    def sees(self, path: str) -> bool:
        """Whether the path means the same file to it as to us."""
        try:
            return os.path.samefile(f"{self.folder}/root{os.path.realpath(path)}", path)
        except OSError:
            return False

    def read(self, name: str) -> str | None:
        return _read(self.folder / name)

    def link(self, name: str) -> str | None:
        try:
            return os.readlink(self.folder / name)
        except OSError:
            return None


@dataclass(frozen=True)
class Table:
    processes: dict[int, Process]
    scanner: Process
    #: Whether /proc is mounted so that some processes do not show at all.
    hides: bool

    def ancestors(self, process: Process) -> list[Process]:
        """From its parent up."""
        found: list[Process] = []
        while (parent := self.processes.get(process.parent)) and parent not in found:
            found.append(process := parent)
        return found


def read_table() -> Table | None:
    """Without kernel threads and zombies. None where there is no Linux /proc."""
    try:
        own = int(os.readlink(PROC / "self"))
        pids = sorted(int(name) for name in os.listdir(PROC) if name.isdigit())
        booted = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
    except (OSError, ValueError, AttributeError):
        return None
    processes = {pid: process for pid in pids if (process := _process(pid, booted))}
    if own not in processes:
        return None
    scanner = processes[own]
    options = " ".join(scanner.mounts.get(str(PROC), ()))
    may_trace = int(scanner.status.get("CapEff", ["0"])[0], 16) >> 19 & 1
    return Table(processes, scanner, bool(re.search(r"hidepid=(?!0|off)", options)) > may_trace)


def _process(pid: int, booted: float) -> Process | None:
    # The name in brackets may hold anything.
    fields = (_read(PROC / f"{pid}/stat") or "").rpartition(")")[2].split()
    command = _read(PROC / f"{pid}/cmdline")
    if len(fields) < 20 or fields[0] in "ZX" or int(fields[6]) & _KERNEL_THREAD or not command:
        return None
    started = booted + int(fields[19]) / os.sysconf("SC_CLK_TCK")
    return Process(pid, int(fields[1]), started, tuple(command.removesuffix("\0").split("\0")))


def _read(path: Path) -> str | None:
    try:
        return path.read_bytes().decode(errors="replace")
    except OSError:
        return None
