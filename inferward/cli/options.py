"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Rules = Annotated[
    list[Path] | None,
    typer.Option("--rules", metavar="DIR", help="Add or override rules from this folder."),
]
