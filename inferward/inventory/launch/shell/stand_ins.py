"""What is unresolved in a script's own text goes through the shell as variables of its own."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from inferward.domain.missing import Missing
from inferward.inventory.launch.shell.state import BLANK, Field, Part, State

if TYPE_CHECKING:
    from tree_sitter import Node

STAND_IN = re.compile(r"\$\{(_unresolved_\d+)\}")
_BLANK_WORD = re.compile(rf"(?<![<\w]){BLANK}(?![\w>])".encode())
_UNFILLED = Missing("the value of a <placeholder>", "fill it in, and scan the result")


def as_source(parts: Iterable[Part], state: State) -> tuple[str, State]:
    text = ""
    for part in parts:
        if part.missing:
            name = f"_unresolved_{len(state.variables)}"
            state = state.assign(name, (Field((part,)),))
            # Either would take the stand-in's own `$`.
            text = text.rstrip("\\$") + f"${{{name}}}"
        else:
            text += part.text
    return text, state


def with_blanks(source: bytes, root: "Node") -> Iterator[Part]:
    """A shell would take a blank for two redirections, which swallow the flag after it."""
    at = 0
    for blank in _BLANK_WORD.finditer(source):
        opener = root.descendant_for_byte_range(blank.start(), blank.start() + 1)
        if opener and opener.type == "<":
            yield Part(source[at : blank.start()].decode())
            yield Part(blank[0].decode(), _UNFILLED)
            at = blank.end()
    yield Part(source[at:].decode())
