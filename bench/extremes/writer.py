"""Writes x86-64 ELF files and DWARF 4 that no compiler would."""

import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple

TEXT, TEXT_SIZE, FUNCTION_SIZE = 0x401000, 0x20000, 16
PROGBITS, SYMTAB, STRTAB, RELA = 1, 2, 3, 4
CODE, COMPRESSED = 0x6, 0x800
RELOCATABLE, EXECUTABLE, CORE = 1, 2, 4
LOAD, NOTE = 1, 4
_FUNCTION = b"\x8b\x07" * 7 + b"\x90\xc3"  # mov (%rdi), %eax, seven times; nop; ret

_TAGS = {"array": 0x01, "enum": 0x04, "parameter": 0x05, "block": 0x0B, "member": 0x0D,
         "pointer": 0x0F, "unit": 0x11, "struct": 0x13, "prototype": 0x15, "typedef": 0x16,
         "union": 0x17, "base_class": 0x1C, "inlined": 0x1D, "subrange": 0x21, "base": 0x24,
         "const": 0x26, "enumerator": 0x28, "function": 0x2E, "variable": 0x34, "namespace": 0x39,
         "using": 0x3A, "partial_unit": 0x3C, "imported_unit": 0x3D}
_ADDRESS, _NUMBER, _STRING, _STRP, _REF_ADDR, _REFERENCE, _OFFSET, _EXPRESSION = (
    0x01, 0x06, 0x08, 0x0E, 0x10, 0x13, 0x17, 0x18)
_ATTRIBUTES = {
    "sibling": (0x01, _REFERENCE), "location": (0x02, _EXPRESSION), "locations": (0x02, _OFFSET),
    "name": (0x03, _STRING), "shared_name": (0x03, _STRP), "size": (0x0B, _NUMBER),
    "lines": (0x10, _OFFSET), "low": (0x11, _ADDRESS), "length": (0x12, _NUMBER),
    "language": (0x13, _NUMBER), "imports": (0x18, _REF_ADDR), "value": (0x1C, _NUMBER),
    "origin": (0x31, _REFERENCE), "count": (0x37, _NUMBER), "offset": (0x38, _NUMBER),
    "file": (0x3A, _NUMBER), "line": (0x3B, _NUMBER), "encoding": (0x3E, _NUMBER),
    "specification": (0x47, _REFERENCE), "type": (0x49, _REFERENCE), "ranges": (0x55, _OFFSET),
    "linkage": (0x6E, _STRING), "split_name": (0x2130, _STRING), "split_id": (0x2131, _NUMBER)}
C, CPP = 0x0C, 0x04
Value = int | str | bytes


