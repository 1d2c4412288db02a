"""The kubelet's `$(NAME)`, and what a manifest leaves for other tools to fill in."""

import re
from collections.abc import Callable, Iterable, Iterator

from inferward.domain.missing import Missing
from inferward.inventory.definitions.documents import text
from inferward.inventory.launch.shell.state import BLANK, Part, Text, plain

#: A variable's value; None where it is not defined.
Lookup = Callable[[str], Text | None]

RENDER = "fill it in, and scan the result"
_REFERENCE = re.compile(r"\$\$|\$\(([^)]*)\)")
#: Go templates, Jinja, Argo Workflows and Tekton.
_ACTION = r"\$?\{\{[^{}]{1,300}\}\}|\$\((?:params|inputs)\.[\w.*\[\]-]{1,200}\)"
#: A whole value, since a chat template or a script may hold such tags.
_BLANK = rf"|(?:^|(?<==)){BLANK}$"
#: In a command, where `${NAME}` may be a shell's.
IN_COMMAND = re.compile(_ACTION + _BLANK)
#: A bare `$NAME` must start a word or a path's segment, since a password may hold such letters.
IN_VALUE = re.compile(
    _ACTION
    + _BLANK
    + r"|\$\{(?P<name>\w+)[^{}]{0,300}\}|(?<![^\s/:=,])\$(?P<bare>[A-Z][A-Z0-9_]+)\b"
)


def expanded(written: str, lookup: Lookup, placeholders: re.Pattern[str] | None) -> Text:
    """`$$` is `$`. A reference to what is not defined stays, and is not looked into."""
    return _joined(_pieces(written, lookup, placeholders))


def _pieces(written: str, lookup: Lookup, placeholders: re.Pattern[str] | None) -> Iterator[Part]:
    # Searching past the last bracket would take quadratic time, and find no reference.
    at, end = 0, written.rfind(")") + 1
    for match in _REFERENCE.finditer(written, 0, end):
        yield from marked(written[at : match.start()], placeholders)
        value = plain("$") if match[1] is None else lookup(match[1])
        yield from marked(match[0], placeholders) if value is None else value
        at = match.end()
    for number, run in enumerate(written[at:].split("$$")):
        yield from (Part("$" if number else ""), *marked(run, placeholders))


def marked(written: str, placeholders: re.Pattern[str] | None) -> Text:
    """With each placeholder as an unresolved part."""
    # A chat template's own `{{ }}` come with `{% %}`.
    if placeholders is None or "{%" in written:
        return plain(written)
    parts, at = [], 0
    for match in placeholders.finditer(written):
        name = match[match.lastgroup] if match.lastgroup else None
        what = f"the value of ${name}" if name else "the value of a template's placeholder"
        parts += [Part(written[at : match.start()]), Part(match[0], Missing(what, RENDER))]
        at = match.end()
    return _joined([*parts, Part(written[at:])])


def scalar_text(value: object) -> str | None:
    """None where it is no scalar. Null is empty, and YAML reads a lone `{{.Name}}` as a mapping."""
    if isinstance(value, dict) and len(value) == 1 and (key := next(iter(value))).startswith("{{"):
        return str(key)
    return "" if value is None else text(value)


def _joined(parts: Iterable[Part]) -> Text:
    joined: list[Part] = []
    for part in parts:
        if joined and not (part.missing or joined[-1].missing):
            joined[-1] = Part(joined[-1].text + part.text)
        elif part.text or part.missing:
            joined.append(part)
    return tuple(joined) or plain("")
