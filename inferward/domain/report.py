"""The result of one scan."""

from dataclasses import dataclass
from datetime import date

from inferward.domain.finding import Assessment


@dataclass(frozen=True)
class Skipped:
    """A target that could not be read. It is a type of its own, so it cannot pass for clean."""

    target: str
    reason: str


@dataclass(frozen=True)
class Report:
    assessments: tuple[Assessment, ...]
    catalogue_as_of: date
    skipped: tuple[Skipped, ...] = ()
    warnings: tuple[str, ...] = ()
