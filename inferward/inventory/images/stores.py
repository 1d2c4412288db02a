"""Saved images whose files can be opened in any order: a folder, or an uncompressed archive."""

import os
import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from inferward.domain.errors import BadInputError
from inferward.inventory.images import limits, tar
from inferward.inventory.images.blobs import Blobs
from inferward.inventory.images.layer import Layer
from inferward.inventory.images.streams import Chunks, Cursor, DamagedError, file_chunks
from inferward.inventory.images.tar import normalised


@dataclass(frozen=True)
class _Window:
    path: Path
    offset: int
    size: int


class LocalStore:
    def __init__(self, locate: Callable[[str], _Window | None]) -> None:
        self._locate = locate

    def read(self, name: str) -> bytes | None:
        window = self._locate(name)
        if window is None:
            return None
        if window.size > limits.MAX_MANIFEST:
            raise BadInputError(f"its {name} is past the limit of {limits.MAX_MANIFEST >> 20} MiB")
        return b"".join(file_chunks(window.path, window.offset, window.size))

    def size(self, name: str) -> int | None:
        window = self._locate(name)
        return window.size if window else None

    def source(self) -> Blobs:
        return Blobs(self._open, self._stamp)

    def _open(self, layer: Layer) -> Chunks:
        window = self._window(layer)
        return file_chunks(window.path, window.offset, window.size)

    def _stamp(self, layer: Layer) -> str:
        window = self._window(layer)
        stat = window.path.stat()
        return f"{stat.st_dev} {stat.st_ino} {stat.st_mtime_ns} {stat.st_ctime_ns} {window}"

    def _window(self, layer: Layer) -> _Window:
        if window := self._locate(layer.member):
            return window
        raise BadInputError(f"its layer {layer.digest[:19]} vanished during the scan")


def folder_store(folder: Path) -> LocalStore:
    def locate(name: str) -> _Window | None:
        path = folder / normalised(name).lstrip("/")
        return _Window(path, 0, path.stat().st_size) if path.is_file() else None

    return LocalStore(locate)


class _SeekingCursor(Cursor):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__(iter(()), limits.MAX_INFLATED)
        self._file = file
        self._size = os.fstat(file.fileno()).st_size

    @property
    def position(self) -> int:
        return self._file.tell()

    def read(self, size: int) -> bytes:
        return self._file.read(size)

    def skip_to(self, position: int) -> bool:
        return self._file.seek(min(position, self._size)) == position


def archive_store(path: Path) -> LocalStore:
    windows: dict[str, _Window] = {}
    links: dict[str, str] = {}
    try:
        with path.open("rb") as file:
            for count, (name, kind, detail) in enumerate(tar.walk(_SeekingCursor(file))):
                if count >= limits.MAX_MEMBERS:
                    raise too_many_members()
                if isinstance(detail, int):
                    windows[name] = _Window(path, file.tell(), detail)
                elif kind in (tar.SYMLINK, tar.HARDLINK):
                    links[name] = link_target(name, detail, hard=kind == tar.HARDLINK)
    except DamagedError as error:
        raise broken_archive(error) if windows else no_archive() from None
    return LocalStore(lambda name: windows.get(followed(links, name)))


def link_target(name: str, target: str, *, hard: bool) -> str:
    return normalised(target if hard else posixpath.join(posixpath.dirname(name), target))


def followed(links: Mapping[str, str], name: str) -> str:
    """`docker save` stores a repeated layer once, and links to it."""
    name = normalised(name)
    for _ in range(limits.MAX_LINK_DEPTH):
        name = links.get(name, name)
    return name


def no_archive() -> BadInputError:
    return BadInputError(
        "it is no image: expected an OCI layout, an archive from `docker save` or skopeo, "
        "a root file system or a Python environment"
    )


def broken_archive(error: DamagedError) -> BadInputError:
    return BadInputError(f"the archive cannot be read: {error}; save the image again")


def too_many_members() -> BadInputError:
    return BadInputError(
        f"it is no image archive: it has more than the limit of {limits.MAX_MEMBERS:,} members"
    )
