"""Keep apart the containers that different files give the same name."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from inferward.inventory.workloads.workload import Found


def gathered(by_file: Sequence[tuple[str, Found]]) -> Found:
    """An id that several files give ends in the name of each."""
    ids = Counter(id for _, own in by_file for id in {each.id for each in own.workloads})
    found = Found()
    for file, own in by_file:
        workloads = [
            replace(each, id=f"{each.id.partition('@')[0]}@{file}") if ids[each.id] > 1 else each
            for each in own.workloads
        ]
        found.add(replace(own, workloads=workloads))
    return found
