"""A folder as a file system: a root file system, or a virtual or conda environment."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from inferward.domain.errors import BadInputError
from inferward.inventory.images import limits, tar
from inferward.inventory.images.filesystem import FileSystem, IndexedLayer
from inferward.inventory.images.layer import LayerIndex, Request

_NOT_FILES = frozenset({"/proc", "/sys", "/dev"})
_ROOT_SIGNS = ("etc", "usr", "bin", "lib", "opt", "app")


def is_environment(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").is_file() or (folder / "conda-meta").is_dir()


def is_root(folder: Path) -> bool:
    """A root file system or an installation's prefix, or a folder of packages or binaries."""
    names = os.listdir(folder)
    return any(name in _ROOT_SIGNS for name in names) or any(
        name.endswith((".dist-info", ".egg-info")) or name.startswith(("llama-", "libllama"))
        for name in names
    )


def read_folder(folder: Path) -> tuple[FileSystem, list[str]]:
    """The file system, and the folders in it that could not be listed.

    A root's links stay inside it. An environment keeps its own path, and brings along the files
    that its links point at: its interpreter, or packages in uv's cache.
    """
    folder = folder.resolve()
    unlisted: list[str] = []
    if is_environment(folder):
        root = ""
        entries = list(_walk(root, str(folder), unlisted))
        entries = [*_borrowed(folder, entries, unlisted), *map(_anchored, entries)]
    else:
        root = str(folder).rstrip("/")
        entries = list(_walk(root, "", unlisted))

    def reread(layer: int, request: Request) -> LayerIndex:
        index = LayerIndex()
        for number, reader in request.extra.items():
            content = _read(root + entries[number][0], reader.limit)
            fact = None if content is None else reader.read(content)
            index.facts.setdefault(reader.name, {})[number] = fact
        for number in request.keep_entries:
            if (content := _read(root + entries[number][0], limits.MAX_NAMED_FILE)) is not None:
                index.kept[number] = content
        return index

    return FileSystem([IndexedLayer(None, LayerIndex(entries))], reread), unlisted


def _walk(root: str, start: str, unlisted: list[str]) -> Iterator[tar.Entry]:
    waiting, count = [start], 0
    while waiting:
        folder = waiting.pop()
        try:
            with os.scandir(root + folder or "/") as children:
                found = [_entry(f"{folder}/{child.name}", child.path) for child in children]
        except OSError:
            unlisted.append(folder or "/")
            continue
        count += len(found)
        if count > limits.MAX_ENTRIES:
            raise BadInputError(f"it holds more than the limit of {limits.MAX_ENTRIES:,} entries")
        yield from found
        waiting += [p for p, kind, _ in found if kind == tar.FOLDER and p not in _NOT_FILES]


def _entry(path: str, on_disk: str) -> tar.Entry:
    try:
        status = os.lstat(on_disk)
        if stat.S_ISLNK(status.st_mode):
            return path, tar.SYMLINK, os.readlink(on_disk)
    except FileNotFoundError:
        return path, tar.OTHER, ""
    if stat.S_ISREG(status.st_mode):
        return path, tar.FILE, status.st_size
    return path, tar.FOLDER if stat.S_ISDIR(status.st_mode) else tar.OTHER, ""


def _anchored(entry: tar.Entry) -> tar.Entry:
    path, kind, _ = entry
    return (path, kind, os.path.realpath(path)) if kind == tar.SYMLINK else entry


def _borrowed(folder: Path, entries: list[tar.Entry], unlisted: list[str]) -> Iterator[tar.Entry]:
    for path, kind, _ in entries:
        if kind != tar.SYMLINK or (target := Path(os.path.realpath(path))).is_relative_to(folder):
            continue
        if target.is_dir() and Path(path).parent.name == "site-packages":
            yield from _walk("", str(target), unlisted)
        elif target.is_file():
            yield _entry(str(target), str(target))
        if target.name.startswith("python") and target.parent.name == "bin":
            prefix = target.parents[1]
            patterns = ("lib/libpython3*", "lib64/libpython3*", "include/python3*/patchlevel.h")
            for file in (file for pattern in patterns for file in prefix.glob(pattern)):
                yield _entry(str(file), str(file))


def _read(path: str, limit: int) -> bytes | None:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            return file.read() if os.fstat(file.fileno()).st_size <= limit else None
    except OSError:
        return None
