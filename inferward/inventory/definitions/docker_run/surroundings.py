"""What the options of `docker run` put around a container."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from inferward.domain.missing import Missing
from inferward.domain.origin import Place
from inferward.domain.surroundings import HealthCheck, Network, Port, Privileges, Surroundings
from inferward.inventory.definitions.docker_run.options import RunCommand
from inferward.inventory.definitions.docker_syntax.cutting import cut, is_on, settings_of
from inferward.inventory.definitions.docker_syntax.ports import (
    ALL_ADDRESSES,
    exposed_port,
    published_port,
)
from inferward.inventory.definitions.docker_syntax.privileges import (
    capabilities,
    gpus_among,
    may_escalate,
    requested_gpus,
)
from inferward.inventory.launch.shell.state import Field, fields_of

#: The line of an option (where its name is given), or of a value.
Locate: TypeAlias = Callable[[str, Field], Place | None]

PRIVILEGE_OPTIONS = {
    "user": "user",
    "privileged": "privileged",
    "security-opt": "may_escalate",
    "cap-add": "capabilities_added",
    "cap-drop": "capabilities_dropped",
    "read-only": "read_only_root",
    "runtime": "runtime_class",
}
_NAMESPACES = ("network", "pid", "ipc")
_DEFAULT_NETWORKS = ("bridge", "default", "podman", "private", "pasta", "slirp4netns")


def surroundings_of(command: RunCommand, locate: Locate, mounts: Missing | None) -> Surroundings:
    """`mounts` says why not all of them are known."""
    gpus = gpus_among(each.word.text for each in command.every("device"))
    for request in command.every("gpus"):
        gpus |= requested_gpus(request.word.text)
    return Surroundings(
        _privileges(command),
        ports=tuple(_ports(command, locate)),
        networks=tuple(_networks(command)),
        health_checks=tuple(
            HealthCheck(purpose, "command", check.word.text, place=locate(option, check))
            for purpose, option in (("health", "health-cmd"), ("startup", "health-startup-cmd"))
            if (check := command.last(option)) and check.known != "none"
            if not is_on(command.last("no-healthcheck"))
        ),
        gpus=gpus,
        unseen=tuple(dict.fromkeys(filter(None, (command.unread, mounts, *_unseen(command))))),
    )


def _privileges(command: RunCommand) -> Privileges:
    def told(value: bool | None) -> bool | None:
        return None if command.unread else value

    user, runtime = command.last("user"), command.last("runtime")
    return Privileges(
        user=(user.word.text or None) if user else None,
        privileged=is_on(command.last("privileged")) or told(is_on(command.last("privileged"))),
        may_escalate=told(may_escalate(command.every("security-opt"))),
        capabilities_added=capabilities(command.every("cap-add")),
        capabilities_dropped=capabilities(command.every("cap-drop")),
        read_only_root=told(is_on(command.last("read-only"))),
        runtime_class=runtime.word.text if runtime else None,
        host_namespaces=tuple(
            name for name in _NAMESPACES if any(v.known == "host" for v in command.every(name))
        ),
    )


def _ports(command: RunCommand, locate: Locate) -> Iterator[Port]:
    for written in command.every("publish"):
        # Podman takes several at once.
        pieces = [written] if "=" in written.word.text else cut(written, ",")
        yield from (published_port(piece, locate("", written)) for piece in pieces)
    publishes_all = is_on(command.last("publish-all")) is not False
    for written in command.every("expose"):
        read = published_port if publishes_all else exposed_port
        yield from (read(piece, locate("expose", written)) for piece in cut(written, ","))
    if publishes_all:
        # Whichever the image exposes.
        place = locate("publish-all", fields_of(["-P"])[0])
        yield Port("any", published="any", address=ALL_ADDRESSES, place=place)


def _networks(command: RunCommand) -> Iterator[Network]:
    given = command.every("network")
    if not (given or command.every("pod") or command.every("pod-id-file")):
        yield Network("podman" if command.program == "podman" else "bridge", internal=False)
    for written in given:
        name = (settings_of(written).get("name") or cut(written, ":")[0]).word.text
        if name == "none":
            yield Network(name, internal=True)
        elif name not in ("container", "ns"):
            yield Network(name, False if name in (*_DEFAULT_NETWORKS, "host") else None)


def _unseen(command: RunCommand) -> Iterator[Missing]:
    for option, value in command.options:
        word = value.word
        if word.missing and option in _NAMESPACES:
            yield word.missing
        elif option in ("pod", "pod-id-file") or (
            option == "network" and word.text.startswith(("container:", "ns:"))
        ):
            what = f"the ports and networks of {word.text}, which the container shares"
            yield Missing(what, "scan the running container with docker://")
