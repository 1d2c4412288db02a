"""A unit: the settings of its file and its drop-ins, in the order in which they apply."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from inferward.domain.missing import Missing
from inferward.domain.origin import Place
from inferward.inventory.definitions.documents import switch
from inferward.inventory.definitions.systemd.machine import Machine
from inferward.inventory.definitions.systemd.syntax import PLACEHOLDER, Setting
from inferward.inventory.launch.shell.state import Part, Text

SCAN_RUNNING = "scan the running server with host://"

_FILLED_IN = re.compile(rf"({PLACEHOLDER.pattern}|%[%0-9A-Za-z])")


@dataclass(frozen=True)
class Unit:
    #: `vllm@chat.service`; None where the input does not tell.
    name: str | None
    place: Place
    settings: tuple[Setting, ...] = field(repr=False)
    path: Path | None = None
    #: None where the unit is not installed.
    machine: Machine | None = None

    @property
    def stem(self) -> str:
        return (self.name or "stdin").rpartition(".")[0] or self.name or "stdin"

    def has(self, section: str) -> bool:
        return any(each.section == section for each in self.settings)

    def every(self, section: str, key: str) -> list[Setting]:
        """Those after the last empty assignment, which resets a list."""
        kept: list[Setting] = []
        for each in self.assignments(section, key):
            if each.value:
                kept.append(each)
            else:
                kept.clear()
        return kept

    def assignments(self, section: str, key: str) -> list[Setting]:
        return [each for each in self.settings if (each.section, each.key) == (section, key)]

    def last(self, section: str, key: str) -> Setting | None:
        return next(reversed(self.every(section, key)), None)

    def value(self, section: str, key: str) -> str:
        setting = self.last(section, key)
        return setting.value if setting else ""

    def is_on(self, section: str, key: str) -> bool:
        return bool(switch(self.value(section, key)))

    def specified(self, written: str) -> Text:
        """With the specifiers that the unit's name and place tell."""
        return tuple(self._parts(written))

    def _parts(self, written: str) -> Iterator[Part]:
        for number, piece in enumerate(_FILLED_IN.split(written)):
            if number % 2 == 0:
                yield from [Part(piece)] if piece else []
            elif piece[0] != "%":
                name = re.search(r"[\w.]+|$", piece)
                what = f"what the template fills in for {name[0] if name else ''}"
                yield Part(piece, Missing(what, "render the template, and scan the result"))
            elif (value := self._specifiers().get(piece[1])) is not None:
                yield Part(value)
            elif piece[1] in "iIfnN" and self.stem.endswith("@"):
                yield Part(piece, Missing(f"the instance's name ({piece})", SCAN_RUNNING))
            else:
                yield Part(piece, Missing(f"what systemd puts for {piece}", SCAN_RUNNING))

    def _specifiers(self) -> dict[str, str]:
        known = {"%": "%"}
        if self.machine and self.machine.home:
            known["h"] = self.machine.home
        if self.name is None:
            return known
        prefix, at, instance = self.stem.partition("@")
        escaped = {"p": prefix, "j": prefix.rpartition("-")[2]}
        # A file that uses %i under a plain name is a template that was renamed.
        escaped |= {"i": instance} if instance else {}
        known |= escaped | {key.upper(): _unescaped(name) for key, name in escaped.items()}
        if instance or not at:
            known |= {"n": f"{self.stem}.service", "N": self.stem}
            known["f"] = "/" + _unescaped(instance or prefix).lstrip("/")
        return known


def _unescaped(name: str) -> str:
    return re.sub(r"\\x([0-9a-fA-F]{2})", lambda m: chr(int(m[1], 16)), name.replace("-", "/"))
