"""Which paths a program that is not looked into may write."""

import re
from collections.abc import Sequence

from inferward.inventory.launch.shell.state import Field, State

_LAST_IS_WRITTEN = frozenset({"cp", "ln", "install", "rsync", "scp"})
_UNPACKERS = frozenset({"tar", "unzip", "patch", "7z", "cpio", "make"})
_GIT_CHANGES = frozenset({"apply", "am", "pull", "checkout", "switch", "merge", "reset"})
_FOLDER_OPTIONS = ("-C", "-d", "--directory")


def written_by(name: str, arguments: Sequence[Field], state: State) -> set[str]:
    """Patterns of paths. Any program may write what it is given; some, the working folder."""
    texts = [argument.word.text for argument in arguments]
    if name in _UNPACKERS or (name == "git" and not _GIT_CHANGES.isdisjoint(texts)):
        pairs = zip(texts, arguments[1:], strict=False)
        named = [argument for option, argument in pairs if option in _FOLDER_OPTIONS]
        named += [a for a in arguments if a.word.text.startswith(("--directory=", "/"))]
        is_elsewhere = any(text.startswith(_FOLDER_OPTIONS) for text in texts)
        here = set() if is_elsewhere else {state.folder or "*"}
        return here | {state.pattern_of(argument) for argument in named}
    if name in _LAST_IS_WRITTEN and not any(re.match("-t|--target", text) for text in texts):
        return {state.pattern_of(argument) for argument in arguments[-1:]}
    # A lone `*`, `/` or unresolved word is far more often a pattern, a route or a token.
    patterns = (state.pattern_of(a) for a in arguments if a.word.text.strip("*/"))
    return {pattern for pattern in patterns if pattern != "*" or name in ("sed", "tee", "yq", "mv")}
