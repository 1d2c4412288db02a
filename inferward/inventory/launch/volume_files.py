"""The content of a volume, where the input has it."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from inferward.domain.missing import Missing
from inferward.inventory.images.limits import MAX_NAMED_FILE


@dataclass(frozen=True)
class ListedFiles:
    """All of a volume's files, by their paths below the mount."""

    files: tuple[tuple[str, bytes | Missing], ...] = field(default=(), repr=False)

    def read(self, path: str) -> bytes | Missing | None:
        return next((content for name, content in self.files if name == path), None)


#: A volume that starts empty, and that nothing else writes to.
EMPTY = ListedFiles()


@dataclass(frozen=True)
class LocalFiles:
    """A file or folder of this machine. Where it is deployed, it may hold more than here."""

    root: Path

    def read(self, path: str) -> bytes | Missing | None:
        file = self.root / path
        try:
            if os.path.isfile(file) and file.stat().st_size <= MAX_NAMED_FILE:
                return file.read_bytes()
        except OSError as error:
            return Missing(f"the content of {file} ({error.strerror})", "make it readable")
        return Missing(f"the content of {file}", "put it there, as a file of up to 1 MiB")