def uleb(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + uleb(number >> 7)


class Section(NamedTuple):
    """Sections that are given the same `data` object share its bytes in the file."""

    name: str
    data: bytes
    kind: int = PROGBITS
    flags: int = 0
    address: int = 0
    link: int = 0
    info: int = 0


class Symbol(NamedTuple):
    name: str
    address: int = TEXT
    size: int = FUNCTION_SIZE


def elf_header(kind: int, segments: int, sections_at: int = 0) -> bytes:
    """The count of sections, and the index of their names, stand in the first section header."""
    return b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack(
        "<HHIQQQIHHHHHH", kind, 62, 1, 0, 64, sections_at, 0, 64, 56, segments, 64, 0, 0xFFFF)


def segment(kind: int, offset: int, address: int, size: int) -> bytes:
    return struct.pack("<II6Q", kind, 5, offset, address, address, size, size, 4)


class _Strings:
    def __init__(self) -> None:
        self.data = bytearray(1)
        self._offsets: dict[str, int] = {}

    def add(self, text: str) -> int:
        if text not in self._offsets:
            self._offsets[text] = len(self.data)
            self.data += text.encode() + b"\0"
        return self._offsets[text]


def program(sections: Sequence[Section] = (), symbols: Sequence[Symbol] = (Symbol("f"),),
            kind: int = EXECUTABLE) -> bytes:
    """Section 1 is code, a row of equal functions; 2 is the symbols; `sections` start at 4."""
    strings, names = _Strings(), _Strings()
    table = bytes(24) + b"".join(
        struct.pack("<IBBHQQ", strings.add(name), 0x12, 0, 1, address, size)
        for name, address, size in symbols)
    every = [Section(".text", _FUNCTION * (TEXT_SIZE // FUNCTION_SIZE), flags=CODE, address=TEXT),
             Section(".symtab", table, SYMTAB if symbols else PROGBITS, link=3, info=1),
             Section(".strtab", bytes(strings.data), STRTAB), *sections]
    for section in every:
        names.add(section.name)
    names.add(".shstrtab")
    every.append(Section(".shstrtab", bytes(names.data), STRTAB))

    body = bytearray(0x1000)
    offsets: dict[int, int] = {}
    headers = [struct.pack("<32xQI20x", len(every) + 1, len(every))]
    for each in every:
        if id(each.data) not in offsets:
            offsets[id(each.data)] = len(body)
            body += each.data + bytes(-len(each.data) % 8)
        headers.append(struct.pack("<IIQQQQIIQQ", names.add(each.name), each.kind, each.flags,
                                   each.address, offsets[id(each.data)], len(each.data), each.link,
                                   each.info, 1, 24 if each.kind in (SYMTAB, RELA) else 0))
    body[:120] = elf_header(kind, 1, len(body)) + segment(LOAD, 0x1000, TEXT, TEXT_SIZE)
    return bytes(body) + b"".join(headers)


def line_table(rows: bytes = b"\1", files: int = 1) -> bytes:
    """One sequence over all the code. `rows` is its opcodes."""
    header = (bytes([1, 1, 1, 0xFB, 14, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0])
              + b"a.c\0\0\0\0" * files + b"\0")
    body = (struct.pack("<HI", 4, len(header)) + header + b"\0\x09\x02" + struct.pack("<Q", TEXT)
            + rows + b"\x02" + uleb(TEXT_SIZE) + b"\0\1\1")
    return struct.pack("<I", len(body)) + body


class Dwarf:
    """Entries are added in prefix order. References count from the start of their unit."""

    def __init__(self, language: int = C, **root: int | str) -> None:
        self.info = bytearray()
        self._abbreviations: dict[tuple[str, bool, tuple[str, ...]], bytes] = {}
        self._start = 0
        self.start_unit(name="a.c", language=language, low=TEXT, length=TEXT_SIZE, lines=0, **root)
        self.integer = self.add("base", name="int", size=4, encoding=5)

    @property
    def here(self) -> int:
        return len(self.info) - self._start

    def start_unit(self, tag: str = "unit", abbreviations: int = 0, /, **root: Value) -> None:
        self._end_unit()
        self._start = len(self.info)
        self.info += struct.pack("<IHIB", 0, 4, abbreviations, 8)
        self.add(tag, True, **root)

    def add(self, tag: str, children: bool = False, /, **attributes: Value) -> int:
        offset, key = self.here, (tag, children, tuple(attributes))
        if key not in self._abbreviations:
            self._abbreviations[key] = uleb(len(self._abbreviations) + 1)
        self.info += self._abbreviations[key]
        for name, value in attributes.items():
            if isinstance(value, str):
                self.info += value.encode() + b"\0"
            elif isinstance(value, bytes):
                self.info += uleb(len(value)) + value
            else:
                self.info += value.to_bytes(8 if name == "low" else 4, "little")
        return offset

    def open(self, tag: str, /, **attributes: Value) -> int:
        return self.add(tag, True, **attributes)

    def close(self, levels: int = 1) -> None:
        self.info += bytes(levels)

    def record(self, name: str, *member_types: int) -> int:
        offset = self.open("struct", name=name, size=4) if name else self.open("struct", size=4)
        for index, member_type in enumerate(member_types):
            self.add("member", name=f"m{index}", type=member_type, offset=0)
        self.close()
        return offset

    def open_function(self, pointee: int | None = None) -> int:
        """Starts `f(p)` at the start of the code, with `p` in rdi."""
        pointer = self.add("pointer", size=8, type=pointee or self.record("s", self.integer))
        offset = self.open("function", name="f", low=TEXT, length=FUNCTION_SIZE, file=1, line=1)
        self.add("parameter", name="p", type=pointer, location=b"\x55")
        return offset

    def abbreviations(self) -> bytes:
        return b"".join(
            code + bytes([_TAGS[tag], children])
            + b"".join(uleb(number) for name in names for number in _ATTRIBUTES[name]) + b"\0\0"
            for (tag, children, names), code in self._abbreviations.items())

    def sections(self, others: Mapping[str, bytes] | None = None) -> list[Section]:
        self._end_unit()
        every = {"info": bytes(self.info), "abbrev": self.abbreviations() + b"\0",
                 "line": line_table(), **(others or {})}
        return [Section(f".debug_{name}", data) for name, data in every.items()]

    def program(self, **others: bytes) -> bytes:
        return program(self.sections(others))

    def _end_unit(self) -> None:
        if self.info:
            self.close()
            self.info[self._start:self._start + 4] = (self.here - 4).to_bytes(4, "little")
