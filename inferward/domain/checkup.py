"""One line of `inferward doctor`."""

from dataclasses import dataclass
from enum import StrEnum

from inferward.domain.errors import InferwardError, OfflineError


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

    @classmethod
    def of_error(cls, subject: str, error: InferwardError) -> "Checkup":
        """The offline rule is the user's own choice, and so no fault."""
        health = Health.WARNING if isinstance(error, OfflineError) else Health.FAILED
        return cls(subject, health, str(error))
