"""Build layers and merged file systems in memory."""

import io
import tarfile
from dataclasses import dataclass

from inferward.inventory.images.filesystem import FileSystem, IndexedLayer
from inferward.inventory.images.layer import Request, scan_layer


@dataclass(frozen=True)
class Symlink:
    target: str


@dataclass(frozen=True)
class Hardlink:
    target: str


FOLDER = object()


def tar_of(files, tar_format=tarfile.PAX_FORMAT):
    """`files` maps paths to text, bytes, FOLDER, a Symlink or a Hardlink; or lists such pairs."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tar_format) as archive:
        for path, content in files.items() if isinstance(files, dict) else files:
            member = tarfile.TarInfo(path.lstrip("/"))
            member.mode = 0o755
            data = content.encode() if isinstance(content, str) else content
            if content is FOLDER:
                member.type = tarfile.DIRTYPE
            elif isinstance(content, Symlink):
                member.type, member.linkname = tarfile.SYMTYPE, content.target
            elif isinstance(content, Hardlink):
                member.type, member.linkname = tarfile.LNKTYPE, content.target.lstrip("/")
            else:
                member.size = len(data)
            archive.addfile(member, io.BytesIO(data) if member.size else None)
    return buffer.getvalue()


def filesystem_of(*layers, readers=()):
    """The layers, read and merged by the product's own code."""
    tars = [tar_of(files) for files in layers]

    def scan(position, request):
        chunks = (chunk for chunk in [tars[position]])
        return scan_layer(chunks, request, len(tars[position]), diff_id=False)

    first = Request(tuple(readers), keep_entries=frozenset({-1}))
    scans = [scan(position, first) for position in range(len(tars))]
    return FileSystem(
        [IndexedLayer(scanned.digest, scanned.index) for scanned in scans],
        lambda position, request: scan(position, request).index,
    )
