"""What a scan could not see, and the input that would show it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Missing:
    """`what` is a noun phrase ("the model's config.json"); `settle` an instruction."""

    what: str
    settle: str
