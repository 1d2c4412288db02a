"""The syntax that unit files and Quadlets share: assignments, quotes and escapes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from inferward.domain.errors import BadInputError
from inferward.domain.origin import Place
from inferward.inventory.workloads.workload import Excerpt

SECTION = re.compile(r"\[([^\[\]]+)\]")
#: What Jinja, ERB and autoconf would fill in. Go's `{{.Name}}` is meant for a program.
PLACEHOLDER = re.compile(r"\{\{(?!\s*\.)[^{}]{1,200}\}\}|<%=[^%]{1,200}%>|@[A-Z][A-Z_]{1,40}@")

_ESCAPE = re.compile(
    r"\\(x(?!00)[0-9a-fA-F]{2}|(?!000)[0-3][0-7]{2}|u(?!0000)[0-9a-fA-F]{4}"
    r"|U000[0-9a-fA-F]{5}|.|$)",
    re.DOTALL,
)
_LETTERS = dict(zip("abfnrtvs\\\"'", "\a\b\f\n\r\t\v \\\"'", strict=True))
_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_WORD = re.compile(rf"""(?:{PLACEHOLDER.pattern}|{_QUOTED}|\\.?|[^ \t\n"'\\])++|(["'])""", re.S)
_PIECE = re.compile(rf"""{_QUOTED}|(?:\\.?|[^"'\\])++""", re.DOTALL)


@dataclass(frozen=True)
class Setting:
    section: str
    key: str
    value: str = field(repr=False)
    #: Its lines, with those of comments left empty.
    excerpt: Excerpt

    @property
    def place(self) -> Place:
        return self.excerpt.place


def read_settings(
    lines: Sequence[str], file: str, first: int = 1, *, is_quadlet: bool = False
) -> Iterator[Setting]:
    """`first` is the number of the first line. One that assigns nothing has an empty key."""
    section = ""
    for number, text, written in _joined(lines, first, is_quadlet):
        key, equals, value = text.partition("=")
        if header := SECTION.fullmatch(text):
            section = header[1]
        else:
            key = key.strip() if equals and re.fullmatch(r"\w[\w-]*\s*", key) else ""
            yield Setting(section, key, value.strip(), Excerpt(Place(file, number), written))


def _joined(lines: Sequence[str], first: int, is_quadlet: bool) -> Iterator[tuple[int, str, str]]:
    pieces: list[str] = []
    written: list[str] = []
    for number, line in enumerate((*lines, ""), first):
        line = line.rstrip()
        # An empty line ends a continuation for systemd, but not for Quadlet.
        is_gap = is_quadlet and not line and number - first < len(lines)
        if is_gap or line.lstrip().startswith(("#", ";")):
            written += [""] if written else []
            continue
        goes_on = (len(line) - len(line.rstrip("\\"))) % 2 == 1
        written.append(line)
        piece = line[:-1] if goes_on else line
        pieces.append(piece.lstrip() if is_quadlet else f"{piece} ")
        if not goes_on:
            if text := "".join(pieces).strip():
                yield number - len(written) + 1, text, "\n".join(written)
            pieces, written = [], []


def raw_words(setting: Setting) -> Iterator[str]:
    """Still quoted."""
    for match in _WORD.finditer(setting.value):
        if match[1]:
            raise BadInputError(
                f"{setting.key}= at {setting.place} has a quote that is never closed; close it"
            )
        yield match[0]


def unquoted(raw: str) -> str:
    """Quotes may open anywhere in a word, and escapes hold inside both kinds."""
    pieces = (each[1:-1] if each[0] in "\"'" else each for each in _PIECE.findall(raw))
    return "".join(_ESCAPE.sub(_unescaped, piece) for piece in pieces)


def words_of(setting: Setting) -> list[str]:
    return [unquoted(raw) for raw in raw_words(setting)]


def valid_words(setting: Setting) -> tuple[list[str], bool]:
    """Those before the first open quote or unknown escape, and whether that is all of them."""
    words: list[str] = []
    for match in _WORD.finditer(setting.value):
        if match[1] or any(_unescaped(each) == each[0] for each in _ESCAPE.finditer(match[0])):
            return words, False
        words.append(unquoted(match[0]))
    return words, True


def _unescaped(match: re.Match[str]) -> str:
    """An unknown escape keeps its backslash."""
    code = match[1]
    if len(code) < 2:
        return _LETTERS.get(code, match[0])
    return chr(int(code, 8) if code.isdigit() else int(code[1:], 16))
