"""Writes a minimal x86-64 perf.data file, as from `perf record --call-graph dwarf`.

Recording one would need privileges, and would hit random addresses. The samples carry a stack,
though a blank one, because perf 6.1 shows inlined frames only for stacks that it unwinds itself.
"""

import os
import struct

_PID = 100
_RECORD_MMAP, _RECORD_COMM, _RECORD_SAMPLE = 1, 3, 9
_MISC_USER = 2
_IP, _TID, _CALLCHAIN, _REGS_USER, _STACK_USER = 1 << 0, 1 << 1, 1 << 5, 1 << 12, 1 << 13
_BP_SP_IP = 0b111 << 6
_ABI_64 = 2
_TYPE_SOFTWARE, _CPU_CLOCK = 1, 0
_HEADER_SIZE, _ATTRIBUTE_SIZE, _STACK_SIZE, _PAGE_SIZE = 104, 128, 128, 4096
_STACK_POINTER = 0x7FFF_0000_0000


def _record(kind, body):
    return struct.pack("<IHH", kind, _MISC_USER, 8 + len(body)) + body


def _text(text):
    encoded = os.fsencode(text)
    return encoded + bytes(8 - len(encoded) % 8)


def _mapping(binary, code):
    before = code.address % _PAGE_SIZE
    return _record(_RECORD_MMAP, struct.pack("<IIQQQ", _PID, _PID, code.address - before,
                                             before + code.size, code.offset - before)
                   + _text(binary))


def _sample(address):
    no_kernel_frames = struct.pack("<Q", 0)
    registers = struct.pack("<4Q", _ABI_64, 0, _STACK_POINTER, address)
    size = struct.pack("<Q", _STACK_SIZE)
    return _record(_RECORD_SAMPLE, struct.pack("<QII", address, _PID, _PID) + no_kernel_frames
                   + registers + size + bytes(_STACK_SIZE) + size)


def _event():
    attribute = struct.pack("<IIQQQ48xQI", _TYPE_SOFTWARE, _ATTRIBUTE_SIZE, _CPU_CLOCK, 1,
                            _IP | _TID | _CALLCHAIN | _REGS_USER | _STACK_USER, _BP_SP_IP,
                            _STACK_SIZE)
    no_ids = bytes(16)
    return attribute.ljust(_ATTRIBUTE_SIZE, b"\0") + no_ids


def write(path, binary, code, addresses):
    """Writes a sample at each address, in the section `code` of a binary without PIE."""
    event = _event()
    data = b"".join([_record(_RECORD_COMM, struct.pack("<II", _PID, _PID) + _text(binary.name)),
                     _mapping(binary, code), *map(_sample, addresses)])
    header = struct.pack("<8s6Q", b"PERFILE2", _HEADER_SIZE, len(event), _HEADER_SIZE, len(event),
                         _HEADER_SIZE + len(event), len(data))
    path.write_bytes(header.ljust(_HEADER_SIZE, b"\0") + event + data)
    return path
