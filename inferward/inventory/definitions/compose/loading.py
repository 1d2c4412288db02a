"""Load a stack of Compose files into one project: variables, `extends`, `include`, overrides."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from inferward.domain.errors import BadInputError
from inferward.domain.missing import Missing
from inferward.domain.origin import Place
from inferward.domain.report import Skipped
from inferward.inventory.definitions.compose.environment import Environment, own_env_file
from inferward.inventory.definitions.compose.interpolation import MAX_LENGTH, interpolate
from inferward.inventory.definitions.compose.merging import Tagged, merged, untagged
from inferward.inventory.definitions.compose.recognition import sections
from inferward.inventory.definitions.compose.values import (
    Value,
    first_place,
    label_at,
    listed,
    value_at,
)
from inferward.inventory.definitions.definition import Definition
from inferward.inventory.definitions.docker_syntax.variables import read_text
from inferward.inventory.definitions.documents import at, excerpts_of, place_of, table, text

MAX_DEPTH = 16
MAX_FILES = 500
#: Keys that loading adds to a service: where it is named, the variables of the project that it
#: comes from, and why a part of it could not be read.
PLACES, ENVIRONMENT, UNREAD = " places", " environment", " unread"


def definition_at(path: Path) -> Definition:
    content = read_text(path)
    if content is None:
        raise BadInputError(f"{path} cannot be read as text of up to 1 MiB; put it there")
    return Definition(str(path), content, path, named=False)


def identity(file: Definition) -> str:
    return os.path.realpath(file.path) if file.path else file.name


@dataclass
class Loader:
    skipped: list[Skipped] = field(default_factory=list)
    #: The `identity` of the files that were included, and of those that were extended.
    included: set[str] = field(default_factory=set)
    extended: set[str] = field(default_factory=set)
    _opened: int = 0
    _length: int = 0
    _bases: dict[tuple[str, int], tuple[Environment, dict[str, Any]]] = field(default_factory=dict)

    def project(
        self,
        files: Sequence[Definition],
        folder: Path | None,
        environment: Environment,
        chain: tuple[str, ...] = (),
    ) -> dict[str, Any]:
        """`chain` holds the files that include these."""
        project: dict[str, Any] = {}
        for file in files:
            for own in self._documents(file, folder, environment):
                included: dict[str, Any] = {}
                for entry in listed(untagged(own.pop("include", None))):
                    more = self._include(entry, folder, environment, (*chain, identity(file)))
                    included = merged(included, more)
                own = merged(included, own)
                if isinstance(services := own.get("services"), dict):
                    own["services"] = {
                        name: self._extended(name, services, environment) for name in services
                    }
                project = untagged(merged(project, own))
        return project

    def _documents(
        self, file: Definition, folder: Path | None, environment: Environment
    ) -> list[dict[str, Any]]:
        if file.problem:
            raise BadInputError(file.problem)
        documents = []
        for document in file.documents:
            written = sections(document)
            if not isinstance(document, dict) or not isinstance(
                written.get("services") or {}, dict
            ):
                raise BadInputError(f"{file.name}: its services are not a mapping; correct that")
            try:
                own = self._filled(written, folder, environment)
            except BadInputError as error:
                raise BadInputError(f"{file.name}: {error}") from None
            if isinstance(section := own.get("services"), Tagged):
                own["services"] = section.value
            for name, service in table(own, "services").items():
                inner = service.value if isinstance(service, Tagged) else service
                if isinstance(inner, dict):
                    start = place_of(written, "services", name) or Place(file.name)
                    inner |= {PLACES: [_heading(name, start, file)], ENVIRONMENT: environment}
            documents.append(own)
        return documents

    def _filled(self, tree: Any, folder: Path | None, environment: Environment) -> Any:
        tag = getattr(tree, "tag", None)
        filled: Any = None
        if tag == "!reset":
            return Tagged()
        if isinstance(tree, dict):
            filled = {key: self._filled(each, folder, environment) for key, each in tree.items()}
        elif isinstance(tree, list):
            filled = [self._filled(each, folder, environment) for each in tree]
        elif (written := text(tree)) is not None:
            value = interpolate(written, environment.get, trusts_empty=environment.has_file)
            excerpts = excerpts_of(tree) + value.excerpts
            filled = replace(value, place=place_of(tree), folder=folder, excerpts=excerpts)
            self._length += len(written) + len(value.label)
            if self._length > 16 * MAX_LENGTH:
                raise BadInputError("its values add up past the limit of 16 MiB")
        return Tagged(filled) if tag == "!override" else filled

    def _open(self, written: object) -> Definition:
        value = value_at(written)
        path = value.field.known if value else None
        if value is None or not path:
            raise BadInputError("its path is missing or unresolved; set the variables in it")
        if "://" in path or path.startswith("git@"):
            raise BadInputError("it is not fetched; scan the output of docker compose config")
        self._opened += 1
        if self._opened > MAX_FILES:
            raise BadInputError(f"the project names more than {MAX_FILES} files")
        return definition_at(_path(value))

    def _include(
        self, entry: object, folder: Path | None, environment: Environment, chain: tuple[str, ...]
    ) -> dict[str, Any]:
        try:
            paths = listed(entry, "path") if isinstance(entry, dict) else [entry]
            files = [self._open(each) for each in paths or [None]]
            if identity(files[0]) in chain or len(chain) > MAX_DEPTH:
                raise BadInputError(f"includes form a cycle, or nest past {MAX_DEPTH} levels")
            given = value_at(entry, "project_directory")
            home = _path(given) if given else Path(files[0].name).parent
            named = [_path(each) for each in listed(entry, "env_file") if isinstance(each, Value)]
            env_files = [each for each in named if each != Path(os.devnull)]
            inner = environment.with_files(env_files if named else own_env_file(home))
            project = self.project(files, home, inner, chain)
        except BadInputError as error:
            where = first_place(entry) or folder
            self.skipped.append(Skipped(f"the include at {where}", str(error)))
            return {}
        self.included.update(map(identity, files))
        return {key: value for key, value in project.items() if key != "name"}

    def _extended(
        self, name: str, services: dict[str, Any], environment: Environment, depth: int = 0
    ) -> Any:
        service = services[name]
        if isinstance(service, Tagged):
            alone = services | {name: service.value}
            return Tagged(self._extended(name, alone, environment, depth))
        extends = untagged(at(service, "extends"))
        if extends is None:
            return service
        own = {key: value for key, value in service.items() if key != "extends"}
        try:
            if depth > MAX_DEPTH:
                raise BadInputError(f"they form a cycle, or nest past {MAX_DEPTH} levels")
            if (file := at(extends, "file")) is not None:
                services = self._services_in(file, environment)
            other = label_at(extends, "service") or label_at(extends) or ""
            if not isinstance(untagged(services.get(other)), dict):
                raise BadInputError("there is no such service")
        except BadInputError as error:
            what = f"the service that is extended at {first_place(extends)} ({error})"
            return own | {UNREAD: Missing(what, "scan the output of docker compose config")}
        base = untagged(self._extended(other, services, environment, depth + 1))
        return merged(base, own, ("services", name))

    def _services_in(self, written: object, environment: Environment) -> dict[str, Any]:
        value = value_at(written)
        key = (str(_path(value)) if value else "", id(environment))
        if key not in self._bases:
            file, project = self._open(written), dict[str, Any]()
            for document in self._documents(file, Path(file.name).parent, environment):
                project = merged(untagged(project), document)
            self.extended.add(identity(file))
            # The environment is kept so that its id stays its own.
            self._bases[key] = environment, dict(table(project, "services"))
        return self._bases[key][1]


def _path(value: Value) -> Path:
    if value.folder is None and not os.path.isabs(value.label):
        raise BadInputError("a path has no folder to start from; scan the file by its name")
    return Path(os.path.normpath((value.folder or Path()) / value.label))


def _heading(name: str, start: Place, file: Definition) -> Place:
    """The line of a service's name, which stands just above its first setting."""
    lines = file.text.split("\n", start.line or 0)[: start.line or 0]
    for number in range(len(lines), max(len(lines) - 20, 0), -1):
        if lines[number - 1].strip(" \"'").startswith((f"{name}:", f'{name}"', f"{name}'")):
            return Place(start.file, number)
    return start
