"""YAML from outside, as nodes that keep their line numbers, within limits."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import yaml

from inferward.domain.errors import BadInputError
from inferward.domain.text import decode

MAX_DEPTH = 64
MAX_NODES = 200_000

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def compose(content: bytes, name: str, *, trusted: bool = False) -> list[yaml.Node]:
    """The file's documents. An error names the file and line, and quotes none of the content."""
    text = tidied(decode(content))
    if not trusted:
        deque(checked_events(text, name), maxlen=0)
    with _translated(name):
        return list(yaml.compose_all(text, Loader=_Loader))


def load(content: bytes, name: str) -> Any:
    """A one-document file as plain values, as `yaml.safe_load` reads it."""
    documents = compose(content, name)
    if len(documents) > 1:
        raise BadInputError(f"{name}: holds several YAML documents, where one is expected")
    try:
        return yaml.SafeLoader("").construct_document(documents[0]) if documents else None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError):
        raise BadInputError(f"{name}: holds a YAML value that is not plain data") from None


def tidied(text: str) -> str:
    """Without what a parser would refuse: trailing tabs, and the marks of joined files."""
    text = text.replace("\n\ufeff", "\n")
    if "\t" not in text:
        return text
    return "\n".join(line.rstrip(" \t") for line in text.split("\n"))


def checked_events(text: str, name: str) -> Iterator[Any]:
    """The parser's events. What aliases expand to is counted before anything follows them."""
    sizes: dict[str, int] = {}
    opened: list[tuple[str | None, int]] = []
    total = aliased = 0
    with _translated(name):
        for event in yaml.parse(text, Loader=_Loader):
            size = 1
            if isinstance(event, yaml.AliasEvent):
                # An alias inside its own anchor would never end.
                circular = any(anchor == event.anchor for anchor, _ in opened)
                size = MAX_NODES + 1 if circular else sizes.get(event.anchor or "", 1)
                aliased += size
            elif isinstance(event, yaml.CollectionStartEvent):
                opened.append((event.anchor, total))
            elif isinstance(event, yaml.CollectionEndEvent):
                (anchor, start), size = opened.pop(), 0
                if anchor:
                    sizes[anchor] = total - start
            total += size
            if aliased > MAX_NODES or len(opened) > MAX_DEPTH:
                line = event.start_mark.line + 1 if event.start_mark else 1
                raise BadInputError(
                    f"{name}:{line}: the YAML expands past {MAX_NODES:,} values "
                    f"or nests deeper than {MAX_DEPTH} levels"
                )
            yield event


@contextmanager
def _translated(name: str) -> Iterator[None]:
    try:
        yield
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = ", such as a tab or a backtick" * ("cannot start any token" in str(error.problem))
        raise BadInputError(f"{name}{line}: not valid YAML: {error.problem}{hint}") from None
    except (yaml.YAMLError, UnicodeError):
        raise BadInputError(f"{name}: not valid YAML: it holds control characters") from None
