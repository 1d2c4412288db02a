"""A pasted `docker run` line, or a script that runs containers."""

import re
from collections.abc import Sequence

from inferward.inventory.definitions.definition import Definition
from inferward.inventory.definitions.docker_run.pasted import RUN, without_comments
from inferward.inventory.definitions.docker_syntax.namesakes import gathered
from inferward.inventory.workloads.discovery import Discovery
from inferward.inventory.workloads.workload import Found

_SCRIPT_ENDINGS = (".sh", ".bash", ".zsh", ".ps1", ".bat", ".cmd")
_SHEBANG = re.compile(r"#!.{0,99}\b(ba|da|a|z|k)?sh\b")


def recognises(file: Definition) -> bool:
    is_script = file.name.lower().endswith(_SCRIPT_ENDINGS) or _SHEBANG.match(file.text)
    return bool((file.named or is_script) and RUN.search(without_comments(file.text)))


def read(files: Sequence[Definition], discovery: Discovery) -> Found:
    # The shell's parser is slow to import.
    from inferward.inventory.definitions.docker_run.containers import containers_in

    return gathered([(file.name, containers_in(file)) for file in files])
