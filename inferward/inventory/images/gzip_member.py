"""Inflate one gzip member without its CRC, which costs a tenth of the time.

Every layer is checked against its SHA-256 digest instead.
"""

from isal import igzip_lib

_FIXED_HEADER, _TRAILER = 10, 8
_HEADER_CRC, _EXTRA, _NAME, _COMMENT = 2, 4, 8, 16
_MAX_HEADER = 1 << 20


class GzipMember:
    """Behaves as the standard library's decompressors do."""

    def __init__(self) -> None:
        self._deflate = igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_DEFLATE)
        self._header: bytes | None = b""
        self._rest = b""

    @property
    def eof(self) -> bool:
        return len(self._rest) >= _TRAILER

    @property
    def needs_input(self) -> bool:
        return not self.eof and (self._deflate.eof or self._deflate.needs_input)

    @property
    def unused_data(self) -> bytes:
        return self._rest[_TRAILER:]

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        if self._header is not None:
            self._header += data
            size = _header_size(self._header)
            if size is None:
                return b""
            data, self._header = self._header[size:], None
        if self._deflate.eof:
            self._rest += data
            return b""
        output = self._deflate.decompress(data, max_length)
        if self._deflate.eof:
            self._rest = self._deflate.unused_data
        return output


def _header_size(start: bytes) -> int | None:
    """None where more bytes are needed to tell. See RFC 1952, section 2.3."""
    if len(start) < _FIXED_HEADER:
        return None
    if not start.startswith(b"\x1f\x8b\x08"):
        raise ValueError("no gzip header")
    flags, size = start[3], _FIXED_HEADER
    if flags & _EXTRA:
        size += 2 + int.from_bytes(start[size : size + 2], "little")
    for text in (_NAME, _COMMENT):
        if flags & text:
            size = start.find(b"\0", size) + 1 or len(start) + 1
    size += flags & _HEADER_CRC
    if size > _MAX_HEADER:
        raise ValueError("the gzip header never ends")
    return size if size <= len(start) else None
