"""Lines for a terminal. Text from outside stays text: it can neither move the cursor nor style."""

import textwrap
import unicodedata
from dataclasses import dataclass, field

_CODES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}


def printable(text: str) -> str:
    """Control and direction characters become visible escapes."""
    if text.isprintable():
        return text
    return "".join(
        ascii(letter)[1:-1]
        if unicodedata.category(letter) in ("Cc", "Cf", "Cs", "Zl", "Zp")
        else letter
        for letter in text
    )


@dataclass
class Page:
    width: int = 100
    colour: bool = False
    _lines: list[str] = field(default_factory=list)

    def heading(self, text: str, style: str = "bold") -> None:
        self.blank()
        self.line(text, style=style)

    def blank(self) -> None:
        if self._lines:
            self._lines.append("")

    def line(self, text: str, indent: int = 0, style: str = "") -> None:
        self.row([], text, indent, style)

    def row(
        self, cells: list[tuple[str, int, str]], text: str, indent: int = 2, style: str = ""
    ) -> None:
        """Cells of (text, width, style), and then text that wraps beneath its own start."""
        padded = [(printable(cell).ljust(width) + "  ", look) for cell, width, look in cells]
        start = " " * indent + "".join(self._styled(cell, look) for cell, look in padded)
        margin = indent + sum(len(cell) for cell, _ in padded)
        if cells and self.width - margin < 30:
            self._lines.append(start.rstrip())
            margin = indent + 4
            start = " " * margin
        room = max(20, self.width - margin)
        pieces = textwrap.wrap(
            printable(text), room, break_long_words=False, break_on_hyphens=False
        )
        for piece in pieces or [""]:
            self._lines.append((start + self._styled(piece, style)).rstrip())
            start = " " * margin

    def _styled(self, text: str, style: str) -> str:
        if not (self.colour and style and text):
            return text
        return f"\x1b[{';'.join(_CODES[name] for name in style.split())}m{text}\x1b[0m"

    def __str__(self) -> str:
        return "\n".join(self._lines) + "\n"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
