"""Take in the files that may be definitions: named ones, piped ones, and those of a folder."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from inferward.domain.errors import BadInputError
from inferward.domain.report import Skipped
from inferward.domain.text import decode
from inferward.inventory.definitions.definition import Definition
from inferward.inventory.definitions.templates import RENDER_CHART
from inferward.inventory.images.folder import is_environment
from inferward.inventory.images.streams import file_chunks, is_compressed

#: How much of a file tells whether it is text.
START = 1024
_MAX_SIZE = 256 << 20
_OTHERS_FILES = frozenset(
    ".git .hg .svn .terraform .tox .cache __pycache__ node_modules site-packages".split()
)
#: Prose, code and data, which may quote a definition but are none.
_OTHER_SUFFIXES = frozenset(
    ".md .mdx .rst .adoc .html .ipynb .py .go .rs .js .ts .tsx .java .rb .c .h .cpp .tf .csv .log "
    ".jsonl .svg .lock .patch .diff .orig .bak".split()
)
#: Spares a model's tokenizer.json, and most of a repository, the YAML parser.
_SIGNS = re.compile(
    r"""\b(apiVersion|kind|services|image|include|Image|Entrypoint)["']?[ \t]*:(?![ \t]*\d)"""
    r"|^[ \t]*\[(Service|Container|Kube|Pod)\]|\b(docker|podman|nerdctl)\b",
    re.MULTILINE,
)
_YAML = (".yaml", ".yml")


def is_text(start: bytes) -> bool:
    is_tar = start[257:262] == b"ustar"
    # UTF-16 is cut at a whole character, and has NUL bytes of its own.
    return not (is_tar or is_compressed(start) or "\0" in decode(start[: START // 4 * 4]))


def definition_from(
    name: str, chunks: Iterable[bytes], path: Path | None = None, *, named: bool = True
) -> Definition:
    content = bytearray()
    for chunk in chunks:
        content += chunk
        if len(content) > _MAX_SIZE:
            raise BadInputError(f"it is past the limit of {_MAX_SIZE >> 20} MiB; split it")
    return Definition(name, decode(bytes(content)), path, named)


def files_in(folder: Path) -> Iterator[Definition | Skipped]:
    """Links are followed, and each folder is entered once."""
    seen: set[str] = set()
    waiting = [folder]
    while waiting:
        here = waiting.pop()
        if (real := os.path.realpath(here)) in seen:
            continue
        seen.add(real)
        try:
            children = sorted(here.iterdir())
        except OSError as error:
            yield Skipped(str(here), f"cannot list it: {error.strerror}")
            continue
        if is_chart := {"Chart.yaml", "templates"} <= {child.name for child in children}:
            yield Skipped(str(here), f"it is an unrendered Helm chart; {RENDER_CHART}")
        for child in children:
            if not os.path.isdir(child):
                yield from (
                    _file(child) if not (is_chart and child.name.startswith("values")) else ()
                )
            elif not (_is_others(child) or (is_chart and child.name in ("templates", "charts"))):
                waiting.append(child)
        waiting.sort(reverse=True)


def _is_others(folder: Path) -> bool:
    return folder.name in _OTHERS_FILES or (os.access(folder, os.X_OK) and is_environment(folder))


def _file(path: Path) -> Iterator[Definition | Skipped]:
    suffix = path.suffix.lower()
    is_expected = suffix in (*_YAML, ".json", ".service", ".container")
    if suffix in _OTHER_SUFFIXES or (os.path.exists(path) and not os.path.isfile(path)):
        return
    try:
        if not is_text(b"".join(file_chunks(path, size=START))):
            if suffix in _YAML:
                yield Skipped(str(path), "it is no text file")
        elif is_expected or path.stat().st_size <= 1 << 20:
            file = definition_from(str(path), file_chunks(path), path, named=False)
            if suffix in _YAML or _SIGNS.search(file.text):
                yield file
    except BadInputError as error:
        if is_expected:
            yield Skipped(str(path), str(error))
