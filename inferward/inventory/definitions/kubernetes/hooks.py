"""What a postStart hook may do to the code that its container runs."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from inferward.domain.missing import Missing
from inferward.inventory.launch import programs
from inferward.inventory.launch.installs import after_install
from inferward.inventory.launch.shell.state import State, fields_of

_KEYWORDS = frozenset("if then elif else fi while until do done ! { } exec".split())
_HARMLESS = programs.IDLE | {"curl", "wget", "ollama", "touch", "set", "for", "break", "exit", ":"}
_CODE = re.compile(r"-packages\b|\.(py|pth|so)\b|/s?bin/|llama-server")
_WRITES = re.compile(r">(?!&|\s*/(dev|proc)/)|\bwget\b|\bcurl\b.*\s(-\w*[oO]|--output)\b")
_CHANGED = Missing(
    "what the postStart hook changes in the container", "make the change when the image is built"
)


def replaced_by_hook(command: Sequence[str]) -> Mapping[str, Missing]:
    """As `Invocation.replaced`. A command that is not known to be harmless may replace anything."""
    script = " ".join(command)
    if len(command) > 2 and posixpath.basename(command[0]) in programs.SHELLS:
        script = command[2] if re.fullmatch(r"-\w*c", command[1]) else script
    state = State.initial({}, "/")
    script = re.sub(r"\\\n|\d*>&\d|^\s*#.*", " ", script, flags=re.MULTILINE)
    for line in re.split(r"[;&|\n`]|\$\(", script):
        words = [word.strip("\"'()") for word in line.split()]
        while words and (words[0] in _KEYWORDS or re.match(r"\w+=|$|>", words[0])):
            words.pop(0)
        if _WRITES.search(line) and _CODE.search(line.partition(" ")[2]):
            return {"*": _CHANGED}
        if not words or (name := posixpath.basename(words[0])) in _HARMLESS:
            continue
        state = after_install(name, fields_of(words[1:]), state) or state.replacing("*", _CHANGED)
    return dict.fromkeys(state.replaced, _CHANGED)
