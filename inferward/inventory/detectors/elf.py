"""Read data symbols out of an ELF file that nobody vouches for.

A name is looked up by searching the string table and then the symbol table as bytes. pyelftools
builds an object for every symbol, which takes seconds on a large library.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

MAGIC = b"\x7fELF"

_SYMTAB, _RELA, _DYNSYM = 2, 4, 11
_LOAD, _DYNAMIC = 1, 2
_DT_STRTAB, _DT_SYMTAB, _DT_RELA, _DT_RELASZ, _DT_STRSZ = 5, 6, 7, 8, 10
#: The type of a symbol that the file copies from a library at start-up, by machine.
_COPY = {62: 5, 183: 1024, 21: 19, 22: 9, 243: 4}
#: Bound the work on a crafted file. A real one has a few tables, and a few matches in each.
_MAX_SEARCHES = 64
_MAX_MATCHES = 100_000


class _Span(NamedTuple):
    start: int
    size: int


class _Segment(NamedTuple):
    kind: int
    offset: int
    address: int
    size: int
    is_writable: bool


def symbol_bytes(content: bytes, name: str, size: int) -> bytes | None:
    """The first bytes of a data symbol; None where the file does not give it a value."""
    try:
        elf = _Elf.parse(content)
        address = elf.address_of(name)
        value = None if address is None else elf.at(address, size)
    except (struct.error, ValueError, OverflowError):
        return None
    return value if value is not None and len(value) == size else None


def symbol_integer(content: bytes, name: str, size: int = 4) -> int | None:
    """The value of an unsigned integer variable, in the file's byte order."""
    value = symbol_bytes(content, name, size)
    return None if value is None else int.from_bytes(value, "big" if content[5] == 2 else "little")


def symbol_string(content: bytes, name: str, limit: int = 100) -> str | None:
    """The text that a `const char *` variable points to."""
    try:
        elf = _Elf.parse(content)
        address = elf.address_of(name)
        target = None if address is None else elf.pointer(address)
        text, end, _ = ((elf.at(target, limit) if target else None) or b"").partition(b"\0")
    except (struct.error, ValueError, OverflowError):
        return None
    return text.decode(errors="replace") if end else None


def is_go_string(content: bytes, offset: int, length: int) -> bool:
    """Whether a Go string variable, an address and a length, holds these bytes of the file."""
    try:
        return _Elf.parse(content).has_string_header(offset, length)
    except (struct.error, ValueError, OverflowError):
        return False


