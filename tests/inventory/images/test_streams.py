"""Inflating, in whatever pieces the bytes arrive."""

import bz2
import gzip
import lzma
import random
import struct
import threading
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inferward.inventory.images.streams import CHUNK, DamagedError, inflated, read_ahead, zstd

TEXT = random.Random(0).randbytes(300) + b"layer " * 300
SKIPPABLE = b"\x5a\x2a\x4d\x18" + struct.pack("<I", 5) + b"index"


def inflate(content, chunk=CHUNK):
    return b"".join(inflated(content[at : at + chunk] for at in range(0, len(content), chunk)))


def with_header_fields(flags):
    fields = {4: struct.pack("<H", 3) + b"a\0b", 8: b"layer.tar\0", 16: b"a comment\0"}
    start = b"\x1f\x8b\x08" + bytes([flags]) + bytes(6)
    start += b"".join(value for flag, value in fields.items() if flags & flag)
    check = struct.pack("<H", zlib.crc32(start) & 0xFFFF) if flags & 2 else b""
    return start + check + gzip.compress(TEXT)[10:]


def in_members(compress, between=b""):
    return between.join(compress(part) for part in (TEXT[:100], b"", TEXT[100:]))


STREAMS = {
    "plain": TEXT,
    "gzip": gzip.compress(TEXT),
    "gzip stored": gzip.compress(TEXT, 0),
    "gzip members": in_members(gzip.compress),
    "gzip and zeros": gzip.compress(TEXT) + bytes(1000),
    **{f"gzip flags {flags}": with_header_fields(flags) for flags in (2, 4, 8, 16, 30)},
    "zstd": zstd.compress(TEXT),
    "zstd frames": in_members(zstd.compress),
    "zstd skippable": SKIPPABLE + in_members(zstd.compress, SKIPPABLE) + SKIPPABLE,
    "xz": in_members(lzma.compress),
    "bzip2": in_members(bz2.compress),
}


@pytest.mark.parametrize("name", STREAMS)
def test_every_format_inflates_in_chunks_of_any_size(name):
    for chunk in (*range(1, 24), 100, CHUNK):
        assert inflate(STREAMS[name], chunk) == TEXT


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.binary(max_size=40), st.sampled_from([1, 9, CHUNK // 8])), max_size=4),
    st.sampled_from([gzip.compress, zstd.compress]),
    st.integers(1, 3000),
)
def test_members_of_any_size_are_joined(parts, compress, chunk):
    members = [b"start", *(part * times for part, times in parts)]
    assert inflate(b"".join(map(compress, members)), chunk) == b"".join(members)


@pytest.mark.parametrize("compress", [gzip.compress, zstd.compress])
def test_a_run_of_zeros_comes_out_in_small_pieces(compress):
    sizes = [len(piece) for piece in inflated(iter([compress(bytes(8 << 20))]))]
    assert (sum(sizes), max(sizes)) == (8 << 20, CHUNK)


@pytest.mark.parametrize("name", ["gzip", "gzip flags 30", "zstd"])
def test_a_stream_cut_anywhere_is_refused(name):
    for end in range(4, len(STREAMS[name])):
        with pytest.raises(DamagedError, match="ends early"):
            inflate(STREAMS[name][:end])


@pytest.mark.parametrize(
    "content",
    [
        STREAMS["gzip"][:10] + b"\x07" * 100,
        STREAMS["gzip"] + b"what follows is no member",
        STREAMS["zstd"][:4] + b"\xff" * 100,
        STREAMS["xz"][:6] + b"\xff" * 100,
        STREAMS["bzip2"][:10] + b"\xff" * 100,
        b"\x1f\x8b\x08\x08" + b"n" * (2 << 20),
    ],
    ids=["gzip", "after gzip", "zstd", "xz", "bzip2", "endless name"],
)
def test_corrupt_data_is_refused(content):
    with pytest.raises(DamagedError, match="corrupt"):
        inflate(content)


def test_reading_ahead_closes_a_source_that_is_abandoned():
    closed = threading.Event()

    def endless():
        try:
            while True:
                yield b"x"
        finally:
            closed.set()

    stream = read_ahead(endless())
    next(stream)
    stream.close()
    assert closed.wait(10)
