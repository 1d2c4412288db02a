"""Places that a launch takes code from, and that the image lacks. They are there to be mounted."""

import posixpath
from collections.abc import Iterator

from inferward.domain.missing import Missing
from inferward.inventory.launch.mounted import Mounted, is_within
from inferward.inventory.launch.mounted_code import mounted_over, program_mounts
from inferward.inventory.launch.shell.state import DEFAULT_PATH, State
from inferward.inventory.launch.volume_files import EMPTY


def absent_folder(folder: str) -> Missing:
    what = f"what the launch finds in {folder}, which the image lacks"
    return Missing(what, "scan the folder that is mounted there")


def program_doubts(
    named: str, found: str | None, state: State, files: Mounted, own_path: str
) -> Iterator[Missing]:
    """`own_path` is the image's PATH, where absent folders are ordinary."""
    own = posixpath.dirname(found or "")
    if "/" in named:
        searched = [posixpath.dirname(state.absolute(named) or named)]
        absent = [] if found else searched
    else:
        search = state.value("PATH")
        entries = [each for each in (search.text.split(":") if search else []) if each[:1] == "/"]
        searched = entries[: entries.index(own) + 1] if own in entries else entries
        absent = [each for each in searched if not files.is_folder(each)]
        # Where every mount is known, only the launch itself can fill a folder.
        if files.knows_mounts and found:
            absent = [each for each in absent if state.may_have_written(each, vaguely=True)]
    yield from program_mounts(posixpath.basename(named), searched, files)
    usual = f"{DEFAULT_PATH}:{own_path}".split(":")
    yield from (absent_folder(folder) for folder in absent if folder not in usual)


def python_doubts(state: State, files: Mounted) -> Iterator[Missing]:
    """An empty folder on the import path counts as absent."""
    unlisted = None if state.keeps_imports else state.open_variables
    for name in ("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE"):
        word = state.value(name) if name in state.exported else None
        if why := (word.missing if word else unlisted):
            yield why
        for entry in filter(None, word.text.split(":") if word else ()):
            folder = state.absolute(entry)
            if folder and _is_mounted(folder, files):
                yield mounted_over(folder, f"build it into the image, or take it off {name}")
            elif not (folder and (files.children(folder) or files.is_file(folder))):
                what = f"what {name} finds in {entry}, which the image does not hold"
                if not files.knows_mounts:
                    yield Missing(what, f"if nothing is mounted there, pass --env {name}=")
                elif not folder or _may_be_filled(folder, state):
                    yield Missing(what, "put it there when the image is built")


def _is_mounted(folder: str, files: Mounted) -> bool:
    """The folder itself, or something that Python would import from it."""
    held = files.volume_at(folder)
    modules = (target for target in files.mounts_in(folder) if target.endswith(".py"))
    return bool(held and held[0].files != EMPTY) or any(modules)


def _may_be_filled(folder: str, state: State) -> bool:
    written = any(is_within(pattern, folder) for pattern in state.touched)
    return written or bool(state.replaced) or state.may_have_written(folder, vaguely=True)