@dataclass
class _Elf:
    content: bytes
    #: `struct`'s letters for the byte order and for an address.
    order: str
    word: str
    machine: int
    segments: list[_Segment]
    #: Pairs of a symbol table and its string table.
    symbols: list[tuple[_Span, _Span]]
    relocations: list[_Span]
    searches: int = 0
    matches: int = 0

    @classmethod
    def parse(cls, content: bytes) -> "_Elf":
        if content[:4] != MAGIC or content[4:6] not in (b"\1\1", b"\1\2", b"\2\1", b"\2\2"):
            raise ValueError("not an ELF file")
        order, word = "<>"[content[5] - 1], "IQ"[content[4] - 1]
        machine, program, sections, program_count, section_count = struct.unpack_from(
            f"{order}18xH4x{struct.calcsize(word)}x2{word}8xH2xH", content
        )
        elf = cls(content, order, word, machine, [], [], [])
        for row in elf._rows(
            "IIQQ8xQ16x" if word == "Q" else "III4xI4xI4x", program, program_count
        ):
            kind, flags, offset, address, size = row if word == "Q" else (row[0], row[4], *row[1:4])
            elf.segments.append(_Segment(kind, offset, address, size, bool(flags & 2)))
        elf._read_sections(sections, section_count)
        if not elf.symbols:
            elf._read_dynamic_segment()
        return elf

    def address_of(self, name: str) -> int | None:
        layout = struct.Struct(self.order + ("6xHQ8x" if self.word == "Q" else "4xI6xH"))
        for table, strings in self.symbols:
            # The linker lets a name be the tail of a longer one, so no NUL need come before it.
            for found in self._find(name.encode() + b"\0", strings, 1):
                key = struct.pack(self.order + "I", found - strings.start)
                for entry in self._find(key, table, layout.size):
                    first, second = layout.unpack_from(self.content, entry)
                    section, address = (first, second) if self.word == "Q" else (second, first)
                    if section and not self._is_copied(address):
                        return int(address)
        return None

    def at(self, address: int, size: int) -> bytes | None:
        span = self._span(address, size)
        return self.content[span.start : span.start + span.size] if span else None

    def pointer(self, address: int) -> int:
        """Some linkers leave a pointer zero, and keep its value only in its relocation."""
        for _, addend in self._relocations_at(address):
            if addend:
                return addend
        stored = self.at(address, struct.calcsize(self.word)) or b""
        return int(struct.unpack(self.order + self.word, stored)[0])

    def has_string_header(self, offset: int, length: int) -> bool:
        loaded = (s for s in self.segments if s.kind == _LOAD and 0 <= offset - s.offset < s.size)
        segment = next(loaded, None)
        if segment is None:
            return False
        word = struct.Struct(self.order + self.word)
        address, size = word.pack(segment.address + offset - segment.offset), word.pack(length)
        for data in self.segments:
            if data.is_writable and any(
                self._find(address + size, _Span(data.offset, data.size), 1)
            ):
                return True
        for table in self.relocations:
            addends = _Span(table.start + 2 * word.size, table.size)
            for addend in self._find(address, addends, 3 * word.size):
                (variable,) = word.unpack_from(self.content, addend - 2 * word.size)
                if self.at(variable + word.size, word.size) == size:
                    return True
        return False

    def _is_copied(self, address: int) -> bool:
        copy = _COPY.get(self.machine)
        return any(info & 0xFFFFFFFF == copy for info, _ in self._relocations_at(address))

    def _relocations_at(self, address: int) -> Iterator[tuple[int, int]]:
        layout = struct.Struct(f"{self.order}3{self.word}")
        for table in self.relocations:
            for entry in self._find(
                struct.pack(self.order + self.word, address), table, layout.size
            ):
                yield layout.unpack_from(self.content, entry)[1:]

    def _read_sections(self, start: int, count: int) -> None:
        skip = struct.calcsize(self.word) * 2
        rows = self._rows(f"4xI{skip}x2{self.word}I4x{skip}x", start, count)
        for kind, offset, size, link in rows:
            if kind in (_SYMTAB, _DYNSYM) and link < len(rows):
                self.symbols.append((_Span(offset, size), _Span(*rows[link][1:3])))
            elif kind == _RELA and len(self.relocations) < 2:  # .rela.dyn and .rela.plt lead
                self.relocations.append(_Span(offset, size))

    def _read_dynamic_segment(self) -> None:
        """For a file stripped of its section headers, which the loader does not need."""
        dynamic = next((s for s in self.segments if s.kind == _DYNAMIC), None)
        if dynamic is None:
            return
        count = min(dynamic.size // (2 * struct.calcsize(self.word)), 1000)
        tags = {row[0]: row[1] for row in self._rows(f"2{self.word}", dynamic.offset, count)}
        table = self._span(tags.get(_DT_SYMTAB, -1), len(self.content))
        strings = self._span(tags.get(_DT_STRTAB, -1), tags.get(_DT_STRSZ, 0))
        relocations = self._span(tags.get(_DT_RELA, -1), tags.get(_DT_RELASZ, 0))
        if table and strings:
            # Nothing records the table's size, but the string table usually follows it.
            size = strings.start - table.start if strings.start > table.start else table.size
            self.symbols = [(_Span(table.start, size), strings)]
        self.relocations = [relocations] if relocations else []

    def _span(self, address: int, size: int) -> _Span | None:
        for segment in self.segments:
            inside = address - segment.address
            if segment.kind == _LOAD and 0 <= inside < segment.size:
                return _Span(segment.offset + inside, min(size, segment.size - inside))
        return None

    def _rows(self, layout: str, start: int, count: int) -> list[tuple[int, ...]]:
        row = struct.Struct(self.order + layout)
        table = self.content[start : start + min(count, 4096) * row.size]
        return list(row.iter_unpack(table[: len(table) - len(table) % row.size]))

    def _find(self, key: bytes, span: _Span, stride: int) -> Iterator[int]:
        """Where the key starts a row of the table."""
        self.searches += 1
        at = span.start - 1
        while self.searches <= _MAX_SEARCHES and self.matches <= _MAX_MATCHES:
            at = self.content.find(key, at + 1, span.start + span.size)
            if at < 0:
                return
            self.matches += 1
            if (at - span.start) % stride == 0:
                yield at
        raise ValueError("too many candidates")
