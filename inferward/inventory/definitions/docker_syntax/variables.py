"""A container's variables, gathered in the order in which they override each other."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from inferward.domain.missing import Missing
from inferward.domain.origin import Place
from inferward.domain.text import decode
from inferward.inventory.definitions.docker_syntax.cutting import assignment
from inferward.inventory.images.limits import MAX_NAMED_FILE
from inferward.inventory.launch.shell.state import Field, plain, unresolved
from inferward.inventory.workloads.workload import Excerpt

#: The value of a variable that is named without one.
Inherit = Callable[[str], Field]


@dataclass
class Variables:
    values: dict[str, Field] = field(default_factory=dict, repr=False)
    places: dict[str, Place] = field(default_factory=dict)
    #: Of the files that were read for them.
    excerpts: dict[str, Excerpt] = field(default_factory=dict)
    #: Why others may be set too.
    open: Missing | None = None

    def set(self, name: str, value: Field, place: Place | None) -> None:
        self.values[name] = Field(value.text)
        self.excerpts.pop(name, None)
        if place:
            self.places[f"env.{name}"] = place

    def set_from_file(self, name: str, value: Field, written: Excerpt) -> None:
        self.set(name, value, written.place)
        self.excerpts[name] = written

    def assign(self, written: Field, inherit: Inherit, place: Place | None) -> None:
        """`NAME=VALUE`, or a name alone."""
        name, value = assignment(written)
        word = name.word
        if word.missing:
            self.doubt(word.missing)
        elif word.text:
            self.set(word.text, inherit(word.text) if value is None else value, place)

    def doubt(self, why: Missing) -> None:
        """Something that is out of sight comes next, and could set any of them."""
        self.values = {name: unresolved(f"${name}", why) for name in self.values}
        self.excerpts.clear()
        self.open = self.open or why

    def read_raw(self, text: str, file: str, inherit: Inherit) -> None:
        """Docker's own format, in which quotes and `$` mean nothing."""
        for number, line in _raw_lines(text):
            name, equals, value = line.partition("=")
            if len(name.split()) != 1:
                where = f"{file}:{number}"
                self.doubt(Missing(f"what {where} sets", "write that line as NAME=VALUE"))
                continue
            given = Field(plain(value)) if equals else inherit(name)
            self.set_from_file(name, given, Excerpt(Place(file, number), line))


def _raw_lines(text: str) -> Iterator[tuple[int, str]]:
    lines = enumerate((line.lstrip() for line in text.split("\n")), start=1)
    return ((number, line) for number, line in lines if line and not line.startswith("#"))


def read_labels(written: Field, folder: Path | None) -> dict[str, str]:
    file = read_beside(written, folder, "the labels in")
    lines = () if isinstance(file, Missing) else _raw_lines(file[1])
    return {name: value.strip("\"'") for name, _, value in (e.partition("=") for _, e in lines)}


def read_beside(written: Field, folder: Path | None, what: str) -> tuple[Path, str] | Missing:
    """A small text file that a definition names. `what` is, say, "the variables in"."""
    word = written.word
    if word.missing:
        return Missing(f"{what} the file named by {word.missing.what}", word.missing.settle)
    path = Path(os.path.normpath((folder or Path()) / word.text))
    text = read_text(path) if folder or path.is_absolute() else None
    if text is None:
        settle = "scan the definition where that file can be read"
        return Missing(f"{what} {word.text}", settle)
    return path, text


def read_text(path: Path) -> str | None:
    try:
        if not os.path.isfile(path) or path.stat().st_size > MAX_NAMED_FILE:
            return None
        text = decode(path.read_bytes())
    except OSError:
        return None
    return None if "\0" in text else text
