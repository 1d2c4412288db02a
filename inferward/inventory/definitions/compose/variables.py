"""A service's variables: those of its `env_file`s, then its `environment`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from inferward.domain.errors import BadInputError
from inferward.domain.missing import Missing
from inferward.inventory.definitions.compose.dotenv import read_dotenv
from inferward.inventory.definitions.compose.environment import Environment
from inferward.inventory.definitions.compose.interpolation import unset
from inferward.inventory.definitions.compose.values import (
    Value,
    entries,
    label_at,
    listed,
    misshapen,
    value_at,
    values_in,
)
from inferward.inventory.definitions.docker_syntax.cutting import assignment
from inferward.inventory.definitions.docker_syntax.variables import Variables, read_beside
from inferward.inventory.launch.redaction import is_secret_name
from inferward.inventory.launch.shell.state import Field, Text, unresolved

_HOLDS_ARGUMENTS = re.compile(r"(^|_)(ARGS|ARGUMENTS|FLAGS|OPTS|OPTIONS|PARAMS)$")


def _kept(name: str, value: Value) -> Text:
    """A report hides a secret by its name, so none may pass under another."""
    return value.text if value.text == value.withheld or is_secret_name(name) else value.withheld


@dataclass
class ServiceVariables:
    environment: Environment
    env: Variables = field(default_factory=Variables)
    #: What went into each, for the notes and the excerpts.
    sources: dict[str, Value] = field(default_factory=dict)

    def read(self, service: Mapping[str, Any]) -> None:
        # A file's own variables may refer to those of `environment`.
        self._read_entries(service)
        own, self.env = self.env.values, Variables()
        files = {
            label_at(each, "path") or label_at(each): each for each in listed(service, "env_file")
        }
        for entry in files.values():
            self._read_file(entry, own)
        self._read_entries(service)

    def _inherit(self, name: str) -> Field:
        value = self.environment.get(name) or unset(name)
        if isinstance(value, Missing):
            return unresolved(f"${name}", value)
        self.sources[name] = value
        return value.field

    def _read_entries(self, service: Mapping[str, Any]) -> None:
        written = values_in([service.get("entrypoint"), service.get("command")])
        in_command = set(re.findall(r"\$\{?(\w+)", " ".join(each.label for each in written)))
        for entry in entries(service, "environment"):
            if not isinstance(entry, Value):
                self.env.doubt(misshapen("a variable", entry))
                continue
            name = assignment(entry.field)[0].word.text
            self.sources[name] = entry
            given = _kept(name, entry)
            if name in in_command or _HOLDS_ARGUMENTS.search(name):
                given = entry.as_arguments
            self.env.assign(Field(given), self._inherit, entry.place)

    def _read_file(self, entry: object, own: Mapping[str, Field]) -> None:
        def lookup(name: str) -> Value | Missing | None:
            given = own.get(name) or self.env.values.get(name)
            if value := self.environment.get(name):
                return value
            if given is None:
                return self.env.open
            source = self.sources.get(name) or Value.of(())
            return replace(source, text=given.text, withheld=given.text)

        def assign(name: str, value: Value | None) -> None:
            if value:
                self.sources[name] = value
                self.env.set(name, Field(_kept(name, value)), value.place)
            elif name:
                self.env.set(name, self._inherit(name), None)

        path = value_at(entry, "path") or value_at(entry)
        file = path and read_beside(path.field, path.folder, "the variables in")
        # One that is not required may be absent here, and there where the project runs.
        if not isinstance(file, tuple):
            self.env.doubt(file or misshapen("an env_file", entry))
        elif label_at(entry, "format") == "raw":
            self.env.read_raw(file[1], str(file[0]), self._inherit)
        else:
            try:
                read_dotenv(file[1], str(file[0]), lookup, assign)
            except BadInputError as error:
                self.env.doubt(Missing(f"the service's variables ({error})", "correct that file"))
