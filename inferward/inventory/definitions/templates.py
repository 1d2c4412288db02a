"""Tell a template that was never rendered from a definition."""

import re
from collections.abc import Iterator

from inferward.inventory.definitions.definition import Definition
from inferward.inventory.definitions.documents import text

RENDER_CHART = "render it first: `helm template CHART | inferward scan -`"
_HELM = re.compile(r"""\{\{[^{}]{0,300}(\.(Values|Release|Chart)\b|\b(include|template) ["'])""")
_ANY_TEMPLATE = re.compile(r"(?<!\$)\{\{|\{%")
#: These carry templates as data, for another program to render.
_CARRIERS = ("ConfigMap", "Secret", "HelmRelease", "Application", "ApplicationSet")


def unrendered(file: Definition) -> str | None:
    """What to say about it, where it is a template."""
    if "{{" not in file.text and "{%" not in file.text:
        return None
    if _HELM.search(file.text):
        own = (each for each in file.documents if text(each, "kind") not in _CARRIERS)
        lines = (line for document in own for line in _texts(document) if "\n" not in line)
        if file.problem or any(map(_HELM.search, lines)):
            return f"it is an unrendered Helm template; {RENDER_CHART}"
    if file.problem and _ANY_TEMPLATE.search(_broken_part(file)):
        return "it is an unrendered template; render it first, as `helm template` does a chart"
    return None


def _broken_part(file: Definition) -> str:
    line = re.match(r":(\d+):", (file.problem or "").removeprefix(file.name))
    at = int(line[1]) if line else 0
    return "\n".join(file.text.split("\n")[max(at - 3, 0) : at])


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value
