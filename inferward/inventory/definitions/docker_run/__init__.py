"""A pasted `docker run` line, or a script that runs containers."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from inferward.inventory.definitions.definition import Definition
from inferward.inventory.definitions.docker_run.pasted import RUN, without_comments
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

    read = [(file, containers_in(file)) for file in files]
    ids = Counter(id for _, own in read for id in {each.id for each in own.workloads})
    found = Found()
    for file, own in read:
        own.workloads = [
            replace(each, id=f"{each.id}@{file.name}") if ids[each.id] > 1 else each
            for each in own.workloads
        ]
        found.add(own)
    return found
