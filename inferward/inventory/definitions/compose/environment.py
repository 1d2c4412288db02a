"""The variables that a project's files are filled in with: this process's, then `.env`'s."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from inferward.domain.errors import BadInputError
from inferward.domain.missing import Missing
from inferward.inventory.definitions.compose.dotenv import read_dotenv
from inferward.inventory.definitions.compose.values import Value
from inferward.inventory.definitions.docker_syntax.variables import read_text
from inferward.inventory.launch.redaction import is_secret_name
from inferward.inventory.launch.shell.state import plain


@dataclass(frozen=True)
class Environment:
    #: The project's, which is where Compose is taken to run.
    folder: Path | None
    from_files: Mapping[str, Value] = field(default_factory=dict, repr=False)
    has_file: bool = False
    #: Why a variable that is not listed may be set all the same.
    unread: Missing | None = None

    @classmethod
    def of_project(cls, folder: Path | None, given: Sequence[Path]) -> "Environment":
        return cls(folder).with_files(given or own_env_file(folder))

    def get(self, name: str) -> Value | Missing | None:
        if name == "PWD":
            return Value.of(plain(os.path.abspath(self.folder))) if self.folder else None
        if name not in os.environ:
            return self.from_files.get(name) or self.unread
        if is_secret_name(name):
            what = f"the value of ${name}, a secret of this process's environment"
            return Missing(what, "if it matters, move it into a file given with --env-file")
        return replace(Value.of(plain(os.environ[name])), inherited=frozenset({name}))

    def known(self, name: str) -> str | None:
        value = self.get(name)
        return value.field.known if isinstance(value, Value) else None

    def with_files(self, files: Sequence[Path]) -> "Environment":
        """What is set already wins; among these files, the last."""
        read: dict[str, Value] = {}

        def lookup(name: str) -> Value | Missing | None:
            return self.get(name) or read.get(name)

        def assign(name: str, value: Value | None) -> None:
            if value:
                read[name] = value

        for file in files:
            try:
                if (text := read_text(file)) is None:
                    raise BadInputError(f"{file} cannot be read as text of up to 1 MiB")
                read_dotenv(text, str(file), lookup, assign)
            except BadInputError as error:
                why = Missing(f"the project's variables ({error})", "correct that file")
                return replace(self, unread=why)
        has_file = self.has_file or bool(files)
        return replace(self, from_files={**read, **self.from_files}, has_file=has_file)


def own_env_file(folder: Path | None) -> list[Path]:
    """A virtual environment is often called `.env` too."""
    if folder is None or os.path.isdir(folder / ".env") or not os.path.lexists(folder / ".env"):
        return []
    return [folder / ".env"]
