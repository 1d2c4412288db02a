"""Streams of byte chunks: read ahead on a thread, inflate, and cut into exact pieces."""

import bz2
import lzma
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from queue import Empty, Queue
from threading import Event, Thread
from typing import Protocol, TypeAlias, cast

from isal import isal_zlib

from inferward.domain.errors import BadInputError
from inferward.inventory.images.gzip_member import GzipMember

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Chunks: TypeAlias = Generator[bytes, None, None]

CHUNK = 1 << 18
_READ_AHEAD = 8


class DamagedError(BadInputError):
    """A stream is not what it claims to be. Whoever opened it adds its name."""


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


_FORMATS: dict[bytes, Callable[[], _Decompressor]] = {
    b"\x1f\x8b\x08": GzipMember,
    b"\x28\xb5\x2f\xfd": zstd.ZstdDecompressor,
    # A zstd stream may open with a skippable frame.
    **{bytes([0x50 + n]) + b"\x2a\x4d\x18": zstd.ZstdDecompressor for n in range(16)},
    b"\xfd7zXZ\x00": lambda: lzma.LZMADecompressor(memlimit=256 << 20),
    **{b"BZh%d1AY&SY" % level: bz2.BZ2Decompressor for level in range(1, 10)},
}
# isal's stubs do not declare its error as a class.
_CORRUPTION: tuple[type[Exception], ...] = (
    cast("type[Exception]", isal_zlib.error),
    zstd.ZstdError,
    lzma.LZMAError,
    OSError,
    ValueError,
)
_MAGIC_SIZE = max(map(len, _FORMATS))


def file_chunks(path: Path, offset: int = 0, size: int | None = None) -> Chunks:
    """A file, or a window of it."""
    try:
        with path.open("rb", buffering=0) as file:
            if offset:
                file.seek(offset)
            left = sys.maxsize if size is None else size
            while left and (chunk := file.read(min(CHUNK, left))):
                left -= len(chunk)
                yield chunk
    except OSError as error:
        raise BadInputError(f"cannot read {path}: {error.strerror}") from None


def tapped(chunks: Iterable[bytes], tap: Callable[[bytes], object]) -> Chunks:
    for chunk in chunks:
        tap(chunk)
        yield chunk


def read_ahead(chunks: Chunks) -> Chunks:
    """Produce the chunks on another thread. Reading, hashing and inflating all release the GIL."""
    queue: Queue[bytes | BaseException | None] = Queue(_READ_AHEAD)
    stop = Event()

    def produce() -> None:
        try:
            for chunk in chunks:
                queue.put(chunk)
                if stop.is_set():
                    break
            chunks.close()
            queue.put(None)
        except BaseException as error:
            queue.put(error)

    Thread(target=produce, daemon=True).start()
    try:
        while (item := queue.get()) is not None:
            if isinstance(item, BaseException):
                raise item
            yield item
    finally:
        stop.set()
        with suppress(Empty):
            while True:
                queue.get_nowait()


def is_compressed(start: bytes) -> bool:
    return start.startswith(tuple(_FORMATS))


def peeked(chunks: Iterator[bytes], size: int = _MAGIC_SIZE) -> tuple[bytes, Iterator[bytes]]:
    """At least the first `size` bytes, and the whole stream again."""
    start = b""
    while len(start) < size and (chunk := next(chunks, None)) is not None:
        start += chunk
    return start, chain([start], chunks)


def inflated(chunks: Iterator[bytes]) -> Chunks:
    """Decompress by content, since media types are often wrong. Plain data passes through."""
    start, chunks = peeked(chunks)
    begin = next((make for magic, make in _FORMATS.items() if start.startswith(magic)), None)
    if begin is None:
        yield from chunks
        return
    decompressor = begin()
    for chunk in chunks:
        while chunk or not (decompressor.needs_input or decompressor.eof):
            if decompressor.eof:
                # Another member (eStargz, zstd:chunked), or a tape's padding.
                if not (chunk := chunk.lstrip(b"\0")):
                    break
                decompressor = begin()
            try:
                output = decompressor.decompress(chunk, CHUNK)
            except _CORRUPTION:
                raise DamagedError("its compressed data is corrupt") from None
            chunk = decompressor.unused_data if decompressor.eof else b""
            yield output
    if not decompressor.eof:
        raise DamagedError("its compressed data ends early")


class Cursor:
    """Reads exact amounts from a stream of chunks, up to a limit."""

    def __init__(self, chunks: Iterator[bytes], limit: int) -> None:
        self._chunks = chunks
        self._limit = limit
        self._chunk = b""
        self._at = 0
        self._before = 0

    @property
    def position(self) -> int:
        return self._before + self._at

    def expect(self, size: int) -> None:
        """Refuse as soon as a header announces too much."""
        if self._before + self._at + size > self._limit:
            raise DamagedError(f"it inflates past the limit of {self._limit >> 30:,} GiB")

    def read(self, size: int) -> bytes:
        """Shorter than `size` only at the end of the stream."""
        end = self._at + size
        if end <= len(self._chunk):
            piece = self._chunk[self._at : end]
            self._at = end
            return piece
        return b"".join(self.pieces(size))

    def pieces(self, size: int) -> Chunks:
        while size and (self._at < len(self._chunk) or self._advance()):
            piece = self._chunk[self._at : self._at + size]
            self._at += len(piece)
            size -= len(piece)
            yield piece

    def skip_to(self, position: int) -> bool:
        """False where the stream ends first."""
        while position > self._before + len(self._chunk):
            if not self._advance():
                return False
        self._at = position - self._before
        return True

    def drain(self) -> None:
        while self._advance():
            self.expect(0)

    def _advance(self) -> bool:
        self._before += len(self._chunk)
        self._at = 0
        chunk = next(self._chunks, None)
        self._chunk = chunk or b""
        return chunk is not None
