"""Places that a launch takes code from, and that the image lacks. They are there to be mounted."""

import posixpath
from collections.abc import Iterator

from inferward.domain.missing import Missing
from inferward.inventory.images.filesystem import FileSystem
from inferward.inventory.launch.shell.state import DEFAULT_PATH, State


def absent_folder(folder: str) -> Missing:
    what = f"what the launch finds in {folder}, which the image lacks"
    return Missing(what, "scan the folder that is mounted there")


def program_doubts(
    named: str, found: str | None, state: State, files: FileSystem, own_path: str
) -> Iterator[Missing]:
    """`own_path` is the image's PATH, where absent folders are ordinary."""
    if "/" in named:
        folders = [] if found else [posixpath.dirname(state.absolute(named) or named)]
    else:
        search = state.value("PATH")
        entries = search.text.split(":") if search else []
        own = posixpath.dirname(found or "")
        earlier = entries[: entries.index(own)] if own in entries else entries
        folders = [each for each in earlier if each[:1] == "/" and not files.is_folder(each)]
    usual = f"{DEFAULT_PATH}:{own_path}".split(":")
    return (absent_folder(folder) for folder in folders if folder not in usual)


def python_doubts(state: State, files: FileSystem) -> Iterator[Missing]:
    """An empty folder on the import path counts as absent."""
    for name in ("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE"):
        word = state.value(name) if name in state.exported else None
        if why := (word.missing if word else state.open_variables):
            yield why
        for entry in filter(None, word.text.split(":") if word else ()):
            folder = state.absolute(entry)
            if not (folder and (files.children(folder) or files.is_file(folder))):
                what = f"what {name} finds in {entry}, which the image does not hold"
                yield Missing(what, f"if nothing is mounted there, pass --env {name}=")
