"""A service's variables, and how systemd puts them into a command."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from glob import glob, has_magic

from inferward.domain.errors import BadInputError
from inferward.domain.missing import Missing
from inferward.domain.origin import Place
from inferward.inventory.definitions.docker_syntax.cutting import assignment
from inferward.inventory.definitions.docker_syntax.variables import Variables, read_text
from inferward.inventory.definitions.systemd.env_files import NAME, read_assignments
from inferward.inventory.definitions.systemd.syntax import (
    Setting,
    read_settings,
    valid_words,
    words_of,
)
from inferward.inventory.definitions.systemd.unit import SCAN_RUNNING, Unit
from inferward.inventory.launch.shell.expansion import MAX_TEXT
from inferward.inventory.launch.shell.state import Field, Part, Text, as_word, plain, unresolved
from inferward.inventory.workloads.workload import Excerpt

_REFERENCE = re.compile(r"(\$\$|\$\{[^}:]{0,200}\})")
_VALUE_WORD = re.compile(r"""(?:"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|\\.?|[^\s"'\\])++""", re.S)
_VALUE_QUOTES = re.compile(r""""((?:[^"\\]|\\.)*+)"?|'((?:[^'\\]|\\.)*+)'?|(\\.)""", re.DOTALL)
_SET_BY_SYSTEMD = re.compile(
    r"PATH|LANG|LC_\w+|HOME|USER|LOGNAME|SHELL|TERM|TMPDIR|INVOCATION_ID|MAINPID|PIDFILE"
    r"|NOTIFY_SOCKET|\w+_DIRECTORY|(XDG|LISTEN|WATCHDOG|SYSTEMD|JOURNAL|MEMORY_PRESSURE)_\w+"
)


@dataclass
class Environment:
    variables: Variables = field(default_factory=Variables)
    #: Whether every source of variables was read, so that any other one is empty.
    is_whole: bool = False
    removed: set[str] = field(default_factory=set)

    def doubt(self, why: Missing) -> None:
        """Something out of sight may override what is set so far."""
        values = self.variables.values
        values |= {name: unresolved(value.word.text, why) for name, value in values.items()}
        self.variables.open = self.variables.open or why

    def expand(self, word: Text) -> list[Field]:
        """`$NAME` as a whole word gives any number of words, and `${NAME}` part of one."""
        written = as_word(word)
        if written.missing is None and re.match(r"\$(?![{$])", written.text):
            return self._words(written.text[1:])
        parts = tuple(each for part in word for each in self._replaced(part))
        if sum(len(part.text) for part in parts) > MAX_TEXT:
            raise BadInputError("a word of its command is past the limit of 1 MiB; shorten it")
        # A template's placeholder may stand for anything.
        return [Field(parts, any(part.missing and part.text[0] != "%" for part in word))]

    def _replaced(self, part: Part) -> Iterator[Part]:
        for number, piece in enumerate([] if part.missing else _REFERENCE.split(part.text)):
            if number % 2 and piece != "$$":
                yield from self._value(piece[2:-1], piece)
            elif piece:
                yield Part("$" if number % 2 else piece)
        if part.missing:
            yield part

    def _words(self, name: str) -> list[Field]:
        value = self._value(name, f"${name}")
        if name not in self.variables.values:
            return [Field(value, splits=True)] if value else []
        word = as_word(value)
        texts = [_VALUE_QUOTES.sub(_unquoted, raw) for raw in _VALUE_WORD.findall(word.text)]
        why = word.missing
        if why is None:
            return [Field(plain(text)) for text in texts]
        if all(part.missing for part in value):
            return [unresolved(f"${name}", why, splits=True)]
        # Only a specifier is unresolved, which is part of one word.
        unknown = [part.text for part in value if part.missing]
        return [
            unresolved(text, why) if any(each in text for each in unknown) else Field(plain(text))
            for text in texts
        ]

    def _value(self, name: str, written: str) -> Text:
        if name in self.variables.values:
            return self.variables.values[name].text
        is_empty = self.is_whole and not (self.variables.open or _SET_BY_SYSTEMD.fullmatch(name))
        if is_empty or name in self.removed:
            return ()
        if not NAME.fullmatch(name):
            # Its text may be secret. systemd makes it empty, which is hardly what was meant.
            return (Part("$@", Missing("a word that starts with $", "write $$ for a shell's $")),)
        if why := self.variables.open:
            return (Part(written, Missing(f"the value of ${name}, among {why.what}", why.settle)),)
        return (Part(written, Missing(f"the value of ${name}", SCAN_RUNNING)),)


def _unquoted(match: re.Match[str]) -> str:
    return re.sub(r"\\(.)", r"\1", match[1] or match[2] or match[3] or "", flags=re.DOTALL)


def environment_of(unit: Unit) -> Environment:
    """Each source overrides those before it, wherever it stands in the file."""
    machine = unit.machine
    # A copy may lack a drop-in, so there only a file of variables explains one that is not set.
    is_seen = machine and (machine.is_here or unit.every("Service", "EnvironmentFile"))
    env = Environment(is_whole=bool(machine and is_seen and not machine.is_for_user))
    for setting in _defaults(unit):
        _assign(env, setting, unit)
    for setting in unit.every("Service", "PassEnvironment"):
        for name in filter(NAME.fullmatch, words_of(setting)):
            why = Missing(f"the value of ${name}, which systemd passes on", SCAN_RUNNING)
            env.variables.set(name, unresolved(f"${name}", why), setting.place)
    for setting in unit.every("Service", "Environment"):
        _assign(env, setting, unit)
    for setting in unit.every("Service", "EnvironmentFile"):
        _read_files(env, setting, unit)
    for setting in unit.every("Service", "UnsetEnvironment"):
        for word in words_of(setting):
            _unset(env, *assignment(Field(unit.specified(word))))
    return env


def _defaults(unit: Unit) -> Iterator[Setting]:
    """What the system's manager gives every service."""
    if unit.machine is None or unit.machine.is_for_user:
        return
    folder = unit.machine.root / "etc/systemd"
    for path in (folder / "system.conf", *sorted(folder.glob("system.conf.d/*.conf"))):
        settings = read_settings((read_text(path) or "").split("\n"), str(path))
        yield from (each for each in settings if each.key == "DefaultEnvironment")


def _assign(env: Environment, setting: Setting, unit: Unit) -> None:
    # systemd keeps what stands before a fault in the line.
    for word in valid_words(setting)[0]:
        name, value = assignment(Field(unit.specified(word)))
        if why := name.word.missing:
            env.doubt(why)
        elif value is not None and NAME.fullmatch(name.word.text):
            env.variables.set_from_file(name.word.text, value, _own_line(setting, name.word.text))


def _own_line(setting: Setting, name: str) -> Excerpt:
    """From the line on which the variable stands."""
    text, place = setting.excerpt.text, setting.place
    found = re.search(rf"\b{name}=", text)
    start = text.rfind("\n", 0, found.start() if found else 0) + 1
    return Excerpt(Place(place.file, (place.line or 1) + text.count("\n", 0, start)), text[start:])


def _read_files(env: Environment, setting: Setting, unit: Unit) -> None:
    written, machine = as_word(unit.specified(setting.value.removeprefix("-"))), unit.machine
    what = f"the variables in {written.text}"
    if machine is None or written.missing or not written.text.startswith("/"):
        env.doubt(Missing(what, f"scan the unit where it is installed, or {SCAN_RUNNING}"))
        return
    # Each command reads the files anew, so an earlier one can write them.
    name = os.path.basename(written.text)
    if any(name in each.value for each in unit.every("Service", "ExecStartPre")):
        env.doubt(Missing(f"{what}, which ExecStartPre= may write", SCAN_RUNNING))
        return
    paths = sorted(glob(written.text.lstrip("/"), root_dir=machine.root))
    # A copy may be partial, and what is under /run comes and goes.
    is_lasting = machine.is_here and not written.text.startswith(("/run/", "/var/run/"))
    if not paths and not (is_lasting and setting.value[0] == "-" and _is_absent(written.text)):
        env.doubt(Missing(what, f"put the file there, readable, or {SCAN_RUNNING}"))
    for path in paths:
        file = machine.file(path)
        text = read_text(file) if file else None
        if text is None:
            env.doubt(Missing(f"the variables in /{path}", "scan as a user who can read it"))
        for name, value, excerpt in read_assignments(text or "", str(file)):
            env.variables.set_from_file(name, Field(plain(value)), excerpt)


def _is_absent(pattern: str) -> bool:
    """False where a folder on the way cannot be looked into."""
    try:
        os.listdir(os.path.dirname(pattern))
    except (OSError, ValueError) as error:
        return isinstance(error, FileNotFoundError) and not has_magic(os.path.dirname(pattern))
    return os.access(os.path.dirname(pattern), os.X_OK)


def _unset(env: Environment, name: Field, value: Field | None) -> None:
    """With a value, only that very assignment is removed."""
    current = env.variables.values.get(name.word.text)
    if why := name.word.missing:
        env.doubt(why)
    elif value is not None and current and (why := value.word.missing):
        env.variables.values[name.word.text] = unresolved(current.word.text, why)
    elif value is None or (current and current.known == value.known):
        env.variables.values.pop(name.word.text, None)
        env.removed.add(name.word.text)
