"""A file that may be a definition."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from inferward.domain.errors import BadInputError
from inferward.domain.origin import Place
from inferward.inventory.definitions.documents import load_documents


@dataclass(frozen=True)
class Definition:
    #: As the user would write it; `<stdin>` for standard input.
    name: str
    #: Decoded, with plain line ends.
    text: str = field(repr=False)
    path: Path | None = None
    #: Whether it was named itself, and not merely met in a folder.
    named: bool = True

    @property
    def documents(self) -> list[Any]:
        """Its YAML or JSON documents; none where `problem` is set."""
        return [] if isinstance(self._loaded, str) else self._loaded[0]

    @property
    def repeats(self) -> list[Place]:
        """Where a key overrides an earlier one of its own mapping."""
        return [] if isinstance(self._loaded, str) else self._loaded[1]

    @property
    def problem(self) -> str | None:
        """Why it cannot be read as YAML or JSON."""
        return self._loaded if isinstance(self._loaded, str) else None

    @cached_property
    def _loaded(self) -> tuple[list[Any], list[Place]] | str:
        try:
            return load_documents(self.text, self.name)
        except BadInputError as error:
            return str(error)
