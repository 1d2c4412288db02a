"""The formats of definitions. The first that recognises a file reads it."""

from collections.abc import Sequence
from typing import Protocol

from inferward.inventory.definitions.definition import Definition
from inferward.inventory.workloads.discovery import Discovery
from inferward.inventory.workloads.workload import Found


class Format(Protocol):
    def recognises(self, file: Definition) -> bool:
        """By content. A format that is not YAML decides without asking for `documents`."""

    def read(self, files: Sequence[Definition], discovery: Discovery) -> Found:
        """All of a scan's files of this format. One that cannot be read is listed as skipped."""
