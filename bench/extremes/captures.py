"""Recordings and cores with huge counts."""

import struct

from bench.extremes.bombs import GB, zstd_repeats
from bench.extremes.shapes import MANY
from bench.extremes.writer import CORE, LOAD, NOTE, TEXT, TEXT_SIZE, elf_header, segment

_MMAP, _FORK, _SAMPLE, _COMPRESSED = 1, 7, 9, 81
_PID, _PAGE = 100, 4096


def _record(kind: int, body: bytes) -> bytes:
    return struct.pack("<IHH", kind, 2, 8 + len(body)) + body


def _mapping(address: int, size: int, path: str, pid: int = _PID) -> bytes:
    name = path.encode()
    return _record(_MMAP, struct.pack("<IIQQQ", pid, pid, address, size, _PAGE) + name
                   + bytes(8 - len(name) % 8))


def _sample(address: int, pid: int = _PID) -> bytes:
    return _record(_SAMPLE, struct.pack("<QII", address, pid, pid))


def _fork(parent: int, child: int) -> bytes:
    return _record(_FORK, struct.pack("<IIIIQ", child, parent, child, parent, 1))


def _recording(records: list[bytes]) -> bytes:
    """Of the CPU clock, with the address and thread of each sample."""
    event, data = struct.pack("<IIQQQ", 1, 128, 0, 1, 3).ljust(144, b"\0"), b"".join(records)
    header = struct.pack("<8s6Q", b"PERFILE2", 104, 144, 104, 144, 104 + 144, len(data))
    return header.ljust(104, b"\0") + event + data


def recording_of(program: str) -> bytes:
    """A sample in each function of a file that `writer.program` made."""
    return _recording([_mapping(TEXT, TEXT_SIZE, program),
                       *(_sample(at) for at in range(TEXT, TEXT + TEXT_SIZE, 16))])


def compressed_records() -> bytes:
    """Bytes of 8 are records of an unknown kind, 2,056 bytes long."""
    return _recording([_sample(TEXT), *[_record(_COMPRESSED, zstd_repeats(GB, byte=8))] * 500])


def _mappings(count: int) -> list[bytes]:
    return [_mapping(TEXT + _PAGE * index, _PAGE, f"/none/{index}")
            for index in reversed(range(count))]


def many_mappings() -> bytes:
    return _recording([*_mappings(MANY), *(_sample(TEXT + _PAGE * at) for at in range(MANY))])


def many_forks() -> bytes:
    """Each child changes its copy of a large address space."""
    return _recording([*_mappings(MANY // 2), *(
        record for pid in range(_PID + 1, MANY // 2)
        for record in (_fork(_PID, pid), _mapping(_PAGE, _PAGE, "/none", pid),
                       _sample(TEXT, pid)))])


def fork_cycle() -> bytes:
    return _recording([_fork(1, 2), _fork(2, 1), _fork(3, 3), _mapping(2**64 - 1, TEXT, "/none", 3),
                       *(_sample(TEXT, pid) for pid in (1, 2, 3))])


def _note(kind: int, body: bytes) -> bytes:
    return struct.pack("<III8s", 5, len(body), kind, b"CORE") + body + bytes(-len(body) % 4)


def _thread(tid: int) -> bytes:
    registers = [0] * 27
    registers[16], registers[19] = TEXT, TEXT  # rip and rsp
    return _note(1, struct.pack("<32xI76x27Q8x", tid, *registers))


def _core(notes: bytes, note_segments: int = 1, loads: int = 1) -> bytes:
    start = 64 + 56 * (note_segments + loads)
    return (elf_header(CORE, note_segments + loads)
            + segment(NOTE, start, 0, len(notes)) * note_segments
            + b"".join(segment(LOAD, start + len(notes), TEXT + _PAGE * index, _PAGE)
                       for index in range(loads)) + notes + bytes(_PAGE))


def many_threads() -> bytes:
    count = 60_000
    files = struct.pack("<QQ", count, _PAGE) + b"".join(
        struct.pack("<3Q", TEXT + _PAGE * index, TEXT + _PAGE * (index + 1), 0)
        for index in range(count)) + b"".join(b"/none/%d\0" % index for index in range(count))
    return _core(b"".join(map(_thread, range(1, count))) + _note(0x46494C45, files), loads=count)


def notes_of_the_same_bytes() -> bytes:
    return _core(b"".join(map(_thread, range(1, 3000))), note_segments=20_000)
