"""Split a command that is written as one string. Compose does this itself, and runs no shell."""

from dataclasses import dataclass, field
from itertools import groupby

from inferward.domain.missing import Missing
from inferward.inventory.launch.shell.state import Field, Part, Text, unresolved

_REFUSED = Missing(
    "a command that Compose can split (a quote or a bracket is left open)",
    "correct it, or write it as a list",
)
_ESCAPES = {"n": "\n", "t": "\t"}
_CLOSERS = {"'": "'", '"': '"', "`": "`", "(": ")"}


@dataclass
class Split:
    words: list[Field] = field(default_factory=list, repr=False)
    #: The shell operator at which Compose stops reading.
    stopped_at: str | None = None


def split_command(text: Text) -> Split:
    split, word, splits = Split(), list[Part](), False
    quote, escaped, refused = "", False, False

    def close() -> None:
        nonlocal splits
        if word:
            split.words.append(Field(_joined(word), splits))
        word.clear()
        splits = False

    for part in (each for whole in text for each in _letters(whole)):
        letter = part.text
        if part.missing:
            word.append(part)
            splits, escaped = splits or not quote, False
        elif escaped:
            is_kept = quote in ("`", "(")
            word.append(Part(f"\\{letter}" if is_kept else _ESCAPES.get(letter, letter)))
            escaped = False
        elif letter == "\\" and quote != "'":
            escaped = True
        elif quote:
            closes = letter == _CLOSERS[quote]
            word.append(Part("" if closes and letter in "'\"" else letter))
            refused = refused or quote == letter == "("
            quote = "" if closes else quote
        elif letter in " \t\r\n":
            close()
        elif letter in ";&|<>":
            if letter == ">" and "".join(each.text for each in word).isdigit():
                word.clear()
            split.stopped_at = letter
            break
        elif letter in "'\"`" or (letter == "(" and word[-1:] == [Part("$")]):
            word.append(Part("" if letter in "'\"" else letter))
            quote = letter
        else:
            word.append(part)
            refused = refused or letter in "()"
    close()
    if refused or quote or escaped:
        split.words.append(unresolved("$@", _REFUSED, splits=True))
    return split


def _letters(part: Part) -> list[Part]:
    return [part] if part.missing else [Part(letter) for letter in part.text]


def _joined(parts: list[Part]) -> Text:
    runs = groupby(parts, key=lambda part: part.missing)
    return tuple(Part("".join(part.text for part in run), missing) for missing, run in runs)
