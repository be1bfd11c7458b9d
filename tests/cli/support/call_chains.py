"""Writes a recording as from `perf record -g`, so that a test knows every frame and weight."""

import struct
from typing import NamedTuple

from support import elf

CPU_CLOCK, PAGE_FAULTS = 0, 2
_RECORD_MMAP, _RECORD_COMM, _RECORD_SAMPLE, _RECORD_LOST_SAMPLES = 1, 3, 9, 13
_MISC_KERNEL, _MISC_USER, _MISC_EXACT_IP = 1, 2, 1 << 14
_TYPE_HARDWARE, _TYPE_SOFTWARE = 0, 1
_ADDR, _PRECISE_IP_SHIFT, _CONTEXT_KERNEL = 8, 15, 2**64 - 128
_IP, _TID, _TIME, _CALLCHAIN, _CPU, _PERIOD, _IDENTIFIER = 1, 2, 4, 32, 128, 256, 1 << 16
_SAMPLE_ID_ALL, _EXCLUDE_GUEST = 1 << 18, 1 << 20
_CONTEXT_USER = 2**64 - 512
_HEADER_SIZE, _ATTRIBUTE_SIZE, _PAGE_SIZE = 104, 128, 4096


class Thread(NamedTuple):
    pid: int
    tid: int


class Recording:
    def __init__(self, events=(CPU_CLOCK,), is_hardware=False, precise_ip=0):
        self.events = events
        self.type = _TYPE_HARDWARE if is_hardware else _TYPE_SOFTWARE
        self.precise_ip = precise_ip
        self.records = []
        self.time = 100 * 10**9

    def name(self, thread, name):
        self._add(_RECORD_COMM, thread, struct.pack("<II", *thread) + _text(name))

    def map(self, thread, start, size, offset, path):
        self._add(_RECORD_MMAP, thread, struct.pack("<IIQQQ", *thread, start, size, offset)
                  + _text(str(path).encode(errors="surrogateescape")))

    def map_code(self, thread, base, binary, path=None):
        code = elf.sections(binary)[".text"]
        before = code.address % _PAGE_SIZE
        self.map(thread, base + code.address - before, before + code.size, code.offset - before,
                 path or binary)

    def sample(self, thread, chain, weight=1, event=CPU_CLOCK, data=0, exact=False, kernel=False):
        """Each comes a millisecond and a nanosecond after the last."""
        self.time += 1_000_001
        body = struct.pack(f"<QQIIQQQQQQ{len(chain)}Q", 1 + self.events.index(event), chain[0],
                           *thread, self.time, data, 3, weight, 1 + len(chain),
                           _CONTEXT_KERNEL if kernel else _CONTEXT_USER, *chain)
        misc = (_MISC_KERNEL if kernel else _MISC_USER) | (_MISC_EXACT_IP if exact else 0)
        self.records.append(_record(_RECORD_SAMPLE, body, misc))

    def lose(self, thread, samples):
        self._add(_RECORD_LOST_SAMPLES, thread, struct.pack("<Q", samples))

    def write(self, path):
        ids = b"".join(struct.pack("<Q", 1 + index) for index in range(len(self.events)))
        events = b"".join(
            struct.pack("<IIQQQ8xQ", self.type, _ATTRIBUTE_SIZE, event, 1,
                        _IP | _TID | _TIME | _ADDR | _CALLCHAIN | _CPU | _PERIOD | _IDENTIFIER,
                        _SAMPLE_ID_ALL | _EXCLUDE_GUEST | self.precise_ip << _PRECISE_IP_SHIFT
                        ).ljust(_ATTRIBUTE_SIZE, b"\0")
            + struct.pack("<QQ", _HEADER_SIZE + 8 * index, 8)
            for index, event in enumerate(self.events))
        data = b"".join(self.records)
        start = _HEADER_SIZE + len(ids)
        header = struct.pack("<8s6Q", b"PERFILE2", _HEADER_SIZE, _ATTRIBUTE_SIZE + 16, start,
                             len(events), start + len(events), len(data))
        path.write_bytes(header.ljust(_HEADER_SIZE, b"\0") + ids + events + data)
        return path

    def _add(self, kind, thread, body):
        self.records.append(_record(kind, body + struct.pack("<IIQQQ", *thread, self.time, 0, 1)))


def _record(kind, body, misc=_MISC_USER):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def _text(encoded):
    return encoded + bytes(8 - len(encoded) % 8)
