"""A person's word for something that no scan can see."""

from dataclasses import dataclass

from inferward.domain.origin import Place


@dataclass(frozen=True)
class Vouch:
    #: A clause: "this image is vLLM 0.31.0".
    claim: str
    by: str
    place: Place
    reason: str | None = None
