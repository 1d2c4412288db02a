"""Cut a word at its separators. Those inside an unresolved part do not count."""

import re

from inferward.inventory.launch.shell.state import Field, Part


def cut(field: Field, separator: str, limit: int = -1) -> list[Field]:
    pieces: list[list[Part]] = [[]]
    for part in field.text:
        left = limit - len(pieces) + 1 if limit >= 0 else -1
        runs = [part.text] if part.missing else part.text.split(separator, left)
        for number, run in enumerate(runs):
            if number:
                pieces.append([])
            if run or part.missing:
                pieces[-1].append(Part(run, part.missing))
    return [Field(tuple(piece)) for piece in pieces]


def assignment(field: Field) -> tuple[Field, Field | None]:
    """`NAME=VALUE`, or a name alone."""
    name, *value = cut(field, "=", 1)
    return name, value[0] if value else None


def settings_of(field: Field) -> dict[str, Field]:
    """`key=value,key`, where a key alone reads as true."""
    pairs = (assignment(piece) for piece in cut(field, ","))
    return {
        key.word.text.strip('" ').lower(): Field((Part("true"),)) if value is None else value
        for key, value in pairs
    }


def known_start(field: Field) -> str:
    """The text before the first unresolved part."""
    end = next((at for at, part in enumerate(field.text) if part.missing), len(field.text))
    return "".join(part.text for part in field.text[:end])


def after(field: Field, count: int) -> Field:
    """Without the first characters, which are known."""
    start = known_start(field)
    end = next((at for at, part in enumerate(field.text) if part.missing), len(field.text))
    return Field((Part(start[count:]), *field.text[end:]))


def is_on(field: Field | None) -> bool | None:
    """An absent switch is off. None where it cannot be told."""
    text = "false" if field is None else (field.known or "?").lower()
    if re.fullmatch("1|t|true|y|yes|on", text):
        return True
    return False if re.fullmatch("0|f|false|n|no|off", text) else None
