"""The header walker, against `tarfile` and GNU tar."""

import io
import os
import subprocess
import tarfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inferward.inventory.images import limits, tar
from inferward.inventory.images.streams import Cursor, DamagedError
from tests.support.layers import FOLDER, Hardlink, Symlink, tar_of
from tests.support.programs import program

KINDS = {b"0": tar.FILE, b"5": tar.FOLDER, b"2": tar.SYMLINK, b"1": tar.HARDLINK, b"6": tar.OTHER}


def walked(content, chunk=1 << 20):
    pieces = (content[at : at + chunk] for at in range(0, len(content), chunk))
    cursor = Cursor(pieces, limits.MAX_INFLATED)
    return [
        (path, kind, detail if isinstance(detail, str) or detail > 1 << 40 else cursor.read(detail))
        for path, kind, detail in tar.walk(cursor)
    ]


def by_tarfile(content):
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        return [
            (
                tar.normalised(member.name),
                KINDS[member.type],
                archive.extractfile(member).read() if member.isfile() else member.linkname,
            )
            for member in archive
        ]


def header(name, size=0, kind=tarfile.REGTYPE, tar_format=tarfile.GNU_FORMAT):
    member = tarfile.TarInfo(name)
    member.size, member.type = size, kind
    return member.tobuf(tar_format)


def special(kind, content):
    return header("special", len(content), kind) + content + bytes(-len(content) % 512)


parts = st.text("ab.é雪 =\n\udcff", min_size=1, max_size=70)
names = st.lists(parts, min_size=1, max_size=4).map("/".join)
contents = st.one_of(
    st.sampled_from([0, 1, 511, 512, 513, 2000]).map(lambda size: b"x" * size),
    st.just(FOLDER),
    names.map(Symlink),
    names.map(Hardlink),
)


@settings(max_examples=150)
@given(
    st.lists(st.tuples(names, contents), max_size=5),
    st.sampled_from([tarfile.GNU_FORMAT, tarfile.PAX_FORMAT]),
    st.sampled_from([7, 511, 512, 1 << 20]),
)
def test_any_archive_in_any_chunks_reads_as_tarfile_reads_it(files, tar_format, chunk):
    content = tar_of(files, tar_format)
    assert walked(content, chunk) == by_tarfile(content)


@settings(max_examples=200)
@given(st.integers(0, 3071), st.binary(min_size=1, max_size=3))
def test_damage_gives_entries_or_a_refusal_and_never_loses_a_member_silently(at, junk):
    content = tar_of({"n" * 120: "one", "last": "two"})
    with suppress(DamagedError):
        assert len(walked(content[:at] + junk + content[at + len(junk) :])) == 2


def gnu_tar(folder, *options):
    command = [program("tar"), "-C", folder, "-cf", "-", *options, "."]
    return subprocess.run(command, check=True, capture_output=True).stdout


@pytest.mark.parametrize("form", ["v7", "ustar", "oldgnu", "gnu", "pax"])
def test_gnu_tars_formats_are_read(tmp_path, form):
    depth = {"v7": 1, "ustar": 3}.get(form, 8)
    folder = tmp_path.joinpath(*["d" * 45] * depth)
    folder.mkdir(parents=True)
    (folder / os.fsdecode(b"caf\xe9")).write_bytes(b"latin")
    (tmp_path / "file").write_bytes(b"x" * 1000)
    (tmp_path / "hard").hardlink_to(tmp_path / "file")
    (tmp_path / "soft").symlink_to("t" * (300 if depth == 8 else 90))
    content = gnu_tar(tmp_path, f"--format={form}")
    found = walked(content)
    assert len(found) == depth + 5
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        assert [path for path, _, _ in found] == [tar.normalised(m.name) for m in archive]
    assert (f"/{folder.relative_to(tmp_path)}/caf\udce9", tar.FILE, b"latin") in found
    assert ("/soft", tar.SYMLINK, os.readlink(tmp_path / "soft")) in found


@pytest.mark.parametrize(
    "options",
    [["--format=gnu"], *(["--format=pax", f"--sparse-version={v}"] for v in ("0.0", "0.1", "1.0"))],
    ids=str,
)
def test_a_sparse_file_is_listed_as_unreadable_and_what_follows_is_read(tmp_path, options):
    with (tmp_path / "holes").open("wb") as file:
        for island in range(40):
            file.seek(island << 16)
            file.write(b"data")
    if (tmp_path / "holes").stat().st_blocks * 512 > 2 << 20:
        pytest.skip("this file system has no holes")
    (tmp_path / "later").write_bytes(b"read")
    found = walked(gnu_tar(tmp_path, "--sparse", "--sort=name", *options))
    assert found[1:] == [("/holes", tar.FILE, tar.UNREADABLE), ("/later", tar.FILE, b"read")]


@pytest.mark.parametrize("tar_format", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_size_past_eight_gib_is_read(tar_format):
    zeros = bytes(1 << 24)
    chunks = [header("weights", 9 << 30, tar_format=tar_format), *[zeros] * 576, header("next")]
    found = list(tar.walk(Cursor(iter(chunks), limits.MAX_INFLATED)))
    assert found == [("/weights", tar.FILE, 9 << 30), ("/next", tar.FILE, 0)]


@pytest.mark.parametrize("ending", [b"", bytes(509), bytes(509 + 512), bytes(509 + 1024) + b"junk"])
def test_the_padding_and_end_blocks_may_be_missing(ending):
    assert walked(header("a", 3) + b"abc" + ending) == [("/a", tar.FILE, b"abc")]


@pytest.mark.parametrize(
    ("before", "name"),
    [
        (special(b"g", b"14 path=other\n"), "/plain"),
        (special(b"x", b"14 path=other\n") + special(b"x", b"11 mtime=1\n"), "/plain"),
        (special(b"L", b"long\0") + special(b"x", b"14 path=other\n"), "/long"),
        (special(b"x", b"8 size=\n8 path=\n"), "/plain"),
        (special(b"x", b"25 GNU.sparse.name=other\n"), "/plain"),
    ],
    ids=["global", "two pax headers", "long name and pax", "empty values", "not sparse"],
)
def test_rival_headers_are_settled_as_container_runtimes_settle_them(before, name):
    assert walked(before + header("plain", 3) + b"abc") == [(name, tar.FILE, b"abc")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<html>" * 200, "no tar stream"),
        (header("a")[:300], "middle of a header"),
        (header("a", 600) + b"abc", "middle of a file"),
        (header("a") + bytes(512) + header("hidden"), "after an end mark"),
        (header("a").replace(b"a", b"b", 1), "header is corrupt"),
        (header("a", -1), "header is corrupt"),
        (special(b"x", b"0 path=a\n") + header("a"), "extended tar header"),
        (special(b"x", b"99 path=a\n") + header("a"), "extended tar header"),
        (special(b"x", b"11 size=-1\n") + header("a"), "header is corrupt"),
        (header("x", 100, b"x"), "middle of a header"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_stream_is_refused(content, cause):
    with pytest.raises(DamagedError, match=cause):
        walked(content)
