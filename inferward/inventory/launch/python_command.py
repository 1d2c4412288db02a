"""The Python interpreter's own command line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from inferward.inventory.launch.shell.state import Field

_OPTION = re.compile(r"-([^cmWX]*)(.?)(.*)", re.DOTALL)


@dataclass(frozen=True)
class PythonCommand:
    """It runs a module, a script or inline code; none, where its program is unresolved."""

    switches: str
    arguments: Sequence[Field] = field(repr=False)
    module: str | None = None
    script: Field | None = None
    code: str | None = field(default=None, repr=False)


def read_python_command(arguments: Sequence[Field]) -> PythonCommand:
    rest, switches = list(arguments), ""
    while rest and (option := _OPTION.fullmatch(rest[0].known or "")):
        letters, taker, value = option.groups()
        switches += letters
        operand = value or (rest[1].known if taker and len(rest) > 1 else None)
        rest = rest[2 if taker and not value else 1 :]
        if taker == "c":
            return PythonCommand(switches, rest, code=operand)
        if taker == "m" or option[0] == "-":
            return PythonCommand(switches, rest, module=operand if taker == "m" else None)
    return PythonCommand(switches, rest[1:], script=rest[0] if rest else None)
