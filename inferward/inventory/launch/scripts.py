"""Tell a program in `bin/` for what it is, from facts taken in the first pass."""

import posixpath
import re

from inferward.domain.text import decode
from inferward.inventory.images import limits
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.images.readers import Fact, Reader
from inferward.inventory.launch.programs import COMMAND_NAMES, holds_server_command
from inferward.inventory.launch.shell.state import DEFAULT_PATH, State

_SHEBANG = re.compile(rb"(?:\xef\xbb\xbf)?#![ \t]*([\w./+-]{1,500})([^\r\n]*)")
#: How pip and uv name an interpreter whose path is long or relative.
_TRAMPOLINE = re.compile(rb"\n'''exec' (\"\$\(dirname[^\n]*\)\"/)?['\"]?([\w./+-]{1,500})")
_ENTRY = re.compile(rb"^from ([\w.]{1,200}) import ([\w.]+)$", re.MULTILINE)
#: A generated console script does nothing but call its entry point.
_BOILERPLATE = re.compile(
    rb"(#.*|import (re|sys)|from \S+ import \S+|if __name__ == .*|' '''|'''exec' .*|"
    rb"\s+(el)?if sys\.argv\[0\].*|\s+sys\.argv\[0\] = .*|\s+sys\.exit\([\w.]+\(\)\)|\s*)"
)
_MAX_WRAPPER = 8192


def describe(content: bytes) -> Fact | None:
    """A script's interpreter and its switches, and a console script's module; None for a binary.

    Nothing else of the first line is kept, since it could set a secret.
    """
    shebang = _SHEBANG.match(content)
    if not shebang:
        return None
    words = [shebang[1].decode(), *shebang[2].decode(errors="replace").split()]
    sets_variables = any("=" in word for word in words)
    if words[0].endswith("/env"):
        words = [word for word in words[1:] if word != "-S" and "=" not in word] or words
    if trampoline := _TRAMPOLINE.search(content[:2000]):
        words = [("./" if trampoline[1] else "") + trampoline[2].decode()]
    entry = _ENTRY.search(content) if len(content) < 4096 else None
    generated = entry and all(map(_BOILERPLATE.fullmatch, content.splitlines()))
    return {
        "interpreter": words[0][:500],
        "switches": [word for word in words[1:9] if re.fullmatch(r"-[A-Za-z]{1,8}", word)],
        "sets_variables": sets_variables,
        "names_server": holds_server_command(content.decode(errors="replace")),
        "module": entry[1].decode() if entry and generated else None,
    }


SCRIPT = Reader("script", 2, ".*", describe, limits.MAX_NAMED_FILE, "/s?bin$")


def describe_program(files: FileSystem, path: str, state: State) -> Fact | None:
    """As `describe`, for a file anywhere in the image."""
    if state.may_have_written(path) and posixpath.basename(path) not in COMMAND_NAMES:
        return describe(b"#!/bin/sh")
    if SCRIPT.wants(files.real_path(path) or path):
        return files.fact(SCRIPT, path)
    # A server's own binary is not worth a second pass over its layer.
    if posixpath.basename(path) in COMMAND_NAMES and (files.size(path) or 0) > _MAX_WRAPPER:
        return None
    content = files.content(path)
    if not isinstance(content, bytes) or "\0" in (text := decode(content))[:200]:
        return None
    # A shell runs a text file that names no interpreter as a script of its own.
    return describe(text.encode(errors="replace")) or describe(b"#!/bin/sh")


def find_program(files: FileSystem, name: str, state: State) -> str | None:
    """Where the shell would find it in the image."""
    search = state.value("PATH")
    folders = [""] if "/" in name else (search.text if search else DEFAULT_PATH).split(":")
    paths = (state.absolute(posixpath.join(folder, name)) for folder in folders)
    return next((path for path in paths if path and files.is_file(path)), None)
