"""A saved image that can only be read from start to end: compressed, piped, or from an engine.

Its manifest may come last, so every member is read as a layer before its role is known.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from inferward.domain.errors import BadInputError
from inferward.inventory.images import limits, tar
from inferward.inventory.images.blobs import damaged
from inferward.inventory.images.image import UNSTAMPED, Progress, SpentError
from inferward.inventory.images.layer import Layer, LayerIndex, Request, Scanned, scan_layer
from inferward.inventory.images.stores import (
    broken_archive,
    followed,
    link_target,
    no_archive,
    too_many_members,
)
from inferward.inventory.images.streams import (
    Chunks,
    Cursor,
    DamagedError,
    inflated,
    peeked,
    read_ahead,
    tapped,
)


@dataclass
class _Members:
    sizes: dict[str, int] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    documents: dict[str, bytes] = field(default_factory=dict)
    layers: dict[str, Scanned | DamagedError] = field(default_factory=dict)
    document_bytes: int = 0
    entries: int = 0


class StreamedStore:
    def __init__(self, open_stream: Callable[[], Chunks], *, once: bool = False) -> None:
        self._open = open_stream
        self._once = once
        self._members = _Members()
        self._request: Request | None = None

    def load(self, request: Request, progress: Progress) -> None:
        if self._once and self._request is not None:
            raise SpentError("save the archive to a file, which can be read twice")
        advance = progress("archive", None)
        self._request, self._members = request, _Members()
        with closing(read_ahead(tapped(self._open(), lambda chunk: advance(len(chunk))))) as stream:
            cursor = Cursor(inflated(stream), limits.MAX_INFLATED)
            try:
                for count, entry in enumerate(tar.walk(cursor)):
                    if count >= limits.MAX_MEMBERS:
                        raise too_many_members()
                    self._take(entry, cursor, request)
            except DamagedError as error:
                raise broken_archive(error) if self._members.sizes else no_archive() from None

    def read(self, name: str) -> bytes | None:
        return self._members.documents.get(followed(self._members.links, name))

    def size(self, name: str) -> int | None:
        return self._members.sizes.get(followed(self._members.links, name))

    def source(self) -> "StreamedStore":
        return self

    def stamp(self, layer: Layer) -> str | None:
        return UNSTAMPED if self._request else None

    def scan(
        self, layers: Sequence[Layer], request: Request, progress: Progress
    ) -> Iterator[tuple[Layer, LayerIndex]]:
        if self._request is None or not (request.is_empty or request == self._request):
            self.load(request, progress)
        for layer in layers:
            try:
                yield layer, self._scanned(layer).verified(layer)
            except DamagedError as error:
                raise damaged(layer, error) from None

    def _scanned(self, layer: Layer) -> Scanned:
        scans = self._members.layers
        if not layer.digest.startswith("sha256:"):
            raise DamagedError("a stream is checked with SHA-256 only; give an uncompressed file")
        if layer.member:
            found = scans.get(followed(self._members.links, layer.member))
        else:
            # An engine names its layers by content alone.
            whole = (scan for scan in scans.values() if isinstance(scan, Scanned))
            found = next((scan for scan in whole if scan.diff_id == layer.digest), None)
        if not isinstance(found, Scanned):
            raise found or DamagedError("the archive holds no layer with this digest")
        return found

    def _take(self, entry: tar.Entry, cursor: Cursor, request: Request) -> None:
        name, kind, detail = entry
        members = self._members
        if isinstance(detail, str):
            if kind in (tar.SYMLINK, tar.HARDLINK):
                members.links[name] = link_target(name, detail, hard=kind == tar.HARDLINK)
            return
        members.sizes[name] = detail
        if detail == tar.UNREADABLE:
            return
        start, content = peeked(cursor.pieces(detail), 512)
        if start.lstrip()[:1] in (b"{", b"[") and b"\0" not in start[:512]:
            members.document_bytes += detail
            if members.document_bytes > limits.MAX_DOCUMENTS:
                raise BadInputError(
                    f"its JSON files are past the limit of {limits.MAX_DOCUMENTS >> 20} MiB"
                )
            members.documents[name] = b"".join(content)
            return
        try:
            chunks = (chunk for chunk in content)
            scanned = scan_layer(chunks, request, detail, diff_id=True, ahead=False)
        except DamagedError as error:
            # Attestations and `VERSION` files are no layers: it matters only if one is asked for.
            members.layers[name] = error
            return
        members.layers[name] = scanned
        members.entries += len(scanned.index.entries)
        limits.check_entries(members.entries)
