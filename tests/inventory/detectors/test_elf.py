import random
import struct
import time

import pytest

from inferward.inventory.detectors import elf
from tests.support.binaries import compiled

SOURCE = """
int A_NUMBER = 1, NUMBER = 7880, ZERO;
const unsigned long Py_Version = 0x030b02f0;
const char *TEXT = "1025fd2c0";
"""
LIBRARY = ("-shared", "-fPIC")


def without_sections(content):
    return content[:0x28] + bytes(8) + content[0x30:0x3C] + bytes(4) + content[0x40:]


@pytest.mark.parametrize(
    "options",
    [(), ("-no-pie",), ("-s", "-rdynamic"), (*LIBRARY, "-s"), (*LIBRARY, "-m32", "-nostdlib")],
    ids=" ".join,
)
def test_variables_are_read_however_the_file_was_linked(options):
    content = compiled(SOURCE, *options)
    assert elf.symbol_integer(content, "NUMBER") == 7880
    assert elf.symbol_bytes(content, "Py_Version", 4) == bytes.fromhex("f0020b03")
    assert elf.symbol_string(content, "TEXT") == "1025fd2c0"


def test_exported_variables_are_read_without_section_headers():
    content = without_sections(compiled(SOURCE, *LIBRARY))
    assert elf.symbol_integer(content, "NUMBER") == 7880
    assert elf.symbol_string(content, "TEXT") == "1025fd2c0"


def test_a_pointer_left_zero_is_taken_from_its_relocation():
    content = compiled(SOURCE, "-pie", "-fPIE")
    head, _, tail = content.rpartition(b"\xc8\x1e\0\0")
    pointer = elf.symbol_bytes(content, "TEXT", 8)
    zeroed = head + b"\xc8\x1e\0\0" + tail.replace(pointer, bytes(8), 1)
    assert elf.symbol_bytes(zeroed, "TEXT", 8) == bytes(8)
    assert elf.symbol_string(zeroed, "TEXT") == "1025fd2c0"


@pytest.mark.parametrize(
    ("source", "options", "name"),
    [
        (SOURCE, (), "ABSENT"),
        (SOURCE, (), "UMBER"),
        (SOURCE, (), "ZERO"),
        (SOURCE, ("-s",), "NUMBER"),
        ("extern int NUMBER; int get(void) { return NUMBER; }", LIBRARY, "NUMBER"),
        (
            "extern const char *const h_errlist[]; const char *get(void) { return *h_errlist; }",
            ("-no-pie", "-fno-PIE"),
            "h_errlist",
        ),
    ],
    ids=["absent", "tail of a name", "uninitialised", "stripped", "imported", "copied at start"],
)
def test_a_symbol_without_a_value_in_the_file_gives_none(source, options, name):
    assert elf.symbol_bytes(compiled(source, *options), name, 4) is None


def test_damaged_files_never_raise():
    original = compiled(SOURCE, *LIBRARY)
    chance = random.Random(0)
    for _ in range(1500):
        content = bytearray(chance.choice([original, without_sections(original)]))
        for _ in range(chance.randrange(1, 30)):
            at = chance.choice([chance.randrange(1200), -chance.randrange(9, 2000)])
            content[at : at + 8] = chance.choice([b"\xff" * 8, bytes(8), chance.randbytes(8)])
        damaged = bytes(content[: chance.choice([None, chance.randrange(len(content))])])
        assert len(elf.symbol_bytes(damaged, "NUMBER", 4) or b"1234") == 4
        assert len(elf.symbol_string(damaged, "TEXT") or "") <= 100
        assert not elf.is_go_string(damaged, 0x2000, 77)


def test_a_file_made_of_candidates_is_given_up_quickly():
    body = b"NUMBER\0" * 3_000_000
    header = bytearray(compiled(SOURCE)[:64])
    struct.pack_into("<Q", header, 0x28, 64)
    struct.pack_into("<H", header, 0x3C, 4000)
    section = struct.pack("<II16xQQI20x", 0, 2, 64 * 4001, len(body), 0)
    started = time.process_time()
    assert elf.symbol_bytes(bytes(header) + section * 4000 + body, "NUMBER", 4) is None
    assert time.process_time() - started < 5
