"""YAML from outside, as nodes that keep their line numbers, within limits."""

import re
from typing import Any

import yaml

from inferward.domain.errors import BadInputError
from inferward.domain.text import decode

MAX_DEPTH = 64
MAX_NODES = 200_000

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TRAILING_BLANKS = re.compile(r"[ \t]+$", re.MULTILINE)


def compose(content: bytes, name: str, *, trusted: bool = False) -> list[yaml.Node]:
    """The file's documents. An error names the file and line, and quotes none of the content."""
    text = decode(content)
    if "\t" in text:
        text = _TRAILING_BLANKS.sub("", text)
    try:
        if not trusted:
            _refuse_oversized(text, name)
        return list(yaml.compose_all(text, Loader=_Loader))
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise BadInputError(f"{name}{line}: not valid YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise BadInputError(f"{name}: not valid YAML: it holds control characters") from None


def load(content: bytes, name: str) -> Any:
    """A one-document file as plain values, as `yaml.safe_load` reads it."""
    documents = compose(content, name)
    if len(documents) > 1:
        raise BadInputError(f"{name}: holds several YAML documents, where one is expected")
    try:
        return yaml.SafeLoader("").construct_document(documents[0]) if documents else None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError):
        raise BadInputError(f"{name}: holds a YAML value that is not plain data") from None


def _refuse_oversized(text: str, name: str) -> None:
    """Count what aliases expand to before anything follows them."""
    sizes: dict[str, int] = {}
    opened: list[tuple[str | None, int]] = []
    total = 0
    for event in yaml.parse(text, Loader=_Loader):
        if isinstance(event, yaml.AliasEvent):
            # An alias inside its own anchor would never end.
            circular = any(anchor == event.anchor for anchor, _ in opened)
            total += MAX_NODES if circular else sizes.get(event.anchor or "", 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            if anchor:
                sizes[anchor] = total - start
        else:
            total += 1
        if total > MAX_NODES or len(opened) > MAX_DEPTH:
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise BadInputError(
                f"{name}:{line}: the YAML expands past {MAX_NODES:,} values "
                f"or nests deeper than {MAX_DEPTH} levels"
            )
