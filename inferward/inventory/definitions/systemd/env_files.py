"""The format of an EnvironmentFile: close to a shell's, but nothing in it is expanded."""

import re
from collections.abc import Iterator

from inferward.domain.origin import Place
from inferward.inventory.workloads.workload import Excerpt

NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)

#: A quote counts only at the start of a value, or right after another quotation.
_QUOTATION = r"""[ \t]*+(?:'([^']*+)'?|"((?:[^"\\]|\\.?)*+)"?)"""
_STATEMENT = re.compile(
    rf"\s*+(?:[#;][^\n]*+|(?P<name>[^\n][^=\n]*+)(?:=(?P<quoted>(?:{_QUOTATION})*+)"
    r"[ \t]*+(?P<bare>(?:[^\\\n]|\\.?)*+))?|\Z)",
    re.DOTALL,
)


def read_assignments(text: str, file: str) -> Iterator[tuple[str, str, Excerpt]]:
    """systemd passes over a line that assigns to no valid name, `export NAME=VALUE` included."""
    line, counted = 1, 0
    for match in _STATEMENT.finditer(text):
        name = (match["name"] or "").rstrip()
        if match["bare"] is None or not NAME.fullmatch(name):
            continue
        start = match.start("name")
        line, counted = line + text.count("\n", counted, start), start
        quotations = re.findall(_QUOTATION, match["quoted"], re.DOTALL)
        value = "".join(
            single + re.sub(r"\\(?:\n|([\"\\`$]))", r"\1", double) for single, double in quotations
        )
        bare = match["bare"].rstrip(" \t")
        # An escaped blank is kept.
        bare = match["bare"][: len(bare) + (len(bare) - len(bare.rstrip("\\"))) % 2]
        value += re.sub(r"\\(?:\n|(.)|$)", r"\1", bare)
        yield name, value, Excerpt(Place(file, line), text[start : match.end()])
