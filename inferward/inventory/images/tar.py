"""Walk the headers of a tar stream. `tarfile` takes longer than inflating does."""

import posixpath
from collections.abc import Iterator
from typing import TypeAlias
from zlib import adler32

from inferward.inventory.images import limits
from inferward.inventory.images.streams import Cursor, DamagedError

FILE, FOLDER, SYMLINK, HARDLINK, OTHER = "f", "d", "l", "h", "o"

#: An absolute, normalised path; its kind; and a file's size or a link's target.
Entry: TypeAlias = tuple[str, str, int | str]

#: The size of a sparse file, whose stored bytes are not its content: past every reader's limit.
UNREADABLE = 1 << 62

_BLOCK = 512
#: The checksum counts its own field as eight spaces.
_BLANK_FIELD = 8 * ord(" ")
_ZEROS = bytes(_BLOCK)
_KINDS = {b"1": HARDLINK, b"2": SYMLINK, b"3": OTHER, b"4": OTHER, b"5": FOLDER, b"6": OTHER}
_LONG_NAMES = (b"L", b"K")
_METADATA = frozenset({b"x", b"X", b"g", *_LONG_NAMES})


def walk(cursor: Cursor) -> Iterator[Entry]:
    """Yield each entry with the cursor at its content, of which the caller may read any part."""
    extended: dict[bytes, bytes] = {}
    for _ in range(3 * limits.MAX_ENTRIES):
        header = cursor.read(_BLOCK)
        # Some builders leave out the closing zero blocks.
        if not header or header == _ZEROS:
            if cursor.read(_BLOCK).strip(b"\0"):
                raise DamagedError("its tar stream goes on after an end mark")
            return
        _check(header)
        kind, size = header[156:157], _number(header[124:136])
        if kind in _METADATA:
            if kind not in _LONG_NAMES:
                # As in Go, which container runtimes are written in: the last pax header counts.
                extended = {k: v for k, v in extended.items() if k in _LONG_NAMES and kind != b"g"}
            extended.update(_metadata(cursor, kind, size))
            continue
        name, target = _name(header), header[157:257].partition(b"\0")[0]
        sparse = kind == b"S"
        if sparse:
            more = header[482]
            while more and len(block := cursor.read(_BLOCK)) == _BLOCK:
                cursor.expect(0)
                more = block[504]
        if extended:
            name = extended.get(b"L") or extended.get(b"path") or name
            target = extended.get(b"K") or extended.get(b"linkpath") or target
            if extended.get(b"size"):
                size = _number(extended[b"size"], base=10)
            if b"GNU.sparse.major" in extended or b"GNU.sparse.size" in extended:
                name, sparse = extended.get(b"GNU.sparse.name") or name, True
            extended = {}
        if len(name) > limits.MAX_PATH or len(target) > limits.MAX_PATH:
            raise DamagedError(f"it holds a path past the limit of {limits.MAX_PATH:,} bytes")
        path = normalised(name.decode("utf-8", "surrogateescape"))
        known = FOLDER if kind == b"\0" and name.endswith(b"/") else _KINDS.get(kind)
        if known:
            yield path, known, target.decode("utf-8", "surrogateescape")
            continue
        cursor.expect(size)
        end = cursor.position + size
        yield path, FILE, UNREADABLE if sparse else size
        # Some builders leave out the last file's padding too.
        if not cursor.skip_to(end + -size % _BLOCK) and cursor.position < end:
            raise DamagedError("its tar stream ends in the middle of a file")
    raise DamagedError(f"it holds more than the limit of {limits.MAX_ENTRIES:,} entries")


def normalised(name: str) -> str:
    """An absolute path in which `..` cannot leave the root."""
    path = "/" + name.strip("/")
    return posixpath.normpath(path) if "/." in path or "//" in path else path


def _check(header: bytes) -> None:
    if len(header) < _BLOCK:
        raise DamagedError("it is no tar stream, or ends in the middle of a header")
    field = header[148:156]
    expected = _number(field)
    # Adler-32's low half is one more than the sum of the bytes, modulo 65521, and far quicker.
    if (adler32(header) & 0xFFFF) - 1 == (expected + sum(field) - _BLANK_FIELD) % 65521:
        return
    # Old tars summed signed bytes.
    signed = sum(byte - 256 * (byte > 127) for byte in header)
    if expected - _BLANK_FIELD + sum(field) not in (sum(header), signed):
        raise DamagedError("it is no tar stream, or a header is corrupt")


def _number(field: bytes, base: int = 8) -> int:
    digits = field.partition(b"\0")[0].strip() or b"0"
    try:
        if digits.isdigit():
            return int(digits, base)
    except ValueError:
        pass
    if field.startswith(b"\x80"):
        return int.from_bytes(field[1:], "big")
    raise DamagedError("it is no tar stream, or a header is corrupt")


def _name(header: bytes) -> bytes:
    name = header[:100].partition(b"\0")[0]
    if header[345] and header[257:263] == b"ustar\0":
        return header[345:500].partition(b"\0")[0] + b"/" + name
    return name


def _metadata(cursor: Cursor, kind: bytes, size: int) -> dict[bytes, bytes]:
    if size > limits.MAX_TAR_METADATA:
        raise DamagedError(f"a tar header is past the limit of {limits.MAX_TAR_METADATA:,} bytes")
    cursor.expect(size)
    content = cursor.read(size + -size % _BLOCK)[:size]
    if len(content) < size:
        raise DamagedError("its tar stream ends in the middle of a header")
    if kind in _LONG_NAMES:
        return {kind: content.partition(b"\0")[0]}
    records, at = {}, 0
    # Container runtimes ignore global headers.
    while kind != b"g" and at < size and content[at]:
        space = content.find(b" ", at, at + 20)
        end = at + _number(content[at:space], base=10) if space > at else 0
        if not space < end <= size or end <= at:
            raise DamagedError("an extended tar header is corrupt")
        key, _, value = content[space + 1 : end - 1].partition(b"=")
        if key in (b"path", b"linkpath", b"size") or key.startswith(b"GNU.sparse."):
            records[key[:32]] = value
        at = end
    return records
