"""A container's changed files, streamed from its engine as one more layer."""

import posixpath
import tarfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from inferward.domain.errors import OutOfReachError
from inferward.inventory.images.layer import LayerIndex, Request, scan_layer
from inferward.inventory.images.streams import CHUNK, Chunks
from inferward.inventory.live.containers.api import Api, Container
from inferward.inventory.live.containers.changes import BYTECODE, Change, Step, is_in_package

#: No reader takes a larger file.
_MAX_FILE = 256 << 20


@dataclass(frozen=True)
class ChangedLayer:
    index: LayerIndex
    digest: str
    #: The entries that a running server may have read before they changed.
    late: frozenset[int]


def read_changes(container: Container, steps: Sequence[Change], request: Request) -> ChangedLayer:
    with closing(Api(container.engine)) as api:
        stream = _Stream(api, container)
        try:
            scanned = scan_layer(stream.chunks(steps), request, None, diff_id=False, ahead=False)
        except tarfile.TarError:
            raise OutOfReachError("the container engine sent a broken archive") from None
    paths = (path for path, _, _ in scanned.index.entries)
    late = frozenset(number for number, path in enumerate(paths) if path in stream.late)
    return ChangedLayer(scanned.index, scanned.digest, late)


@dataclass
class _Stream:
    api: Api
    container: Container
    late: set[str] = field(default_factory=set)

    def chunks(self, steps: Sequence[Change]) -> Chunks:
        whole = {path for step, path in steps if step in (Step.FETCH_FOLDER, Step.MAKE_FOLDER)}
        for step, path in steps:
            if step is Step.MAKE_FOLDER:
                yield _header(path, tarfile.DIRTYPE)
            elif step is Step.FETCH_FOLDER:
                yield from self._archived(path)
            elif step is Step.FETCH:
                yield from self._single(path)
            else:
                yield _whiteout(path) if path in whole else self._gone(path)
        yield bytes(2 * tarfile.BLOCKSIZE)

    def _gone(self, path: str) -> bytes:
        if self.container.running_since is None or is_in_package(path):
            return _whiteout(path)
        # Nothing tells whether it went before or after the server read it.
        self.late.add(path)
        return _header(path, tarfile.REGTYPE)

    def _single(self, path: str) -> Iterator[bytes]:
        state = self.api.file_state(self.container, path)
        if state is None:
            yield self._gone(path)
        elif state.link_target:
            yield _header(path, tarfile.SYMTYPE, link=state.link_target)
        elif state.is_folder:
            yield _header(path, tarfile.DIRTYPE)
        elif state.is_file and state.size <= _MAX_FILE:
            yield from self._archived(path)
        else:
            # A hard link to nothing is a file that is there, and cannot be read.
            yield _header(path, tarfile.LNKTYPE)

    def _archived(self, path: str) -> Iterator[bytes]:
        def placed(name: str) -> str:
            return posixpath.normpath(f"{path}/{name.partition('/')[2]}")

        with (
            self.api.archive(self.container, path) as stream,
            tarfile.open(fileobj=stream, mode="r|", bufsize=CHUNK) as archive,
        ):
            for member in archive:
                name = placed(member.name)
                if BYTECODE.search(name):
                    continue
                if self.container.is_after_start(member.mtime):
                    self.late.add(name)
                if not (member.isreg() and (content := archive.extractfile(member))):
                    link = placed(member.linkname) if member.islnk() else member.linkname
                    yield _header(name, member.type, link=link)
                    continue
                yield _header(name, tarfile.REGTYPE, size=member.size)
                while chunk := content.read(CHUNK):
                    yield chunk
                yield bytes(-member.size % tarfile.BLOCKSIZE)


def _whiteout(path: str) -> bytes:
    folder, name = posixpath.split(path)
    return _header(posixpath.join(folder, f".wh.{name}"), tarfile.REGTYPE)


def _header(path: str, kind: bytes, *, size: int = 0, link: str = "") -> bytes:
    member = tarfile.TarInfo(path.lstrip("/"))
    member.type, member.size, member.linkname = kind, size, link
    return member.tobuf(tarfile.PAX_FORMAT)
