"""Each limit refuses, and a scan needs little memory, no temporary disk and no terminal."""

import gzip
import os
import pty
import subprocess
import sys
import tarfile
import tracemalloc
from contextlib import suppress

import pytest

from inferward.inventory.images import limits
from inferward.inventory.images.streams import zstd
from inferward.settings import Settings
from tests.support.command import inferward
from tests.support.images import SITE, package, vllm, write_index, write_layout, write_manifest
from tests.support.layers import tar_of
from tests.support.processes import SCAN, running
from tests.support.saved_images import (
    docker_save_files,
    nested_index,
    vllm_records,
    write_sample,
)


def announcing(name, size, kind=tarfile.REGTYPE):
    member = tarfile.TarInfo(name.lstrip("/"))
    member.size, member.type = size, kind
    return member.tobuf(tarfile.GNU_FORMAT)


def layout_of(*layers):
    return lambda folder: write_layout(folder, *layers)


def archive_of(files, compress=bytes):
    def write(folder):
        (folder / "archive").write_bytes(compress(tar_of(files)))
        return folder / "archive"

    return write


def nested(depth, width):
    def write(folder):
        descriptor = write_manifest(folder, vllm())
        for _ in range(depth):
            descriptor = nested_index(folder, *[descriptor] * width)
        return write_index(folder, descriptor)

    return write


def huge_index(folder):
    os.truncate(write_sample(folder) / "index.json", 1 << 30)
    return folder


def crowded_root(folder):
    for name in ("usr", *map(str, range(100))):
        (folder / name).mkdir()
    return folder


def many(count, prefix="f"):
    return {f"{prefix}{number}": "" for number in range(count)}


#: Limits that would take long to reach are lowered.
CASES = {
    "announced size": (layout_of(announcing("a", 17 << 30)), {}, "inflates past the limit"),
    "zeros after the end": (
        layout_of(bytes(4 << 20)),
        {"MAX_INFLATED": 1 << 20},
        "inflates past the limit",
    ),
    "path": (layout_of({"a" * 4097: ""}), {}, "path past the limit"),
    "tar header": (layout_of(announcing("a", 1 << 30, b"x")), {}, "header is past the limit"),
    "layers": (layout_of(*[b""] * 11), {"MAX_LAYERS": 10}, "limit of 10 layers"),
    "index size": (huge_index, {}, "past the limit of 16 MiB"),
    "index depth": (nested(12, 1), {}, "nest or repeat past the limit"),
    "index width": (nested(7, 50), {}, "nest or repeat past the limit"),
    "entries in a layer": (layout_of(many(101)), {"MAX_ENTRIES": 100}, "limit of 100 entries"),
    "entries in all": (layout_of(many(60), many(61)), {"MAX_ENTRIES": 100}, "of 100 entries"),
    "entries in a folder": (crowded_root, {"MAX_ENTRIES": 100}, "limit of 100 entries"),
    "entries in a stream": (
        archive_of({"a": tar_of(many(60)), "b": tar_of(many(61))}, gzip.compress),
        {"MAX_ENTRIES": 100},
        "limit of 100 entries",
    ),
    "implied folders": (layout_of({"a/" * 200: "x"}), {"MAX_ENTRIES": 100}, "of 100 entries"),
    "names": (layout_of(many(20, "n" * 90)), {"MAX_NAME_BYTES": 1000}, "past the limit"),
    "folder paths": (layout_of({"a/" * 200: "x"}), {"MAX_NAME_BYTES": 1000}, "past the limit"),
    "facts": (
        layout_of({k: v for n in range(9) for k, v in package(f"p{n}", "1").items()}),
        {"MAX_FACTS": 5},
        "package records are past the limit",
    ),
    "members": (archive_of(many(11)), {"MAX_MEMBERS": 10}, "limit of 10 members"),
    "streamed members": (archive_of(many(11), gzip.compress), {"MAX_MEMBERS": 10}, "10 members"),
    "streamed JSON": (
        archive_of(docker_save_files(vllm()), gzip.compress),
        {"MAX_DOCUMENTS": 100},
        "JSON files are past the limit",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_each_limit_refuses(tmp_path, monkeypatch, case):
    write, lowered, cause = CASES[case]
    for name, value in lowered.items():
        monkeypatch.setattr(limits, name, value)
    assert cause in inferward("scan", write(tmp_path)).error_line


@pytest.mark.parametrize("compress", [gzip.compress, zstd.compress])
def test_a_huge_library_before_the_metadata_takes_little_memory(tmp_path, compress):
    library = compress(announcing(f"{SITE}/vllm/_C.abi3.so", 1 << 29))
    library += compress(bytes(1 << 22)) * 128
    layout = write_layout(tmp_path, library + compress(tar_of(vllm("0.31.0"))), compress=bytes)
    tracemalloc.start()
    try:
        assert vllm_records(layout) == ["vllm-0.31.0.dist-info"]
        assert tracemalloc.get_traced_memory()[1] < 16 << 20
    finally:
        tracemalloc.stop()


WATCHED_SCAN = """
import os, sys
def watch(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if (writes or event == "os.mkdir") and not isinstance(arguments[0], int):
        print(arguments[0], file=sys.stderr)
sys.addaudithook(watch)
from inferward.cli.main import run
run(["scan", *sys.argv[1:]])
"""


def test_nothing_is_written_but_the_cache_and_no_temporary_folder_is_needed(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    Settings.from_environment().cache.mkdir(parents=True)
    files = docker_save_files(vllm("0.29.0"))
    (tmp_path / "packed").write_bytes(gzip.compress(tar_of(files)))
    targets = [write_sample(tmp_path / "layout"), archive_of(files)(tmp_path), tmp_path / "packed"]
    command = [sys.executable, "-B", "-c", WATCHED_SCAN, *targets, "-"]
    done = subprocess.run(command, input=tar_of(files), capture_output=True, check=True)
    written = done.stderr.decode().splitlines()
    assert written
    assert [p for p in written if not p.startswith(str(Settings.from_environment().cache))] == []


def test_progress_is_shown_on_a_terminal_only(tmp_path, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    shown = b""
    with running(
        [*SCAN, write_sample(tmp_path)], stdout=subprocess.DEVNULL, stderr=terminal
    ) as run:
        os.close(terminal)
        with open(screen, "rb", buffering=0) as file, suppress(OSError):
            while piece := file.read(4096):
                shown += piece
        assert run.wait() == 0
    assert b"sha256:" in shown
    assert shown.rindex(b"\x1b[?25h") > shown.rindex(b"\x1b[?25l"), "the cursor is left hidden"
    monkeypatch.setenv("INFERWARD_HOME", str(tmp_path / "cold"))
    assert inferward("scan", tmp_path).err == ""
