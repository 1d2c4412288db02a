"""Start-up files (profiles, `activate`, tools' hooks), which are skimmed and not followed.

They are long, full of tests that cannot be known, and seldom matter. So only the names that they
export are kept, and become unknown.
"""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import replace

from inferward.domain.missing import Missing
from inferward.domain.text import decode
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.images.readers import Fact, Reader
from inferward.inventory.launch.shell.state import GIVE_COMMAND, Field, State, plain, unresolved

_RC_FILE = r"\.(bashrc|bash_profile|bash_login|profile|zshrc)"
_HOOK = re.compile(
    rf"/({_RC_FILE}|bash\.bashrc|etc/profile|bin/activate|\.cargo/env|\.local/bin/env)$"
    r"|/(conda|mamba|oneapi/setvars|Ascend/.*/set_env)\.sh$"
)
#: Every venv's `activate` and every profile sets these, and no server reads them.
_ROUTINE = re.compile(r"PATH|PS\d|PYTHONHOME|VIRTUAL_ENV\w*|_\w*|CONDA_\w+|LD_LIBRARY_PATH|LS_\w+")


def _skim(content: bytes) -> Fact:
    text = re.sub(r"(?m)^[ \t]*#.*", "", decode(content))
    assigned = re.findall(
        r"(?:\bexport[ \t]+|(?<![\w$-])(?=\w{1,99}=))([A-Z][A-Z0-9_]{0,98})\b", text
    )
    return {
        "sets": sorted({name for name in assigned if not _ROUTINE.fullmatch(name)})[:200],
        "installs": bool(re.search(r"\b(pip3?|conda|mamba)[ \t]+install\b", text)),
        "moves": bool(re.search(r"\bPATH=|\bactivate\b", text)),
    }


STARTUP = Reader(
    "shell-startup", 1, rf".*\.sh|{_RC_FILE}|bash\.bashrc|profile|activate|env", _skim, 1 << 17
)


def after_hook(files: FileSystem, written: Field, state: State) -> State | None:
    """None where the file is no start-up file, or the image lacks it."""
    path = state.absolute(written.known) if written.known else None
    if not _HOOK.search(path or written.word.text) or (path and state.may_have_written(path)):
        return None
    if path is None:
        # `~/.bashrc` is that of whichever user runs it.
        ending = re.sub(r".*[$)}~]\w*", "", written.word.text)
        named = files.find(re.escape(posixpath.basename(ending)))
        paths = [each for each in named if each.endswith(ending)]
        return skimmed(files, paths, replace(state, path_known=False)) if paths else None
    if not files.is_file(path):
        return None
    home = posixpath.dirname(posixpath.dirname(path))
    if not (path.endswith("/activate") and files.is_file(f"{home}/pyvenv.cfg")):
        return skimmed(files, [path], state)
    old = state.variables.get("PATH") or (Field(()),)
    search = Field(plain(f"{home}/bin:") + old[0].text)
    after = replace(skimmed(files, [path], state), path_known=state.path_known)
    return after.assign("PATH", (search,), export=True)


def after_login(files: FileSystem, state: State) -> State:
    profiles = [f"/etc/profile.d/{name}" for name in files.children("/etc/profile.d")]
    own = [path for path in files.find(_RC_FILE) if not path.startswith("/etc/skel/")]
    return skimmed(files, ["/etc/profile", "/etc/bash.bashrc", *profiles, *own], state)


def skimmed(files: FileSystem, paths: Iterable[str], state: State) -> State:
    for path, fact in files.facts(STARTUP, filter(STARTUP.wants, paths)).items():
        why = Missing(f"what {path} sets", GIVE_COMMAND)
        if fact is None:
            state = state.doubting_variables(why)
            continue
        for name in fact["sets"]:
            state = state.assign(name, (unresolved(f"${name}", why),), export=True)
        if fact["installs"]:
            state = state.replacing("*", Missing(f"what {path} installs", GIVE_COMMAND))
        state = replace(state, path_known=state.path_known and not fact["moves"])
    return state.finished(True)
