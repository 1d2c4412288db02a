"""Twenty images with the number of paths and packages of real ones, and little content."""

from pathlib import Path

from tests.support.images import SITE, package, python, vllm, write_layout
from tests.support.layers import tar_of
from tests.support.running_pods import Pulled, pushed

VERSIONS = ("0.29.0", "0.30.0", "0.31.0", "0.32.0")
#: The vLLM version in each of the servers' images.
SERVERS = {f"vllm-{number}": VERSIONS[number % len(VERSIONS)] for number in range(14)}
APPLICATIONS = ("api-0", "api-1", "api-2")
SIDECARS = ("proxy", "log-shipper", "downloader")
_START = '#!/bin/bash\nset -e\nexec vllm serve "$MODEL" --port "${PORT:-8000}" $EXTRA "$@"\n'


def push_all(folder: Path, registry: str) -> dict[str, Pulled]:
    system = {f"/usr/share/part{n // 40}/file{n}": "" for n in range(6000)}
    base, found = tar_of(system | {"/bin/sh": b"\x7fELF", "/bin/bash": b"\x7fELF"}), {}
    for number, name in enumerate((*SERVERS, *APPLICATIONS, *SIDECARS)):
        if not (folder / name / "index.json").exists():
            layers, command = _content(number, name)
            write_layout(folder / name, base, *layers, Entrypoint=command)
        found[name] = pushed(folder / name, f"{registry}/fleet/{name}:stable")
    return found


def _content(number: int, name: str) -> tuple[list[dict[str, object]], list[str]]:
    """An image's own layers, and its entry point."""
    if name in SERVERS:
        packages = python() | _packages(number, 250, 200) | vllm(SERVERS[name])
        return [packages, {"/app/start.sh": _START}], ["vllm", "serve"]
    if name in APPLICATIONS:
        packages = python() | _packages(number, 120, 100)
        return [packages, {"/app/main.py": f"# {name}"}], ["python3", "/app/main.py"]
    return [{f"/usr/bin/{name}": b"\x7fELF"}], [f"/usr/bin/{name}"]


def _packages(image: int, count: int, files: int) -> dict[str, str]:
    found = {}
    for number in range(count):
        found |= package(f"library{number}", f"1.{image}.{number}")
        found |= {f"{SITE}/library{number}/part{n // 12}/module{n}.py": "" for n in range(files)}
    return found
