"""One argument of a command, which may hold something that could not be resolved."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from inferward.domain.launch import Options
from inferward.domain.missing import Missing


@dataclass(frozen=True)
class Word:
    #: The text, with what is unresolved left as it was written: `--port=$PORT`.
    text: str
    missing: Missing | None = None
    #: Whether the unresolved part may stand for any number of arguments (an unquoted `$ARGS`).
    splits: bool = False


@dataclass(frozen=True)
class ParsedFlags:
    """Secrets are still in the clear here; `redaction` removes them before a launch is made."""

    flags: Options
    notes: tuple[str, ...] = ()


#: Gives the content of a file that the launch names, by the path as written.
ReadFile: TypeAlias = Callable[[str], bytes | Missing]
