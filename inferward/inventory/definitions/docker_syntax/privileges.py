"""Capabilities, security options and graphics cards."""

import re
from collections.abc import Iterable

from inferward.inventory.definitions.docker_syntax.cutting import cut
from inferward.inventory.launch.shell.state import Field

_DEVICE_FILES = {
    "/dev/nvidia": "nvidia",
    "/dev/kfd": "amd",
    "/dev/dri": "dri",
    "/dev/accel": "accel",
}


def capabilities(written: Iterable[Field]) -> tuple[str, ...]:
    pieces = (piece.word for each in written for piece in cut(each, ","))
    names = (w.text if w.missing else w.text.strip().upper().removeprefix("CAP_") for w in pieces)
    return tuple(dict.fromkeys(filter(None, names)))


def may_escalate(security_options: Iterable[Field]) -> bool | None:
    result: bool | None = True
    for option in security_options:
        if option.known is None:
            is_other = re.match(r"(label|seccomp|apparmor)[:=]", option.word.text)
            result = result if is_other else None
        elif match := re.fullmatch(r"no-new-privileges(?:[:=](\w+))?", option.known):
            result = (match[1] or "true").lower() not in ("true", "t", "1")
    return result


def requested_gpus(request: str) -> dict[str, str]:
    """The value of `--gpus`: `all`, `2`, `count=2` or `"device=0,1"`."""
    driver = re.search(r"driver=(\w+)", request)
    count = request.replace('"', "").split(",")[0]
    if listed := re.search(r"device=(.*?)(?:\"|,\w+=|$)", request):
        count = listed[1] if re.search(r"\$|all", listed[1]) else str(listed[1].count(",") + 1)
    elif counted := re.search(r"count=([^,\"]+)", request):
        count = counted[1]
    return {driver[1] if driver else "nvidia": "all" if count == "-1" or "=" in count else count}


def gpus_among(devices: Iterable[str]) -> dict[str, str]:
    """From device files, and from names such as `nvidia.com/gpu=0`."""
    found: dict[str, list[str]] = {}
    for device in devices:
        path = device.split(":")[0]
        if named := re.fullmatch(r"([\w.-]+/gpu)=(.+)", path):
            found.setdefault(named[1], []).append(named[2])
        elif file := re.fullmatch(r"(/dev/(?:nvidia(?=\d)|kfd|dri|accel))(.*)", path):
            found.setdefault(_DEVICE_FILES[file[1]], []).append(file[2].strip("/") or "all")
    return {kind: "all" if "all" in ids else str(len(set(ids))) for kind, ids in found.items()}
