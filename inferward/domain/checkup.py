"""One line of `inferward doctor`."""

from dataclasses import dataclass
from enum import StrEnum


class Health(StrEnum):
    OK = "ok"
    #: It works, but a scan will know less than it could.
    WARNING = "warning"
    FAILED = "failed"


@dataclass(frozen=True)
class Checkup:
    subject: str
    health: Health
    #: What was seen; for a fault, its cause and what to mend.
    detail: str
